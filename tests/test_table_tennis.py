"""The table tennis analysis, on simulated points and on real ones."""

from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pingpong
import pytest
from hypothesis import given
from hypothesis import strategies as st

import shotbook
from shotbook.models.bounces import BOUNCE, HIT, OUTPUTS, SERVE
from shotbook.pipeline.geometry import project
from shotbook.pipeline.table_tennis import table
from shotbook.pipeline.table_tennis.heads import NO_TABLE
from shotbook.pipeline.table_tennis.plays import Rally, join_rallies
from shotbook.pipeline.table_tennis.rallies import LANDING, OWN_BOUNCE, RETURN, SERVICE, Stroke, decode_rallies
from shotbook.pipeline.tracks import bell
from shotbook.pipeline.video import probe
from shotbook.tune.table_tennis.cameras import random_camera
from shotbook.tune.table_tennis.physics import TICK_S


def tables(out, *names):
    return [shotbook.query(out, f"select * from {name}").to_pandas() for name in names]


@pytest.mark.parametrize(("view", "names"), [("end", ("far", "near")), ("side", ("left", "right"))])
def test_a_point_gives_its_strokes_and_its_bounces_in_metres(view, names, without_ray, tmp_path):
    script = pingpong.point()
    video = pingpong.film_point(tmp_path / "point.mp4", script, view)
    assert shotbook.analyze(video, tmp_path / "out", sport="table-tennis").exit_code == 0
    rallies, shots, ball, courts = tables(tmp_path / "out", "rallies", "shots", "ball", "courts")
    events = np.array(script.events)
    is_stroke = np.isin(events[:, 2], (SERVICE, RETURN))
    strokes, bounces = events[is_stroke], events[~is_stroke]
    np.testing.assert_allclose(shots["time_s"], strokes[:, 0], atol=0.07)
    assert shots["hitter"].tolist() == [names[int(side)] for side in strokes[:, 1]]
    np.testing.assert_allclose(shots["start_s"][1:], events[np.flatnonzero(is_stroke)[1:] - 1, 0], atol=0.07)
    assert shots["type"][0] == "serve"
    assert shots["backhand"].isna().all()  # Nobody is there to be seen.
    winner = int(strokes[-1, 1]) ^ int(is_stroke[-1])
    assert rallies[["shots", "complete", "winner"]].values.tolist() == [[len(strokes), True, names[winner]]]

    true_m = np.array(script.ball_m)[(bounces[:, 0] / TICK_S).round().astype(int), :2]
    shown_m = true_m if view == "end" else np.c_[true_m[:, 1], table.WIDTH_M - true_m[:, 0]]
    np.testing.assert_allclose(ball["time_s"][ball["bounce"]], bounces[:, 0], atol=0.05)
    np.testing.assert_allclose(ball[ball["bounce"]][["x_m", "y_m"]], shown_m, atol=0.2)
    true_px = project(pingpong.camera(view)[:, [0, 1, 3]], true_m)
    np.testing.assert_allclose(project(courts["to_pixels"][0].reshape(3, 3), shown_m), true_px, atol=14)
    assert shotbook.export(tmp_path / "out", "overlay", tmp_path / "drawn") == len(strokes)
    assert probe(next((tmp_path / "drawn").iterdir())).duration_s == pytest.approx(probe(video).duration_s, abs=0.05)


def test_a_picture_of_a_table_gives_its_calibration_alone(without_ray, tmp_path):
    video = pingpong.film_point(tmp_path / "point.mp4", replace(pingpong.point(), ball_m=[np.zeros(3)]), "end")
    assert shotbook.analyze(video, tmp_path / "out", sport="table-tennis").exit_code == 0
    assert list(map(len, tables(tmp_path / "out", "courts", "shots", "ball"))) == [1, 0, 0]


def test_given_corners_in_a_side_view_are_not_taken_for_an_end(without_ray, tmp_path):
    video = pingpong.film_point(tmp_path / "point.mp4", pingpong.point(), "side")
    corners_px = project(pingpong.camera("side")[:, [0, 1, 3]], table.CORNERS_M[[1, 3, 0, 2]])
    shotbook.analyze(video, tmp_path / "out", sport="table-tennis", corners=corners_px)
    shots, courts = tables(tmp_path / "out", "shots", "courts")
    assert set(shots["hitter"]) == {"left", "right"}
    np.testing.assert_allclose(
        project(courts["to_pixels"][0].reshape(3, 3), np.array([2.74, 0])), corners_px[1], atol=0.1
    )


