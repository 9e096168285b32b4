from collections.abc import Callable
from functools import wraps
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import click
import cv2

from benchmarks import (
    accuracy,
    ageing,
    android,
    commands,
    detection,
    families,
    grouping,
    latency,
    photos,
    plots,
    reports,
    scale,
    streams,
    tour,
)
from benchmarks.classic import comparison
from benchmarks.describing import Contestants
from benchmarks.results import load, save
from benchmarks.savchenko import convert
from benchmarks.usual import UsualPipeline
from edge_runtime.cli import shell
from edge_runtime.inference.manifest import ModelSpec
from training.recipe import Run

FILE, FOLDER = (
    click.Path(exists=True, dir_okay=False, path_type=Path),
    click.Path(exists=True, file_okay=False, path_type=Path),
)
TIERS = {"default": "default", "fast": "fast"}
data = click.option("--data", type=FOLDER, required=True, help="The research data sets.")
yunet = click.option("--yunet", type=FILE, required=True, help="YuNet as ONNX.")
mbf = click.option("--mbf", type=FILE, required=True, help="MBF, as .espdl or ONNX.")
few = click.option("--few", type=FILE, required=True, help="A photo of three or four people.")
cache = click.option("--cache", type=click.Path(path_type=Path), help="A folder that keeps faces between runs.")
frozen_graph = click.option("--savchenko", type=FILE, required=True, help="Savchenko's frozen graph.")
finished_run = click.option("--run", type=FOLDER, required=True, help="A finished run of a face recipe.")


def savchenko(command: Callable[..., None]) -> Callable[..., None]:
    """Take `--savchenko`, and give the command that network as a TFLite file."""

    @wraps(command)
    def run(savchenko: Path, **given: Any) -> None:
        command(peer=convert(savchenko, click.get_current_context().obj / "peer.tflite"), **given)

    return frozen_graph(run)


@click.group()
@click.pass_context
def main(context: click.Context) -> None:
    """Each command writes its data under benchmarks/results, and its table into the docs."""
    cv2.setNumThreads(1)
    context.obj = Path(context.with_resource(TemporaryDirectory()))


@main.command("latency", help=latency.__doc__)
@frozen_graph
@click.pass_obj
def time_networks(scratch: Path, savchenko: Path) -> None:
    rows = latency.measure(savchenko, scratch)
    save("latency_dot" if latency.has_int8_dot_product() else "latency", rows)
    plots.draw_latency(rows)
    plots.draw_tradeoff(load("accuracy"), latency.by_model(rows))


@main.command("devices", help=reports.__doc__)
@click.argument("files", type=FILE, nargs=-1)
def take_in_reports(files: tuple[Path, ...]) -> None:
    for file in files:
        reports.take_in(file)
    save("devices", reports.table(), machine="")


@main.command("android", help=android.__doc__)
@click.option("--tool", type=FILE, required=True, help="benchmark_model, built for the phone.")
@savchenko
def time_phone(tool: Path, peer: Path) -> None:
    phone, models = android.describe_phone(), {name: ModelSpec.load(name).path for name in (*TIERS, "group")}
    save("android", android.measure(tool, models | {"Savchenko": peer}), phone)


@main.command("streams", help=streams.__doc__)
@data
@savchenko
def time_streams(data: Path, peer: Path) -> None:
    save("streams", streams.measure(data, peer))


@main.command("accuracy", help=accuracy.__doc__)
@data
@savchenko
@cache
def run_protocols(data: Path, peer: Path, cache: Path | None) -> None:
    report = accuracy.measure(data, Contestants(TIERS, peer, cache))
    for name, rows in report.tables().items():
        save(name, rows)
    plots.draw_curves(report.curves)


@main.command("grouping", help=grouping.__doc__)
@data
@savchenko
@cache
@click.pass_obj
def group_albums(scratch: Path, data: Path, peer: Path, cache: Path | None) -> None:
    save("grouping", grouping.measure(data, Contestants(TIERS, peer, cache), scratch))


@main.command("families", help=families.__doc__)
@data
@cache
@click.pass_obj
def find_kin(scratch: Path, data: Path, cache: Path | None) -> None:
    for name, rows in families.measure(data, Contestants({"default": "default"}, None, cache), scratch).items():
        save(name, rows)


@main.command("ageing", help=ageing.__doc__)
@data
@savchenko
@mbf
@click.pass_obj
def change_ages(scratch: Path, data: Path, peer: Path, mbf: Path) -> None:
    for name, rows in ageing.measure(data, peer, mbf, scratch).items():
        save(name, rows)


@main.command("classic", help=comparison.__doc__)
@click.argument("task", type=click.Choice(["age", "kinship"]))
@data
@cache
def reproduce(task: str, data: Path, cache: Path | None) -> None:
    ours = Contestants({"default": "default"}, None, cache)
    save(f"classic_{task}", comparison.measure_ages(data, ours) if task == "age" else comparison.measure_kinship(data))


@main.command("scale", help=scale.__doc__)
@click.pass_obj
def time_library(scratch: Path) -> None:
    save("scale", scale.measure(scratch))
    save("tour", tour.measure(scratch / f"{scale.SIZES[-1]}.db", scratch))


@main.command("ablation")
@finished_run
def train_variants(run: Path) -> None:
    """Train age and gender in several ways, on the run's trunk and data."""
    from benchmarks import studies

    save("ablation", studies.ablation(Run.finished(run)))


@main.command("shapes")
@finished_run
@savchenko
def cut_variants(run: Path, peer: Path) -> None:
    """Prune the run's first teacher, or show it fewer pixels."""
    from benchmarks import studies

    save("shapes", studies.shapes(Run.finished(run), peer))


@main.command("detection", help=detection.__doc__)
@data
@yunet
def find_faces(data: Path, yunet: Path) -> None:
    save("detection", detection.measure(data, yunet))
    save("turned", detection.measure_turned(data))


@main.command("photos", help=photos.__doc__)
@yunet
@mbf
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
