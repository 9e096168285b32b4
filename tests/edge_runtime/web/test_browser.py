"""`kinlens serve`, in Chromium."""

import re
import subprocess
import sys

import pytest
from playwright.sync_api import expect

from edge_runtime import Library, organize
from edge_runtime.photo.jpeg import decode_jpeg
from tests.albums import MadeAlbum, household
from tests.helpers import collage


@pytest.fixture
def library(album, tmp_path):
    with Library(tmp_path / "library.db") as library:
        organize(album, library)
        yield library


@pytest.fixture(params=[(1280, 800), (375, 700)], ids=["laptop", "phone"])
def page(browser, library, request):
    """It also checks that no page raises an error or asks another host for anything."""
    command = [sys.executable, "-c", "from edge_runtime.cli.main import main; main()", "serve", "--port", "0"]
    with subprocess.Popen([*command, "--library", library.path], stdout=subprocess.PIPE, text=True) as server:
        try:
            address, faults = re.search(r"http://127\.0\.0\.1:\d+/", server.stdout.readline())[0], []
            page = browser.new_page(
                base_url=address, viewport=dict(zip(("width", "height"), request.param, strict=True))
            )
            page.on("pageerror", lambda error: faults.append(error))
            page.on("console", lambda message: message.type == "error" and faults.append(message.text))
            page.on("request", lambda sent: sent.url.startswith(address) or faults.append(sent.url))
            page.on("dialog", lambda dialog: dialog.accept())
            page.goto("/")
            yield page
            assert faults == []
            page.close()
        finally:
            server.terminate()


def test_naming_and_correcting(page, library):
    page.get_by_text("3 photos").click()
    page.get_by_label("Name").fill("Barack")
    page.get_by_label("Born").fill("1961-08-04")
    page.keyboard.press("Enter")
    expect(page.get_by_text("born 1961-08-04")).to_be_visible()
    expect(page.locator(".timeline h2").last).to_have_text("512012")
    page.get_by_role("checkbox").first.check()
    page.get_by_label("Who this is").fill("Double")
    page.get_by_role("button", name="Move").click()
    expect(page.get_by_text("2 photos")).to_be_visible()
    assert library.person("Double").photos == 1
    page.keyboard.press("u")
    expect(page.get_by_text("3 photos")).to_be_visible()
    page.get_by_alt_text("Open the photo").first.click()
    page.locator("svg a", has_text="Barack").locator("rect").click()
    page.get_by_text("Merge, hide or forget").click()
    page.get_by_role("button", name="Forget").click()
    expect(page.locator(".wall a")).to_have_count(3)


def test_reviewing_by_keyboard(page, library):
    for first, second, chance in ((1, 4, 0.4), (2, 3, 0.3), (1, 2, 0.1)):
        library.database.insert("doubts", {"first": first, "second": second, "chance": chance})
    page.goto("/review")
    for key, people in (("s", [4, 1]), ("n", [2, 3]), ("y", [1, 2])):
        expect(page.locator(".pair h2")).to_have_text([f"Person {id}" for id in people])
        page.wait_for_load_state()
        page.keyboard.press(key)
    expect(page.get_by_text("Nothing to review")).to_be_visible()
    assert [person.photos for person in library.people()] == [3, 2, 1]


def test_scanning_and_finding(page, library, album):
    collage((640, 360), ("biden", 300, (10, 30)), ("collins", 280, (340, 60))).save(album / "pair.jpg")
    page.goto("/library")
    page.get_by_role("button", name="Look for new photos").click()
    expect(page.get_by_text("Looking for new photos")).to_be_visible()
    while library.progress() or len(library.faces()) < 8:
        page.wait_for_timeout(100)
    page.goto("/find?person=1&with=2")
    expect(page.locator(".face")).to_have_count(1)
    for path in ("/", "/people/1", "/faces/7", "/find", "/review", "/unsorted", "/library", "/families"):
        page.goto(path)
        assert page.evaluate("document.documentElement.scrollWidth <= innerWidth"), path


def test_the_family_tree(page, library):
    made = MadeAlbum(library)
    household(made, "lee")
    made._filler.group()
    page.goto("/families")
    page.locator(".family").click()
    expect(page.locator(".tree circle")).to_have_count(4)
    expect(page.locator(".tree .suggested")).to_have_count(5)
    tops = sorted(circle.bounding_box()["y"] for circle in page.locator(".tree circle").all())
    assert tops[0] == tops[1] < tops[2] == tops[3]
    page.get_by_role("button", name="Confirm").first.click()
    expect(page.locator(".tree .suggested")).to_have_count(4)
    page.get_by_text("Takes after whom?").first.click()
    expect(page.get_by_text("seems to take after")).to_be_visible()
    expect(page.get_by_text("never proof of kinship")).to_be_visible()


def test_the_slider_shows_a_person_at_another_age(page, analyzer):
    page.get_by_text("3 photos").click()
    page.get_by_text("Older and younger").click()
    expect(picture := page.get_by_alt_text("made up at another age")).to_have_js_property("naturalWidth", 480)
    for age in ("30", "20", "7"):
        page.get_by_role("slider").fill(age)
    expect(picture).to_have_attribute("src", re.compile("age=7$"))
    expect(picture).to_have_js_property("complete", True)
    assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")
    (face,) = analyzer.analyze(decode_jpeg(page.request.get(picture.get_attribute("src")).body()))
    assert face.age < 20
