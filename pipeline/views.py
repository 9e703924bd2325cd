"""Join a video's perception into views: unbroken stretches of one fixed camera, with whole tracks."""

from dataclasses import dataclass
from itertools import count

import numpy as np

from shotbook.pipeline.ball import follow_ball
from shotbook.pipeline.cadence import filmed_s
from shotbook.pipeline.geometry import project
from shotbook.pipeline.lens import whole_camera
from shotbook.pipeline.seen import Ground
from shotbook.pipeline.sports import Seen

MAX_BREAK_S = 0.6  # A flash or a wipe does not end a view.
MAX_POSE_GAP_S = 0.5
MAX_LOST_S = 2.0  # A player who is out of sight for longer comes back as a new track.


@dataclass(frozen=True)
class View:
    times_s: np.ndarray
    filmed_s: np.ndarray  # NaN for a repeated frame.
    to_pixels: np.ndarray
    on_paint: bool
    camera: np.ndarray  # 3x4.
    net_px: np.ndarray  # NaN where the net was not seen.
    ball_px: np.ndarray
    observed: np.ndarray
    tracks: dict[int, np.ndarray]  # PLAYER rows by track number, which counts from 1 through the video.

    def clock_s(self, rate_hz: int) -> np.ndarray:
        return self.times_s[0] + np.arange(round((self.times_s[-1] - self.times_s[0]) * rate_hz) + 1) / rate_hz


def join_views(seen: Seen, size_px: tuple[int, int], ground: Ground) -> list[View]:
    courts = seen.get("courts")
    if courts is None or not len(courts):
        return []
    matrices, which = np.unique(courts["to_pixels"], axis=0, return_inverse=True)
    corners_px = np.array([project(matrix, ground.corners_m) for matrix in matrices])[which]
    moved = np.abs(np.diff(corners_px, axis=0)).max((1, 2)) > ground.same_camera_px
    starts = np.flatnonzero(moved | (np.diff(courts["time_s"]) > MAX_BREAK_S)) + 1
    numbers = count(1)
    views = []
    for rows, sightings in zip(np.split(courts, starts), np.split(seen["ball"], starts)):
        times_s = rows["time_s"]
        first, last = np.searchsorted(seen["players"]["time_s"], [times_s[0], times_s[-1] + 1e-6])
        nets_px = rows["net_px"][np.isfinite(rows["net_px"][:, 0, 0])]
        net_px = np.median(nets_px, axis=0) if len(nets_px) else np.full((2, 2), np.nan)
        middle = rows[len(rows) // 2]
        views.append(
            View(
                times_s,
                filmed_s(times_s, sightings["repeat"]),
                middle["to_pixels"],
                bool(middle["on_paint"]),
                whole_camera(middle["to_pixels"], size_px, (ground.net_top_m, net_px)),
                net_px,
                *follow_ball(sightings),
                {next(numbers): track for track in _link(seen["players"][first:last])},
            )
        )
    return views


def _link(players: np.ndarray) -> list[np.ndarray]:
    """Join the pieces of a track: each goes on from the nearest one that just ended on its side."""
    order = np.argsort(players["track"], kind="stable")
    pieces = np.split(players[order], np.flatnonzero(np.diff(players["track"][order])) + 1) if len(players) else []
    tracks: list[list[np.ndarray]] = []
    for piece in sorted(pieces, key=lambda piece: (piece["time_s"][0], piece["side"][0])):
        start = piece[0]
        open_tracks = [
            track
            for track in tracks
            if track[-1]["side"][-1] == start["side"] and 0 < start["time_s"] - track[-1]["time_s"][-1] < MAX_LOST_S
        ]
        if open_tracks:
            distances_px = [np.abs(track[-1]["box_px"][-1] - start["box_px"]).sum() for track in open_tracks]
            open_tracks[np.argmin(distances_px)].append(piece)
        else:
            tracks.append([piece])
    return [np.concatenate(track) for track in tracks]
