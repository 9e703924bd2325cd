"""TTStroke-21's labels: a folder for each class, one XML of classes, or an XML of strokes beside each video."""

from dataclasses import dataclass
from pathlib import Path
from xml.etree.ElementTree import Element, ParseError, parse

import numpy as np

from shotbook import ShotbookError
from shotbook.pipeline.inputs import VIDEO_SUFFIXES
from shotbook.pipeline.places import walk
from shotbook.pipeline.table_tennis.names import TTSTROKE, subtype_of
from shotbook.pipeline.video import Video
from shotbook.tune.labels.classes import class_name, find_classed
from shotbook.tune.labels.groups import group_of_file
from shotbook.tune.labels.videos import probe_labelled

CLASS_INDEX = {subtype_of(name): index for index, name in enumerate(TTSTROKE)}
ANY_STROKE = -1
SPLITS = ("train", "validation", "test")
END_SLACK_S = 2.0


@dataclass(frozen=True)
class Actions:
    video: Video
    group: str
    rows: np.ndarray  # Of start and end in seconds, and class.
    trimmed: bool  # The whole video is its one row.


def find_actions(roots: list[Path]) -> list[Actions]:
    files = walk(roots)
    videos = {path.with_suffix(""): path for path in files if path.suffix.lower() in VIDEO_SUFFIXES}
    found = {}
    for clip in find_classed(files, CLASS_INDEX):
        path = Path(clip.video.file.address)
        found[path] = _trimmed(clip.video, _split_of(path) or clip.group, CLASS_INDEX[clip.name])
    for path in (path for path in files if path.suffix.lower() == ".xml"):
        try:
            root = parse(path).getroot()
        except (OSError, ParseError) as error:
            raise ShotbookError(f"{path}: {error}") from error
        if root.tag == "video" and (named := videos.get(path.with_suffix(""))):
            video = probe_labelled(named)
            rows = np.reshape([_action(path, action, video) for action in root.iter("action")], (-1, 3))
            found[named] = Actions(video, _split_of(named) or group_of_file(named), rows, trimmed=False)
        for entry in root.iter("video") if root.tag == "videos" else ():
            stem = Path(entry.get("name", "")).stem
            if named := videos.get(path.with_suffix("") / stem) or videos.get(path.parent / stem):
                group = _split_of(named) or group_of_file(named)
                found[named] = _trimmed(probe_labelled(named), group, _class(path, entry.get("class", "")))
    return list(found.values())


def _split_of(path: Path) -> str | None:
    """The task's own splits are the groups."""
    return next((folder.name.casefold() for folder in path.parents[:2] if folder.name.casefold() in SPLITS), None)


def _trimmed(video: Video, group: str, index: int) -> Actions:
    return Actions(video, group, np.array([(0, video.duration_s, index)]), trimmed=True)


def _class(path: Path, name: str) -> int:
    if class_name(name) not in CLASS_INDEX:
        raise ShotbookError(f"{path}: {name!r} is none of TTStroke-21's classes, such as {TTSTROKE[1]!r}")
    return CLASS_INDEX[class_name(name)]


def _action(path: Path, action: Element, video: Video) -> tuple[float, float, int]:
    begin, end = (action.get(name, "").strip() for name in ("begin", "end"))
    last = (video.duration_s + END_SLACK_S) * video.header_fps
    if not (begin.isdecimal() and end.isdecimal() and int(begin) < int(end) <= last):
        raise ShotbookError(f"{path}: begin={begin!r} and end={end!r} are not two frames of the video, in order")
    move = action.get("move")
    return int(begin) / video.header_fps, int(end) / video.header_fps, _class(path, move) if move else ANY_STROKE
