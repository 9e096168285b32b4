import re
import shutil

import pytest

from edge_runtime import Library, organize
from edge_runtime.album.scan.progress import scan_lock
from edge_runtime.photo.jpeg import decode_jpeg
from edge_runtime.web.server import create_app
from tests.helpers import ALBUM, example

PAGES = ["/", "/?hidden", "/people/4", "/faces/1", "/review", "/find?person=4&from=3&to=", "/unsorted", "/library"]
PAGES += ["/families", "/families?of=1", "/families/4", "/compare?person=4&person=1"]


@pytest.fixture(scope="module")
def organized(tmp_path_factory):
    with Library(tmp_path_factory.mktemp("web") / "library.db") as library:
        organize(ALBUM, library)
    return library.path


@pytest.fixture
def library(organized, tmp_path):
    with Library(shutil.copy(organized, tmp_path)) as library:
        yield library


@pytest.fixture
def client(library):
    return create_app(library.path).test_client()


def test_names_stay_text_on_every_page(client, library):
    library.name(4, name := "\"><script>alert('x')</script>{{7*7}}")
    library.relate(1, "step-parent", 4)
    for page in [*PAGES, f"/?name={name}", f"/find?person={name}x"]:
        assert "<script>alert" not in client.get(page).text, page
    assert "&lt;script&gt;alert(&#39;x&#39;)&lt;/script&gt;{{7*7}}" in client.get("/").text


def test_pages_answer_while_a_scan_holds_the_library(client, library):
    assert client.get("/progress").json == {}
    with scan_lock(library.path), library.database.transaction():
        assert [client.get(page).status_code for page in PAGES] == [200] * len(PAGES)
        assert client.get("/progress").json == {"folder": str(ALBUM), "done": 6, "total": 6}


@pytest.mark.parametrize(
    "headers",
    [
        *({"Host": host} for host in ("album.example", "localhost.example:8347", "127.0.0.1.example")),
        *({"Origin": origin} for origin in ("http://album.example", "null", "http://localhost:1")),
        {"Sec-Fetch-Site": "cross-site"},
    ],
)
def test_other_sites_are_refused(client, library, headers):
    assert client.post("/people/4", data={"name": "Changed"}, headers=headers).status_code == 403
    assert "Sec-Fetch-Site" in headers or client.get("/faces/1/crop.jpg", headers=headers).status_code == 403
    assert library.person(4).name is None


def test_a_token_is_demanded_for_everything(library):
    client = create_app(library.path, token="right").test_client()
    for path in ("/", "/?token=wrong", "/?token=é", "/faces/1/crop.jpg", "/faces.csv", "/progress"):
        assert client.get(path).status_code == 401
    assert client.get("/?token=right").location == "/"
    assert client.get("/faces/1/crop.jpg").mimetype == "image/jpeg"


def test_only_the_librarys_photos_are_served(client):
    assert [client.get(path).mimetype for path in ("/photos/1.jpg", "/faces/1/portrait.jpg")] == ["image/jpeg"] * 2
    for path in (
        "/photos/99.jpg",
        f"/photos/{10**30}.jpg",
        f"/photos/{ALBUM}/biden.jpg",
        "/static/../server.py",
        "/faces/99",
    ):
        assert client.get(path, follow_redirects=True).status_code == 404, path


def test_a_refused_correction_is_explained(client, library):
    page = client.post("/people/4", data={"name": "Barack", "born": "soon"}, follow_redirects=True)
    assert ("soon is not a birth date" in page.text, library.person(4).name) == (True, None)


def test_an_aged_face_needs_a_real_age_and_a_face_that_is_still_there(client, library):
    face = library.faces()[0]
    statuses = [client.get(f"/faces/{face.id}/aged.jpg?age={age}").status_code for age in (70, "old", "nan", 500)]
    assert statuses == [200, 400, 404, 404]
    library.forget(face.person)
    assert client.get(f"/faces/{face.id}/aged.jpg?age=70").status_code == 404


def test_a_face_on_a_later_page_is_shown_on_that_page(tmp_path, analyzer):
    example("collins").save(tmp_path / "scans.tif", save_all=True, append_images=[example("obama-portrait")])
    with Library(tmp_path / "library.db") as library:
        organize(tmp_path, library)
        face = library.faces()[1]
    client = create_app(library.path).test_client()
    page = client.get(f"/faces/{face.id}").text
    assert ('viewBox="0 0 512 640"' in page, page.count("<rect")) == (True, 1)
    (wanted,) = analyzer.analyze(ALBUM / "obama-portrait.jpg")
    for address in (re.search(r'<image href="(.*?)"', page)[1], f"/faces/{face.id}/portrait.jpg"):
        (shown,) = analyzer.analyze(decode_jpeg(client.get(address).data))
        assert shown.identity @ wanted.identity > 0.9
