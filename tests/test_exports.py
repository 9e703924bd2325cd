"""Exports, ready-made views, worked questions and the report."""

import re

import numpy as np
import openpyxl
import pandas as pd
import pytest
from conftest import ROOT
from kloppy import sportscode
from made import ANN, BADMINTON, BEA, RALLIES, commit, rows

import shotbook
from shotbook import ShotbookError
from shotbook.pipeline.video import probe, read_frames
from shotbook.tune.badminton.rallies import read_shuttle
from shotbook.tune.badminton.shots import shuttleset_strokes


@pytest.fixture
def results(tmp_path):
    return commit(tmp_path / "it's [2027]*")


def greys(path):
    return [int(frame.rgb()[360, 600, 0]) for frame in read_frames(probe(path))]


def test_text_in_a_spreadsheet_is_no_formula(results, tmp_path):
    for format in ("csv", "xlsx"):
        assert shotbook.export(results, format, tmp_path / f"shots.{format}", where="frame = 25") == 1
    assert pd.read_csv(tmp_path / "shots.csv")["player"].tolist() == [f"'{BEA}"]
    cells = {title.value: cell for title, cell in openpyxl.load_workbook(tmp_path / "shots.xlsx").active.columns}
    assert (cells["player"].value, cells["player"].data_type, cells["type_confidence"].value) == (BEA, "s", 0.8)


def test_kloppy_reads_the_sportscode_timeline(results, tmp_path):
    shotbook.export(results, "sportscode", tmp_path / "final.xml", where="type = 'smash'")
    first, second = sportscode.load(tmp_path / "final.xml").records
    assert (first.code, first.timestamp.total_seconds(), first.end_timestamp.total_seconds()) == ("smash", 0.6, 3.4)
    assert (first.labels["player"], second.labels["player"], second.labels["rally"]) == (ANN, BEA, 2)


def test_tracking_formats_count_as_their_tools_do(results, tmp_path):
    for format in ("mot", "tracknet"):
        shotbook.export(results, format, tmp_path)
    assert (tmp_path / "final.txt").read_text().splitlines()[0] == "1,1,11.00,21.00,20.00,40.00,1,-1,-1,-1"
    assert (tmp_path / "final_ball.csv").read_text().split()[:4] == [
        "Frame,Visibility,X,Y",
        "0,0,0,0",
        "1,1,50,41",
        "2,0,0,0",
    ]
    assert len(read_shuttle(tmp_path / "final_ball.csv", (160, 96))) == 120


def test_the_shuttleset_sheet_has_its_letters_and_the_score_after_each_rally(results, tmp_path):
    shotbook.export(results, "shuttleset", path := tmp_path / "our_strokes.csv")
    sheet = pd.read_csv(path)
    assert "".join(sheet["player"]) == "BABBA"
    assert sheet[["roundscore_A", "roundscore_B", "getpoint_player", "type"]].iloc[2].tolist() == [18, 19, "B", "點扣"]
    assert list(shuttleset_strokes([path])) == [("final", 1, 1), ("final", 1, 2)]


def test_clips_and_a_reel_show_the_chosen_moments(results, tmp_path):
    shotbook.export(results, "clips", tmp_path / "clips", where="frame = 35")
    (clip,) = (tmp_path / "clips").iterdir()
    assert (clip.name, greys(clip)[0]) == ("1-final-1.40s.mp4", pytest.approx(30, abs=3))
    shotbook.export(results, "reel", tmp_path / "reel.mp4", where="frame in (10, 25, 95)")
    assert len(shown := greys(tmp_path / "reel.mp4")) == pytest.approx(120, abs=1)
    assert np.diff(shown).min() >= -2


def test_nothing_is_overwritten_unasked_and_never_a_source(results, tmp_path):
    (mine := tmp_path / "final.txt").write_text("mine")
    with pytest.raises(ShotbookError, match="--overwrite"):
        shotbook.export(results, "mot", tmp_path)
    assert mine.read_text() == "mine"
    shotbook.export(results, "mot", mine, overwrite=True)
    assert mine.read_text() != "mine"
    with pytest.raises(ShotbookError, match="one of the analysed videos"):
        shotbook.export(results, "overlay", results.parent / "footage/a", overwrite=True)


def test_namesakes_get_a_file_each(results, tmp_path):
    commit(results.parent, video="b/FINAL.mp4")
    shotbook.export(results, "mot", tmp_path / "mot")
    assert sorted(path.name for path in (tmp_path / "mot").iterdir()) == ["FINAL-b.txt", "final-a.txt"]
    with pytest.raises(ShotbookError, match="2 files"):
        shotbook.export(results, "mot", tmp_path / "one.txt")


def test_views_count_a_repeat_once_and_keep_doubles_and_the_unnamed_apart(results):
    for key, changed in {
        "b": {"repeat_of": [1, 2]},
        "c": {"discipline": "doubles"},
        **dict.fromkeys("de", {"player_1": "player 1", "player_2": "player 2"}),  # noqa: RUF024
    }.items():
        commit(results.parent, BADMINTON | {"rallies": RALLIES | changed}, f"{key}/x.mp4")
    assert rows(results, f"select discipline, rallies, shots from players where player = '{ANN}' order by 1") == [
        ("doubles", 2, None),
        ("singles", 2, 3),
    ]
    assert rows(results, "select matches from players where player = 'player 1'") == [(1,), (1,)]
    assert rows(results, "select won_1, won_2, missed_rallies from matches where video < 'c'") == [(1, 1, 2)]


@pytest.mark.parametrize(("sql", "hint"), [("select speed from shots", "speed_kmh"), ("from shot", "mean shots")])
def test_an_error_names_what_is_nearest(results, sql, hint):
    with pytest.raises(ShotbookError, match=hint):
        rows(results, sql)


def test_every_worked_question_has_an_answer(tmp_path):
    renamed = {
        name: columns | {"player_1": "Mira OKAFOR", "server": "Mira OKAFOR"}
        for name, columns in {"rallies": RALLIES}.items()
    }
    players = ["Mira OKAFOR" if name == ANN else name for name in BADMINTON["shots"]["player"]]
    results = commit(tmp_path, renamed | {"shots": BADMINTON["shots"] | {"player": players}})
    commit(tmp_path, {"dives": {"code": ["407C"], "score": 80.0}}, "b/x.mp4", "diving", status="partial")
    commit(tmp_path, {"people": BADMINTON["people"] | {"number": 9}}, "c/x.mp4", "football")
    questions = re.findall(r"```sql\n(.*?)```", (ROOT / "docs/questions.md").read_text(), re.DOTALL)
    assert len(questions) >= 8
    assert [sql for sql in questions if not rows(results, sql)] == []


def test_the_report_stands_alone_with_its_counts_and_clips(results, tmp_path):
    page = shotbook.report(results, "bea o'neil", tmp_path / "report").read_text()
    assert "Ann &lt;b&gt;LEE" in page
    assert "in the score show: <b>2</b>" in page
    assert re.search(r"own winner: smash.*?100%.*?1 of 1", page, re.DOTALL)
    clips = set(re.findall(r'(?:href|src)="([^"]*)"', page))
    assert clips == {f"clips/{path.name}" for path in (tmp_path / "report/clips").iterdir()} != set()
    with pytest.raises(ShotbookError, match="the nearest are =Bea"):
        shotbook.report(results, "Bee ONeal", tmp_path / "other")
