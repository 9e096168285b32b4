import pytest

from edge_runtime import KinlensError
from training.data.datasets import Relation, Sample
from training.data.folder import labelled_folder
from training.data.pairs import related_pairs

CLEAN = "file,age,gender,person,family\na.jpg,0.5,f,Zoë,Lee\nold/b.jpg,40,m,Tom,Lee\n"


@pytest.fixture
def read(tmp_path):
    (tmp_path / "old").mkdir()
    for name in ("a.jpg", "old/b.jpg"):
        (tmp_path / name).touch()

    def read(text, encoding="utf-8"):
        (tmp_path / "labels.csv").write_bytes(text.encode(encoding))
        return labelled_folder(tmp_path)

    return read


def test_a_clean_file(read):
    data = read(CLEAN)
    assert [(sample.age, sample.male) for sample in data.samples] == [(0.5, False), (40, True)]
    assert data.relations == [Relation("lee/tom", "lee/zoë")]


@pytest.mark.parametrize(
    "text",
    [
        "\ufeff" + CLEAN.replace("\n", "\r\n"),
        CLEAN.replace(",", ";").replace("0.5", "0,5"),
        CLEAN.replace(",", "\t"),
        "My family\n\n" + CLEAN.replace("\n", "\n,,,,\n"),
        CLEAN.replace(",", " , ").replace("/", "\\"),
        CLEAN.replace("file,age", "File,AGE").replace(",f,", ",Female,").replace("Tom,Lee", "Tom,LEE"),
    ],
)
def test_files_as_people_save_them(read, text):
    assert read(text) == read(CLEAN)


@pytest.mark.parametrize(
    ("old", "new", "fault"),
    [
        ("40", "forty", "line 3: age is 'forty'"),
        ("0.5", "0,5", "line 2: more cells"),
        (",m,", ",1,", "gender is '1'"),
        ("a.jpg", "c.jpg", "no file"),
        ("file", "photo", "needs a heading"),
    ],
)
def test_faults_are_named(read, old, new, fault):
    with pytest.raises(KinlensError, match=fault):
        read(CLEAN.replace(old, new))


def test_another_encoding_is_named(read):
    with pytest.raises(KinlensError, match="not UTF-8"):
        read(CLEAN, "cp1252")


def test_faces_from_one_picture_are_never_a_pair(tmp_path):
    samples = [Sample(tmp_path, person=person, photo=photo) for person, photo in ("a1", "b1", "b2")]
    assert related_pairs(samples, [Relation("a", "b")]).matching.tolist() == [[0, 2]]
