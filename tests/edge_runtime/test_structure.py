"""The rules of the layout that import-linter cannot see."""

import ast
import re

import pytest

from tests.helpers import MAIN, ROOT

RUNTIME = ROOT / "edge_runtime"
SQL = re.compile(r"\b(SELECT|INSERT INTO|REPLACE INTO|UPDATE|DELETE FROM|PRAGMA|WHERE)\b")
REPORT_HEAVY_MODULES = (
    "import atexit, sys;"
    "atexit.register(lambda: print(sorted({'cv2', 'ai_edge_litert', 'tflite_runtime', 'lxml'} & set(sys.modules))));"
)


def test_only_the_store_holds_sql():
    folders = {file.parent for file in RUNTIME.rglob("*.py") if SQL.search(file.read_text())}
    assert folders == {RUNTIME / "album/store"}


def test_each_package_says_what_it_is_and_imports_nothing():
    for folder in {file.parent for file in RUNTIME.rglob("*.py")} - {RUNTIME}:
        module = ast.parse((folder / "__init__.py").read_text())
        assert ast.get_docstring(module) and len(module.body) == 1, folder


@pytest.mark.parametrize("words", [["people"], ["faces"], ["name", 1, "Ann"], ["review"], ["families"]])
def test_listing_and_correcting_load_neither_opencv_nor_a_model(kinlens, made, words):
    made.photo(ann=made.face(made.look()), bob=made.face(made.look()))
    made.group()
    result = kinlens(*words, "--library", made.library.path, script=REPORT_HEAVY_MODULES + MAIN)
    assert (result.returncode, result.stdout.splitlines()[-1]) == (0, "[]")


def test_the_server_starts_without_the_ageing_code_or_a_model(kinlens):
    script = "import sys, edge_runtime.web.server; print(*sys.modules)"
    loaded = set(kinlens(script=script).stdout.split())
    assert "edge_runtime.web.ageing" in loaded
    assert not loaded & {"edge_runtime.faces.ageing", "edge_runtime.inference.model"}
