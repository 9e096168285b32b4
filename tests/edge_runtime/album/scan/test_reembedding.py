import shutil

import pytest

from edge_runtime import Library, organize
from tests.helpers import ALBUM, ROOT


@pytest.mark.parametrize("first_use", ["families", "compare", "who", "organize"])
def test_a_released_library_comes_over_to_the_new_model_with_every_correction(first_use, tmp_path, analyzer):
    def said(library):
        queries = (
            "SELECT id, name, hidden, born, gender FROM people WHERE kept",
            "SELECT faces.id, person FROM faces JOIN people ON people.id = person WHERE kept",
            "SELECT id, placed, state FROM faces",
            "SELECT * FROM refusals",
            "SELECT * FROM relations",
            "SELECT * FROM history",
        )
        return [list(map(tuple, library.database.run(query))) for query in queries]

    def models(library):
        return set(library.database.column("SELECT model FROM faces"))

    with Library(shutil.copy(ROOT / "tests/libraries/format-2.db", tmp_path)) as library:
        library.relate("Grace Hopper", "parent", "Barack Obama")
        before = said(library)
        assert analyzer.spec.id not in models(library)
        match first_use:
            case "families":
                assert [link.confirmed for link in library.families()[0].links] == [True]
            case "compare":
                assert library.compare("Grace Hopper", "Barack Obama").same_person < 0.1
            case "who":
                assert [face.name for face in library.who(ALBUM / "hopper.jpg")] == ["Grace Hopper"]
            case "organize":
                organize(ALBUM, library)
        assert (said(library), models(library)) == (before, {analyzer.spec.id})
