"""Rallies given as tracks with no video: ShuttleSet22 poses, and raw TrackNet output."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.ndimage import binary_opening
from scipy.stats import trim_mean

from shotbook.models.skeleton import COCO_POINTS, WRISTS
from shotbook.pipeline.badminton import court
from shotbook.pipeline.badminton.motion import Motion
from shotbook.pipeline.geometry import project
from shotbook.pipeline.places import walk
from shotbook.pipeline.sheets import read_sheet
from shotbook.pipeline.tracks import bridged
from shotbook.tune.badminton.rallies import CORNER_COLUMNS
from shotbook.tune.badminton.shots import (
    court_from_corners,
    ending_of,
    hit_rows,
    read_shots,
    shuttleset_courts,
    shuttleset_strokes,
    strokes_of,
)
from shotbook.tune.labels.groups import venue_of_match

MAX_ANKLE_ERROR_PX = 30  # Past this, the pose follows the wrong person.
# ShuttleSet marks a hit later than the challenge's labels do, on average. Measured on Odense and Jakarta.
LATE_STEPS = 0.7
TURN_STEPS = -0.75  # From a hit to the sharpest turn of the track, in the middle of the matches.
TRACK_SIZE_PX = (1280, 720)
MAX_TOUCHDOWN_MISS_PX = 20

Strokes = dict[tuple[str, float, float], pd.DataFrame]


@dataclass(frozen=True)
class TrackedRally:
    group: str
    motion: Motion
    hits: np.ndarray  # Rows of step and side.
    strokes: np.ndarray
    ending: str | None
    down_step: float = np.nan  # When the last shot reaches the floor.
    cut_short: bool = False  # The track starts just before the serve, and stops before the shuttle comes down.
    left_handed: np.ndarray = field(default_factory=lambda: np.full(2, np.nan))  # Far and near, as 0 or 1.

    def shifted(self, motion: Motion, steps: float, pace: float = 1.0) -> TrackedRally:
        """The same labels on a motion that starts `steps` later, and runs at another pace."""
        hits = np.c_[(self.hits[:, 0] - steps) / pace, self.hits[:, 1]]
        return replace(self, motion=motion, hits=hits, down_step=(self.down_step - steps) / pace)

    def mirrored(self) -> TrackedRally:
        strokes = self.strokes.copy()
        strokes["places_m"][..., 0] = court.WIDTH_M - strokes["places_m"][..., 0]
        return replace(self, motion=self.motion.mirrored(), strokes=strokes, left_handed=1 - self.left_handed)


def whole_rally(group: str, motion: Motion, hits: np.ndarray, shots: pd.DataFrame, strokes: np.ndarray) -> TrackedRally:
    """No label says when the shuttle came down, but one says where: it is when the falling track gets there."""
    first = max(0, round(hits[-1, 0]) + 6)
    path_px = motion.shuttle_px[first : first + 100]
    moves_px = np.diff(path_px, axis=0, prepend=np.nan)
    misses_px = np.linalg.norm(path_px - project(motion.to_pixels, strokes["places_m"][-1, -1]), axis=1)
    misses_px[np.isnan(misses_px) | (moves_px[:, 1] < -3)] = np.inf
    down_step = np.nan
    if (least_px := misses_px.min(initial=np.inf)) < MAX_TOUCHDOWN_MISS_PX:
        down_step = first + int(np.argmax(misses_px <= np.fmax(least_px + 3, np.linalg.norm(moves_px, axis=1) / 2)))
    return TrackedRally(group, motion, hits, strokes, ending_of(shots, strokes), down_step)


def find_tracked_rallies(roots: list[Path]) -> list[TrackedRally]:
    files = walk(roots)
    pose_sets = [
        path.parent for path in files if path.name == "matches.csv" and path.with_name("shots.csv.gz").exists()
    ]
    shuttle_sets = [path.parent for path in files if path.name == "tracks.csv.gz"]
    if not pose_sets + shuttle_sets:
        return []
    courts, named = shuttleset_courts(files), shuttleset_strokes(files)
    rallies = [rally for folder in pose_sets for rally in _pose_tracks(folder, named)]
    return rallies + [rally for folder in shuttle_sets for rally in _shuttle_tracks(folder, courts, named)]


def _hits(shots: pd.DataFrame) -> np.ndarray:
    return hit_rows(shots) - np.array([LATE_STEPS, 0])


def _with_names(shots: pd.DataFrame, named: pd.DataFrame | None) -> pd.DataFrame:
    """Add the finer stroke, the player, and whether round-heads were marked, if ShuttleSet is among the data."""
    if named is None or len(named) != len(shots):
        return shots
    return shots.assign(**{name: named[name].to_numpy() for name in ("type", "player", "RoundHead")})


def _pose_tracks(folder: Path, named: Strokes) -> Iterator[TrackedRally]:
    matches = read_sheet(folder / "matches.csv", text=["video"], numbers=["match_id", *CORNER_COLUMNS])
    columns = ["match_id", "set", "rally", "start", "length", "all_shots_inside", "ankle_error_px"]
    rows = read_sheet(folder / "rallies.csv", text=["rally_id"], numbers=columns)
    rows = rows[(rows["all_shots_inside"] == 1) & (rows["ankle_error_px"] <= MAX_ANKLE_ERROR_PX)]
    shots_of = dict(list(read_shots(folder / "shots.csv.gz", "rally_id").groupby("rally_id")))
    for _, match in matches.iterrows():
        with np.load(folder / f"match_{match['match_id']:02.0f}.npz") as differences:
            far, near, shuttle = (
                np.moveaxis(differences[name].cumsum(-1, dtype="f4"), -1, 0) for name in ("far", "near", "shuttle")
            )
        shuttle[(shuttle <= 0).any(1) | _filled_in(shuttle)] = np.nan
        poses_px, to_pixels = np.stack([far, near], 1), court_from_corners(match[CORNER_COLUMNS].to_numpy(float))
        group, rallies, players = venue_of_match(match["video"]), [], []
        for row in rows[rows["match_id"] == match["match_id"]].itertuples():
            span = slice(int(row.start), int(row.start + row.length))
            shots = _with_names(shots_of[row.rally_id], named.get((match["video"], row.set, row.rally)))
            motion, strokes = Motion(shuttle[span], poses_px[span], to_pixels), strokes_of(shots, to_pixels)
            rallies.append(
                TrackedRally(group, motion, _hits(shots), strokes, ending_of(shots, strokes), cut_short=True)
            )
            players.append(dict(zip(shots["side"], shots.get("player", []))))
        yield from _with_hands(_on_time(rallies), players)


def _filled_in(shuttle_px: np.ndarray) -> np.ndarray:
    """Where the set's makers held a point or drew a line across a gap. Real sightings repeat every sixth step."""
    moves_px = np.diff(shuttle_px, axis=0, prepend=np.nan)
    held, moving = binary_opening(~moves_px.any(1), np.ones(4)), np.abs(moves_px).max(1) > 1
    if np.mean(~moving[1:-1] & moving[:-2] & moving[2:]) < 0.05:
        return held
    straight = (np.abs(np.diff(moves_px, axis=0, append=np.nan)) <= 1).all(1) & moves_px.any(1)
    return held | binary_opening(straight, np.ones(8))


