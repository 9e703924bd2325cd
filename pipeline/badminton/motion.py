"""The hit network's input: shuttle and poses on a steady clock, in units that do not depend on the camera."""

from dataclasses import dataclass

import numpy as np

from shotbook.models.hits import FEATURES
from shotbook.models.skeleton import ANKLES, BODY_POINTS, COCO_POINTS, HIPS, MIRRORED, WRISTS
from shotbook.pipeline.badminton import court
from shotbook.pipeline.geometry import project, resample
from shotbook.pipeline.tracks import RATE_HZ, bridged
from shotbook.pipeline.views import MAX_POSE_GAP_S, View

# Our pose network puts joints this much lower than the public tracks' does, on eight rallies that have both.
OURS_LOWER_M = np.repeat([0.005, 0.03, 0.025, 0.015], [11, 2, 2, 2])
SWAPPED = MIRRORED[:COCO_POINTS]


@dataclass(frozen=True)
class Motion:
    """Pixels at RATE_HZ, NaN where unseen."""

    shuttle_px: np.ndarray  # (steps, 2)
    poses_px: np.ndarray  # (steps, far and near, 17, 2)
    to_pixels: np.ndarray

    def __getitem__(self, span: slice) -> Motion:
        return Motion(self.shuttle_px[span], self.poses_px[span], self.to_pixels)

    def mirrored(self) -> Motion:
        """With x negated, and each player's hand changed."""
        flip = np.array([-1, 1], np.float32)
        to_pixels = np.diag([-1, 1, 1]) @ self.to_pixels @ np.array([[-1, 0, court.WIDTH_M], [0, 1, 0], [0, 0, 1]])
        return Motion(self.shuttle_px * flip, self.poses_px[:, :, SWAPPED] * flip, to_pixels)


@dataclass(frozen=True)
class Lineup:
    """A view's motion with room for two players a side. Step 0 is the view's first frame."""

    shuttle_px: np.ndarray
    poses_px: np.ndarray  # (steps, first and second choice, far and near, 17, 2)
    tracks: np.ndarray  # (steps, choice, side): whose pose it is, or 0.
    to_pixels: np.ndarray

    def motion(self, far: int = 0, near: int = 0) -> Motion:
        return Motion(self.shuttle_px, self.poses_px[:, [far, near], [0, 1]], self.to_pixels)


def lineup_of(view: View) -> Lineup:
    """Where a side has two tracks, the longer one is its first choice."""
    clock_s = view.clock_s(RATE_HZ)
    shuttle_px = resample(view.times_s[view.observed], view.ball_px[view.observed], clock_s, 0.055)
    poses_px = np.full((len(clock_s), 2, 2, COCO_POINTS, 2), np.nan, np.float32)
    tracks = np.zeros((len(clock_s), 2, 2), int)
    for number, rows in sorted(view.tracks.items(), key=lambda item: -len(item[1])):
        span, side = slice(*np.searchsorted(clock_s, rows["time_s"][[0, -1]] + [-1e-3, 1e-3])), rows["side"][0]
        points_px = resample(rows["time_s"], rows["keypoints"][:, :COCO_POINTS, :2], clock_s[span], MAX_POSE_GAP_S)
        floor_m = project(np.linalg.inv(view.to_pixels), points_px[:, ANKLES].mean(1))
        points_px[..., 1] -= OURS_LOWER_M * court.pixels_per_m(view.to_pixels, floor_m)[:, None]
        steps = span.start + np.flatnonzero(np.isfinite(points_px[:, 0, 0]) & (tracks[span, 1, side] == 0))
        choices = (tracks[steps, 0, side] > 0).astype(int)
        poses_px[steps, choices, side], tracks[steps, choices, side] = points_px[steps - span.start], number
    return Lineup(shuttle_px, poses_px, tracks, view.to_pixels)


def features(motion: Motion) -> np.ndarray:
    """(FEATURES, steps). Whatever is unseen is 0, beside a flag that says so."""
    origin_px, scale = project(motion.to_pixels, court.MIDDLE_M), court.pixels_per_m(motion.to_pixels, court.MIDDLE_M)
    to_floor = np.linalg.inv(motion.to_pixels)
    seen = np.isfinite(motion.shuttle_px[:, 0])
    # Differences are taken across gaps, so that a turn that happened out of sight still shows.
    shuttle_px = bridged(motion.shuttle_px)
    shuttle = (shuttle_px - origin_px) / scale
    parts = [
        seen,
        shuttle / 3,
        np.tanh((project(to_floor, shuttle_px) - court.MIDDLE_M) / [4, 12]),
    ]
    for lag in (1, 2):
        arriving, leaving = shuttle - _shifted(shuttle, -lag), _shifted(shuttle, lag) - shuttle
        parts += [np.arcsinh(change * 12 / lag) / 2 for change in (arriving, leaving, leaving - arriving)]
    for pose_px in motion.poses_px.swapaxes(0, 1):
        hips_px = pose_px[:, HIPS].mean(1)
        floor_m = project(to_floor, pose_px[:, ANKLES].mean(1)).clip(-3, court.LENGTH_M + 3)
        local = court.pixels_per_m(motion.to_pixels, floor_m)[:, None, None]
        body = (pose_px[:, BODY_POINTS] - hips_px[:, None]) / local
        reach = (shuttle_px - hips_px)[:, None] / local
        wrists = (pose_px[:, WRISTS] - hips_px[:, None]) / local
        parts += [
            np.isfinite(hips_px[:, 0]),
            (floor_m - court.MIDDLE_M) / 3,
            np.tanh((_shifted(hips_px, 2) - _shifted(hips_px, -2)) / local[:, 0] * 2),
            body.clip(-2, 2) * 1.5,
            np.tanh((_shifted(wrists, 1) - _shifted(wrists, -1)) * 2),
            np.tanh(reach / 2),
            np.exp(-np.linalg.norm(reach - wrists, axis=-1)) * 2,
        ]
    stacked = np.concatenate([part.reshape(len(seen), -1) for part in parts], axis=1, dtype=np.float32)
    assert stacked.shape[1] == FEATURES
    return np.nan_to_num(stacked.T, posinf=0, neginf=0)


def _shifted(values: np.ndarray, steps: int) -> np.ndarray:
    return values.take(np.arange(len(values)) + steps, axis=0, mode="clip")
