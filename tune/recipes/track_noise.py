"""Make clean, tightly cut rally tracks look like ours: dead time round them, and a tracker's faults."""

from dataclasses import replace

import numpy as np
from scipy.ndimage import gaussian_filter1d

from shotbook.models.skeleton import COCO_POINTS, MIRRORED, WRISTS
from shotbook.pipeline.badminton import court
from shotbook.pipeline.badminton.motion import Motion
from shotbook.pipeline.geometry import project, resample
from shotbook.tune.labels.tracks import TrackedRally

SWAPPED = MIRRORED[:COCO_POINTS]


def with_dead_time(rally: TrackedRally, rng: np.random.Generator) -> TrackedRally:
    """Add a wait with the shuttle in the server's hand, and after the last hit a fall, a rest and a walk."""
    if rally.landing_px is None:
        return rally
    shuttle_px, poses_px = rally.motion.shuttle_px, rally.motion.poses_px
    wait, after = int(rng.integers(0, 90)), int(rng.integers(20, 120))
    waiting = (
        poses_px[0] + _wander(rng, wait, (2, 1, 2), 0.4)[::-1] + _wander(rng, wait, (2, COCO_POINTS, 2), 0.2)[::-1]
    )
    server = int(rally.hits[0, 1])
    hand_px = waiting[:, server, WRISTS[0]]
    held_px = hand_px + np.nan_to_num(shuttle_px[0] - poses_px[0, server, WRISTS[0]]).clip(-40, 40)
    held_px[: rng.integers(wait + 1) if rng.random() < 0.6 else wait * (rng.random() < 0.5)] = np.nan

    # The players go on moving: the rally played backwards at a slower pace, swings and all.
    back = (len(poses_px) - 1 - np.arange(after) * rng.uniform(0.1, 0.8)).clip(0)
    walking = resample(np.arange(len(poses_px)), poses_px, back, 2)
    falling_px = _fall(shuttle_px, rally.landing_px, after, rng)
    if rng.random() < 0.3:  # Picked up and carried.
        lifted = rng.integers(after // 2, after) + 15
        falling_px[lifted:] = walking[lifted:, rng.integers(2), rng.choice(WRISTS)]
    motion = replace(
        rally.motion,
        shuttle_px=np.concatenate([held_px, shuttle_px, falling_px]),
        poses_px=np.concatenate([waiting, poses_px, walking]),
    )
    return TrackedRally(rally.group, motion, rally.hits + np.array([wait, 0]))


def _wander(rng: np.random.Generator, steps: int, shape: tuple[int, ...], speed_px: float) -> np.ndarray:
    return gaussian_filter1d(rng.normal(0, 3 * speed_px, (steps + 1, *shape)), 3, axis=0).cumsum(0)[:steps]


def _fall(shuttle_px: np.ndarray, landing_px: np.ndarray, steps: int, rng: np.random.Generator) -> np.ndarray:
    """Carry the flight on along a curve to the labelled landing, with a small bounce."""
    start_px, speed_px = shuttle_px[-1], (shuttle_px[-1] - shuttle_px[-4]) / 3
    flight = max(
        1.0,
        np.nan_to_num(np.linalg.norm(landing_px - start_px)) / rng.uniform(9, 14) - speed_px[1].clip(-12, 0),
    )
    share = (np.arange(1, steps + 1)[:, None] / np.nan_to_num(flight, nan=1)).clip(max=1)
    path_px = start_px + share * (1 - share) ** 2 * flight * speed_px + share**1.5 * (landing_px - start_px)
    since = (np.arange(1, steps + 1) - flight).clip(0)[:, None]
    path_px += np.tanh(since / 6) * rng.normal(0, 7, 2) - np.sin(since.clip(max=7) / 7 * np.pi) * [
        0,
        rng.uniform(0, 9),
    ]
    path_px[since[:, 0] > rng.exponential(40)] = np.nan
    return path_px


def retimed(rally: TrackedRally, rng: np.random.Generator) -> TrackedRally:
    """Another pace. Half the time, repeated frames are smoothed away too, as in footage that has none."""
    motion, steps = rally.motion, np.arange(len(rally.motion.shuttle_px))
    if rng.random() < 0.4:
        return rally
    pace = rng.uniform(0.85, 1.15)
    at = np.arange(rng.random(), len(steps) - 1, pace)
    shown, moments = steps, steps.astype(float)
    if rng.random() < 0.6:
        repeats = (np.diff(motion.shuttle_px, axis=0, prepend=np.nan) == 0).all(1)
        phase = np.bincount(steps[repeats] % 6, minlength=6).argmax()
        shown = steps[steps % 6 != phase]
        moments = shown + ((shown - phase) % 6 - 3) * 0.2
    shuttle_px, poses_px = (
        resample(moments, values[shown], at, 2.5) for values in (motion.shuttle_px, motion.poses_px)
    )
    hits = np.c_[(rally.hits[:, 0] - at[0]) / pace, rally.hits[:, 1]]
    return TrackedRally(rally.group, Motion(shuttle_px, poses_px, motion.to_pixels), hits)


def with_faults(motion: Motion, hit_steps: np.ndarray, rng: np.random.Generator) -> Motion:
    """Jitter, gaps (at hits above all), false points, lost players, swapped limbs and a mirrored court."""
    shuttle_px, poses_px, to_pixels = motion.shuttle_px.copy(), motion.poses_px.copy(), motion.to_pixels
    steps, severity = len(shuttle_px), rng.random()
    shuttle_px += rng.normal(0, 1.5 * severity, shuttle_px.shape)
    at_hits = hit_steps[rng.random(len(hit_steps)) < 0.6 * severity]
    for step in np.r_[at_hits, rng.integers(steps, size=rng.poisson(6 * severity))]:
        length = rng.geometric(0.25)
        start = round(step - rng.uniform(-2, length + 2))  # Where a gap lies must not give the hit's time away.
        shuttle_px[max(0, start) : max(0, start + length)] = np.nan
    for start in rng.integers(steps, size=rng.poisson(2.5 * severity)):
        span = slice(start, start + rng.geometric(0.25))
        limb_px = poses_px[span, rng.integers(2), rng.integers(COCO_POINTS)] + rng.normal(0, 15, 2)
        shuttle_px[span] = limb_px if rng.random() < 0.7 else rng.uniform((200, 50), (1080, 680))

    # Pose networks differ in how much of a fast swing they see, and when. Timing must come from the shuttle.
    shifted = (np.arange(steps) + rng.integers(-2, 3)).clip(0, steps - 1)
    poses_px = gaussian_filter1d(poses_px[shifted], rng.uniform(0.2, 2), axis=0, truncate=2)
    # Our poses are estimated at every second step, with errors that last a few steps.
    errors_px = rng.standard_t(3, ((steps + 3) // 2, *poses_px.shape[1:])).clip(-12, 12) * rng.uniform(0.5, 3.5)
    estimated = poses_px[np.arange(len(errors_px)).clip(max=(steps - 1) // 2) * 2] + errors_px
    for start in rng.integers(len(estimated), size=rng.poisson(8 * severity)):
        span, side = slice(start, start + rng.geometric(0.3)), rng.integers(2)
        estimated[span, side] = estimated[span, side][:, SWAPPED] if rng.random() < 0.8 else np.nan
    poses_px = (estimated[np.arange(steps) // 2] + estimated[np.arange(1, steps + 1) // 2]) / 2
    poses_px[:, (rng.random(2) < 0.04) | (rng.random() < 0.1)] = np.nan

    if rng.random() < 0.5:
        mirror = np.array([[-1, 0, 1280], [0, 1, 0], [0, 0, 1]])
        shuttle_px, poses_px = project(mirror, shuttle_px), project(mirror, poses_px[:, :, SWAPPED])
        to_pixels = mirror @ to_pixels @ np.array([[-1, 0, court.WIDTH_M], [0, 1, 0], [0, 0, 1]])
    camera = np.array([[1, rng.normal(0, 0.04), 0], [rng.normal(0, 0.015), rng.uniform(0.88, 1.12), 0], [0, 0, 1]])
    return Motion(project(camera, shuttle_px), project(camera, poses_px), camera @ to_pixels)
