"""Make clean, tightly cut rally tracks look like ours: dead time round them, and a tracker's faults."""

import numpy as np
from scipy.ndimage import gaussian_filter1d

from shotbook.models.skeleton import COCO_POINTS, WRISTS
from shotbook.pipeline.badminton.motion import SWAPPED, Motion
from shotbook.pipeline.geometry import project, resample
from shotbook.tune.badminton.tracks import TrackedRally


def with_dead_time(rally: TrackedRally, rng: np.random.Generator) -> TrackedRally:
    """Add a wait before the serve, and poses for as long as the shuttle's track lasts."""
    shuttle_px, poses_px = rally.motion.shuttle_px, rally.motion.poses_px
    # Every track starts 12 steps before its serve. No seam may be left there, or the network times serves by it.
    wait, server, serve = int(rng.integers(0, 70)), int(rally.hits[0, 1]), max(0, round(rally.hits[0, 0]))
    eased = np.arange(-wait, serve) - serve + (ease := rng.uniform(0.2, 0.7) * serve)
    at = np.where(eased < 0, (serve - ease) * np.exp(eased.clip(max=0) / max(1, serve - ease)), eased + serve - ease)
    waiting = resample(np.arange(len(poses_px)), poses_px, at, 2)
    waiting += (_wander(rng, len(at), (2, 1, 2), 0.4) + _wander(rng, len(at), (2, COCO_POINTS, 2), 0.2))[::-1] * (
        -eased / 20
    ).clip(0, 1)[:, None, None, None]
    held_px = resample(np.arange(len(shuttle_px)), shuttle_px, at, 2)
    if np.isnan(held_px[:1]).any() and rng.random() < 0.5:
        held_px[eased < 0] = waiting[eased < 0, server, rng.choice(WRISTS)] + rng.normal(0, 8, 2)
    hidden = np.sort(rng.integers(-len(at) // 2, len(at) + 2, 2)).clip(0)
    held_px[slice(*hidden)] = np.nan

    # After the last hit the players slow down. Past the end of their tracks they go on backwards, swings and all.
    last = len(poses_px) - 1
    slows = min(last, round(rally.hits[-1, 0]) + int(rng.integers(5, 40)), len(shuttle_px))
    at = np.r_[np.arange(slows), slows + np.arange(len(shuttle_px) - slows) * rng.uniform(0.1, 0.9)]
    poses_px = resample(np.arange(last + 1), poses_px, (last - np.abs(last - at)).clip(0), 2)
    if rally.down_step > 0 and rng.random() < 0.3:  # Picked up and carried.
        lifted = round(rally.down_step) + rng.integers(25, 80)
        shuttle_px = np.r_[shuttle_px[:lifted], poses_px[lifted:, rng.integers(2), rng.choice(WRISTS)]]
    motion = Motion(np.r_[held_px, shuttle_px[serve:]], np.r_[waiting, poses_px[serve:]], rally.motion.to_pixels)
    return rally.shifted(motion, -wait)


def _wander(rng: np.random.Generator, steps: int, shape: tuple[int, ...], speed_px: float) -> np.ndarray:
    return gaussian_filter1d(rng.normal(0, 3 * speed_px, (steps + 1, *shape)), 3, axis=0).cumsum(0)[:steps]


def repeat_phase(shuttle_px: np.ndarray) -> int:
    """The labelled footage shows every sixth frame twice. This is the first such step."""
    repeats = (np.diff(shuttle_px, axis=0, prepend=np.nan) == 0).all(1)
    return int(np.bincount(np.flatnonzero(repeats) % 6, minlength=6).argmax())


def retimed(rally: TrackedRally, pace: float, rng: np.random.Generator) -> TrackedRally:
    """Another pace. Half the time, repeated frames are smoothed away too, as in footage that has none."""
    motion, steps = rally.motion, np.arange(len(rally.motion.shuttle_px))
    if pace == 1:
        return rally
    at = np.arange(rng.random(), len(steps) - 1, pace)
    shown, moments = steps, steps.astype(float)
    if rng.random() < 0.6:
        phase = repeat_phase(motion.shuttle_px)
        shown = steps[steps % 6 != phase]
        moments = shown + ((shown - phase) % 6 - 3) * 0.2
    shuttle_px, poses_px = (
        resample(moments, values[shown], at, 2.5) for values in (motion.shuttle_px, motion.poses_px)
    )
    return rally.shifted(Motion(shuttle_px, poses_px, motion.to_pixels), at[0], pace)


def replayed(rally: TrackedRally, rng: np.random.Generator) -> TrackedRally:
    """In slow motion, by repeating frames or from a faster camera. A replay has no hits."""
    motion, steps = rally.motion, np.arange(len(rally.motion.shuttle_px))
    at = np.arange(0, len(steps) - 1, rng.uniform(0.2, 0.58))
    at = np.floor(at) if rng.random() < 0.5 else at
    slowed = Motion(
        resample(steps, motion.shuttle_px, at, 2), resample(steps, motion.poses_px, at, 2), motion.to_pixels
    )
    return TrackedRally(rally.group, slowed, rally.hits[:0], rally.strokes[:0], None)


def with_faults(motion: Motion, hit_steps: np.ndarray, rng: np.random.Generator) -> Motion:
    """Jitter, gaps (at hits above all), false points, lost players, swapped limbs and another camera."""
    shuttle_px, poses_px = motion.shuttle_px.copy(), motion.poses_px
    steps, severity = len(shuttle_px), rng.random()
    shuttle_px += rng.normal(0, 1.5 * severity, shuttle_px.shape)
    at_hits = hit_steps[rng.random(len(hit_steps)) < 0.6 * severity]
    for step in np.r_[at_hits, rng.integers(steps, size=rng.poisson(6 * severity))]:
        length = rng.geometric(0.25)
        start = round(step - rng.uniform(-2, length + 2))  # Where a gap lies must not give the hit's time away.
        shuttle_px[max(0, start) : max(0, start + length)] = np.nan
    if rng.random() < 0.08:  # Lost for a second or two, or all the while that it is above a tight picture.
        shuttle_px[(start := rng.integers(steps)) : start + rng.integers(20, 70)] = np.nan
    elif rng.random() < 0.06:
        shuttle_px[shuttle_px[:, 1] < project(motion.to_pixels, np.zeros(2))[1] - rng.uniform(30, 200)] = np.nan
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

    camera = np.array([[1, rng.normal(0, 0.04), 0], [rng.normal(0, 0.015), rng.uniform(0.88, 1.12), 0], [0, 0, 1]])
    return Motion(project(camera, shuttle_px), project(camera, poses_px), camera @ motion.to_pixels)
