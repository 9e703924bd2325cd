"""Label files as users have them, and the groups that they fall into."""

import json
from dataclasses import dataclass
from types import SimpleNamespace

import cv2
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from toy import write_ramp

from shotbook import ShotbookError
from shotbook.models.skeleton import KEYPOINTS
from shotbook.pipeline.places import walk
from shotbook.tune.badminton.rallies import find_clips, read_shuttle
from shotbook.tune.badminton.tracks import find_tracked_rallies
from shotbook.tune.labels.classes import find_classed
from shotbook.tune.labels.groups import in_groups, venue_of_match
from shotbook.tune.labels.people import find_pictures
from shotbook.tune.splits import split_items


def test_a_venue_covers_its_floors_and_its_matches():
    assert in_groups("Jakarta-red", ["Jakarta"])
    assert in_groups("Jakarta", ["Jakarta-red"])  # Track sets do not say which floor.
    assert not in_groups("Jakarta-red", ["Jakarta-blue", "Jak"])
    assert venue_of_match("A_B_HSBC_BWF_WORLD_TOUR_FINALS_2020_Finals") == "Bangkok"


def test_every_public_track_has_a_venue(real_data):
    venues = {rally.group for rally in find_tracked_rallies([real_data / "badminton"])}
    assert venues == {"Bangkok", "Birmingham", "Delhi", "Gwangju", "Jakarta", "Odense", "Suncheon", "Tokyo"}


@pytest.mark.parametrize(
    "text",
    [
        "Frame,Visibility,X,Y\n0,1,640.5,360\n1,0,0,0\n",
        "Frame,Ball,x,y\n0,1,0.500390625,0.5\n1,0,-1,-1\n",
        "\ufeffRally 3\r\n\r\nFRAME; visibility;X;Y\r\n0;1;640,5;360\r\n;;;\r\n1;0;0;0\r\n",
    ],
)
def test_shuttle_labels_read_the_same_however_they_were_saved(tmp_path, text):
    (path := tmp_path / "a_ball.csv").write_text(text, encoding="utf-8")
    np.testing.assert_allclose(read_shuttle(path, (1280, 720)), [(640.5, 360), (np.nan, np.nan)])


def test_a_visible_shuttle_needs_a_position(tmp_path):
    (path := tmp_path / "a_ball.csv").write_text("Frame,Visibility,X,Y\n7,1,,1\n")
    with pytest.raises(ShotbookError, match="line 2: X is empty, but the shuttle is marked as visible"):
        read_shuttle(path, (1280, 720))


def test_a_bad_label_names_its_file_and_line(tmp_path):
    (path := tmp_path / "a_ball.csv").write_text("Frame,Visibility,X,Y\n0,1,1,1\n\n1,1,left,1\n")
    with pytest.raises(ShotbookError, match=r"a_ball.csv, line 4: X is 'left'"):
        read_shuttle(path, (1280, 720))


@pytest.mark.parametrize(
    ("rows", "cause"),
    [
        ("Frame,Visibility,X,Y\n0,1,5,5\n0,1,6,6", "line 3: Frame is 0, as on another line"),
        ("Frame,Visibility,X,Y\n0,1,5,5\n,1,6,6", "line 3: Frame is empty"),
        ("Frame,Visibility,X,Y\n1.5,1,5,5", "line 2: Frame is 1.5, not a frame's number"),
        ("Frame,Visibility,X,Y\n500,1,5,5", "line 2: Frame is 500, past the end of the video"),
        ("Frame,Visibility,X,Y\n0,7,5,5", "line 2: Visibility is 7"),
        ("Frame,Visibility,X,Y\n0,1,5,500", "line 2: Y is 500, outside the picture, which is from 0 to 96"),
        ("Frame,Visibility,X,Y\n0,1,0.5,0.5", "line 2: X is 0.5, a fraction"),
        ("Frame,Ball,x,y\n0,1,50,50", "line 2: X is 50, outside the picture, which is from 0 to 1"),
        ("Frame,X,Y\n0,50,50", "no header row has the columns Frame, Visibility, X, Y, or Frame, Ball"),
    ],
)
def test_a_wrong_shuttle_label_is_refused_with_its_line_and_cause(rows, cause, tmp_path):
    write_ramp(tmp_path / "a.mp4", 10)
    (tmp_path / "a_ball.csv").write_text(rows)
    with pytest.raises(ShotbookError, match=rf"a_ball\.csv.*{cause}"):
        find_clips([tmp_path])


def test_tracknets_folders_are_matches(tmp_path):
    for match in ("match1", "match2"):
        write_ramp(tmp_path / match / "video/1_01_00.mp4", 10)
        (tmp_path / match / "csv").mkdir()
        (tmp_path / match / "csv/1_01_00_Ball.CSV").write_text(f"Frame,Visibility,X,Y\n0,1,{match[-1]}0,5")
    assert [(clip.group, clip.shuttle_px["x"][0]) for clip in find_clips([tmp_path])] == [
        ("match1", 10),
        ("match2", 20),
    ]


def write_picture(path):
    path.parent.mkdir(parents=True, exist_ok=True)
    cv2.imwrite(str(path), np.zeros((100, 200, 3), np.uint8))


def yolo_set(folder, lines):
    write_picture(folder / "hall/images/train/a.JPG")
    (folder / "hall/labels/train").mkdir(parents=True)
    (folder / "hall/labels/train/a.txt").write_text(lines)
    (folder / "hall/data.yaml").write_text("names: [shuttle, Player]")
    return find_pictures([folder], folder)


