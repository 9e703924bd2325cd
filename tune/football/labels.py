"""Football's labels: boxes by role, pitch landmarks, shirt numbers and tracks."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np
import pandas as pd

from shotbook import ShotbookError
from shotbook.pipeline.football import BALL, GOALKEEPER, PLAYER, REFEREE
from shotbook.pipeline.inputs import VIDEO_SUFFIXES
from shotbook.pipeline.places import walk
from shotbook.pipeline.sheets import MissingColumnsError, read_sheet, refuse_rows
from shotbook.tune.labels.groups import group_of_file
from shotbook.tune.labels.people import corner_boxes
from shotbook.tune.labels.pictures import Picture, read_picture
from shotbook.tune.labels.yolo import find_yolo

WORDS = {"keeper": GOALKEEPER, "referee": REFEREE, "player": PLAYER, "team": PLAYER, "person": PLAYER, "ball": BALL}
MAX_LANDMARK_ERROR_SHARE = 0.006  # Of the picture's width. Frames whose landmarks agree worse are passed over.


def role_of(class_name: object) -> int | None:
    return next((kind for word, kind in WORDS.items() if word in str(class_name).casefold()), None)


def find_boxes(roots: list[Path]) -> list[Picture]:
    files = walk(roots)
    listed = (picture for path in files if path.name == "boxes.csv" for picture in corner_boxes(path, role_of))
    return [*find_yolo(files, role_of), *listed]


@dataclass(frozen=True)
class PitchView:
    path: Path
    group: str
    points_m: np.ndarray
    points_px: np.ndarray
    to_pixels: np.ndarray


def find_pitches(roots: list[Path]) -> list[PitchView]:
    return [view for path in walk(roots) if path.name == "pitch_points.csv" for view in _pitch_views(path)]


def _pitch_views(places_file: Path) -> Iterator[PitchView]:
    places = read_sheet(places_file, numbers=["point", "x_m", "y_m"]).set_index("point")
    marks = read_sheet(path := places_file.with_name("keypoints.csv"), text=["frame"], numbers=["point", "x", "y"])
    refuse_rows(path, marks["point"], ~marks["point"].isin(places.index), f"which {places_file.name} does not list")
    matches = {}
    if (listing := places_file.with_name("homographies.csv")).exists():
        sheet = read_sheet(listing, text=["frame", "match"])
        matches = dict(zip(sheet["frame"], "bundesliga-" + sheet["match"]))
    for name, rows in marks.dropna().groupby("frame"):
        image = path.parent / "images" / (name if Path(name).suffix else f"{name}.jpg")
        points_m, points_px = places.loc[rows["point"]].to_numpy(float), rows[["x", "y"]].to_numpy(float)
        if len(rows) > 4 and (to_pixels := cv2.findHomography(points_m, points_px)[0]) is not None:
            errors_px = cv2.perspectiveTransform(points_m[None], to_pixels) - points_px
            if np.sqrt(2 * np.mean(errors_px**2)) < MAX_LANDMARK_ERROR_SHARE * read_picture(image).shape[1]:
                yield PitchView(image, matches.get(name) or group_of_file(image), points_m, points_px, to_pixels)


@dataclass(frozen=True)
class ShirtNumber:
    rgb: np.ndarray  # Cropped close.
    group: str
    number: int


def find_numbers(roots: list[Path]) -> list[ShirtNumber]:
    found: list[ShirtNumber] = []
    for path in (path for path in walk(roots) if path.name == "labels.csv"):
        try:
            sheet = read_sheet(path, text=["sheet", "match"], numbers=["x", "y", "w", "h", "number"])
        except MissingColumnsError:
            continue
        for column in sheet:
            refuse_rows(path, sheet[column], sheet[column].isna(), "and each line needs one")
        refuse_rows(path, sheet["number"], ~sheet["number"].isin(range(1, 100)), "not from 1 to 99")
        for name, rows in sheet.groupby("sheet"):
            rgb = read_picture(path.with_name(name if Path(name).suffix else f"sheet{name}.jpg"))
            crops = [rgb[y : y + h, x : x + w] for x, y, w, h in rows[["x", "y", "w", "h"]].to_numpy(int)]
            refuse_rows(path, rows["x"], pd.Series([not crop.size for crop in crops], rows.index), f"outside {name}")
            found += map(ShirtNumber, crops, "kit-" + rows["match"], rows["number"].astype(int))
    return found


@dataclass(frozen=True)
class TrackedClip:
    path: Path
    group: str
    boxes: np.ndarray  # Rows of frame from 0, track, left, top, right and bottom.
    tracks: pd.DataFrame  # `role`, `team` and `jersey`, by track.


def find_tracked(roots: list[Path]) -> list[TrackedClip]:
    """A folder with one video, MOTChallenge's `gt.txt`, and `tracks.csv`."""
    found, files = [], walk(roots)
    for path in (path for path in files if path.name == "gt.txt" and path.with_name("tracks.csv").exists()):
        videos = [file for file in files if file.parent == path.parent and file.suffix.lower() in VIDEO_SUFFIXES]
        if len(videos) != 1:
            raise ShotbookError(f"{path}: needs one video beside it, and has {len(videos)}")
        try:
            boxes = np.loadtxt(path, delimiter=",", usecols=range(6), ndmin=2) - [1, 0, 1, 1, 0, 0]
        except ValueError as error:
            raise ShotbookError(f"{path}: {error}") from error
        boxes[:, 4:] += boxes[:, 2:4]
        tracks = read_sheet(path.with_name("tracks.csv"), text=["role", "team"], numbers=["track", "jersey"])
        found.append(TrackedClip(videos[0], group_of_file(path), boxes, tracks.set_index("track")))
    return found
