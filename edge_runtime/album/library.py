"""The library, as users see it."""

from os import PathLike
from pathlib import Path

from edge_runtime.album import exporting
from edge_runtime.album.exporting import Exported, check_suffix
from edge_runtime.album.genealogy import Genealogy
from edge_runtime.album.search import Search


class Library(Genealogy, Search):
    """An album's faces and people, in one SQLite file. By default it lies in the user's data directory."""

    def export_xmp(self) -> Exported:
        from edge_runtime.album.sidecars import write_sidecars  # it loads the XML parser

        return write_sidecars(self)

    def export_links(self, folder: str | PathLike[str]) -> Exported:
        return exporting.write_links(self, Path(folder).expanduser())

    def export_csv(self, file: str | PathLike[str]) -> Exported:
        """With a byte-order mark, by which spreadsheets know UTF-8."""
        with check_suffix(file, ".csv").open(
            "w", encoding="utf-8-sig", errors="backslashreplace", newline=""
        ) as opened:
            return exporting.write_csv(self, opened)