@pytest.mark.parametrize(
    "lines",
    [
        "0 .1 .1 .1 .1\n1 0.5 0.5 0.25 0.5\n",
        "\ufeff1;0,5;0,5;0,25;0,5\r\n;;;;\r\n",
        "\n1,0.5,0.5,0.25,0.5",
        "1\t0.5\t0.5\t0.25\t0.5",
    ],
)
def test_yolo_boxes_read_the_same_however_they_were_saved(lines, tmp_path):
    (picture,) = yolo_set(tmp_path, lines)
    assert (picture.group, picture.boxes_px.tolist()) == ("hall", [[75, 25, 125, 75, 0]])


def test_yolo_keypoints_that_are_not_marked_are_unknown(tmp_path):
    ((_, points_px),) = yolo_set(tmp_path, "1 .5 .5 .2 .2 .5 .25 2" + " 0 0 0" * 16)[0].poses
    np.testing.assert_equal(points_px, [[100, 25]] + [[np.nan] * 2] * 20)


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("1 .5 .5 .2", "it has 4 numbers"),
        ("2 .5 .5 .2 .2", "class 2 has no name"),
        ("1 50 50 20 20", "places and sizes must be fractions"),
        ("1 a b c d", "could not convert"),
    ],
)
def test_a_wrong_yolo_label_is_refused_with_its_line_and_cause(line, cause, tmp_path):
    with pytest.raises(ShotbookError, match=rf"a\.txt, line 2: {cause}"):
        yolo_set(tmp_path, f"1 .5 .5 .2 .2\n{line}")


def coco_set(folder, file_name="a.jpg", **changes):
    for part in ("train2017", "val2017"):
        write_picture(folder / part / "a.jpg")
    row = {
        "image_id": 7,
        "category_id": 3,
        "bbox": [10, 20, 30, 40],
        "keypoints": [1, 2, 2, 3, 4, 1, 5, 6, 2],
    } | changes
    category = {"id": 3, "name": "Player", "keypoints": ["Right Wrist", "nose", "racket_tip"]}
    content = {"images": [{"id": 7, "file_name": file_name}], "annotations": [row], "categories": [category]}
    (folder / "annotations").mkdir()
    (folder / "annotations/person_keypoints_val2017.json").write_text(json.dumps(content), "utf-8-sig")
    return find_pictures([folder], folder)


def test_coco_points_go_by_their_names_and_pictures_by_their_set(tmp_path):
    (picture,) = coco_set(tmp_path)
    ((box_px, points_px),) = picture.poses
    assert (picture.path.parent.name, box_px.tolist()) == ("val2017", [10, 20, 40, 60])
    known = {name: point for name, point in zip(KEYPOINTS, points_px.tolist()) if not np.isnan(point[0])}
    assert known == {"right_wrist": [1, 2], "nose": [3, 4]}


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"bbox": [1, 2, 3]}, "annotation 1: bbox must be"),
        ({"image_id": 8}, "annotation 1: its image_id"),
        ({"keypoints": [1, 2, 2]}, "annotation 1: it has 1 keypoints"),
        ({"file_name": "b.jpg"}, "image 1: no picture is called b.jpg"),
    ],
)
def test_a_wrong_coco_label_is_refused_with_its_place_and_cause(changes, cause, tmp_path):
    with pytest.raises(ShotbookError, match=rf"val2017\.json, {cause}"):
        coco_set(tmp_path, **changes)


def test_a_misspelt_class_folder_is_refused(tmp_path):
    write_ramp(tmp_path / "club/Smash/a.mp4", 5)
    assert [(clip.group, clip.name) for clip in find_classed(walk([tmp_path]), ["smash", "lob"])] == [("club", "smash")]
    write_ramp(tmp_path / "club/lobb/a.mp4", 5)
    with pytest.raises(ShotbookError, match="lobb: the folders beside it are classes"):
        find_classed(walk([tmp_path]), ["smash", "lob"])


@dataclass(frozen=True)
class Item:
    group: str
    video: SimpleNamespace


def items_in(*groups):
    return [
        Item(group, SimpleNamespace(file=SimpleNamespace(name=f"{number}.mp4"))) for number, group in enumerate(groups)
    ]


GROUPS = st.lists(st.sampled_from(["a", "a-red", "a-blue", "b", "c", "simulated"]), max_size=12)


@settings(max_examples=500)
@given(GROUPS.filter(len), GROUPS)
def test_a_chosen_split_loses_nothing_and_shares_no_group(groups, seen):
    split = split_items(items_in(*groups), [], None, seen)
    assert split.training
    assert len(split.training) + len(split.validation) == len(groups)
    assert not any(in_groups(item.group, [other.group for other in split.validation]) for item in split.training)


def test_a_users_one_new_venue_is_both_trained_and_validated_on():
    split = split_items(items_in(*["Odense", "Tokyo", "club"] * 5), [], None, ["Odense", "Tokyo"])
    assert [item.group.partition("-")[0] for item in split.validation] == ["club"]


def test_held_out_groups_are_in_neither_part():
    split = split_items(items_in("a", "b", "c"), ["A"], ["b"], [])
    assert [[item.group for item in part] for part in (split.training, split.validation)] == [["c"], ["b"]]
