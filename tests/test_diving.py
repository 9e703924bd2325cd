"""Diving: numbers, captions, labels, and the analysis of real dives."""

import itertools
import pickle

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from learning import learns
from scipy.io import savemat
from toy import write_ramp

import shotbook
from shotbook import ShotbookError
from shotbook.models.weights import choose_weights
from shotbook.pipeline.diving.announced import pair_up, read_given
from shotbook.pipeline.diving.captions import REMARKS, caption_of
from shotbook.pipeline.diving.codes import dive_of
from shotbook.pipeline.diving.heads import NO_DIVE, UNFAMILIAR
from shotbook.pipeline.encode import write_video
from shotbook.pipeline.places import LocalPlace
from shotbook.pipeline.segments import perceive_video
from shotbook.pipeline.sports import Sport
from shotbook.pipeline.video import probe, read_frames
from shotbook.tune.diving.labels import find_performances


@pytest.mark.parametrize(
    ("code", "words"),
    [
        ("407c", "Inward three and a half somersaults in the tuck position."),
        ("5253 B", "Back two and a half somersaults with one and a half twists in the pike position."),
        ("6241B", "Armstand back two somersaults with a half twist in the pike position."),
    ],
)
def test_a_dive_number_is_put_into_words(code, words):
    assert caption_of(dive_of(code), np.nan, np.zeros(len(REMARKS))) == words


@pytest.mark.parametrize("code", ["107D", "644B", "700A", "5250B", ""])
def test_what_nobody_can_dive_is_no_number(code):
    assert dive_of(code) is None


@given(st.floats(0, 10), st.lists(st.floats(0, 1), min_size=len(REMARKS), max_size=len(REMARKS)))
def test_a_caption_never_contradicts_the_mark(execution, chances):
    caption = caption_of(None, execution, np.array(chances))
    assert not ("clean" in caption and execution < 8)
    assert not ("too much" in caption and execution > 6.5)


def test_announced_dives_pair_by_time_or_else_only_when_the_counts_agree():
    flights_s = np.array([[10, 11.5, 1], [70, 71.5, 1]])
    assert pair_up([{"time_s": 69}, {"time_s": 200}], flights_s) == {1: {"time_s": 69}}
    assert pair_up([{}, {}, {}], flights_s) == {}


def test_a_wrong_announcement_is_named(tmp_path):
    (sheet := tmp_path / "dives.csv").write_text("Clip;Dive code\nfinal;407C\nfinal;40X\n")
    with pytest.raises(ShotbookError, match="line 3: dive_code is '40X'"):
        read_given(sheet, [LocalPlace(tmp_path / "final.mp4")])


def test_the_public_sets_and_a_sheet_of_scores_are_read(tmp_path):
    for name in ("mtl/01.mp4", "aqa/gym_vault/003.mp4", "own/beam.mp4"):
        write_ramp(tmp_path / name, 10)
    dive = {"position": 2, "armstand": 0, "rotation_type": 2, "ss_no": 7, "tw_no": 0, "start_frame": 0, "end_frame": 9}
    (tmp_path / "mtl/final_annotations_dict.pkl").write_bytes(
        pickle.dumps({(1, 4): dive | {"final_score": 80, "difficulty": 3.2}})
    )
    savemat(tmp_path / "aqa/split_4_train_list.mat", {"consolidated_train_list": np.array([[2, 3, 14.5]])})
    (tmp_path / "own/scores.csv").write_text("clip,score\nbeam,9.1\n")
    found = {item.score: item.dive and item.dive.code for item in find_performances([tmp_path])}
    assert found == {80: "407C", 14.5: None, 9.1: None}


def test_an_annotations_file_cannot_run_code(tmp_path):
    (tmp_path / "final_annotations_dict.pkl").write_bytes(pickle.dumps(print))
    with pytest.raises(ShotbookError, match=r"would run builtins\.print"):
        find_performances([tmp_path])


def test_a_programme_gives_a_row_for_each_dive_and_a_strange_view_no_score(real_data, without_ray, tmp_path):
    """The shipped weights were trained on these, so this guards the path and measures nothing."""
    items = sorted(find_performances([real_data / "diving"]), key=lambda item: item.score)[::180]
    (folder := tmp_path / "in").mkdir()

    def write(name, videos, change=lambda rgb: rgb):
        rgbs = itertools.chain(*(read_frames(video, size_px=(320, 240)) for video in videos))
        write_video(
            folder / name, ((at / videos[0].header_fps, change(frame.rgb())) for at, frame in enumerate(rgbs)), 25
        )

    other = probe(real_data / "badminton/aicup_rallies/train_00008.mp4")
    write("final.mp4", [items[0].video, other, items[1].video])
    write("other-pool.mp4", [items[1].video], lambda rgb: cv2.flip(rgb[..., [2, 0, 1]], 1))
    write("none.mp4", [other])
    (sheet := tmp_path / "announced.csv").write_text("clip,dive_code,difficulty\nother-pool,107B,3.0\n")
    summary = shotbook.analyze(folder, tmp_path / "out", sport="diving", announced=sheet)
    assert [file.message for file in summary.files] == [None, NO_DIVE, None]
    *dives, strange = shotbook.query(tmp_path / "out", "from dives order by announced, dive").to_pylist()
    assert (strange["code"], strange["score"], strange["reason"]) == ("107B", None, UNFAMILIAR)
    assert [dive["code"] for dive in dives] == [item.dive.code for item in items[:2]]
    for dive, item in zip(dives, items):
        assert dive["score"] == pytest.approx(3 * dive["execution"] * dive["difficulty"])
        assert dive["score_low"] < dive["score"] == pytest.approx(item.score, abs=20)


@pytest.mark.parametrize(("clip", "leaves_frame"), [("061", 74), ("020", 81), ("270", 74)])
def test_the_take_off_is_where_the_diver_leaves_the_platform(clip, leaves_frame, real_data):
    """The frames are model-labelled, from the pictures."""
    video, sport = probe(real_data / f"diving/unlv_dive/clips/{clip}.mp4"), Sport("diving")
    weights = choose_weights(sport.models(), [])
    (dive,) = sport.heads(weights)(video, *perceive_video(video, sport.perceiver(weights))[:2]).batches["dives"]
    assert dive["take_off_s"] * video.header_fps == pytest.approx(leaves_frame, abs=3)


@pytest.mark.parametrize("model", ["phases", "judge", "routine"])
def test_each_recipe_lowers_its_loss(model, real_data, tmp_path):
    assert learns(model, real_data / "diving", tmp_path, every=60)
