"""A labelled picture of people, whichever layout it came in."""

from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path

import cv2
import numpy as np

from shotbook import ShotbookError
from shotbook.models.detector import PERSON, RACKET

PEOPLE = ("person", "people", "player", "athlete", "goalkeeper", "referee", "umpire", "judge")

Kinds = Callable[[object], int | None]  # A network's class for a set's own name. Class 0 is a person.


@dataclass
class Picture:
    path: Path
    group: str
    boxes_px: np.ndarray  # Rows of left, top, right, bottom and class.
    poses: list[tuple[np.ndarray, np.ndarray]] = field(default_factory=list)  # A box and its (21, 2) points.
    all_people_boxed: bool = True
    model_labelled: bool = False

    def rgb(self) -> np.ndarray:
        return read_picture(self.path)


def read_picture(path: Path) -> np.ndarray:
    if not path.is_file() or (rgb := cv2.imread(str(path), cv2.IMREAD_COLOR_RGB)) is None:
        raise ShotbookError(f"{path}: missing, or not a picture")
    return rgb


def kind_of(class_name: object) -> int | None:
    """The detector's class for a set's own name, such as `Player_1` or `tennis racket`."""
    name = str(class_name).casefold()
    return RACKET if "racket" in name or "racquet" in name else PERSON if any(word in name for word in PEOPLE) else None


def corners_px(fractions: np.ndarray, size_px: tuple[int, ...]) -> np.ndarray:
    """From rows of centre x and y, width and height."""
    centres, sizes = fractions[:, :2], fractions[:, 2:4]
    return np.c_[centres - sizes / 2, centres + sizes / 2] * (size_px * 2)
