"""The challenge's sheet: written, read and scored."""

import io

import numpy as np
import pandas as pd
import pytest

import shotbook
from shotbook import ShotbookError
from shotbook.jobs.cli import main
from shotbook.pipeline.places import LocalPlace
from shotbook.pipeline.store import Store, stage_tables
from shotbook.pipeline.tables import build_table, record_table
from shotbook.tune.badminton.shot_scores import challenge_score
from shotbook.tune.badminton.shots import read_shots
from shotbook.tune.metrics import calibration_error

HEADER = (
    "ShotSeq,HitFrame,Hitter,RoundHead,Backhand,BallHeight,LandingX,LandingY,"
    "HitterLocationX,HitterLocationY,DefenderLocationX,DefenderLocationY,BallType,Winner\n"
)
SHEET = HEADER + "1,6,A,2,1,2,570,460,650,340,540,520,1,X\n2,20,B,1,2,1,690,310,600,470,620,330,9,A\n"
SHOTS = {
    "shot": [1, 2], "frame": [6, 20], "hitter": ["far", "near"], "type": ["short_serve", "push"],
    "round_head": [False, True], "backhand": [True, False], "above_net": [False, True],
    "landing_x_px": [569.6, 690], "landing_y_px": [460, 310], "hitter_x_px": [650, 600], "hitter_y_px": [340, 470],
    "defender_x_px": [540, 620], "defender_y_px": [520, 330], "outcome": ["continued", "error"],
}  # fmt: skip


def results(folder, shots_by_video):
    store = Store(LocalPlace(folder))
    with store.writing():
        for video, shots in shots_by_video.items():
            tables = {
                "videos": record_table({"video": video, "source": f"file:///{video}", "sport": "badminton"}),
                "shots": build_table("shots", shots, {"video": video, "sport": "badminton"}),
            }
            stage_tables(store.work / "staged", tables)
            store.commit(video, store.work / "staged")
    return folder


def test_export_writes_the_challenges_codes_and_leaves_the_unknown_empty(tmp_path, capsys):
    doubles = {"shot": [1], "frame": [4], "hitter": ["near"]}
    results(tmp_path, {"a/00002.mp4": [SHOTS], "b/=1+1, final.mp4": [doubles], "c/none.mp4": []})
    assert main(["export", str(tmp_path), "--format", "coachai", "--to", str(tmp_path / "new/shots.csv")]) == 0
    assert "3 rows written" in capsys.readouterr().out
    header, *rows = SHEET.splitlines()
    assert (tmp_path / "new/shots.csv").read_text().splitlines() == [
        f"VideoName,{header}",
        '"\'=1+1, final.mp4",1,4,B,,,,,,,,,,,',
        *(f"00002.mp4,{row}" for row in rows),
    ]


def test_no_shots_give_the_header_alone(tmp_path):
    assert shotbook.export(results(tmp_path, {"a/x.mp4": []}), "coachai", tmp_path / "shots.csv") == 0
    assert (tmp_path / "shots.csv").read_text() == f"VideoName,{HEADER}"


def test_two_videos_of_one_name_are_not_merged(tmp_path):
    results(tmp_path, {"a/final.mp4": [SHOTS], "b/final.mp4": [SHOTS]})
    with pytest.raises(ShotbookError, match=r"2 videos are called final\.mp4"):
        shotbook.export(tmp_path, "coachai", tmp_path / "shots.csv")
    assert shotbook.export(tmp_path, "coachai", tmp_path / "shots.csv", where="video = 'b/final.mp4' -- this") == 2


@pytest.mark.parametrize(
    ("format", "to", "where", "cause"),
    [
        ("xml", "old.csv", None, "cannot export as 'xml'"),
        ("coachai", "old.csv", "colour = 1", "colour"),
        ("coachai", "old.csv", None, "it exists"),
        ("coachai", "final.MP4", None, "a video's name"),
        ("coachai", "shots/a.parquet", None, "tables' own files"),
        ("coachai", "old.csv/shots.csv", None, "cannot be written"),
        ("coachai", ".", None, "cannot be written"),
    ],
)
def test_an_export_that_fails_changes_no_file(tmp_path, format, to, where, cause):
    results(tmp_path, {"a/final.mp4": [SHOTS]})
    (tmp_path / "old.csv").write_text("mine")
    before = {path: path.read_bytes() for path in tmp_path.rglob("*") if path.is_file()}
    with pytest.raises(ShotbookError, match=cause):
        shotbook.export(tmp_path, format, tmp_path / to, where=where)
    assert {path: path.read_bytes() for path in tmp_path.rglob("*") if path.is_file()} == before


@pytest.mark.parametrize(
    ("column", "value", "score"),
    [
        ("HitFrame", 22, 1),
        ("HitFrame", 23, 0.55),
        ("BallType", 8, 0.9),
        ("BallType", np.nan, 0.9),
        ("Winner", "B", 0.95),
        ("LandingX", 695, 1),
        ("LandingX", 696, 0.95),
        ("HitterLocationY", 480, 0.975),
        ("Backhand", 1, 0.975),
    ],
)
def test_the_challenge_score_of_one_changed_cell(column, value, score):
    true = pd.read_csv(io.StringIO(SHEET))
    found = true.astype({"BallType": float})
    found.loc[1, column] = value
    assert challenge_score(found, true) == pytest.approx(score)


def test_a_wrong_shot_count_scores_nothing():
    true = pd.read_csv(io.StringIO(SHEET))
    assert challenge_score(true[:1], true) == 0


def test_a_sheet_reads_the_same_however_it_was_saved(tmp_path):
    header, first, second = SHEET.lower().replace(",", ";").splitlines()
    (tmp_path / "clean.csv").write_text(SHEET)
    (tmp_path / "saved.csv").write_text(f"\ufeffFinal\r\n{header}\r\n{second}\r\n;;;\r\n{first}\r\n", encoding="utf-8")
    clean, saved = (read_shots(tmp_path / f"{name}.csv").reset_index(drop=True) for name in ("clean", "saved"))
    pd.testing.assert_frame_equal(saved, clean, check_dtype=False)


def test_hits_alone_are_a_sheet_and_a_wrong_code_is_named(tmp_path):
    (path := tmp_path / "a_S2.csv").write_text("HitFrame,Hitter\n6,A\n")
    assert read_shots(path)["BallType"].isna().all()
    path.write_text("HitFrame,Hitter,Backhand\n6,A,1\n9,B,0\n")
    with pytest.raises(ShotbookError, match=r"a_S2\.csv, line 3: Backhand is 0"):
        read_shots(path)


def test_calibration_error_is_the_gap_between_confidence_and_accuracy():
    assert calibration_error(np.array([1, 1, 1, 0]), np.full(4, 0.75)) == 0
    assert calibration_error(np.array([1, 0, 1, 1]), np.array([1, 1, 0.5, 0.5])) == pytest.approx(0.5)
