"""Table tennis videos with labels: points with their bounces and strokes, and clips of one stroke."""

import re
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pandas as pd

from shotbook.pipeline.inputs import VIDEO_SUFFIXES
from shotbook.pipeline.places import walk
from shotbook.pipeline.sheets import MissingColumnsError, read_sheet, refuse_rows
from shotbook.pipeline.table_tennis.names import SYNONYMS, TYPES, WINGS
from shotbook.pipeline.video import Video
from shotbook.tune.labels.classes import find_classed
from shotbook.tune.labels.groups import group_of_file
from shotbook.tune.labels.videos import listed_videos, require_frames

SIDE_OF = {"far": 0, "near": 1, "left": 0, "right": 1}
# `frame` is NaN in a clip of one stroke. `side`, `backhand` and `type` are indices, or -1 where unknown.
STROKE = np.dtype([("frame", "f8"), ("side", "i1"), ("backhand", "i1"), ("type", "i1")])
# With no `hit_frame`, the contact is this long after the stroke's first frame, or before a serve's last.
AFTER_START_S, BEFORE_SERVE_END_S = 0.16, 0.48


@dataclass(frozen=True)
class Point:
    """A video of one point or one stroke. Labels are None where it has none of that kind."""

    video: Video
    group: str
    bounce_frames: np.ndarray | None = None
    strokes: np.ndarray | None = None
    last_hitter_won: bool | None = None

    @property
    def trimmed(self) -> bool:
        return self.strokes is not None and bool(np.isnan(self.strokes["frame"]).any())


def find_points(roots: list[Path]) -> list[Point]:
    files, points = walk(roots), []
    for path in files:
        reader = {"rallies.csv": _whole_points, "labels.csv": _single_strokes}.get(path.name.casefold())
        if reader and _is_ours(path):
            points += reader(path)
    listed = {Path(point.video.file.address) for point in points}
    others = [path for path in files if path.suffix.lower() in VIDEO_SUFFIXES and path not in listed]
    for clip in find_classed(others, CLASS_FOLDERS):
        points.append(
            Point(clip.video, clip.group, strokes=np.array([(np.nan, -1, *CLASS_FOLDERS[clip.name])], STROKE))
        )
    return points


def with_model_strokes(points: list[Point], roots: list[Path]) -> list[Point]:
    """A `model_strokes.csv` anywhere in the data names videos by file name. It is trained on, and never scored on."""
    for path in (path for path in walk(roots) if path.name.casefold() == "model_strokes.csv"):
        rows_of = _read_strokes(path)
        points = [
            replace(point, strokes=_timed(path, rows_of[name], point.video))
            if (name := point.video.file.name) in rows_of and point.strokes is None
            else point
            for point in points
        ]
    return points


def _is_ours(path: Path) -> bool:
    """Other sports have sheets of the same names. One that has any column of ours must have them all."""
    for column in ("bounce_frames", "stroke", "player_side"):
        try:
            read_sheet(path, text=[column])
        except MissingColumnsError:
            continue
        return True
    return False


def indices_of(path: Path, column: pd.Series, names: dict[str, int]) -> np.ndarray:
    """An empty cell is -1."""
    found = column.str.casefold().map(names)
    refuse_rows(path, column, found.isna() & column.notna(), f"none of {', '.join(names)}")
    return found.fillna(-1).to_numpy(int)


WING_INDEX = {name: index for index, name in enumerate(WINGS)}
TYPE_INDEX = {name: TYPES.index(SYNONYMS.get(name, name)) for name in (*TYPES, *SYNONYMS)}
CLASS_FOLDERS = {
    f"{wing}_{kind}".strip("_"): (WING_INDEX.get(wing, -1), TYPE_INDEX.get(kind, -1))
    for wing in (*WINGS, "")
    for kind in ("", *TYPE_INDEX)
    if wing or kind
}


def _single_strokes(path: Path) -> list[Point]:
    optional = ["player_side", "technique", "group"]
    sheet = read_sheet(path, text=["file", "stroke", *optional], optional=optional)
    named = (("player_side", SIDE_OF), ("stroke", WING_INDEX), ("technique", TYPE_INDEX))
    labels = np.column_stack([indices_of(path, sheet[column], names) for column, names in named])
    whole = group_of_file(path)
    return [
        Point(video, whole if pd.isna(group) else f"{whole}-{group}", strokes=np.array([(np.nan, *row)], STROKE))
        for video, group, row in zip(listed_videos(path, sheet["file"]), sheet["group"], labels)
    ]


def _whole_points(path: Path) -> list[Point]:
    sheet, points = read_sheet(path, text=["file", "match", "bounce_frames"], optional=["match"]), []
    strokes_path = next((other for other in path.parent.iterdir() if other.name.casefold() == "strokes.csv"), None)
    strokes = _read_strokes(strokes_path, sheet["file"]) if strokes_path else {}
    for video, (line, row) in zip(listed_videos(path, sheet["file"]), sheet.iterrows()):
        bounce_frames, labels, won = None, None, None
        if pd.notna(row["bounce_frames"]):
            cells = pd.Series(
                cells := re.split(r"[\s,;]+", row["bounce_frames"]), [line] * len(cells), name="bounce_frames"
            )
            frames = pd.to_numeric(cells, errors="coerce")
            refuse_rows(
                path, sheet["bounce_frames"][[line]], pd.Series(frames.isna().any(), [line]), "not frames' numbers"
            )
            require_frames(path, frames, video)
            bounce_frames = np.sort(frames.to_numpy(int))
        if strokes_path and (rows := strokes.get(row["file"])) is not None:
            labels = _timed(strokes_path, rows, video)
            won = {"winner": True, "net": False, "out": False}.get(str(rows["ending"].iloc[-1]).casefold())
        group = row["match"] if pd.notna(row["match"]) else group_of_file(path)
        points.append(Point(video, group, bounce_frames, labels, won))
    return points


def _read_strokes(path: Path, files: pd.Series | None = None) -> dict[str, pd.DataFrame]:
    frames, text = ["hit_frame", "start_frame", "end_frame"], ["hitter", "ending"]
    sheet = read_sheet(path, text=["file", "wing", "technique", *text], numbers=frames, optional=frames + text)
    if files is not None:
        refuse_rows(path, sheet["file"], ~sheet["file"].isin(files), "which rallies.csv does not list")
    return dict(list(sheet.groupby("file")))


def _timed(path: Path, rows: pd.DataFrame, video: Video) -> np.ndarray:
    strokes = np.zeros(len(rows), STROKE)
    for field, column, names in (
        ("side", "hitter", SIDE_OF),
        ("backhand", "wing", WING_INDEX),
        ("type", "technique", TYPE_INDEX),
    ):
        strokes[field] = indices_of(path, rows[column], names)
    about = (rows["start_frame"] + AFTER_START_S * video.header_fps).where(
        strokes["type"] != TYPES.index("serve"), rows["end_frame"] - BEFORE_SERVE_END_S * video.header_fps
    )
    frames = rows["hit_frame"].fillna(about.round().clip(0))
    refuse_rows(path, frames, frames.isna(), "and there is no start_frame and end_frame to place it by")
    require_frames(path, frames, video)
    strokes["frame"] = frames
    return np.sort(strokes, order="frame")
