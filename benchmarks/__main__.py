"""Define the commands of `python -m benchmarks`. Each measures one thing, and saves its results."""

from collections.abc import Callable, Mapping
from functools import wraps
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import click
import cv2

from benchmarks.accuracy import ageing, detection, families, grouping, suite, things
from benchmarks.classic import age_table, kinship_table
from benchmarks.peers import savchenko
from benchmarks.peers.contestants import Contestants
from benchmarks.peers.opencv_pipeline import OpenCvPipeline
from benchmarks.report import plots
from benchmarks.report.results import SHIPPED_MODELS, Rows, load, save
from benchmarks.speed import ageing as ageing_speed
from benchmarks.speed import android, commands, devices, every_command, latency, photos, scale, streams
from benchmarks.studies import ablation, shapes
from edge_runtime.cli import shell
from edge_runtime.inference.manifest import ModelSpec
from edge_runtime.inference.tiers import DEFAULT_TIER, TIERS
from training.recipe import Run

FILE = click.Path(exists=True, dir_okay=False, path_type=Path)
FOLDER = click.Path(exists=True, file_okay=False, path_type=Path)
# The models that a command compares, each under its own name.
EVERY_TIER = {tier: tier for tier in TIERS}
DEFAULT_TIER_ALONE = {DEFAULT_TIER: DEFAULT_TIER}

data_option = click.option("--data", type=FOLDER, required=True, help="The research data sets.")
yunet_option = click.option("--yunet", type=FILE, required=True, help="YuNet as ONNX.")
mbf_option = click.option("--mbf", type=FILE, required=True, help="MBF, as .espdl or ONNX.")
few_option = click.option("--few", type=FILE, required=True, help="A photo of three or four people.")
cache_option = click.option("--cache", type=click.Path(path_type=Path), help="A folder that keeps faces between runs.")
run_option = click.option("--run", type=FOLDER, required=True, help="A finished run of a face recipe.")
frozen_graph_option = click.option(
    "--savchenko", "frozen_graph", type=FILE, required=True, help="Savchenko's frozen graph."
)
pass_scratch = click.pass_obj  # It gives a command a temporary folder as its first argument.


def peer_option(command: Callable[..., None]) -> Callable[..., None]:
    """Take `--savchenko`, and give the command that network as the TFLite file `peer`."""

    @wraps(command)
    def convert_and_run(frozen_graph: Path, **options: Any) -> None:
        scratch = click.get_current_context().obj
        command(peer=savchenko.convert(frozen_graph, scratch / "peer.tflite"), **options)

    return frozen_graph_option(convert_and_run)


@click.group()
@click.pass_context
def main(context: click.Context) -> None:
    """Measure kinlens. Each command writes its data under benchmarks/results, and its table into the docs."""
    cv2.setNumThreads(1)
    context.obj = Path(context.with_resource(TemporaryDirectory()))


@main.command("latency")
@frozen_graph_option
@pass_scratch
def time_networks(scratch: Path, frozen_graph: Path) -> None:
    """Time the survey's networks beside ours, as float and as int8, on one thread."""
    rows = latency.measure(frozen_graph, scratch)
    save("latency_dot" if latency.has_int8_dot_product() else "latency", rows)
    plots.draw_latency(rows)
    plots.draw_tradeoff(load("accuracy"), latency.by_model(rows))


@main.command("devices")
@click.argument("files", type=FILE, nargs=-1)
def add_reports(files: tuple[Path, ...]) -> None:
    """Add what `kinlens bench --json` measured on a device to the table of devices."""
    for file in files:
        devices.add_report(file)
    save("devices", devices.table(), machine="")


@main.command("android")
@click.option("--tool", type=FILE, required=True, help="benchmark_model, built for the phone.")
@peer_option
def time_phone(tool: Path, peer: Path) -> None:
    """Time the networks on an Android phone over adb: the CPU against NNAPI."""
    phone = android.describe_phone()
    models = {name: ModelSpec.load(name).path for name in SHIPPED_MODELS} | {savchenko.NAME: peer}
    save("android", android.measure(tool, models), phone)


@main.command("streams")
@data_option
@peer_option
def time_streams(data: Path, peer: Path) -> None:
    """Measure a live stream's frame rate, tracking and memory."""
    save("streams", streams.measure(data, peer))


