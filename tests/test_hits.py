"""Decoding the hit network's output, and scoring hits."""

import numpy as np

from shotbook.models.hits import IN_PLAY, OUTPUTS, SERVE, TOUCHDOWN
from shotbook.pipeline.badminton.motion import Motion
from shotbook.pipeline.badminton.rallies import decode_rallies, drill_steps
from shotbook.pipeline.badminton.simulator.camera import Camera
from shotbook.pipeline.tracks import bell
from shotbook.tune.metrics import Counts, hit_counts, point_counts

STEPS = np.arange(300)


def decoded(marks, dead=slice(0)):
    chances = np.zeros((len(OUTPUTS), len(STEPS)))
    chances[IN_PLAY] = 1
    chances[IN_PLAY, dead] = 0
    for step, output, height in marks:
        chances[output] += height * bell(STEPS - step)
    motion = Motion(np.c_[10.0 * STEPS, STEPS], np.zeros((len(STEPS), 2, 17, 2)), Camera().floor_to_pixels)
    return decode_rallies(chances, motion, drill_steps(chances))


def decode(*arguments, **options):
    return [[(round(hit.step), hit.side) for hit in rally.hits] for rally in decoded(*arguments, **options)]


def test_a_faint_hit_is_kept_only_where_the_turns_need_it():
    assert decode([(20, 1, 0.9), (50, 0, 0.2), (80, 1, 0.9), (110, 0, 0.2)]) == [[(20, 1), (50, 0), (80, 1)]]


def test_a_drill_is_not_made_to_alternate():
    feeds = [(step, 1, 0.9) for step in range(20, 260, 50)]
    assert decode([*feeds, (45, 0, 0.2), (95, 0, 0.2)]) == [[(step, 1) for step, *_ in feeds]]


def test_dead_time_parts_rallies_only_after_a_touchdown_or_before_a_serve():
    marks, dead = [(20, 1, 0.9), (50, 0, 0.9), (120, 1, 0.9), (150, 0, 0.9)], slice(90, 115)
    assert list(map(len, decode(marks, dead))) == [4]
    for sign in ((85, TOUCHDOWN, 0.4), (120, SERVE, 0.9)):
        assert decode([*marks, sign], dead) == [[(20, 1), (50, 0)], [(120, 1), (150, 0)]]


def test_nobody_serves_just_after_a_shot_that_has_not_come_down():
    marks = [(20, 1, 0.9), (20, SERVE, 0.9), (100, 1, 0.9), (100, SERVE, 0.9)]
    assert [rally.served for rally in decoded(marks, slice(60, 95))] == [True, False]
    assert [rally.served for rally in decoded([*marks, (55, TOUCHDOWN, 0.9)], slice(60, 95))] == [True, True]


def test_a_shuttle_that_is_knocked_back_after_the_rally_is_no_shot():
    marks = [(20, 1, 0.9), (50, 0, 0.9), (80, TOUCHDOWN, 0.9), (230, 1, 0.9)]
    assert decode(marks, slice(82, 228)) == [[(20, 1), (50, 0)]]
    assert decode([*marks, (230, SERVE, 0.9)], slice(82, 228)) == [[(20, 1), (50, 0)], [(230, 1)]]
    assert decode([*marks[:3], (130, 1, 0.8)], slice(82, 128)) == [[(20, 1), (50, 0)]]


def test_a_feint_before_the_serve_is_no_rally_of_its_own():
    assert decode([(13, 0, 0.45), (27, 0, 0.9), (47, 1, 0.9)], dead=slice(0, 27)) == [[(27, 0), (47, 1)]]


def test_a_hit_counts_once_within_two_frames_with_the_right_hitter():
    true = np.array([(10, 0), (40, 1), (70, 0)])
    assert hit_counts(np.array([(12, 0), (9, 0), (40, 0), (73, 0)]), true) == Counts(matched=1, found=4, true=3)


def test_a_point_in_the_wrong_place_is_both_false_and_missed():
    true = np.array([(0, 0), (0, 0), (0, 0), (np.nan, np.nan)])
    found = np.array([(6, 8), (11, 0), (np.nan, np.nan), (5, 5)])
    assert point_counts(found, true) == Counts(matched=1, found=3, true=3)
