"""Badminton clips with labels beside them: `NAME_ball.csv`, `NAME_S2.csv` and `court_corners.csv`."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from shotbook import ShotbookError
from shotbook.pipeline.containers import VideoError
from shotbook.pipeline.inputs import VIDEO_SUFFIXES
from shotbook.pipeline.places import walk
from shotbook.pipeline.video import Video, probe
from shotbook.tune.labels.groups import group_of_file
from shotbook.tune.labels.sheets import MissingColumnsError, read_sheet
from shotbook.tune.labels.shots import read_shots

CORNER_COLUMNS = [f"{end}_{side}_{axis}" for end in ("far", "near") for side in ("left", "right") for axis in "xy"]


@dataclass(frozen=True)
class Clip:
    """Labels are in source pixels, and None where the clip has none of that kind."""

    video: Video
    group: str
    shuttle_px: pd.DataFrame | None  # x and y by frame: NaN where unseen, and no row where unlabelled
    shots: pd.DataFrame | None  # the challenge's columns, and the hitter's side (0 far, 1 near)
    corners_px: np.ndarray | None


def find_clips(roots: list[Path]) -> list[Clip]:
    clips = []
    for path in walk(roots):
        ball, shots = (path.with_name(f"{path.stem}_{kind}.csv") for kind in ("ball", "S2"))
        if path.suffix.lower() in VIDEO_SUFFIXES and (ball.exists() or shots.exists()):
            try:
                video = probe(path)
            except VideoError as error:
                raise ShotbookError(f"{path}: {error}") from error
            shuttle_px = read_shuttle(ball, (video.width_px, video.height_px)) if ball.exists() else None
            sheet = read_shots(shots) if shots.exists() else None
            clips.append(Clip(video, group_of_file(path), shuttle_px, sheet, _corners(path)))
    return clips


def read_shuttle(path: Path, size_px: tuple[int, int]) -> pd.DataFrame:
    """TrackNet's CSV: `Visibility` with pixels, or `Ball` with fractions of the picture."""
    try:
        sheet, scale = read_sheet(path, numbers=["Frame", "Visibility", "X", "Y"]), (1, 1)
    except MissingColumnsError:
        sheet, scale = read_sheet(path, numbers=["Frame", "Ball", "X", "Y"]), size_px
    frame, seen, x, y = sheet.dropna(subset="Frame").to_numpy(float).T
    if len(set(frame)) < len(frame):
        raise ShotbookError(f"{path}: frame {frame[pd.Index(frame).duplicated()][0]:.0f} has two rows")
    if (placeless := (seen > 0) & ~np.isfinite(x + y)).any():
        raise ShotbookError(f"{path}: frame {frame[placeless][0]:.0f} is marked as visible, but lacks X or Y")
    points = np.where(seen[:, None] > 0, np.c_[x, y] * scale, np.nan)
    return pd.DataFrame(points, frame.astype(int), ["x", "y"]).sort_index()


def _corners(video_path: Path) -> np.ndarray | None:
    path = video_path.with_name("court_corners.csv")
    if not path.exists():
        return None
    sheet = read_sheet(path, text=["clip"], numbers=CORNER_COLUMNS)
    rows = sheet[sheet["clip"] == video_path.stem]
    return rows[CORNER_COLUMNS].to_numpy(float)[0].reshape(4, 2) if len(rows) else None
