"""The commands for those who build on a device: timing, and the bundle for apps."""

from pathlib import Path

import click

from edge_runtime.cli import options
from edge_runtime.cli.shell import complain, plain, print_json, print_table
from edge_runtime.inference.tiers import TIERS

THROTTLED_WORDS = {True: "yes", False: "no", None: None}


@click.command()
@click.option(
    "--threads", type=options.THREAD_COUNT, multiple=True, help="May be repeated. [default: 1, and all cores]"
)
@click.option("--delegate", "delegates", metavar="LIBRARY", multiple=True, help="Time this too. May be repeated.")
@click.option("--runs", type=click.IntRange(1, 10_000), default=20, help="Timed runs of each stage. [default: 20]")
@options.as_json
def bench(threads: tuple[int, ...], delegates: tuple[str, ...], runs: int, as_json: bool) -> None:
    """Time each stage on this device."""
    from tqdm import tqdm

    from edge_runtime.device.bench import bench

    timings = list(tqdm(bench(threads, delegates, runs), "timing", unit=" stages", leave=False, disable=None))
    if any(timing.throttled for timing in timings):
        complain("the processor was throttled, by heat or a weak power supply, so these times are too long")
    if as_json:
        print_json(map(vars, timings))
        return
    print(f"{plain(timings[0].device)}\n")
    print_table(
        [
            {
                "stage": each.stage,
                "threads": each.threads,
                "back end": each.backend,
                "median ms": f"{each.median_ms:.2f}",
                "p95": f"{each.p95_ms:.2f}",
                "first": f"{each.first_ms:.2f}",
                "peak MB": each.peak_mb,
                "throttled": THROTTLED_WORDS[each.throttled],
            }
            for each in timings
        ]
    )


@click.command()
@click.argument("folder", type=click.Path(file_okay=False, path_type=Path))
@click.option(
    "--model", "models", metavar="NAME", multiple=True, help=f"May be repeated. [default: {' and '.join(TIERS)}]"
)
def bundle(folder: Path, models: tuple[str, ...]) -> None:
    """Write the models, their specification and reference results, for an app in any language."""
    from edge_runtime.device.bundle import write_bundle

    files = write_bundle(folder, models or TIERS)
    print(f"Wrote {len(files)} files. Start with {plain(str(files[0]))}")
