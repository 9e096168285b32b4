from pathlib import Path
from tempfile import TemporaryDirectory

import click
import cv2

from benchmarks import accuracy, commands, detection, latency, photos
from benchmarks.describing import Contestants
from benchmarks.results import save
from benchmarks.savchenko import convert
from benchmarks.usual import UsualPipeline
from edge_runtime.cli import shell

FILE, FOLDER = (
    click.Path(exists=True, dir_okay=False, path_type=Path),
    click.Path(exists=True, file_okay=False, path_type=Path),
)
data = click.option("--data", type=FOLDER, required=True, help="The research data sets.")
savchenko = click.option("--savchenko", type=FILE, required=True, help="Savchenko's frozen graph.")
yunet = click.option("--yunet", type=FILE, required=True, help="YuNet as ONNX.")
few = click.option("--few", type=FILE, required=True, help="A photo of three or four people.")


@click.group()
@click.pass_context
def main(context: click.Context) -> None:
    """Each command writes its data under benchmarks/results, and its table into docs/benchmarks.md."""
    cv2.setNumThreads(1)
    context.obj = Path(context.with_resource(TemporaryDirectory()))


@main.command("latency", help=latency.__doc__)
@savchenko
@click.pass_obj
def time_stages(scratch: Path, savchenko: Path) -> None:
    save("latency", latency.measure(convert(savchenko, scratch / "peer.tflite")))


@main.command("accuracy", help=accuracy.__doc__)
@data
@savchenko
@click.option("--run", type=FOLDER, help="The run that made the shipped model, to add its other forms.")
@click.pass_obj
def run_protocols(scratch: Path, data: Path, savchenko: Path, run: Path | None) -> None:
    forms = {"float": f"{run}/forms/float.tflite", "post-training int8": f"{run}/forms/ptq.tflite"} if run else {}
    contestants = Contestants(forms | {"QAT int8 (shipped)": "default"}, convert(savchenko, scratch / "peer.tflite"))
    save("accuracy", accuracy.measure(data, contestants))


@main.command("detection", help=detection.__doc__)
@data
@yunet
def find_faces(data: Path, yunet: Path) -> None:
    save("detection", detection.measure(data, yunet))
    save("turned", detection.measure_turned(data))


@main.command("photos", help=photos.__doc__)
@yunet
@click.option("--mbf", type=FILE, required=True, help="MBF as ONNX.")
@few
@click.option("--crowd", type=FILE, required=True, help="A photo of about thirty people.")
@click.option("--empty", type=FILE, required=True, help="A photo of no one.")
@click.pass_obj
def time_photos(scratch: Path, /, yunet: Path, mbf: Path, **scenes: Path) -> None:
    save("photos", photos.measure(scenes, UsualPipeline(yunet, mbf), scratch))


@main.command("commands", help=commands.__doc__)
@few
@click.pass_obj
def time_commands(scratch: Path, few: Path) -> None:
    save("commands", commands.measure(few, scratch))


shell.run(main, "python -m benchmarks")
