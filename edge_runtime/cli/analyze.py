"""The command that needs no library."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

import edge_runtime
from edge_runtime.cli import options
from edge_runtime.cli.shell import complain, plain, print_json, print_table

if TYPE_CHECKING:
    from edge_runtime import Face, FaceAnalyzer

# The attributes of a `Face` that go into its JSON row as they are.
JSON_FIELDS = ("box", "score", "age", "age_range", "gender", "gender_confidence", "quality", "time", "span", "page")


@click.command()
@click.argument("files", metavar="FILE...", nargs=-1, required=True, type=click.Path(path_type=Path, readable=False))
@click.option(
    "--draw", type=click.Path(path_type=Path), help="Save the photo with its faces marked, to this file or folder."
)
@options.detector
@options.model
@options.delegate
@options.workers
@options.as_json
def analyze(files: tuple[Path, ...], draw: Path | None, workers: int | None, as_json: bool, **settings: Any) -> None:
    """Show the faces in photos or videos, with age and gender."""
    from edge_runtime.parallel import map_on_threads
    from edge_runtime.photo.video import Video, open_media

    drawings = _drawing_paths(files, draw) if draw else {}

    def read(analyzer: "FaceAnalyzer", file: Path) -> "tuple[list[Face] | None, str | None]":
        """Return a file's faces, and what is wrong with it. A video that was cut short has both."""
        try:
            media = open_media(file)
            faces = analyzer.analyze(media)
            if draw:
                from edge_runtime.faces.drawing import save_drawing

                save_drawing(media, faces, drawings[file])
            return faces, media.damage if isinstance(media, Video) else None
        except OSError as error:
            return None, str(error)

    failed = False
    if len(files) == 1:
        workers = 1
    results = map_on_threads(read, files, lambda: edge_runtime.FaceAnalyzer(**settings), workers)
    for file, (faces, problem) in zip(files, results, strict=True):
        if problem:
            complain(problem)
            failed = True
        if faces is None:
            continue
        if as_json:
            print_json(_json_row(file, face) for face in faces)
        else:
            print(f"{plain(str(file))}:{'' if faces else ' no faces'}")
            print_table([_table_row(face, has_pages=faces[-1].page > 1) for face in faces])
    sys.exit(failed)


def _drawing_paths(files: tuple[Path, ...], draw: Path) -> dict[Path, Path]:
    """Choose where each file's drawing goes: to the file `draw`, or into that folder, which is made."""
    if len(files) == 1 and draw.suffix and not draw.is_dir():
        return {files[0]: draw}
    if draw.is_file():
        raise click.UsageError(f"--draw takes a folder for several photos, and {draw} is a file")
    draw.mkdir(parents=True, exist_ok=True)
    if len({file.stem.casefold() for file in files}) < len(files):  # Files of one name need numbers.
        return {file: draw / f"{file.stem}-{number}-faces.jpg" for number, file in enumerate(files, 1)}
    return {file: draw / f"{file.stem}-faces.jpg" for file in files}


def _json_row(file: Path, face: "Face") -> dict[str, object]:
    row: dict[str, object] = {"photo": str(file)}
    row |= {name: getattr(face, name) for name in JSON_FIELDS}
    row["landmarks"] = face.landmarks.tolist()
    return row


def _table_row(face: "Face", has_pages: bool) -> dict[str, str]:
    row = {
        "age": f"{face.age:.0f}",
        "likely": "{:.0f}-{:.0f}".format(*face.age_range),
        "gender": f"{face.gender} {face.gender_confidence:.0%}",
        "quality": f"{face.quality:.2f}",
        "box": " ".join(f"{side:.0f}" for side in face.box),
    }
    if face.span:
        row["seconds"] = "{:.1f}-{:.1f}".format(*face.span)
    if has_pages:
        row["page"] = str(face.page)
    return row