@main.command("photos")
@yunet_option
@mbf_option
@few_option
@click.option("--crowd", type=FILE, required=True, help="A photo of about thirty people.")
@click.option("--empty", type=FILE, required=True, help="A photo of no one.")
@pass_scratch
def time_photos(scratch: Path, yunet: Path, mbf: Path, few: Path, crowd: Path, empty: Path) -> None:
    """Time the way from a file to its faces, beside OpenCV, YuNet and MBF."""
    scenes = {"few": few, "crowd": crowd, "empty": empty}
    save("photos", photos.measure(scenes, OpenCvPipeline(yunet, mbf), scratch))


@main.command("commands")
@few_option
@pass_scratch
def time_commands(scratch: Path, few: Path) -> None:
    """Time the command line, from process start to exit."""
    save("commands", commands.measure(few, scratch))


@main.command("scale")
@pass_scratch
def time_library(scratch: Path) -> None:
    """Time a large library of made-up faces, and then every command on it."""
    save("scale", scale.measure(scratch))
    save("tour", every_command.measure(scale.library_file(scratch, max(scale.SIZES)), scratch))


@main.command("accuracy")
@data_option
@peer_option
@cache_option
def run_protocols(data: Path, peer: Path, cache: Path | None) -> None:
    """Score identity, age, gender and kinship by the papers' protocols, and by harder ones."""
    scores = suite.measure(data, Contestants(EVERY_TIER, peer, cache))
    _save_all(scores.tables())
    plots.draw_curves(scores.curves)


@main.command("grouping")
@data_option
@peer_option
@cache_option
@pass_scratch
def group_albums(scratch: Path, data: Path, peer: Path, cache: Path | None) -> None:
    """Group whole albums into people, beside the methods of other tools."""
    save("grouping", grouping.measure(data, Contestants(EVERY_TIER, peer, cache), scratch))


@main.command("families")
@data_option
@cache_option
@pass_scratch
def find_kin(scratch: Path, data: Path, cache: Path | None) -> None:
    """Score the kinship review's tasks, and family trees, on FIW's validation families."""
    _save_all(families.measure(data, Contestants(DEFAULT_TIER_ALONE, cache=cache), scratch))


@main.command("ageing")
@data_option
@peer_option
@mbf_option
@pass_scratch
def change_ages(scratch: Path, data: Path, peer: Path, mbf: Path) -> None:
    """Score age progression on FG-NET, with Savchenko's network and MBF as the judges."""
    experiment = ageing.Experiment(data, peer, mbf)
    save("ageing", experiment.score_changes())
    figures = experiment.score_childhood_search() | experiment.score_couples() | ageing_speed.measure(scratch)
    save("synthesis", [{"measure": name, "value": value} for name, value in figures.items()])


@main.command("detection")
@data_option
@yunet_option
def find_faces(data: Path, yunet: Path) -> None:
    """Score the detectors on the WIDER FACE validation photos, upright and turned."""
    save("detection", detection.measure(data, yunet))
    save("turned", detection.measure_turned(data))


@main.command("things")
@data_option
@cache_option
def tell_people_from_things(data: Path, cache: Path | None) -> None:
    """Count the pets and things that are taken for people, and the real faces that are turned away."""
    contestants = Contestants(EVERY_TIER, cache=cache)
    save("things", things.measure_things(data, contestants))
    save("lost_faces", things.measure_lost_faces(data, contestants))


@main.command("classic")
@click.argument("task", type=click.Choice(["age", "kinship"]))
@data_option
@cache_option
def reproduce(task: str, data: Path, cache: Path | None) -> None:
    """Score the papers' classic methods, beside their published figures and our default model."""
    if task == "age":
        save("classic_age", age_table.measure(data, Contestants(DEFAULT_TIER_ALONE, cache=cache)))
    else:
        save("classic_kinship", kinship_table.measure(data))


@main.command("ablation")
@run_option
def train_variants(run: Path) -> None:
    """Train age and gender in several ways, on the run's trunk and data."""
    save("ablation", ablation.measure(Run.finished(run)))


@main.command("shapes")
@run_option
@peer_option
def cut_variants(run: Path, peer: Path) -> None:
    """Prune the run's first teacher, or show it fewer pixels."""
    save("shapes", shapes.measure(Run.finished(run), peer))


def _save_all(results: Mapping[str, Rows]) -> None:
    for name, rows in results.items():
        save(name, rows)


shell.run(main, "python -m benchmarks")
