"""Football: tracks, teams, numbers and the pitch."""

import numpy as np
import pytest
import torch
from learning import learns
from made import commit, rows
from toy import write_ramp

import shotbook
from shotbook.models import footballers
from shotbook.models.weights import choose_weights
from shotbook.pipeline.football import GOALKEEPER, MODELS, PLAYER, REFEREE
from shotbook.pipeline.football.ball import ball_path
from shotbook.pipeline.football.heads import NOBODY, Heads
from shotbook.pipeline.football.linking import _joins
from shotbook.pipeline.football.seen import BALL_SEEN, CUT, LOOK, PERSON
from shotbook.pipeline.football.teams import Track, identities, split_at_swaps, voted_number
from shotbook.pipeline.football.tracking import MAX_COST
from shotbook.pipeline.geometry import project
from shotbook.pipeline.sports import Timeline
from shotbook.pipeline.tables import build_table
from shotbook.pipeline.video import Video, probe
from shotbook.tune.scoring import Scorer

TO_PIXELS = np.array([[12.0, 0, 0], [0, 8, 100], [0, 0, 1]])
VIDEO, TIMELINE = Video(None, 1280, 720, 0, 25), Timeline(np.arange(101) * 0.04, np.arange(101))
PAN_PX = 6  # A look.
RED, WHITE, GREEN, BLACK = (
    [*shirt, 20, 77, 77] for shirt in ((45, 190, 170), (95, 128, 128), (70, 80, 170), (8, 128, 128))
)
# Where each starts in metres, how fast it moves along the pitch, its role and its kit. The first two cross.
CAST = [((30, 30), 4, PLAYER, RED), ((46, 30.3), -4, PLAYER, WHITE), ((20, 20), 0, PLAYER, RED),
        ((22, 50), 0, PLAYER, RED),
        ((60, 20), 0, PLAYER, WHITE), ((64, 50), 0, PLAYER, WHITE), ((3, 34), 0, GOALKEEPER, GREEN),
        ((50, 10), 0, REFEREE, BLACK), ((40, -6), 0, PLAYER, BLACK)]  # fmt: skip


def panned(cut_at=None):
    """Four seconds of a pan. The first player is hidden for half a second, and the last person is a spectator."""
    looks, people = np.zeros(51, LOOK), np.zeros((51, len(CAST)), PERSON)
    looks["time_s"], looks["to_pixels"] = np.arange(51) * 0.08, np.nan
    looks["move"] = [[1, 0, PAN_PX], [0, 1, 0], [0, 0, 1]]
    looks["move"][[0, cut_at or 0]] = CUT
    for index, (look, found) in enumerate(zip(looks, people)):
        zoom = 0.7 if index >= (cut_at or 99) else 1
        to_pixels = np.array([[zoom, 0, PAN_PX * index], [0, zoom, 0], [0, 0, 1]]) @ TO_PIXELS
        look["to_pixels"] = to_pixels if index % 8 == 0 else np.nan
        feet_px = project(to_pixels, np.array([(x + speed * look["time_s"], y) for (x, y), speed, *_ in CAST]))
        found["time_s"], found["box_px"] = look["time_s"], np.tile(feet_px, 2) + zoom * np.array([-9, -44, 9, 0])
        found["roles"], found["kit"] = np.eye(3)[[role for *_, role, _ in CAST]], [kit for *_, kit in CAST]
    people["score"], people["alone"] = 0.9, True
    people["number"][:10, 0], people["number_chance"][:10, 0] = 17, 0.9
    people["score"][22:28, 0] = 0
    return looks, people


def analysed(looks, people):
    seen = {"looks": looks, "people": people[people["score"] > 0]}
    findings = Heads({})(VIDEO, TIMELINE, seen)
    return build_table("people", findings.batches["people"], {}).to_pandas()


def test_people_keep_their_ids_teams_and_places_through_a_pan_and_a_crossing():
    people = analysed(*panned())
    assert people.groupby("track").size().tolist() == [101] * 8
    last = people[people["frame"] == 100].sort_values("track")
    assert last["team"].fillna("none").tolist() == ["dark", "light", "dark", "dark", "light", "light", "dark", "none"]
    assert last["role"].tolist()[-3:] == ["player", "goalkeeper", "referee"]
    assert last["number"].fillna(0).tolist() == [17, *[0] * 7]
    np.testing.assert_allclose(last[["x_m", "y_m"]], [(x + 4 * speed, y) for (x, y), speed, *_ in CAST[:8]], atol=0.1)


