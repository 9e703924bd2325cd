"""The hit network's input: shuttle and poses on a steady clock, in units that do not depend on the camera."""

from dataclasses import dataclass

import numpy as np

from shotbook.models.hits import FEATURES
from shotbook.models.skeleton import ANKLES, COCO_POINTS, HIPS, WRISTS
from shotbook.pipeline.badminton import court
from shotbook.pipeline.badminton.views import View
from shotbook.pipeline.geometry import project, resample

RATE_HZ = 30
BODY_POINTS = [0, *range(5, COCO_POINTS)]
MAX_POSE_GAP_S = 0.5


@dataclass(frozen=True)
class Motion:
    """Pixels at RATE_HZ, NaN where unseen."""

    shuttle_px: np.ndarray  # (steps, 2)
    poses_px: np.ndarray  # (steps, far and near, 17, 2)
    to_pixels: np.ndarray


def motion_of(view: View) -> Motion:
    """Step 0 is the view's first frame."""
    clock_s = view.times_s[0] + np.arange(round((view.times_s[-1] - view.times_s[0]) * RATE_HZ) + 1) / RATE_HZ
    shuttle_px = resample(view.times_s[view.observed], view.shuttle_px[view.observed], clock_s, 0.055)
    poses_px = np.full((len(clock_s), 2, COCO_POINTS, 2), np.nan, np.float32)
    for track in sorted(view.tracks.values(), key=len):  # Where a side has two tracks, the longer one stands.
        span = slice(*np.searchsorted(clock_s, track["time_s"][[0, -1]] + [-1e-3, 1e-3]))
        points_px = resample(track["time_s"], track["keypoints"][:, :COCO_POINTS, :2], clock_s[span], MAX_POSE_GAP_S)
        np.copyto(poses_px[span, track["side"][0]], points_px, where=np.isfinite(points_px))
    return Motion(shuttle_px, poses_px, view.to_pixels)


def features(motion: Motion) -> np.ndarray:
    """(FEATURES, steps). Whatever is unseen is 0, beside a flag that says so."""
    middle_m = np.array([court.WIDTH_M, court.LENGTH_M]) / 2
    origin_px, scale = project(motion.to_pixels, middle_m), court.pixels_per_m(motion.to_pixels, middle_m)
    to_floor = np.linalg.inv(motion.to_pixels)
    shuttle = (motion.shuttle_px - origin_px) / scale
    steps = np.arange(len(shuttle))
    seen = np.isfinite(shuttle[:, 0])
    # Differences are taken across gaps, so that a turn that happened out of sight still shows.
    bridged = np.stack([np.interp(steps, steps[seen], axis[seen]) for axis in shuttle.T], 1) if seen.any() else shuttle
    parts = [
        seen,
        bridged / 3,
        np.tanh((project(to_floor, bridged * scale + origin_px) - middle_m) / [4, 12]),
    ]
    for lag in (1, 2):
        arriving, leaving = bridged - _shifted(bridged, -lag), _shifted(bridged, lag) - bridged
        parts += [np.arcsinh(change * 12 / lag) / 2 for change in (arriving, leaving, leaving - arriving)]
    for pose_px in motion.poses_px.swapaxes(0, 1):
        hips_px = pose_px[:, HIPS].mean(1)
        floor_m = project(to_floor, pose_px[:, ANKLES].mean(1)).clip(-3, court.LENGTH_M + 3)
        local = court.pixels_per_m(motion.to_pixels, floor_m)[:, None, None]
        body = (pose_px[:, BODY_POINTS] - hips_px[:, None]) / local
        reach = (bridged * scale + origin_px - hips_px)[:, None] / local
        wrists = (pose_px[:, WRISTS] - hips_px[:, None]) / local
        parts += [
            np.isfinite(hips_px[:, 0]),
            (floor_m - middle_m) / 3,
            np.tanh((_shifted(hips_px, 2) - _shifted(hips_px, -2)) / local[:, 0] * 2),
            body.clip(-2, 2) * 1.5,
            np.tanh((_shifted(wrists, 1) - _shifted(wrists, -1)) * 2),
            np.tanh(reach / 2),
            np.exp(-np.linalg.norm(reach - wrists, axis=-1)) * 2,
        ]
    stacked = np.concatenate([part.reshape(len(steps), -1) for part in parts], axis=1, dtype=np.float32)
    assert stacked.shape[1] == FEATURES
    return np.nan_to_num(stacked.T, posinf=0, neginf=0)


def _shifted(values: np.ndarray, steps: int) -> np.ndarray:
    return values.take(np.arange(len(values)) + steps, axis=0, mode="clip")
