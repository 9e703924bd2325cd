"""From perception to rows, on the simulator's true tracks."""

from dataclasses import replace
from unittest.mock import patch

import numpy as np
import pytest

from shotbook.models.skeleton import WRISTS
from shotbook.models.weights import choose_weights
from shotbook.pipeline.badminton import court, support
from shotbook.pipeline.badminton.calls import DIRECTIONS, ZONES, direction_chances, zone_chances
from shotbook.pipeline.badminton.heads import Heads
from shotbook.pipeline.badminton.names import SUBTYPES
from shotbook.pipeline.badminton.perceive import Perceiver
from shotbook.pipeline.badminton.simulator.camera import Camera
from shotbook.pipeline.badminton.simulator.match import script_match
from shotbook.pipeline.badminton.simulator.tracks import true_perception
from shotbook.pipeline.segments import perceive_video
from shotbook.pipeline.sports import Sport, Timeline
from shotbook.pipeline.tables import build_table
from shotbook.pipeline.video import Video, probe

CAMERA = Camera()
ALWAYS_KNOWN = {"rally", "shot", "frame", "time_s", "hitter", "track", "confidence", "reason"}


@pytest.fixture(scope="module")
def analyse():
    heads = Heads(choose_weights(Sport("badminton").models(), []))

    def run(match, camera=CAMERA, shown=lambda times_s: times_s >= 0, size_px=(1280, 720), on_paint=True):
        seen = {name: rows[shown(rows["time_s"])] for name, rows in true_perception(match, camera).items()}
        seen["courts"]["on_paint"] = on_paint
        frames = np.arange(len(match.shuttle_m))
        with patch("shotbook.pipeline.badminton.scores.following._picture", return_value=None):  # There is no file.
            findings = heads(Video("", *size_px, 0, match.fps), Timeline(frames / match.fps, frames), seen)
        tables = {
            name: build_table(name, findings.batches.get(name, []), {}) for name in ("shots", "rallies", "people")
        }
        return *(table.to_pandas() for table in tables.values()), findings

    return run


@pytest.fixture(scope="module")
def long_rally():
    matches = (script_match(np.random.default_rng(seed), 1, 30) for seed in range(700, 800))
    return next(match for match in matches if len(match.hits) == 8)


def known_columns(table):
    return set(table.dropna(axis=1, how="all").columns)


def test_true_tracks_give_the_true_shots(analyse, match):
    shots, rallies, _, findings = analyse(match)
    assert list(zip(shots["rally"], shots["hitter"])) == [(hit.rally, court.SIDES[hit.side]) for hit in match.hits]
    np.testing.assert_allclose(shots["time_s"], [hit.time_s for hit in match.hits], atol=0.07)
    assert np.mean(shots["type"] == [hit.stroke for hit in match.hits]) > 0.75
    assert shots["subtype"].map(SUBTYPES).tolist() == shots["type"].tolist()
    assert np.mean(shots["above_net"] == [hit.contact_m[2] > court.POST_HEIGHT_M for hit in match.hits]) > 0.9
    landings_m = shots[["landing_x_m", "landing_y_m"]].to_numpy()
    assert np.median(np.linalg.norm(landings_m - [hit.landing_m for hit in match.hits], axis=1)) < 0.3
    assert np.nanmedian(np.abs(shots["speed_kmh"] / 3.6 / [hit.speed_m_s for hit in match.hits] - 1)) < 0.05
    assert shots["landed"].tolist() == (shots["rally"] != shots["rally"].shift(-1)).tolist()
    assert shots["landed"].tolist() == (shots["outcome"] != "continued").tolist()
    assert shots.filter(like="confidence").stack().dropna().between(0, 1.0001).all()
    assert rallies[["complete", "discipline"]].to_numpy().tolist() == [[True, "singles"]] * 2
    assert (findings.notes, findings.about) == ([], {"discipline": "singles"})


def test_the_winner_follows_from_where_the_shuttle_falls(analyse):
    match = script_match(np.random.default_rng(702), 8, 30)
    shots, rallies, *_ = analyse(match)
    assert set(match.endings) == {"in", "out", "net"}
    assert rallies["ending"].tolist() == match.endings
    last = shots.groupby("rally").last()
    assert (rallies["winner"] == last["hitter"].to_numpy()).tolist() == [name == "in" for name in match.endings]
    assert last["outcome"].tolist() == ["winner" if name == "in" else "error" for name in match.endings]


def test_a_landing_that_is_hidden_makes_the_winner_less_sure(analyse, long_rally):
    shuttle_m = long_rally.shuttle_m.copy()
    shuttle_m[shuttle_m[:, 2] < 0.15] = np.nan
    seen, hidden = (analyse(match)[1].iloc[0] for match in (long_rally, replace(long_rally, shuttle_m=shuttle_m)))
    assert hidden["winner_confidence"] < 0.9 < seen["winner_confidence"]


def test_pixels_are_the_sources_and_metres_stay(analyse, long_rally):
    small, large = (analyse(long_rally, size_px=size_px)[0] for size_px in ((1280, 720), (3840, 2160)))
    np.testing.assert_allclose(large.filter(like="_px"), 3 * small.filter(like="_px"), rtol=1e-5)
    np.testing.assert_allclose(large.filter(regex="_m$"), small.filter(regex="_m$"), rtol=1e-5)