def test_another_sport_gives_no_strokes(without_ray, match_video, tmp_path):
    summary = shotbook.analyze(match_video, tmp_path, sport="table-tennis")
    assert (summary.exit_code, summary.shots, summary.files[0].message) == (0, 0, NO_TABLE)


@given(st.integers(0, 10**6), st.integers(0, 1), st.booleans())
def test_metres_start_at_the_far_left_from_any_camera(seed, turns, backwards):
    camera = random_camera(np.random.default_rng(seed), (1280, 720), 150)
    outline_px = np.roll(project(camera[:, [0, 1, 3]], table.CORNERS_M[table.OUTLINE]), 2 * turns, 0)
    to_pixels = table.from_outline(outline_px[[1, 0, 3, 2]] if backwards else outline_px)
    middle_m = table.MIDDLE_M[:: -1 if table.is_side_view(to_pixels) else 1]
    middle_px, right_px, nearer_px = project(table.as_shown(to_pixels), middle_m + np.eye(3, 2, -1) / 10)
    np.testing.assert_allclose(middle_px, (640, 360), atol=0.1)
    assert right_px[0] > 640
    assert nearer_px[1] > 360


def chances_of(events, steps=300):
    chances = np.zeros((OUTPUTS, steps))
    for step, side, kind, chance in events:
        chances[(HIT if kind in (SERVICE, RETURN) else BOUNCE) + side] += chance * bell(np.arange(steps) - step)
        chances[SERVE, step - 1 : step + 2] = kind in (SERVICE, OWN_BOUNCE)
    return chances


POINT = [(60, 0, SERVICE), (64, 0, OWN_BOUNCE), (75, 1, LANDING), (80, 1, RETURN), (90, 0, LANDING), (96, 0, RETURN)]


@pytest.mark.parametrize("faint", range(1, 5))
def test_the_rules_fill_in_a_faint_event_and_pass_over_stray_ones(faint):
    events = [(*event, 0.05 if index == faint else 0.9) for index, event in enumerate(POINT)]
    strays = [(85, 1, LANDING, 0.5), (200, 1, RETURN, 0.9), (210, 0, LANDING, 0.9)]
    (rally,) = decode_rallies(chances_of(events + strays))
    assert [(round(event.step), event.side, event.kind) for event in rally] == POINT


def test_real_points_and_a_left_handers_clips(real_data, without_ray, tmp_path):
    """The shipped weights were trained on these, so this guards the path and measures nothing."""
    root = real_data / "table_tennis"
    clips = [root / "club_strokes" / wing / "left_lefty_02.mp4" for wing in ("backhand", "forehand")]
    shotbook.analyze([root / "pro_rallies/videos/lebrun_ma_p0.mp4", *clips], tmp_path, sport="table-tennis")
    shots = shotbook.query(
        tmp_path, "select shots.*, source from shots join videos using (video) order by source, frame"
    )
    shots = shots.to_pandas()
    pro = shots[shots["source"].str.contains("lebrun")]
    np.testing.assert_allclose(pro["frame"], [45, 62, 76, 86], atol=3)
    assert pro["type"].tolist() == ["serve", "push", "topspin", "topspin"]
    assert pro["backhand"].tolist() == [False, False, True, False]
    assert shots.drop(pro.index).query("hitter == 'left'")["backhand"].tolist() == [True, False]
    assert set(tables(tmp_path, "people")[0]["side"]) == {"left", "right"}


@pytest.mark.parametrize(
    ("first", "second", "lengths"),
    [
        ([(0.9, True)], [(1.0, True), (1.6, False)], [[2]]),  # Both cameras saw the serve.
        ([(0.2, True), (0.8, False)], [(1.4, False)], [[2, 1]]),
        ([(0.2, True), (0.8, False)], [(1.9, True)], [[2], [1]]),  # Highlights.
        ([(0.2, True)], [(5.0, False)], [[1], [1]]),
    ],
)
def test_a_cut_does_not_split_a_point(first, second, lengths):
    parts = [
        Rally(
            SimpleNamespace(times_s=[0]), [], [Stroke(30 * time_s, 0, serve, 1, 0, 0) for time_s, serve in part], [], []
        )
        for part in (first, second)
    ]
    assert [[len(part.strokes) for part in rally] for rally in join_rallies(parts)] == lengths
