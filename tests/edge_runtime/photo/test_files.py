from pathlib import Path

from edge_runtime.photo.files import walk


def found(folder):
    errors = []
    files = [str(Path(file.path).relative_to(folder)) for file in walk(folder, lambda path, _: errors.append(path))]
    return files, errors


def make(folder, *names):
    for name in names:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).touch()


def test_junk_is_passed_over(tmp_path):
    wanted = ["A.JPG", "b.HeIc", "é/c.Mov", "é/d.jpg/e.CR2"]
    make(tmp_path, *wanted, "._A.JPG", "@eaDir/A.JPG/SYNOPHOTO_THUMB_M.jpg", ".thumbnails/a.png", "notes.txt")
    assert found(tmp_path) == (wanted, [])


def test_links_are_followed_once_and_loops_end(tmp_path):
    make(tmp_path, "album/z/a.jpg", "outside/b.jpg")
    album = tmp_path / "album"
    links = {
        "z/loop": album,
        "again": album / "z",
        "a.jpg": album / "z/a.jpg",
        "more": tmp_path / "outside",
        "x.jpg": "no",
    }
    for name, target in links.items():
        (album / name).symlink_to(target)
    assert found(album) == (["z/a.jpg", "more/b.jpg"], [str(album / "x.jpg")])
