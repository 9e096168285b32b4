"""The library, as users see it."""

import io
from os import PathLike
from pathlib import Path

from edge_runtime.album import exporting
from edge_runtime.album.exporting import Exported
from edge_runtime.album.genealogy import Genealogy
from edge_runtime.album.search import Search
from edge_runtime.album.writing import write_export


class Library(Genealogy, Search):
    """An album's faces and people, in one SQLite file. By default it lies in the user's data directory."""

    def export_xmp(self, overwrite: bool = False) -> Exported:
        """Write names into sidecars. Without `overwrite`, a name typed in another tool is kept and reported."""
        from edge_runtime.album.sidecars import write_sidecars  # it loads the XML parser

        return write_sidecars(self, overwrite)

    def export_links(self, folder: str | PathLike[str]) -> Exported:
        return exporting.write_links(self, Path(folder).expanduser())

    def export_csv(self, file: str | PathLike[str], overwrite: bool = False) -> Exported:
        """Write a row for each face. Without `overwrite`, only an unchanged earlier export is replaced."""
        exported = exporting.write_csv(self, text := io.StringIO())
        content = text.getvalue().encode("utf-8-sig", "backslashreplace")  # Spreadsheets know UTF-8 by its first mark.
        write_export(self.path, file, ".csv", content, overwrite)
        return exported