def test_tracks_end_at_a_cut_and_teams_do_not():
    people = analysed(*panned(cut_at=40))
    before, after = (people[people["frame"] == frame].sort_values("y_m") for frame in (70, 90))
    assert set(before["track"]).isdisjoint(after["track"])
    assert sorted(before["team"].dropna()) == sorted(after["team"].dropna())


def lost_camera(looks, people):
    looks["move"][40] = CUT


def misjudged_camera(looks, people):
    looks["move"][35, 0, 2] -= 22


def logo(looks, people):
    people["box_px"][:, -1] = 900, 600, 920, 644


def steward(looks, people):
    people["box_px"][:, -1] = people["box_px"][:, 6] - (55, 60, 55, 60)


def found_twice(looks, people):
    people[:, -1] = people[:, 6]
    people["box_px"][:, -1] += 4


def found_aside(looks, people):
    people["box_px"][10:18, 2] += (20, 0, 20, 0)


@pytest.mark.parametrize("mishap", [lost_camera, misjudged_camera, logo, steward, found_twice, found_aside])
def test_each_person_has_one_track_and_nothing_else_has_any(mishap):
    mishap(*(seen := panned()))
    assert analysed(*seen).groupby("track").size().tolist() == [101] * 8


def test_pieces_are_joined_by_motion_and_then_by_kit():
    looks, people = panned()
    people["box_px"][30:, 3], people["kit"][30:, 3] = people["box_px"][30:, 2] + 3, WHITE
    pieces = [people[span, who] for span in (slice(20), slice(30, None)) for who in (0, 2, 3)]
    assert _joins(looks, pieces, MAX_COST) == {0: 3, 1: 4}


def test_the_referee_who_comes_back_keeps_the_id():
    looks, people = panned()
    people["score"][8:44, 7] = 0
    referee = analysed(looks, people).query("role == 'referee'")
    assert (referee["track"].nunique(), len(referee) < 40) == (1, True)


@pytest.mark.parametrize(
    ("decoy_px", "decoy_speed_px"),
    [((800, 500), PAN_PX), ((250, 250), PAN_PX), ((900, 600), 0), ((552, 302), PAN_PX - 3.84)],
    ids=str,
)
def test_the_ball_is_what_moves_and_no_spot_or_logo(decoy_px, decoy_speed_px):
    """The second decoy lies at a player's feet, and the last is a head."""
    (looks, people), balls = panned(), np.zeros((51, 2), BALL_SEEN)
    steps = np.arange(51)[:, None, None] * [(decoy_speed_px, 0), (PAN_PX + 9, 0)]
    balls["time_s"], balls["score"] = looks["time_s"][:, None], (0.9, 0.55)
    balls["box_px"] = np.tile(steps + np.array([decoy_px, (100, 450)]), 2) + np.array([-3, -3, 3, 3])
    assert np.array_equal(np.concatenate(ball_path(looks, balls.ravel(), people.ravel())), balls[:, 1])
    assert ball_path(looks, balls[:, 0], people.ravel()) == []


def test_a_flag_that_runs_along_the_touchline_is_no_ball():
    (looks, people), flag = panned(), np.zeros(51, BALL_SEEN)
    flag["time_s"], flag["score"] = looks["time_s"], 0.9
    flag["box_px"] = np.arange(51)[:, None] * (9, 0, 9, 0) + np.array([500, 98, 506, 104])
    seen = {"looks": looks, "people": people[people["score"] > 0], "balls": flag}
    assert ball_path(looks, flag, people.ravel())
    assert "ball" not in Heads({})(VIDEO, TIMELINE, seen).batches


@pytest.mark.parametrize(
    ("readings", "number"), [([17] * 4 + [7] * 6, 17), ([7] * 5, 7), ([8, 3] * 5, None), ([9], None), ([], None)]
)
def test_a_number_needs_readings_that_agree(readings, number):
    track = np.zeros(len(readings), PERSON)
    track["number"], track["number_chance"], track["alone"] = readings, 0.9, True
    assert voted_number(track)[0] == number


