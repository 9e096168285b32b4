import pytest

from benchmarks.speed.networks import cost


def test_mobilenet_costs_what_its_paper_says():
    from benchmarks.peers.architectures import ARCHITECTURES
    from export.convert import float_file

    network = ARCHITECTURES["MobileNet v1"]()
    assert network.input_shape[1] == 224
    counts = cost(float_file(network, 224))
    classifier = 1024 * 1000  # The paper's has a thousand outputs, where ours has nine.
    assert counts.parameters + classifier == pytest.approx(4.2e6, rel=0.01)
    assert counts.multiply_adds + classifier == pytest.approx(569e6, rel=0.01)
