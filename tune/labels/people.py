"""Pictures of people with boxes or keypoints, from each layout that the labelled sets come in."""

import json
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path

import cv2
import numpy as np

from shotbook import ShotbookError
from shotbook.models.detector import PERSON, RACKET
from shotbook.models.skeleton import KEYPOINTS, box_around
from shotbook.pipeline.places import walk
from shotbook.pipeline.video import probe, read_frames
from shotbook.tune.labels.sheets import MissingColumnsError, read_sheet

LIMB_POINTS = KEYPOINTS[5:17]
FOOTBALL_PEOPLE = (1, 2, 3)  # Goalkeeper, player and referee; 0 is the ball.


@dataclass
class Picture:
    path: Path
    group: str
    boxes_px: np.ndarray  # Rows of left, top, right, bottom and class.
    poses: list[tuple[np.ndarray, np.ndarray]] = field(default_factory=list)  # A box and its (21, 2) points.
    all_people_boxed: bool = True
    model_labelled: bool = False

    def rgb(self) -> np.ndarray:
        return _read(self.path)


def find_pictures(roots: list[Path], cache: Path) -> list[Picture]:
    """Frames of labelled videos are written to `cache`."""
    pictures: list[Picture] = []
    for path in walk(roots):
        if path.name == "annotations.json":
            pictures.extend(_coco(path))
        elif path.name == "joints.csv":
            pictures.extend(_leeds(path))
        elif path.name == "boxes.csv":
            pictures.extend(_corner_boxes(path))
        elif path.name.endswith("_boxes.csv"):
            pictures.extend(_centre_boxes(path, cache))
        elif path.name == "frames.csv":
            pictures.extend(_football(path))
    return pictures


def _read(path: Path) -> np.ndarray:
    if (rgb := cv2.imread(str(path), cv2.IMREAD_COLOR_RGB)) is None:
        raise ShotbookError(f"{path}: missing, or not a picture")
    return rgb


def _coco(path: Path) -> Iterator[Picture]:
    try:
        content = json.loads(path.read_bytes())
        kinds = {row["id"]: {"person": PERSON, "racket": RACKET}.get(row["name"]) for row in content["categories"]}
        rows_of = defaultdict(list)
        for row in content["annotations"]:
            if kinds[row["category_id"]] is not None:
                rows_of[row["image_id"]].append(row)
        for image in content["images"]:
            rows = rows_of[image["id"]]
            boxes = np.array([[*row["bbox"], kinds[row["category_id"]]] for row in rows], float).reshape(-1, 5)
            boxes[:, 2:4] += boxes[:, :2]
            poses = [(box[:4], _coco_points(row)) for box, row in zip(boxes, rows) if any(row.get("keypoints", []))]
            yield Picture(
                path.parent / "images" / Path(image["file_name"]).name,
                image.get("group", path.parent.name),
                boxes,
                poses,
                image.get("all_people_boxed", True) and not any(row.get("iscrowd") for row in rows),
                str(content.get("info", {}).get("description")).startswith("Model-labelled"),
            )
    except (ValueError, KeyError, TypeError) as error:
        raise ShotbookError(f"{path}: not COCO annotations ({error!r})") from error


def _coco_points(row: dict[str, list[float]]) -> np.ndarray:
    given = np.reshape(row["keypoints"], (-1, 3))
    points = np.full((len(KEYPOINTS), 2), np.nan)
    points[: len(given)] = np.where(given[:, 2:] > 0, given[:, :2], np.nan)
    return points


def _leeds(path: Path) -> Iterator[Picture]:
    columns = [f"{point}_{axis}" for point in (*LIMB_POINTS, "head_top") for axis in "xy"]
    sheet = read_sheet(path, text=["file"], numbers=columns)
    for name, given in zip(sheet["file"], sheet[columns].to_numpy(float).reshape(len(sheet), -1, 2)):
        points = np.full((len(KEYPOINTS), 2), np.nan)
        points[5:17] = given[:-1]
        box = box_around(given)
        boxes = np.array([[*box, PERSON]])
        yield Picture(path.parent / "images" / name, path.parent.name, boxes, [(box, points)], False)


def _corner_boxes(path: Path) -> Iterator[Picture]:
    corners = ["x1", "y1", "x2", "y2"]
    for name, rows in read_sheet(path, text=["file"], numbers=corners).groupby("file"):
        boxes = np.c_[rows[corners].to_numpy(float), np.full(len(rows), PERSON)]
        yield Picture(path.parent / "images" / name, path.parent.name, boxes)


def _from_fractions(path: Path, group: str, rows: np.ndarray) -> Picture:
    corners = np.c_[rows[:, :2] - rows[:, 2:] / 2, rows[:, :2] + rows[:, 2:] / 2] * (_read(path).shape[1::-1] * 2)
    return Picture(path, group, np.c_[corners, np.full(len(rows), PERSON)])


def _centre_boxes(path: Path, cache: Path) -> Iterator[Picture]:
    """NAME_boxes.csv, for the pictures in the folder NAME or the frames of NAME.mp4."""
    name, columns = path.name.removesuffix("_boxes.csv"), ["cx", "cy", "w", "h"]
    if (folder := path.with_name(name)).is_dir():
        for image, rows in read_sheet(path, text=["image"], numbers=columns).groupby("image"):
            yield _from_fractions(folder / image, name, rows[columns].to_numpy(float))
    elif (video := path.with_name(f"{name}.mp4")).exists():
        rows_of = dict(list(read_sheet(path, numbers=["Frame", *columns]).groupby("Frame")))
        for index, frame in enumerate(islice(read_frames(probe(video)), int(max(rows_of, default=0)) + 1)):
            if index in rows_of:
                cv2.imwrite(str(image := cache / f"{name}_{index}.jpg"), frame.rgb()[..., ::-1])
                yield _from_fractions(image, name, rows_of[index][columns].to_numpy(float))


def _football(path: Path) -> Iterator[Picture]:
    """YOLO text files, in a set whose frames.csv counts goalkeepers and so says what its classes are."""
    try:
        sheet = read_sheet(path, text=["frame", "goalkeepers"])
    except MissingColumnsError:
        return
    for name in sheet["frame"]:
        stem = name.removesuffix(".jpg")
        rows = np.loadtxt(path.parent / "labels" / f"{stem}.txt", ndmin=2)
        people = rows[np.isin(rows[:, 0], FOOTBALL_PEOPLE), 1:5]
        yield _from_fractions(path.parent / "images" / f"{stem}.jpg", "bundesliga", people)
