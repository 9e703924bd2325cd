import numpy as np
import torch
from hypothesis import given
from hypothesis import strategies as st

from shotbook.models import shuttle
from shotbook.pipeline.ball import follow_ball
from shotbook.pipeline.seen import SIGHTING
from shotbook.pipeline.spotting import _doubted_tiles, _inner_px


def flight(frames=40):
    rows = np.zeros(frames, SIGHTING)
    rows["time_s"] = np.arange(frames) / 30
    rows["candidates"][:, 0] = np.c_[100 + 10 * np.arange(frames), np.full(frames, 300), np.full(frames, 0.8)]
    return rows


@given(st.integers(3, 36))
def test_a_jump_is_removed_and_its_frame_filled(frame):
    rows = flight()
    rows["candidates"][frame, 0] = (1200, 40, 0.99)
    points_px, observed = follow_ball(rows)
    assert np.flatnonzero(~observed).tolist() == [frame]
    np.testing.assert_allclose(points_px[frame], (100 + 10 * frame, 300), atol=0.01)


def test_a_weaker_candidate_on_the_path_beats_a_stronger_one_off_it():
    rows = flight()
    rows["candidates"][20] = [(1200, 40, 0.9), (300, 300, 0.5), (0, 0, 0)]
    points_px, observed = follow_ball(rows)
    assert observed.all()
    assert points_px[20].tolist() == [300, 300]


def test_short_gaps_are_filled_and_long_ones_are_not():
    rows = flight(60)
    rows["candidates"][10:13] = rows["candidates"][25:45] = 0
    points_px, observed = follow_ball(rows)
    assert np.flatnonzero(np.isnan(points_px[:, 0])).tolist() == list(range(25, 45))
    assert not observed[10:13].any()


def test_no_candidates_give_no_points():
    rows = flight()
    rows["candidates"] = 0
    points_px, observed = follow_ball(rows)
    assert np.isnan(points_px).all()
    assert not observed.any()


def test_peaks_are_found_between_cells():
    y, x = torch.meshgrid(torch.arange(40), torch.arange(60), indexing="ij")
    heatmap = 0.9 * torch.exp(-((x - 20.5) ** 2 + (y - 10) ** 2) / 3) + 0.5 * torch.exp(
        -((x - 50) ** 2 + (y - 30) ** 2) / 3
    )
    found = shuttle.candidates(heatmap.logit(1e-6)[None], 2)[0]
    np.testing.assert_allclose(found[:, :2], [(41.5, 20.5), (100.5, 60.5)], atol=0.5)


def test_every_decoder_level_is_supervised():
    logits = shuttle.Network().train()(torch.zeros(2, shuttle.FRAMES_IN + 1, 64, 64))
    assert [level.shape[-1] for level in logits] == [8, 16, 32]


@given(
    st.lists(st.tuples(st.floats(0, 1), st.floats(0, 1), st.floats(0.06, 0.59)), min_size=12, max_size=12),
    st.sampled_from([(640, 368), (368, 640), (2048, 112)]),
)
def test_every_peak_in_doubt_gets_a_second_opinion(peaks, size_px):
    peaks, size_px = np.reshape(peaks, (4, 3, 3)) * [*size_px, 1], np.array(size_px)
    tiles = np.array(list(_doubted_tiles(peaks, size_px)))
    assert not (tiles % shuttle.SIZE_STEP).any()
    assert ((tiles >= 0) & (tiles <= size_px)).all()
    inner = np.array([_inner_px(tile, size_px) for tile in tiles])
    for point_px in peaks[..., :2].reshape(-1, 2):
        assert ((inner[:, 0] <= point_px) & (point_px <= inner[:, 1])).all(1).any()
    assert not list(_doubted_tiles(np.tile([(9, 9, 0.9), (50, 50, 0.1), (0, 0, 0)], (4, 1, 1)), size_px))
