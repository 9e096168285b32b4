import re

import pytest

from benchmarks.results import with_tables
from edge_runtime.cli.main import kinlens
from tests.helpers import ROOT

PAGES = [ROOT / "README.md", *ROOT.glob("docs/*.md")]


@pytest.mark.parametrize("name", kinlens.commands)
def test_every_command_and_option_is_documented(name):
    page = (ROOT / "docs/commands.md").read_text()
    options = [option for parameter in kinlens.commands[name].params for option in parameter.opts if option[0] == "-"]
    assert [word for word in (f"kinlens {name}", *options) if word not in page] == []


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_tables_are_those_of_the_results(page):
    assert with_tables(page.read_text()) == page.read_text()


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    links = re.findall(r"\]\((?!http|#)([^)#]+)", page.read_text())
    assert [link for link in links if not (page.parent / link).exists()] == []


def test_the_api_examples_run(monkeypatch, tmp_path, capsys):
    (tmp_path / "examples").symlink_to(ROOT / "examples")
    monkeypatch.chdir(tmp_path)
    exec("\n".join(re.findall(r"(?s)```python\n(.*?)```", (ROOT / "docs/api.md").read_text())), {})
    assert "Barack Obama" in capsys.readouterr().out
