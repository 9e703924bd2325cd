"""Videos or pictures in a folder for each class."""

import re
from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path

from shotbook import ShotbookError
from shotbook.pipeline.inputs import VIDEO_SUFFIXES
from shotbook.pipeline.video import Video
from shotbook.tune.labels.groups import group_of_file
from shotbook.tune.labels.videos import probe_labelled


@dataclass(frozen=True)
class Classed:
    video: Video
    group: str
    name: str


def class_name(typed: str) -> str:
    return "_".join(re.findall("[a-z]+", typed.casefold()))


def find_classed(
    files: list[Path], classes: Collection[str], suffixes: Collection[str] = VIDEO_SUFFIXES
) -> list[Classed]:
    """A folder such as `03_Net Shot` is the class `net_shot`. Every folder beside it must be a class too."""
    media = [path for path in files if path.suffix.lower() in suffixes]
    names = {path.parent: class_name(path.parent.name) for path in media}
    sets = {folder.parent for folder, name in names.items() if name in classes}
    for folder, name in names.items():
        if folder.parent in sets and name not in classes:
            raise ShotbookError(f"{folder}: the folders beside it are classes, and it is none of {', '.join(classes)}")
    return [
        Classed(probe_labelled(path), group_of_file(path.parent.with_name(path.name)), names[path.parent])
        for path in media
        if path.parent.parent in sets
    ]
