"""YOLO sets: `images/`, `labels/` with a text file for each picture, and the classes' names."""

import re
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import yaml

from shotbook import ShotbookError
from shotbook.models.detector import PERSON
from shotbook.models.skeleton import COCO_POINTS, KEYPOINTS
from shotbook.pipeline.inputs import PICTURE_SUFFIXES
from shotbook.pipeline.sheets import MissingColumnsError, read_sheet
from shotbook.tune.labels.groups import group_of_file
from shotbook.tune.labels.pictures import Kinds, Picture, corners_px, kind_of, read_picture

FOOTBALL_CLASSES = ("ball", "goalkeeper", "player", "referee")
# The numbers on a line: a class and a box, and then perhaps x and y, or x, y and visibility, for each point.
POINT_SHAPES = {5: (0, 2)} | {
    5 + count * each: (count, each) for count in (COCO_POINTS, len(KEYPOINTS)) for each in (2, 3)
}
SLACK = 0.05  # Labelling tools let a box reach a little outside the picture.


def find_yolo(files: list[Path], kind_of: Kinds = kind_of) -> Iterator[Picture]:
    present, sets = set(files), dict[Path, tuple[dict[int, str] | None, dict[str, str]]]()
    for path in files:
        if path.suffix.lower() in PICTURE_SUFFIXES and "images" in path.parts:
            at = len(path.parts) - 1 - path.parts[::-1].index("images")
            root = Path(*path.parts[:at])
            if (labels := Path(root, "labels", *path.parts[at + 1 :]).with_suffix(".txt")) in present:
                names, groups = sets[root] = sets.get(root) or _football(root) or (_class_names(root), {})
                if names is None or PERSON in map(kind_of, names.values()):
                    yield _picture(path, labels, names, groups.get(path.stem) or group_of_file(path), kind_of)


def _football(root: Path) -> tuple[dict[int, str], dict[str, str]] | None:
    """The public football set names no classes, but has a sheet that counts them and gives each picture's match."""
    if not (root / "frames.csv").exists():
        return None
    try:
        sheet = read_sheet(root / "frames.csv", text=["frame", "match", "goalkeepers"])
    except MissingColumnsError:
        return None
    stems = sheet["frame"].str.removesuffix(".jpg")
    return dict(enumerate(FOOTBALL_CLASSES)), dict(zip(stems, "bundesliga-" + sheet["match"]))


def _class_names(root: Path) -> dict[int, str] | None:
    for folder in (root, root / "labels", root.parent):
        for path in sorted([*folder.glob("*.yaml"), *folder.glob("*.yml"), *folder.glob("classes.txt")]):
            try:
                text = path.read_text("utf-8-sig")
                content = {"names": text.strip().splitlines()} if path.suffix == ".txt" else yaml.safe_load(text)
                if isinstance(content, dict) and (names := content.get("names")):
                    pairs = names.items() if isinstance(names, dict) else enumerate(names)
                    return {int(number): str(name) for number, name in pairs}
            except (OSError, TypeError, ValueError, yaml.YAMLError) as error:
                raise ShotbookError(f"{path}: {' '.join(str(error).split())}") from error
    return None


def _picture(path: Path, labels: Path, names: dict[int, str] | None, group: str, kind_of: Kinds) -> Picture:
    size_px, boxes, poses = read_picture(path).shape[1::-1], [np.empty((0, 5))], []
    try:
        lines = labels.read_text("utf-8-sig").splitlines()
    except (OSError, ValueError) as error:
        raise ShotbookError(f"{labels}: {error}") from error
    for number, line in enumerate(lines, 1):
        try:
            row = _numbers(line, names)
        except ValueError as error:
            raise ShotbookError(f"{labels}, line {number}: {error}") from error
        if len(row) and (kind := kind_of(names[int(row[0])]) if names else PERSON) is not None:
            boxes.append(np.c_[corners_px(row[None, 1:], size_px), kind])
            if kind == PERSON and len(given := row[5:].reshape(POINT_SHAPES[len(row)])):
                points_px, known = np.full((len(KEYPOINTS), 2), np.nan), given[:, :2].any(1) & given[:, 2:].all(1)
                points_px[np.flatnonzero(known)] = given[known, :2] * size_px
                poses.append((boxes[-1][0, :4], points_px))
    return Picture(path, group, np.concatenate(boxes), poses)


def _numbers(line: str, names: dict[int, str] | None) -> np.ndarray:
    cells = re.split(r"[\s;]+", line.strip(" \t;,"))
    # A spreadsheet has commas either between the numbers or in them.
    cells = cells[0].split(",") if len(cells) == 1 else [cell.strip(",").replace(",", ".") for cell in cells]
    if not len(row := np.array([float(cell) for cell in cells if cell])):
        return row
    if len(row) not in POINT_SHAPES:
        raise ValueError(f"it has {len(row)} numbers, where a box has 5, and then perhaps 17 or 21 points")
    if row[0] not in (names or [0]):
        raise ValueError(f"class {row[0]:g} has no name in a data.yaml or classes.txt")
    places = np.r_[row[1:5], row[5:].reshape(POINT_SHAPES[len(row)])[:, :2].ravel()]
    if not ((places >= -SLACK) & (places <= 1 + SLACK)).all() or not (row[3:5] > 0).all():
        raise ValueError("places and sizes must be fractions of the picture, and sizes above 0")
    return row