@pytest.mark.parametrize(
    ("worn", "lengths"),
    [([RED] * 20 + [WHITE] * 30, [20, 30]), ([RED] * 20 + [WHITE] * 4 + [RED] * 20, [44]), ([WHITE] * 3, [3])],
)
def test_a_track_that_passes_to_an_opponent_is_cut_there(worn, lengths):
    (rows := np.zeros(len(worn), PERSON))["kit"] = worn
    parts = split_at_swaps(Track(rows, np.zeros((len(rows), 2))), np.array([RED, WHITE]))
    assert [len(part.rows) for part in parts] == lengths


def test_somebody_who_comes_back_is_known_by_team_and_number():
    worn = [(0, 4), (1, 4), (0, None), (0, 4), (0, None), (None, 9), (None, 9)]
    (rows := np.zeros((len(worn), 1), PERSON))["time_s"] = np.arange(len(worn))[:, None]
    tracks = [Track(each, None, PLAYER, *shirt) for each, shirt in zip(rows, worn)]
    assert identities(tracks).tolist() == [0, 1, 2, 0, 3, 4, 5]


def test_legs_are_no_second_person_but_somebody_close_behind_is():
    person, legs, behind = (0, 0, 20, 60), (2, 30, 22, 62), (7, -4, 27, 55)
    assert footballers._whole(torch.tensor([person, legs, behind])).tolist() == [list(person), list(behind)]
    assert not len(footballers._whole(torch.zeros(0, 8)))


def test_runs_leave_out_jitter_and_jumps(tmp_path):
    times_s = np.arange(250) / 25
    x_m = 5 * times_s + np.random.default_rng(0).normal(0, 0.2, 250) + 30 * (times_s >= 5)
    people = {"frame": np.arange(250), "time_s": times_s, "track": 1, "x_m": x_m, "y_m": 30.0}
    ((mean_kmh, top_kmh),) = rows(
        commit(tmp_path, {"people": people}, sport="football"), "select mean_speed_kmh, top_speed_kmh from runs"
    )
    assert (mean_kmh, top_kmh) == (pytest.approx(18, abs=0.5), pytest.approx(18, abs=2))


def test_real_footage_gives_people_on_the_pitch_and_other_footage_nobody(real_data, without_ray, tmp_path):
    clip, picture = (
        real_data / "football/broadcast_clips/shot_00001.mp4",
        min(real_data.glob("football/player_boxes/images/*")),
    )
    summary = shotbook.analyze(
        [clip, picture, write_ramp(tmp_path / "grey.mp4", 10)], out := tmp_path / "out", sport="football"
    )
    assert {file.path.name: file.message for file in summary.files} == {
        clip.name: None,
        picture.name: None,
        "grey.mp4": NOBODY,
    }
    for tracks, teams, placed in rows(
        out, "select count(distinct track), count(distinct team), count(x_m) / count(*) from people group by video"
    ):
        assert (tracks >= 8, teams, placed > 0.8) == (True, 2, True)
    assert shotbook.export(out, "overlay", tmp_path / "drawn") == summary.people
    assert len(list((tmp_path / "drawn").iterdir())) == 3


@pytest.mark.parametrize(("clip", "frame", "ball_px"), [("shot_00001", 12, (423, 411)), ("shot_00004", 8, (506, 391))])
def test_a_real_broadcast_has_one_keeper_and_its_own_ball(clip, frame, ball_px, real_data):
    """Both show specks of white on the grass, and the second a logo."""
    analyse = Scorer([], [], choose_weights(MODELS, [])).analyser("football")
    people, ball = map(analyse(probe(real_data / f"football/broadcast_clips/{clip}.mp4")), ("people", "ball"))
    assert people.query("role == 'goalkeeper'")["track"].nunique() == 1
    assert people.query("left_px > 1050 and top_px > 600").empty
    np.testing.assert_allclose(ball.set_index("frame").loc[frame, ["x_px", "y_px"]].astype(float), ball_px, atol=8)


@pytest.mark.parametrize("model", ["footballers", "pitch", "numbers"])
def test_each_recipe_lowers_its_loss(model, real_data, tmp_path):
    assert learns(model, real_data / "football", tmp_path, every=60)
