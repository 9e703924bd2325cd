"""Pictures and clips of one kind of stroke each: listed in a `labels.csv`, or in a folder for each class."""

from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from shotbook.pipeline.cricket import TYPES
from shotbook.pipeline.inputs import PICTURE_SUFFIXES, VIDEO_SUFFIXES, is_picture
from shotbook.pipeline.places import walk
from shotbook.pipeline.sheets import MissingColumnsError, read_sheet, refuse_rows
from shotbook.pipeline.video import Video
from shotbook.tune.labels.classes import class_name, find_classed
from shotbook.tune.labels.groups import group_of_file
from shotbook.tune.labels.videos import listed_videos

# What each label allows. A reverse sweep is a stroke, but none of ours.
TYPES_OF = {name: (name,) for name in TYPES} | {
    "drive": ("cover_drive", "straight_drive"),
    "flick": ("leg_glance",),
    "reverse_sweep": TYPES,
}


@dataclass(frozen=True, eq=False)
class Shot:
    video: Video
    group: str
    label: str
    moments: np.ndarray | None = None  # Rows of start and end in seconds, and whether it is sure to be a stroke.

    @property
    def types(self) -> np.ndarray:
        return np.isin(TYPES, TYPES_OF[self.label])

    @property
    def still(self) -> bool:
        return is_picture(self.video.file)


def find_shots(roots: list[Path]) -> list[Shot]:
    files = walk(roots)
    shots = [shot for path in files if path.name.casefold() == "labels.csv" for shot in _listed(path)]
    listed = {Path(shot.video.file.address) for shot in shots}
    others = find_classed([path for path in files if path not in listed], TYPES_OF, VIDEO_SUFFIXES | PICTURE_SUFFIXES)
    shots += [Shot(one.video, one.group, one.name) for one in others]
    moments = {name: rows for path in files if path.name.casefold() == "moments.csv" for name, rows in _moments(path)}
    return [replace(shot, moments=moments.get(Path(shot.video.file.address).parts[-2:])) for shot in shots]


def _listed(path: Path) -> list[Shot]:
    """Other sports have sheets of this name. Ours has at least one of our classes."""
    try:
        sheet = read_sheet(path, text=["file", "label", "group"], optional=["group"])
    except MissingColumnsError:
        return []
    labels = sheet["label"].fillna("").map(class_name)
    if not (known := labels.isin(TYPES_OF)).any():
        return []
    refuse_rows(path, sheet["label"], ~known, f"none of {', '.join(TYPES_OF)}")
    groups = sheet["group"].fillna(sheet["file"].map(lambda name: f"{group_of_file(path)}-{Path(str(name)).stem}"))
    return [*map(Shot, listed_videos(path, sheet["file"]), groups, labels)]


def _moments(path: Path) -> list[tuple[tuple[str, ...], np.ndarray]]:
    """By the clip's folder and name."""
    sheet = read_sheet(path, text=["file"], numbers=["start_s", "end_s", "sure"], optional=["sure"]).fillna({"sure": 1})
    refuse_rows(path, sheet["end_s"], ~(sheet["end_s"] >= sheet["start_s"]), "and must be at start_s or after it")
    return [(Path(name).parts[-2:], rows.iloc[:, 1:].to_numpy(float)) for name, rows in sheet.groupby("file")]
