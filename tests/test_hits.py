import numpy as np
import pytest

from shotbook.models.skeleton import KEYPOINTS, WRISTS
from shotbook.models.weights import choose_weights
from shotbook.pipeline.badminton import seen
from shotbook.pipeline.badminton.heads import Heads
from shotbook.pipeline.badminton.motion import Motion
from shotbook.pipeline.badminton.rallies import HIT_SPREAD_STEPS, decode_rallies
from shotbook.pipeline.badminton.simulator.camera import Camera
from shotbook.pipeline.badminton.simulator.flight import STEP_S, TERMINAL_SPEED_M_S, fly
from shotbook.pipeline.badminton.views import View
from shotbook.pipeline.geometry import project
from shotbook.tune.metrics import Counts, hit_counts, point_counts

CAMERA = Camera()


@pytest.fixture(scope="module")
def heads():
    return Heads(choose_weights(("hits",), []))


def view_of(match, shuttle_px):
    times_s = np.arange(len(shuttle_px)) / match.fps
    tracks = {}
    for side in (0, 1):
        rows = tracks[side + 1] = np.zeros(len(times_s), seen.PLAYER)
        rows["time_s"], rows["side"] = times_s, side
        rows["keypoints"][..., :2] = project(CAMERA.matrix, match.bodies_m[:, side, : len(KEYPOINTS)])
    return View(times_s, CAMERA.floor_to_pixels, np.zeros((2, 2)), shuttle_px, np.isfinite(shuttle_px[:, 0]), tracks)


def test_true_tracks_give_the_true_rallies(heads, match):
    rallies = heads.rallies(view_of(match, project(CAMERA.matrix, match.shuttle_m)))
    assert [[hit.side for hit in rally.hits] for rally in rallies] == [
        [hit.side for hit in match.hits if hit.rally == number] for number in (1, 2)
    ]
    steps = [hit.step for rally in rallies for hit in rally.hits]
    np.testing.assert_allclose(steps, [hit.time_s * 30 for hit in match.hits], atol=2.5)


@pytest.mark.parametrize("place", ["resting", "held", "unseen"])
def test_a_shuttle_that_is_not_in_flight_makes_no_hits_while_players_swing(heads, match, place):
    shuttle_px = {
        "resting": np.tile([600.0, 500.0], (len(match.shuttle_m), 1)),
        "held": project(CAMERA.matrix, match.bodies_m[:, 1, WRISTS[0]]),
        "unseen": np.full((len(match.shuttle_m), 2), np.nan),
    }[place]
    assert heads.rallies(view_of(match, shuttle_px)) == []


def decode(marks, dead=slice(0)):
    steps = np.arange(300)
    chances = np.zeros((3, len(steps)))
    chances[2] = 1
    chances[2, dead] = 0
    for step, side, height in marks:
        chances[side] += height * np.exp(-0.5 * ((steps - step) / HIT_SPREAD_STEPS) ** 2)
    motion = Motion(np.c_[10.0 * steps, steps], np.zeros((len(steps), 2, 17, 2)), CAMERA.floor_to_pixels)
    return [[(round(hit.step), hit.side) for hit in rally.hits] for rally in decode_rallies(chances, motion)]


def test_a_faint_hit_is_kept_only_where_the_turns_need_it():
    assert decode([(20, 1, 0.9), (50, 0, 0.2), (80, 1, 0.9), (110, 0, 0.2)]) == [[(20, 1), (50, 0), (80, 1)]]


def test_dead_time_parts_rallies():
    marks = [(20, 1, 0.9), (50, 0, 0.9), (120, 0, 0.9), (150, 1, 0.9)]
    assert decode(marks, dead=slice(90, 115)) == [[(20, 1), (50, 0)], [(120, 0), (150, 1)]]


def test_a_feint_before_the_serve_is_no_rally_of_its_own():
    assert decode([(13, 0, 0.45), (27, 0, 0.9), (47, 1, 0.9)], dead=slice(0, 27)) == [[(27, 0), (47, 1)]]


def test_a_falling_shuttle_reaches_its_terminal_speed():
    assert np.diff(fly(30, 0, 2000)[-2:, 1])[0] / STEP_S == pytest.approx(-TERMINAL_SPEED_M_S, rel=0.01)


def test_a_hit_counts_once_within_two_frames_with_the_right_hitter():
    true = np.array([(10, 0), (40, 1), (70, 0)])
    assert hit_counts(np.array([(12, 0), (9, 0), (40, 0), (73, 0)]), true) == Counts(matched=1, found=4, true=3)


def test_a_point_in_the_wrong_place_is_both_false_and_missed():
    true = np.array([(0, 0), (0, 0), (0, 0), (np.nan, np.nan)])
    found = np.array([(6, 8), (11, 0), (np.nan, np.nan), (5, 5)])
    assert point_counts(found, true) == Counts(matched=1, found=3, true=3)