def _on_time(rallies: list[TrackedRally]) -> list[TrackedRally]:
    """One match's labels are up to two frames earlier or later than another's. Line them up on the shuttle's turns."""
    lags = []
    for rally in rallies:
        path_px = bridged(rally.motion.shuttle_px)
        turns_px = np.pad(np.linalg.norm(path_px[4:] - 2 * path_px[2:-2] + path_px[:-4], axis=1), 2)
        for step in rally.hits[1:, 0]:
            near = np.arange(round(step) - 4, round(step) + 4).clip(0, len(path_px) - 1)
            lags.append(near[turns_px[near].argmax()] - step)
    shift = trim_mean(lags, 0.2) - TURN_STEPS if len(lags) > 50 else 0
    return [replace(rally, hits=rally.hits + np.array([shift, 0])) for rally in rallies]


def _with_hands(rallies: list[TrackedRally], players: list[dict[int, str]]) -> Iterator[TrackedRally]:
    """Model-label each player's racket hand: the wrist that is nearer the shuttle at most hits of the match."""
    votes = defaultdict(list)
    for rally, player_at in zip(rallies, players):
        for step, side in rally.hits.round().astype(int).clip(0, len(rally.motion.shuttle_px) - 1):
            reach_px = np.linalg.norm(rally.motion.poses_px[step, side, WRISTS] - rally.motion.shuttle_px[step], axis=1)
            votes[player_at.get(side)].append(reach_px[0] < reach_px[1])
    left_handed = {player: np.mean(cast) > 0.5 for player, cast in votes.items() if player and len(cast) >= 20}
    for rally, player_at in zip(rallies, players):
        yield replace(
            rally, left_handed=np.array([left_handed.get(player_at.get(side, ""), np.nan) for side in (0, 1)], "f4")
        )


def _shuttle_tracks(folder: Path, courts: dict[str, np.ndarray], named: Strokes) -> Iterator[TrackedRally]:
    """These need their match's court, from a ShuttleSet homography sheet among the data."""
    clips = read_sheet(folder / "clips.csv", text=["VideoName", "video"], numbers=["set", "rally"])
    key_of = {name: tuple(key) for name, *key in clips.to_numpy()}
    shots_of = dict(list(read_shots(folder / "shots.csv", "VideoName").groupby("VideoName")))
    tracks = read_sheet(folder / "tracks.csv.gz", text=["VideoName"], numbers=["Visibility", "X", "Y"])
    for name, rows in tracks.groupby("VideoName"):
        if (match := key_of[name][0]) in courts:
            shuttle_px = rows[["X", "Y"]].where(rows["Visibility"] > 0).to_numpy("f4")
            motion = Motion(shuttle_px, np.full((len(rows), 2, COCO_POINTS, 2), np.nan, "f4"), courts[match])
            shots = _with_names(shots_of[name], named.get(key_of[name]))
            yield whole_rally(venue_of_match(match), motion, _hits(shots), shots, strokes_of(shots, courts[match]))
