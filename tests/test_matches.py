"""Scoreboards, scores, ends and names."""

import datetime
import json

import numpy as np
import pytest
from made import RALLIES, SHOTS, commit, rows

from shotbook import ShotbookError
from shotbook.pipeline.badminton import settle
from shotbook.pipeline.badminton.matches import read_given
from shotbook.pipeline.badminton.scores.board import Board
from shotbook.pipeline.badminton.scores.ends import far_won, side_of_first
from shotbook.pipeline.badminton.scores.following import follow
from shotbook.pipeline.badminton.scores.rally import Rally
from shotbook.pipeline.badminton.scores.rules import SYSTEMS, plus
from shotbook.pipeline.badminton.scores.spelling import key_of, spellings
from shotbook.pipeline.badminton.scores.watching import BoardWatcher
from shotbook.pipeline.badminton.simulator import broadcast
from shotbook.pipeline.badminton.simulator.boards import LAYOUTS, draw_board, put_board
from shotbook.pipeline.badminton.simulator.broadcast import Point, script_broadcast
from shotbook.pipeline.badminton.simulator.match import Hit, Match
from shotbook.pipeline.ocr import Reader
from shotbook.pipeline.places import LocalPlace, Lock
from shotbook.pipeline.settling import settle_archive
from shotbook.pipeline.store import Store
from shotbook.pipeline.video import probe, read_frames

NAMES = ("Mira OKAFOR", "Lena BRANDT")


@pytest.fixture(scope="module")
def reader():
    return Reader()


@pytest.mark.parametrize(
    ("style", "columns"),
    [("tour", [(21, 9), (7, 12)]), ("national", [(1, 0), (7, 12)]), ("stream", [(1, 0), (7, 12)]), ("club", [(7, 12)])],
)
def test_a_board_is_found_and_read_in_any_layout(reader, style, columns):
    drawn = draw_board(layout := LAYOUTS[style], NAMES, [(21, 9), (7, 12)], server=1)
    board = BoardWatcher(reader)(put_board(np.full((720, 1280, 3), 70, np.uint8), drawn, layout))
    assert ([*map(key_of, board.names)], [*board.columns]) == ([*map(key_of, NAMES)], columns)
    assert board.marked == (1 if layout.marks_server else None)


def test_a_real_board_is_read_and_advertisements_are_none(reader, real_data):
    def read(clip):
        video = probe(real_data / f"badminton/aicup_rallies/{clip}.mp4")
        return BoardWatcher(reader)(next(read_frames(video, 3)).rgb())

    board = read("train_00014")
    assert (board.names, board.columns, board.marked) == (("SHI Y.Q.", "NARAOKA"), ((21, 15), (8, 16)), 1)
    assert read("val_00011") is None


@pytest.fixture(autouse=True)
def rallies_without_physics(monkeypatch):
    def script(rng, rallies, fps, plan=None):
        times_s, server = np.cumsum(rng.uniform(0.4, 1.6, plan.shots if plan else 4)), plan.server if plan else 0
        hits = [Hit(1, at_s, (server + n) % 2, rng.uniform(0, 6, 3), "", 0, None) for n, at_s in enumerate(times_s)]
        return Match(1, hits, [], np.zeros(int(times_s[-1]) + 2), None)

    monkeypatch.setattr(broadcast, "script_match", script)


def three_games(rng, system):
    for victor in (0, 1, 0):
        score = (0, 0)
        while not system.is_over(score):
            winner = victor if score[1 - victor] == system.target - 2 else int(rng.integers(2))
            if rng.random() < 0.02 and sum(score):
                yield Point(None, 1)
            yield Point(winner, int(rng.integers(2, 9)), shown=sum(score) != 13)
            score = plus(score, winner)


def perceived(scene, rng, names=NAMES):
    """One serve in 20 and one landing in 10 are seen wrongly, and one board in 20 not at all."""
    hits = np.array([(scene.start_s + hit.time_s, hit.side, *hit.contact_m[:2]) for hit in scene.play.hits])
    rally = Rally(hits, hits[-1, 0] + 1, int(scene.server ^ scene.far ^ (rng.random() < 0.05)))
    rally.far_won = 0.9 if (scene.winner == scene.far) ^ (rng.random() < 0.1) else 0.1
    if names and scene.kind == "rally" and (rng.random() > 0.05 or sum(scene.games[-1]) < 2):
        rally.board = Board(names, scene.games, (0, 0, 0, 0), 20)
    return rally


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("system", SYSTEMS)
def test_whole_matches_in_identical_kits_are_followed(system, seed):
    rng = np.random.default_rng(seed)
    scenes = script_broadcast(rng, list(three_games(rng, system)), 1, system, warm_ups=3, replay_share=0.1)
    follow(rallies := [perceived(scene, rng) for scene in scenes])
    assert [rally.warm_up for rally in rallies] == [scene.kind == "warm-up" for scene in scenes]
    assert [bool(rally.original) for rally in rallies] == [scene.kind == "replay" for scene in scenes]
    played = [(scene, rally) for scene, rally in zip(scenes, rallies) if scene.kind == "rally"]
    assert all(side_of_first(rally) in (scene.far, None) for scene, rally in played)
    assert np.mean([side_of_first(rally) is not None for _, rally in played]) > 0.95
    assert all(rally.points in (scene.games[-1], None) for scene, rally in played)
    assert all(scene.winner is None for scene, rally in played if rally.let)
    won = [
        (far_won(rally, following) > 0.5) == (scene.winner == scene.far)
        for (scene, rally), (_, following) in zip(played, played[1:])  # noqa: RUF007
        if scene.winner is not None
    ]
    assert np.mean(won) > 0.97
    assert sum(rally.missed_after for _, rally in played) in (2, 3)


