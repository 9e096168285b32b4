"""The commands that take a library to other programs."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING

import click

from edge_runtime.cli.options import opened_library
from edge_runtime.cli.shell import complain, plain

if TYPE_CHECKING:
    from edge_runtime import Library


@click.command()
@click.option("--xmp", is_flag=True, help="Write an XMP sidecar beside each photo of named people.")
@click.option(
    "--links", type=click.Path(file_okay=False, path_type=Path), help="Make a folder of links for each person."
)
@click.option("--csv", type=click.Path(dir_okay=False, path_type=Path), help="Write a row for each face.")
@click.option("--gedcom", type=click.Path(dir_okay=False, path_type=Path), help="Write the confirmed family tree.")
@click.option("--overwrite", is_flag=True, help="Also replace files and sidecar names that came from elsewhere.")
@opened_library
def export(
    album: "Library", xmp: bool, links: Path | None, csv: Path | None, gedcom: Path | None, overwrite: bool
) -> None:
    """Give the names to other tools. Photos are never changed."""
    if not (xmp or links or csv or gedcom):
        raise click.UsageError("choose --xmp, --links FOLDER, --csv FILE or --gedcom FILE")
    if gedcom:
        print(f"People written to {plain(str(gedcom))}: {album.export_gedcom(gedcom, overwrite).written}.")
    if csv:
        print(f"Rows written to {plain(str(csv))}: {album.export_csv(csv, overwrite).written}.")
    if links:
        print(f"Links made in {plain(str(links))}: {album.export_links(links).written}.")
    if xmp:
        exported = album.export_xmp(overwrite)
        for problem in exported.problems:
            complain(f"passed over {problem}")
        print(f"Sidecars written: {exported.written}.")
        sys.exit(bool(exported.problems))


@click.command()
@click.option(
    "--host", default="127.0.0.1", help="Any other address than loopback demands a token. [default: 127.0.0.1]"
)
@click.option("--port", type=click.IntRange(0, 65535), default=8347, help="0 takes a free one. [default: 8347]")
@opened_library
def serve(album: "Library", host: str, port: int) -> None:
    """Show the album in a browser."""
    from edge_runtime.web.server import Server

    server = Server(album.path, host, port)
    print(f"The album is at {server.address} (Ctrl+C stops it)", flush=True)
    server.run()
