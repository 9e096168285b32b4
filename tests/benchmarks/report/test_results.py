from benchmarks.report import results


def test_a_saved_table_reaches_its_page_in_any_folder_of_the_docs(tmp_path, monkeypatch):
    monkeypatch.setattr(results, "RESULTS", tmp_path / "results")
    monkeypatch.setattr(results, "DOCS", tmp_path / "docs")
    page = tmp_path / "docs/benchmarks/speed.md"
    page.parent.mkdir(parents=True)
    page.write_text("Before.\n<!-- times -->\nold\n<!-- end -->\nAfter.\n")

    results.save("times", [{"stage": "align", "ms": 2}], machine="a Pi")

    table = "| stage | ms |\n| --- | --- |\n| align | 2 |\n\nMeasured on a Pi."
    assert page.read_text() == f"Before.\n<!-- times -->\n{table}\n<!-- end -->\nAfter.\n"


def test_every_result_has_its_table_on_exactly_one_page():
    pages = [page.read_text("utf-8") for page in results.DOCS.rglob("*.md")]
    shown = [match["name"] for page in pages for match in results.MARKED_TABLE.finditer(page)]
    assert [file.stem for file in results.RESULTS.glob("*.json") if shown.count(file.stem) != 1] == []
