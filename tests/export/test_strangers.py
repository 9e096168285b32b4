from pathlib import Path

from export.strangers import album_with_strangers
from training.data.datasets import Sample
from training.data.lookalikes import lookalike_populations


def test_the_album_for_the_grouping_threshold_holds_lookalikes_who_are_each_their_own_person():
    known = [Sample(Path(str(n)), person=f"person {n // 4}", source="albums") for n in range(40)]
    children = [Sample(Path(f"child {n}"), age=5, male=True, source="portraits") for n in range(200)]
    album = album_with_strangers(known + children, lookalike_populations(known + children))
    strangers = [who for place, who in album.items() if place >= len(known)]
    assert [album[place] for place in range(len(known))] == [sample.person for sample in known]
    assert 30 <= len(strangers) == len(set(strangers)) <= 40
