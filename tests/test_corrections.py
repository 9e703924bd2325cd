"""Corrections, laid over predictions."""

import shutil

import numpy as np
import pandas as pd
import pytest
from made import ANN, BADMINTON, BEA, SHOTS, commit, correct, rows

import shotbook
from shotbook import ShotbookError
from shotbook.pipeline.video import read_frames
from shotbook.tune.badminton.rallies import find_clips
from shotbook.tune.corrected import with_corrections
from shotbook.tune.diving.labels import find_performances

DIVE = {"dive": [1], "start_s": 1.0, "end_s": 3.0, "code": "407C", "difficulty": 3.2, "execution": 8.0, "score": 76.8}


@pytest.fixture
def results(tmp_path):
    return commit(tmp_path)


def test_a_label_shows_in_queries_and_exports_and_leaves_the_predictions(results, tmp_path):
    correct(results, 1.4, "label", "far", type="drop")
    assert rows(results, "select type, type_confidence, subtype, corrected from shots where frame = 35") == [
        ("drop", 1, None, "type")
    ]
    shotbook.export(results, "csv", tmp_path / "shots.csv")
    assert pd.read_csv(tmp_path / "shots.csv")["type"][2] == "drop"
    assert pd.read_parquet(results / "shots")["type"][2] == "smash"


def test_an_undone_correction_is_gone_and_both_entries_stay(results):
    before = rows(results, "from shots")
    correct(results, 1.0, "undo", id=correct(results, 1.0, "delete", "near"))
    assert rows(results, "from shots") == before
    assert len(list((results / "corrections").iterdir())) == 2


def test_kept_tables_follow_the_log_and_the_predictions_and_may_be_lost(results, tmp_path):
    sql, kept = "select type, backhand, speed_kmh from shots where frame = 35", results / ".work/corrected"
    correct(results, 1.4, "label", "far", type="drop")
    assert rows(results, sql) == rows(results, sql)
    files = len(list(kept.rglob("*")))
    correct(results, 1.4, "label", "far", backhand=True)
    assert rows(results, sql)[0][:2] == ("drop", True)
    commit(tmp_path, BADMINTON | {"shots": SHOTS | {"speed_kmh": 7.0}})
    assert rows(results, sql) == rows(results, sql) == [("drop", True, 7)]
    assert len(list(kept.rglob("*"))) == files

    next(kept.rglob("*.shots")).unlink()
    assert rows(results, sql) == [("drop", True, 7)]
    shutil.rmtree(kept)
    kept.write_text("so that nothing can be kept")
    assert rows(results, sql) == [("drop", True, 7)]


def test_hits_are_moved_added_and_deleted_and_their_rally_follows(results):
    correct(results, 0.4, "move", "far", time_s=0.2, frame=5)
    correct(results, 0.2, "label", "far", backhand=True)
    correct(results, 1.72, "add", "near", hitter="near", frame=43)
    correct(results, 3.8, "delete", "near")
    assert rows(results, "select rally, shot, frame, player, outcome, speed_kmh, backhand from shots") == [
        (1, 1, 5, ANN, "continued", 40, True),
        (1, 2, 25, BEA, "continued", 90, False),
        (1, 3, 35, ANN, "continued", None, False),
        (1, 4, 43, BEA, "error", None, None),
        (2, 1, 75, ANN, "error", None, False),
    ]
    assert rows(results, "select start_s, shots from rallies") == [(0.2, 4), (3.0, 1)]


def test_a_corrected_outcome_changes_who_won(results):
    correct(results, 1.4, "label", "far", outcome="error")
    assert rows(results, "select winner, winning_player, ending from rallies where rally = 1") == [("near", BEA, None)]


def test_a_name_holds_through_the_match(results):
    correct(results, 3.0, "name", "near", name="Cy", was="whatever was read")
    assert rows(results, "select player, won, shots from players order by 1") == [(ANN, 1, 3), ("Cy", 1, 2)]