def test_a_real_left_hander_is_known_and_a_hit_above_the_picture_splits_no_rally(real_data):
    weights = choose_weights(Sport("badminton").models(), [])
    video = probe(real_data / "badminton/unlabelled_clips/cropped_court_60fps.mp4")  # Lin Dan is the near player.
    findings = Heads(weights)(video, *perceive_video(video, Perceiver(weights))[:2])
    shots, people = (build_table(name, findings.batches[name], {}).to_pandas() for name in ("shots", "people"))
    assert set(zip(shots["hitter"], shots["racket_hand"])) == {("near", "left"), ("far", "right")}
    assert set(zip(people["side"], people["racket_hand"])) == {("near", "left"), ("far", "right")}
    assert set(shots["rally"]) == {1}
    assert not shots["type"].str.contains("serve").any()


def test_a_rally_that_is_joined_late_has_no_serve(analyse, long_rally):
    shots, rallies, *_ = analyse(long_rally, shown=lambda times_s: times_s > long_rally.hits[2].time_s - 0.3)
    assert rallies[["shots", "complete", "ending"]].to_numpy().tolist() == [[6, False, long_rally.endings[0]]]
    assert not shots["type"].str.contains("serve").any()


def test_a_rally_that_is_left_early_has_no_winner(analyse, long_rally):
    shots, rallies, *_ = analyse(long_rally, shown=lambda times_s: times_s < long_rally.hits[5].time_s - 0.15)
    assert rallies[["shots", "complete"]].to_numpy().tolist() == [[5, False]]
    assert not {"winner", "ending"} & known_columns(rallies)
    assert shots.iloc[-1][["outcome", "landed", "landing_x_m", "landing_zone", "direction"]].isna().all()


def test_an_interrupted_rally_stays_one(analyse, long_rally):
    away_s, back_s = long_rally.hits[3].time_s - 0.15, long_rally.hits[5].time_s - 0.3
    shots, rallies, *_ = analyse(long_rally, shown=lambda times_s: (times_s < away_s) | (times_s > back_s))
    assert rallies[["shots", "complete", "ending"]].to_numpy().tolist() == [[6, False, long_rally.endings[0]]]
    assert shots["shot"].tolist() == [1, 2, 3, 4, 5, 6]
    assert shots["type"].str.contains("serve").tolist() == [True] + [False] * 5
    assert shots["landing_x_m"].isna().tolist() == [False, False, True, False, False, False]


def test_doubles_has_four_tracks_and_hitters_and_nothing_of_singles(analyse):
    match = script_match(np.random.default_rng(703), 1, 30, doubles=True)
    shots, rallies, people, findings = analyse(match)
    assert people.groupby("track")["side"].first().tolist() == ["far", "far", "near", "near"]
    assert shots["hitter"].tolist() == [court.SIDES[hit.side] for hit in match.hits]
    assert shots["track"].tolist() == [1 + 2 * hit.side for hit in match.hits]
    assert known_columns(shots) == ALWAYS_KNOWN
    assert (rallies["discipline"].tolist(), findings.about["discipline"]) == (["doubles"], "doubles")
    assert not {"winner", "ending"} & known_columns(rallies)


def test_a_corner_camera_gives_hits_and_says_why_it_gives_no_more(analyse, long_rally):
    shots, _, _, findings = analyse(long_rally, Camera((-2.0, 19.0, 4.0), focal_px=900))
    assert shots["hitter"].tolist() == [court.SIDES[hit.side] for hit in long_rally.hits]
    assert known_columns(shots) == ALWAYS_KNOWN
    assert findings.notes == [support.ODD_CAMERA] == list(set(shots["reason"]))


def test_a_side_camera_gives_no_shots(analyse, long_rally):
    shots, _, people, findings = analyse(long_rally, Camera((22.0, 7.0, 9.0), focal_px=1500))
    assert (len(shots), people["track"].nunique(), findings.notes) == (0, 2, [support.NO_HITS])


def test_corners_that_are_off_the_paint_give_no_metres(analyse, long_rally):
    shots, _, people, findings = analyse(long_rally, on_paint=False)
    assert (known_columns(shots), findings.notes) == (ALWAYS_KNOWN, [support.OFF_PAINT])
    assert people["x_m"].isna().all()


@pytest.mark.parametrize("place", ["resting", "held", "unseen"])
def test_a_shuttle_that_is_not_in_flight_makes_no_hits_while_players_swing(analyse, match, place):
    shuttle_m = {
        "resting": np.tile([3.0, 9.0, 0], (len(match.shuttle_m), 1)),
        "held": match.bodies_m[:, 1, WRISTS[0]],
        "unseen": np.full_like(match.shuttle_m, np.nan),
    }[place]
    assert analyse(replace(match, shuttle_m=shuttle_m))[0].empty


@pytest.mark.parametrize(
    ("point_m", "side", "left_handed", "zone"),
    [
        ((5.2, 12.5), 1, 0, "rear_forehand"),
        ((0.9, 0.9), 0, 0, "rear_forehand"),
        ((5.2, 12.5), 1, 1, "rear_backhand"),
        ((3.0, 6.0), 0, 0, "front_middle"),
        ((0.9, 3.3), 1, 0, "mid_backhand"),
    ],
)
def test_zones_are_the_hitters_own_at_either_end(point_m, side, left_handed, zone):
    chances = zone_chances(np.array([point_m]), np.full((1, 2), 0.1), np.array([side]), np.array([left_handed]))
    assert (ZONES[chances.argmax()], chances.sum()) == (zone, pytest.approx(1))


def test_a_shot_is_cross_when_it_changes_sides():
    chances = direction_chances(np.array([(1, 12), (1.4, 1), (5, 10), (3.29, 2)]), np.full((4, 2), 0.1))
    assert [DIRECTIONS[index] for index in chances.argmax(1)[:2]] == ["straight", "cross"]
    assert chances[2].max() < 0.6
