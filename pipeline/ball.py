"""A ball's or shuttle's best path through each frame's candidates."""

import numpy as np

from shotbook.pipeline.geometry import resample

EVEN_SCORE = 0.45  # A candidate that scores more is worth adding to a path. Higher gives fewer points, and surer.
FAINT_SCORE = 0.1
MAX_GAIN = 1.4
RESTART_COST = 6.0  # A piece of path that is joined to no other must gain this much, which takes five frames.
TOP_EDGE_PX = 60  # The ball leaves and comes back here, so a path may end or start here for less.
EDGE_SAVING = 2.9
SKIP_COST = 0.4
STILL_DISCOUNT = 0.4  # What stands still is wrong again in every frame, so each frame is weaker evidence.
STILL_PX_S = 100.0
USUAL_SPEED_PX_S = 1800.0
LINKED_FRAMES = 8
MAX_FILLED_S = 0.25
MAX_FILLED_SPEED_PX_S = 3000.0


def follow_ball(sightings: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """For each frame the ball's x and y, NaN where unknown, and whether it was observed rather than filled in."""
    times_s = sightings["time_s"]
    distinct = ~sightings["repeat"]
    distinct[:1] = True
    candidates = sightings["candidates"][distinct]
    path_px = _with_faint_points(times_s[distinct], candidates, _best_path(times_s[distinct], candidates))
    observed = np.isfinite(path_px[:, 0])
    filled_px = _fill_gaps(times_s[distinct], path_px)
    shown = np.cumsum(distinct) - 1
    return filled_px[shown], observed[shown]


def _best_path(times_s: np.ndarray, candidates: np.ndarray) -> np.ndarray:
    """At most one candidate a frame, chosen for the most gain in score less the cost of every jump."""
    frames, ranks = np.nonzero(candidates[..., 2] > FAINT_SCORE)
    points_px, scores = candidates[frames, ranks, :2], candidates[frames, ranks, 2]
    gains = np.minimum(2 * np.log(scores / EVEN_SCORE), MAX_GAIN)
    first_linked = np.searchsorted(frames, frames - LINKED_FRAMES)
    first_of_frame = np.searchsorted(frames, frames)
    totals, before = np.zeros(len(frames)), np.full(len(frames), -1)
    speeds_px_s = np.zeros_like(points_px)
    best_so_far = [(0.0, -1)]  # Entry n: the best path that ends among the first n candidates.
    for index in range(len(frames)):
        total, before[index] = best_so_far[first_of_frame[index]]
        total += EDGE_SAVING * (points_px[index, 1] < TOP_EDGE_PX) - RESTART_COST
        linked = slice(first_linked[index], first_of_frame[index])
        if linked.stop > linked.start:
            gaps_s = np.maximum(times_s[frames[index]] - times_s[frames[linked]], 1 / 120)
            moves_px = points_px[index] - points_px[linked]
            squares = np.square(moves_px).sum(1)
            # A long move is cheap if it carries on the one before, as a smash does.
            surprises = np.square(moves_px - 0.8 * speeds_px_s[linked] * gaps_s[:, None]).sum(1)
            jumps = np.minimum(squares, 2 * surprises) / (USUAL_SPEED_PX_S**2 * gaps_s / 30)
            costs = 2 * np.log1p(jumps / 2) + SKIP_COST * (frames[index] - frames[linked] - 1)
            costs += STILL_DISCOUNT * max(gains[index], 0) * np.exp(-squares / (STILL_PX_S * gaps_s) ** 2)
            options = totals[linked] - costs
            if options.max() > total:
                best = options.argmax()
                total, before[index] = options[best], linked.start + best
                speeds_px_s[index] = moves_px[best] / gaps_s[best]
        totals[index] = total + gains[index]
        leaving = points_px[index, 1] + min(0, speeds_px_s[index, 1]) / 15 < TOP_EDGE_PX
        best_so_far.append(max(best_so_far[-1], (totals[index] + EDGE_SAVING * leaving, index)))
    path_px = np.full((len(times_s), 2), np.nan, np.float32)
    index = best_so_far[-1][1]
    while index >= 0:
        path_px[frames[index]] = points_px[index]
        index = before[index]
    return path_px


def _with_faint_points(times_s: np.ndarray, candidates: np.ndarray, path_px: np.ndarray) -> np.ndarray:
    """Add faint candidates that lie where the path expects the ball: across a gap, or where it came to rest."""
    faint_px = np.where(candidates[..., 2:] > FAINT_SCORE, candidates[..., :2], np.inf)

    def adopt(frame: int, expected_px: np.ndarray, reach_px: float) -> None:
        if np.isnan(path_px[frame, 0]) and np.isfinite(expected_px[0]):
            distances_px = np.linalg.norm(faint_px[frame] - expected_px, axis=1)
            if distances_px.min() < reach_px:
                path_px[frame] = faint_px[frame, distances_px.argmin()]

    path_px, seen = path_px.copy(), np.isfinite(path_px[:, 0])
    for frame, expected_px in enumerate(resample(times_s[seen], path_px[seen], times_s, 0.4)):
        adopt(frame, expected_px, 10)
    for frame in range(1, len(times_s)):
        adopt(frame, path_px[frame - 1], 5)
    for frame in reversed(range(len(times_s) - 1)):
        adopt(frame, path_px[frame + 1], 5)
    return path_px


def _fill_gaps(times_s: np.ndarray, path_px: np.ndarray) -> np.ndarray:
    seen = np.flatnonzero(np.isfinite(path_px[:, 0]))
    filled_px = resample(times_s[seen], path_px[seen], times_s, MAX_FILLED_S)
    speeds_px_s = np.linalg.norm(np.diff(path_px[seen], axis=0), axis=1) / np.diff(times_s[seen]).clip(1e-3)
    for gap in np.flatnonzero(speeds_px_s > MAX_FILLED_SPEED_PX_S):
        filled_px[seen[gap] + 1 : seen[gap + 1]] = np.nan
    return filled_px
