"""Rallies given as tracks with no video: ShuttleSet22 poses, and raw TrackNet output."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np
import pandas as pd

from shotbook.models.skeleton import COCO_POINTS
from shotbook.pipeline.badminton.court import CORNERS_M
from shotbook.pipeline.badminton.motion import Motion
from shotbook.pipeline.inputs import walk
from shotbook.tune.labels.groups import venue_of_match
from shotbook.tune.labels.rallies import CORNER_COLUMNS, hit_rows, read_shots
from shotbook.tune.labels.sheets import read_sheet

MAX_ANKLE_ERROR_PX = 30  # Past this, the pose follows the wrong person.
# ShuttleSet marks a hit later than the challenge's labels do, on average. Measured on Odense and Jakarta.
LATE_STEPS = 0.7


@dataclass(frozen=True)
class TrackedRally:
    group: str
    motion: Motion
    hits: np.ndarray  # Rows of step and side.
    landing_px: np.ndarray | None = None  # Given where the track is cut off before the shuttle comes down.


def find_tracked_rallies(roots: list[Path]) -> list[TrackedRally]:
    files = walk(roots)
    courts: dict[str, np.ndarray] = {}
    for path in files:
        if path.name.endswith("_homography.csv"):
            courts |= _shuttleset_courts(path)
    rallies: list[TrackedRally] = []
    for path in files:
        if path.name == "matches.csv" and path.with_name("shots.csv.gz").exists():
            rallies.extend(_pose_tracks(path.parent))
        elif path.name == "tracks.csv.gz":
            rallies.extend(_shuttle_tracks(path.parent, courts))
    return rallies


def _hits(shots: pd.DataFrame) -> np.ndarray:
    return hit_rows(shots) - np.array([LATE_STEPS, 0])


def _to_pixels(corners_px: np.ndarray) -> np.ndarray:
    ends = corners_px.reshape(2, 2, 2)
    left_first = np.take_along_axis(ends, ends[..., :1].argsort(1), 1)  # Some rows have them swapped.
    return cv2.getPerspectiveTransform(CORNERS_M.astype("f4"), left_first.reshape(4, 2).astype("f4"))


def _shuttleset_courts(path: Path) -> dict[str, np.ndarray]:
    columns = [f"{end}{side}_{axis}" for end in ("up", "down") for side in ("left", "right") for axis in "xy"]
    sheet = read_sheet(path, text=["video"], numbers=columns)
    return dict(zip(sheet["video"], map(_to_pixels, sheet[columns].to_numpy(float))))


def _pose_tracks(folder: Path) -> Iterator[TrackedRally]:
    matches = read_sheet(folder / "matches.csv", text=["video"], numbers=["match_id", *CORNER_COLUMNS])
    columns = ["match_id", "start", "length", "all_shots_inside", "ankle_error_px"]
    rallies = read_sheet(folder / "rallies.csv", text=["rally_id"], numbers=columns)
    rallies = rallies[(rallies["all_shots_inside"] == 1) & (rallies["ankle_error_px"] <= MAX_ANKLE_ERROR_PX)]
    shots_of = dict(list(read_shots(folder / "shots.csv.gz", "rally_id", ["LandingX", "LandingY"]).groupby("rally_id")))
    for _, match in matches.iterrows():
        with np.load(folder / f"match_{match['match_id']:02.0f}.npz") as differences:
            far, near, shuttle = (
                np.moveaxis(differences[name].cumsum(-1, dtype="f4"), -1, 0) for name in ("far", "near", "shuttle")
            )
        shuttle[(shuttle <= 0).any(1)] = np.nan
        poses_px, to_pixels = np.stack([far, near], 1), _to_pixels(match[CORNER_COLUMNS].to_numpy(float))
        for rally in rallies[rallies["match_id"] == match["match_id"]].itertuples():
            span, shots = slice(int(rally.start), int(rally.start + rally.length)), shots_of[rally.rally_id]
            landing_px = shots[["LandingX", "LandingY"]].to_numpy(float)[-1]
            motion = Motion(shuttle[span], poses_px[span], to_pixels)
            yield TrackedRally(venue_of_match(match["video"]), motion, _hits(shots), landing_px)


def _shuttle_tracks(folder: Path, courts: dict[str, np.ndarray]) -> Iterator[TrackedRally]:
    """These need their match's court, from a ShuttleSet homography sheet among the data."""
    clips = read_sheet(folder / "clips.csv", text=["VideoName", "video"])
    match_of = dict(zip(clips["VideoName"], clips["video"]))
    shots_of = dict(list(read_shots(folder / "shots.csv", "VideoName").groupby("VideoName")))
    tracks = read_sheet(folder / "tracks.csv.gz", text=["VideoName"], numbers=["Visibility", "X", "Y"])
    for name, rows in tracks.groupby("VideoName"):
        if (match := match_of[name]) in courts:
            shuttle_px = rows[["X", "Y"]].where(rows["Visibility"] > 0).to_numpy("f4")
            motion = Motion(shuttle_px, np.full((len(rows), 2, COCO_POINTS, 2), np.nan, "f4"), courts[match])
            yield TrackedRally(venue_of_match(match), motion, _hits(shots_of[name]))
