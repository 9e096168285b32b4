import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from edge_runtime.faces.align import TEMPLATE, invert, roll, similarity, transform, warp, window
from edge_runtime.photo.picture import TURNS

places, angles = st.floats(-300, 600), st.floats(-3, 3)


@given(places, places, st.floats(5, 900), angles)
def test_similarity_recovers_a_window(x, y, side, angle):
    matrix = window(np.array([x, y]), side, angle, 112)
    landmarks = transform(TEMPLATE, invert(matrix))
    assert similarity(landmarks, TEMPLATE) == pytest.approx(matrix, abs=1e-6)
    assert roll(landmarks) == pytest.approx(angle, abs=1e-6)


@given(places, places, st.floats(5, 200), angles, st.sampled_from(list(TURNS)))
def test_warp_reads_the_right_place_of_any_view(x, y, side, angle, orientation):
    ramp = np.dstack([*np.meshgrid(np.arange(250), np.arange(200)), np.zeros((200, 250))]).astype(np.uint8)
    view, matrix = TURNS[orientation](ramp), window(np.array([x, y]), side, angle, 32)
    column, row = np.clip(np.round([x, y]), 0, np.array(view.shape[1::-1]) - 1).astype(int)
    assert np.abs(warp(view, matrix, 32)[16, 16].astype(int) - view[row, column]).max() <= 1 + side / 32