def test_corrections_outlive_new_weights_and_the_unmatched_are_listed(results, tmp_path, caplog):
    correct(results, 1.4, "label", "far", type="drop")
    correct(results, 3.8, "label", "near", type="clear")
    correct(results, 2.0, "add", "near", hitter="near", frame=50)
    moved = {"time_s": [0.4, 1.0, 1.48, 2.04, 4.4], "frame": [10, 25, 37, 51, 110], "rally": [1, 1, 1, 1, 2]}
    commit(tmp_path, BADMINTON | {"shots": SHOTS | moved | {"hitter": ["far", "near", "far", "near", "near"]}})
    assert rows(results, "select frame, type from shots where frame > 30") == [
        (37, "drop"),
        (50, "long_serve"),
        (110, "smash"),
    ]
    assert rows(results, "select time_s from corrections where problem is not null") == [(3.8,)]
    assert "1 corrections match nothing" in caplog.text
    commit(tmp_path, fingerprint="another")
    assert rows(results, "select distinct problem from corrections") == [("the video's content has changed",)]


def test_clicked_corners_move_the_metres_and_void_what_came_from_the_old_court(results):
    correct(results, 1.0, "corners", corners_px=[40, 10, 101, 10, 40, 77, 101, 77], whole=True)
    assert rows(results, "select round(landing_x_m, 2), speed_kmh, type from shots limit 1") == [
        (2, None, "short_serve")
    ]
    assert rows(results, "select distinct round(x_m, 2), round(y_m, 2) from people") == [(4, 2)]
    assert rows(results, "select round(to_pixels[3]) from courts") == [(40,)]


def test_the_next_run_uses_clicked_corners_until_they_are_undone(tmp_path, toy_sport, without_ray):
    (video := tmp_path / "in/final.mp4").parent.mkdir()
    video.write_bytes((commit(tmp_path).parent / "footage/a/final.mp4").read_bytes())
    shotbook.analyze(video, out := tmp_path / "out")
    ((name,),), corners = rows(out, "select video from videos"), [40, 10, 101, 10, 40, 77, 101, 77]
    entry = correct(out, 1.0, "corners", video=name, corners_px=corners, whole=True)
    assert shotbook.analyze(video, out).unchanged == 0
    assert rows(out, "select corners_px from videos") == [(corners,)]
    correct(out, 1.0, "undo", video=name, id=entry)
    shotbook.analyze(video, out)
    assert rows(out, "select corners_px from videos") == [(None,)]


def test_a_dives_score_follows_its_corrections_and_they_can_be_trained_on(tmp_path):
    results = commit(tmp_path, {"dives": DIVE}, sport="diving")
    correct(results, 1.3, "label", table="dives", code="107B")
    assert rows(results, "select direction, position, difficulty, score from dives") == [
        ("forward", "pike", None, None)
    ]
    correct(results, 1.0, "label", table="dives", difficulty=3.0, execution=7.5)
    (dive,) = find_performances(list(with_corrections([results], "diving", tmp_path / "cache")))
    assert (dive.score, dive.dive.code) == (67.5, "107B")


def test_training_gets_a_corrected_rally_with_only_the_classes_that_a_person_gave(results, tmp_path):
    correct(results, 3.8, "label", "near", type="drop")
    (clip,) = find_clips(list(with_corrections([results], "badminton", tmp_path / "cache")))
    assert clip.shots["BallType"].fillna(0).tolist() == [0, 7]
    greys = [frame.rgb()[-1, -1, 0] for frame in read_frames(clip.video)]
    assert np.take(greys, clip.shots["HitFrame"].astype(int)) == pytest.approx([150, 190], abs=3)


def test_a_damaged_entry_is_named(results):
    (results / "corrections").mkdir()
    (results / "corrections/x.json").write_text("{")
    with pytest.raises(ShotbookError, match=r"x\.json: not a correction"):
        rows(results, "from shots")
