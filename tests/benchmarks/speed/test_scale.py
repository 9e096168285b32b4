from benchmarks.speed import scale


def test_the_scale_benchmark_groups_its_made_up_people(tmp_path):
    figures = {row["measure"]: row["600 faces"] for row in scale.measure(tmp_path, (600,))}
    assert 12 <= figures["people"] < 60
