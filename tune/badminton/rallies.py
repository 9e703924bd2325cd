"""Badminton clips with labels beside them: `NAME_ball.csv`, `NAME_S2.csv` and `court_corners.csv`."""

from collections import ChainMap
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd

from shotbook import ShotbookError
from shotbook.pipeline.inputs import VIDEO_SUFFIXES
from shotbook.pipeline.places import walk
from shotbook.pipeline.sheets import MissingColumnsError, read_sheet, refuse_rows
from shotbook.pipeline.video import Video
from shotbook.tune.badminton.shots import read_shots
from shotbook.tune.labels.groups import group_of_file
from shotbook.tune.labels.videos import probe_labelled, require_frames

CORNER_COLUMNS = [f"{end}_{side}_{axis}" for end in ("far", "near") for side in ("left", "right") for axis in "xy"]
SHEET_FOLDERS = ("csv", "ball_trajectory", "labels")
PLACE_SLACK = 0.02


@dataclass(frozen=True)
class Clip:
    """Labels are in source pixels, and None where the clip has none of that kind."""

    video: Video
    group: str
    shuttle_px: pd.DataFrame | None  # x and y by frame: NaN where unseen, and no row where unlabelled
    shots: pd.DataFrame | None  # the challenge's columns, and the hitter's side (0 far, 1 near)
    corners_px: np.ndarray | None


def find_clips(roots: list[Path]) -> list[Clip]:
    clips, listing = [], cache(_sheets_in)
    for path in walk(roots):
        if path.suffix.lower() not in VIDEO_SUFFIXES:
            continue
        # TrackNet's own sets keep `video/` beside `csv/` or `ball_trajectory/`.
        beside = SHEET_FOLDERS if path.parent.name.casefold() in ("video", "videos", "rally_video") else ()
        sheets = ChainMap(*map(listing, (path.parent, *map(path.parent.with_name, beside))))
        ball, shots = (sheets.get(f"{path.stem}_{kind}.csv".casefold()) for kind in ("ball", "S2"))
        if ball or shots:
            video = probe_labelled(path)
            shuttle_px = read_shuttle(ball, (video.width_px, video.height_px), video) if ball else None
            sheet = None
            if shots:
                require_frames(shots, (sheet := read_shots(shots))["HitFrame"], video)
            clips.append(Clip(video, group_of_file(path), shuttle_px, sheet, _corners(path)))
    return clips


def _sheets_in(folder: Path) -> dict[str, Path]:
    return {path.name.casefold(): path for path in folder.glob("*.[cC][sS][vV]")}


def read_shuttle(path: Path, size_px: tuple[int, int], video: Video | None = None) -> pd.DataFrame:
    """TrackNet's CSV: `Visibility` with pixels, or `Ball` with fractions of the picture."""
    try:
        sheet, limits = read_sheet(path, numbers=["Frame", "Visibility", "X", "Y"]), size_px
    except MissingColumnsError as error:
        try:
            sheet, limits = read_sheet(path, numbers=["Frame", "Ball", "X", "Y"]), (1, 1)
        except MissingColumnsError:
            raise ShotbookError(f"{error}, or Frame, Ball, X, Y") from None
    require_frames(path, sheet["Frame"], video)
    # TrackNet's tennis sets grade a ball that can be placed from 1 to 3.
    refuse_rows(path, flags := sheet.iloc[:, 1], ~flags.isin(range(4)), "not 0 or 1")
    points = sheet[["X", "Y"]].where(seen := flags > 0)
    for axis, limit in zip("XY", limits):
        refuse_rows(path, points[axis], seen & points[axis].isna(), "but the shuttle is marked as visible")
        outside = (points[axis] / limit - 0.5).abs() > 0.5 + PLACE_SLACK
        refuse_rows(path, points[axis], outside, f"outside the picture, which is from 0 to {limit}")
    if limits != (1, 1):
        refuse_rows(
            path, points["X"], seen & (points.max(axis=None) <= 1), "a fraction, where Visibility goes with pixels"
        )
    return pd.DataFrame(
        points.to_numpy(float) * np.divide(size_px, limits), sheet["Frame"].to_numpy(int), ["x", "y"]
    ).sort_index()


def _corners(video_path: Path) -> np.ndarray | None:
    path = video_path.with_name("court_corners.csv")
    if not path.exists():
        return None
    sheet = read_sheet(path, text=["clip"], numbers=CORNER_COLUMNS)
    for name in CORNER_COLUMNS:
        refuse_rows(path, sheet[name], sheet[name].isna(), "and a court needs all four corners")
    rows = sheet[sheet["clip"] == video_path.stem]
    return rows[CORNER_COLUMNS].to_numpy(float)[0].reshape(4, 2) if len(rows) else None
