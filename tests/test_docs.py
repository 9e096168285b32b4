import re
import shlex

import pytest

from benchmarks.report.results import with_tables
from edge_runtime.cli.main import kinlens as cli
from tests.helpers import ROOT

PAGES = [ROOT / "README.md", ROOT / "examples/README.md", *sorted(ROOT.glob("docs/**/*.md"))]
SLOW_OR_ENDLESS = {"bench", "serve"}  # These commands have tests of their own.


def page_name(page):
    return page.relative_to(ROOT).as_posix()


def programs(page):
    """Return the Python programs of a page, as one script."""
    return "\n".join(re.findall(r"(?s)```python\n(.*?)```", page.read_text()))


def anchors(page):
    """Return the anchors that GitHub gives to the headings of a page."""
    prose = re.sub(r"(?s)```.*?```", "", page.read_text())
    return {re.sub(r"[^\w -]", "", title).lower().replace(" ", "-") for title in re.findall(r"(?m)^#+ (.*)", prose)}


@pytest.fixture
def checkout(monkeypatch, tmp_path):
    """Work in an empty folder that has the examples, as a reader's clone does."""
    (tmp_path / "examples").symlink_to(ROOT / "examples")
    monkeypatch.chdir(tmp_path)


@pytest.mark.parametrize("name", cli.commands)
def test_every_command_and_option_is_documented(name):
    page = (ROOT / "docs/commands.md").read_text()
    options = [option for parameter in cli.commands[name].params for option in parameter.opts if option[0] == "-"]
    assert [word for word in (f"kinlens {name}", *options) if word not in page] == []


@pytest.mark.parametrize("page", PAGES, ids=page_name)
def test_tables_are_those_of_the_results(page):
    assert with_tables(page.read_text()) == page.read_text()


@pytest.mark.parametrize("page", PAGES, ids=page_name)
def test_links_lead_somewhere(page):
    links = re.findall(r"\]\((?!http|#)([^)#]+)", page.read_text())
    assert [link for link in links if not (page.parent / link).exists()] == []


@pytest.mark.parametrize("page", PAGES, ids=page_name)
def test_links_to_sections_find_their_headings(page):
    links = re.findall(r"\]\((?!http)([^)#]*)#([^)]+)", page.read_text())
    missing = [(file, anchor) for file, anchor in links if anchor not in anchors(page.parent / (file or page.name))]
    assert missing == []


@pytest.mark.usefixtures("checkout")
def test_the_api_examples_run(capsys):
    exec(programs(ROOT / "docs/api.md"), {})
    assert "Barack Obama" in capsys.readouterr().out


@pytest.mark.usefixtures("checkout")
@pytest.mark.parametrize(
    ("name", "result"), [("first-album.md", "obama-portrait.jpg"), ("first-app.md", "hello, Barack Obama")]
)
def test_a_walk_through_reaches_its_result(name, result, kinlens, capsys):
    """Follow it as a reader does. The ages that it shows depend on the models, and are not compared."""
    page = ROOT / "docs" / name
    for line in re.findall(r"(?m)^\$ kinlens (.*)", page.read_text()):
        words = shlex.split(line)
        if words[0] not in SLOW_OR_ENDLESS:
            last = kinlens(*words)
            assert (last.returncode, last.stderr) == (0, ""), line
    exec(programs(page), {})
    assert result in last.stdout + capsys.readouterr().out