def test_one_file_holds_two_matches():
    rng = np.random.default_rng(0)
    first, second = (script_broadcast(rng, [Point(0, 3)] * 4, 1, start_s=start_s) for start_s in (0, 100))
    rallies = [perceived(scene, rng) for scene in first] + [perceived(scene, rng, ("HO", "SATO")) for scene in second]
    follow(rallies)
    assert [(rally.match, rally.names[0]) for rally in rallies] == [(1, NAMES[0])] * 4 + [(2, "HO")] * 4


@pytest.mark.parametrize("alike", [False, True])
def test_with_no_board_only_kits_tell_who_is_who_after_a_long_pause(alike):
    rng = np.random.default_rng(1)
    scenes = script_broadcast(rng, [Point(0, 3)] * 30, 1)
    kits, rallies = (
        np.array([[20.0] * 6, [20.0 if alike else 60] * 6]),
        [perceived(scene, rng, None) for scene in scenes],
    )
    for scene, rally in zip(scenes, rallies):
        rally.kits = kits[[scene.far, 1 - scene.far]] + rng.normal(0, 2, (2, 6))
    follow(rallies)
    sides = list(map(side_of_first, rallies))
    assert (sides[0], set(sides[11:])) == (0, {None}) if alike else sides == [0] * 21 + [1] * 9


def test_one_spelling_stands_for_a_player_and_never_for_two():
    pairs = [("AXELSEN", "LEE Z.J."), ("Viktor Axelsen", "LEE C.Y."), ("SHI Y.Q.", "LEE"), ("SHI Yuqi", "Lee Zii Jia")]
    pairs += [("POPOV", "LIN"), ("Christo POPOV", "Toma POPOV")]
    spelt = spellings(pairs, {})
    found = [spelt[key_of(name)] for name in ("AXELSEN", "LEE Z.J.", "SHI Y.Q.", "LEE C.Y.", "LEE", "POPOV")]
    assert found == ["Viktor Axelsen", "Lee Zii Jia", "SHI Yuqi", "LEE C.Y.", "LEE", "POPOV"]


@pytest.mark.parametrize(
    "text",
    [
        "file,player_1,player_2,event,date\nfinal.mp4,Lena Brandt,Mira Okafor,Open,2026-03-14\n",
        "My matches\n\nVideo;Player 1;Player 2;Event;Date\n;;;;\nFINAL;Lena Brandt;Mira Okafor;Open;14.03.2026\n",
        "file\tplayer_1\tplayer_2\tevent\tdate\na\\final.mp4\tMira\xa0Okafor\tLena  Brandt\tOpen\tMarch 14th, 2026\n",
    ],
)
def test_a_sheet_names_the_players_in_either_order(tmp_path, text):
    (sheet := tmp_path / "matches.csv").write_text(text)
    (lines,) = read_given(sheet, [LocalPlace(tmp_path / "a/final.mp4")]).values()
    read = {"board_1": "OKAFOR", "board_2": "BRANDT L.", "server_row": 2}
    results = settled(commit(tmp_path, {"rallies": RALLIES | read, "shots": SHOTS}, given=json.dumps(lines)))
    assert rows(results, "select distinct player_1, server, event, date from rallies") == [
        ("Mira Okafor", "Lena Brandt", "Open", datetime.date(2026, 3, 14))
    ]
    assert rows(results, "select distinct player from shots where hitter = 'far'") == [("Mira Okafor",)]


def test_a_date_that_could_be_two_is_refused(tmp_path):
    (sheet := tmp_path / "matches.csv").write_text("file,date\nfinal,03/04/2026\n")
    with pytest.raises(ShotbookError, match="line 2.*either number may be the month"):  # noqa: RUF043
        read_given(sheet, [LocalPlace(tmp_path / "final.mp4")])


def settled(results):
    settle_archive(store := Store(LocalPlace(results)), Lock(), settle, store.records())
    return results


def test_highlights_are_repeats_of_the_match(tmp_path):
    rng = np.random.default_rng(0)
    hits = rng.uniform([0.4, 0, 0], [1.6, 6, 13], (30, 3))
    for video, taken in {"z/match.mp4": slice(0, 30), "b/highlights.mp4": slice(10, 20)}.items():
        numbers = np.arange(len(hits[taken])) // 10 + 1
        shots = {"rally": numbers, "time_s": hits[taken, 0].cumsum(), "frame": np.arange(len(numbers)), "hitter": "far"}
        shots |= {"hitter_x_m": hits[taken, 1] + rng.normal(0, 0.03, len(numbers)), "hitter_y_m": hits[taken, 2]}
        results = commit(tmp_path, {"rallies": {"rally": np.unique(numbers), "match": 1}, "shots": shots}, video)
    assert rows(settled(results), "select video, repeat_of_video, repeat_of from rallies where repeat_of > 0") == [
        ("b/highlights.mp4", "z/match.mp4", 2)
    ]
