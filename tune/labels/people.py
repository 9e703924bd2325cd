"""Pictures of people with boxes or keypoints, from each layout that the labelled sets come in."""

from collections.abc import Iterator
from itertools import islice
from pathlib import Path

import cv2
import numpy as np

from shotbook.models.detector import PERSON
from shotbook.models.skeleton import KEYPOINTS, box_around
from shotbook.pipeline.places import walk
from shotbook.pipeline.sheets import read_sheet
from shotbook.pipeline.video import read_frames
from shotbook.tune.labels.coco import find_coco
from shotbook.tune.labels.pictures import Kinds, Picture, corners_px, read_picture
from shotbook.tune.labels.videos import probe_labelled
from shotbook.tune.labels.yolo import find_yolo

LIMB_POINTS = KEYPOINTS[5:17]


def find_pictures(roots: list[Path], cache: Path) -> list[Picture]:
    """Frames of labelled videos are written to `cache`."""
    files = walk(roots)
    pictures = [*find_coco(files), *find_yolo(files)]
    for path in files:
        if path.name == "joints.csv":
            pictures.extend(_leeds(path))
        elif path.name == "boxes.csv":
            pictures.extend(corner_boxes(path))
        elif path.name.endswith("_boxes.csv"):
            pictures.extend(_centre_boxes(path, cache))
    for picture in pictures:
        if not (picture.path.is_file() and cv2.haveImageReader(str(picture.path))):
            picture.rgb()  # Raises the cause.
    return pictures


def _leeds(path: Path) -> Iterator[Picture]:
    columns = [f"{point}_{axis}" for point in (*LIMB_POINTS, "head_top") for axis in "xy"]
    sheet = read_sheet(path, text=["file"], numbers=columns)
    for name, given in zip(sheet["file"], sheet[columns].to_numpy(float).reshape(len(sheet), -1, 2)):
        points = np.full((len(KEYPOINTS), 2), np.nan)
        points[5:17] = given[:-1]
        box = box_around(given)
        boxes = np.array([[*box, PERSON]])
        yield Picture(path.parent / "images" / name, path.parent.name, boxes, [(box, points)], False)


def corner_boxes(path: Path, kind_of: Kinds = lambda _: PERSON) -> Iterator[Picture]:
    corners = ["x1", "y1", "x2", "y2"]
    for name, rows in read_sheet(path, text=["file", "label"], numbers=corners, optional=["label"]).groupby("file"):
        boxes = np.c_[rows[corners].to_numpy(float), [kind_of(label) or PERSON for label in rows["label"]]]
        yield Picture(path.parent / "images" / name, path.parent.name, boxes)


def _from_fractions(path: Path, group: str, rows: np.ndarray) -> Picture:
    return Picture(path, group, np.c_[corners_px(rows, read_picture(path).shape[1::-1]), np.full(len(rows), PERSON)])


def _centre_boxes(path: Path, cache: Path) -> Iterator[Picture]:
    """NAME_boxes.csv, for the pictures in the folder NAME or the frames of NAME.mp4."""
    name, columns = path.name.removesuffix("_boxes.csv"), ["cx", "cy", "w", "h"]
    if (folder := path.with_name(name)).is_dir():
        for image, rows in read_sheet(path, text=["image"], numbers=columns).groupby("image"):
            yield _from_fractions(folder / image, name, rows[columns].to_numpy(float))
    elif (video := path.with_name(f"{name}.mp4")).exists():
        rows_of = dict(list(read_sheet(path, numbers=["Frame", *columns]).groupby("Frame")))
        for index, frame in enumerate(islice(read_frames(probe_labelled(video)), int(max(rows_of, default=0)) + 1)):
            if index in rows_of:
                cv2.imwrite(str(image := cache / f"{name}_{index}.jpg"), frame.rgb()[..., ::-1])
                yield _from_fractions(image, name, rows_of[index][columns].to_numpy(float))
