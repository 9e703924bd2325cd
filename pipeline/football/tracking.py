"""Follow people through one camera shot, by where they should be once the camera's move is undone, and by their kit."""

import numpy as np
from scipy.optimize import linear_sum_assignment

from shotbook.pipeline.football.seen import FRESH_SCORE, KIT_COLOURS
from shotbook.pipeline.geometry import centres_px, project

# A Kalman filter for each track, on the box's centre and the logarithm of its height. Lengths are in its heights.
BOX_ERRORS = np.array([0.055, 0.045])
FIRST_SPEEDS = np.array([1.5, 0.7])  # A second. Moving away from the camera shows less than moving across it.
SWERVES = np.array([0.85, 0.35])  # How much a speed changes in a second.
SLOWING_S = 1.5
HEIGHT_ERROR = 0.08
KIT_ERROR = 11.0
CROWDED_KIT_WEIGHT, ALONE_KIT_WEIGHT = 2.2, 3.3
MAX_COST, LOOSE_COST = 9.0, 40.0
MIN_JOLTED, JOLT_HEIGHTS = 5, 0.1
MAX_LOST_S = 2.5
MAX_NEW_LOST_S = 0.3  # For a track of fewer than MIN_LOOKS.
MIN_LOOKS = 4
_LIVE = np.dtype(
    [
        *((name, "f8", 2) for name in ("centre_px", "speed_px", "place_variance", "covariance", "speed_variance")),
        *((name, "f8") for name in ("height_px", "seen_s")),
        ("kit", "f8", KIT_COLOURS),
        *((name, "i8") for name in ("track", "looks")),
    ]
)


def follow(looks: np.ndarray, people: np.ndarray) -> list[np.ndarray]:
    """Each track's indices in `people`. Both are in the order of time."""
    tracks, live, count = np.full(len(people), -1), np.zeros(0, _LIVE), 0
    edges = np.searchsorted(people["time_s"], [*looks["time_s"], np.inf])
    for look, step_s, start, stop in zip(looks, np.diff(looks["time_s"], prepend=looks["time_s"][0]), edges, edges[1:]):
        live = live[look["time_s"] - live["seen_s"] <= np.where(live["looks"] < MIN_LOOKS, MAX_NEW_LOST_S, MAX_LOST_S)]
        _predict(live, look["move"], step_s)
        found = people[start:stop]
        ours, theirs = _paired(live, found, LOOSE_COST)
        if len(ours) >= MIN_JOLTED:  # All are off alike where a frame was dropped, or the camera's move is misjudged.
            jolt_px = np.median(centres_px(found["box_px"][theirs]) - live["centre_px"][ours], 0)
            live["centre_px"] += jolt_px * (np.linalg.norm(jolt_px) > JOLT_HEIGHTS * np.median(live["height_px"]))
        ours, theirs = _paired(live, found, MAX_COST)
        live[ours] = _corrected(live[ours], found[theirs])
        tracks[start + theirs] = live["track"][ours]
        fresh = np.flatnonzero((tracks[start:stop] < 0) & (found["score"] > FRESH_SCORE))
        tracks[start + fresh], count = count + np.arange(len(fresh)), count + len(fresh)
        live = np.r_[live, _begun(found[fresh], tracks[start + fresh])]
    order = np.argsort(tracks, kind="stable")
    return np.split(order, np.searchsorted(tracks[order], np.arange(count)))[1:]


def _paired(live: np.ndarray, found: np.ndarray, max_cost: float) -> tuple[np.ndarray, np.ndarray]:
    ours, theirs = linear_sum_assignment(costs := np.minimum(_costs(live, found), max_cost))
    return ours[kept := costs[ours, theirs] < max_cost], theirs[kept]


def _measures(found: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    return centres_px(found["box_px"]), found["box_px"][:, 3] - found["box_px"][:, 1]


def _begun(found: np.ndarray, tracks: np.ndarray) -> np.ndarray:
    live = np.zeros(len(found), _LIVE)
    live["centre_px"], live["height_px"] = _measures(found)
    live["place_variance"], live["speed_variance"] = BOX_ERRORS**2, FIRST_SPEEDS**2
    live["track"], live["kit"], live["seen_s"], live["looks"] = tracks, found["kit"], found["time_s"], 1
    return live


def _predict(live: np.ndarray, move: np.ndarray, step_s: float) -> None:
    places_px = project(move, before_px := live["centre_px"] + live["speed_px"] * step_s)
    zooms = np.linalg.norm(project(move, before_px + np.array([0, 1])) - places_px, axis=1)
    live["centre_px"] = places_px
    live["height_px"] *= zooms
    live["speed_px"] *= zooms[:, None] * np.exp(-step_s / SLOWING_S)
    live["place_variance"] += step_s * (2 * live["covariance"] + step_s * live["speed_variance"])
    live["covariance"] += step_s * live["speed_variance"]
    live["speed_variance"] += step_s * SWERVES**2


def _costs(live: np.ndarray, found: np.ndarray) -> np.ndarray:
    """How surprising each find would be for each track."""
    places_px, heights_px = _measures(found)
    variances = (live["place_variance"] + BOX_ERRORS**2)[:, None]
    offsets = (places_px - live["centre_px"][:, None]) / live["height_px"][:, None, None]
    misplaced = (offsets**2 / variances + np.log(variances / BOX_ERRORS**2 / 2)).sum(2) / 2
    missized = np.log1p((np.log(heights_px / live["height_px"][:, None]) / HEIGHT_ERROR) ** 2)
    unlike = np.log1p(((found["kit"] - live["kit"][:, None]) ** 2).sum(2) / KIT_ERROR**2)
    return (
        misplaced
        + missized
        + unlike * np.where(found["alone"], ALONE_KIT_WEIGHT, CROWDED_KIT_WEIGHT)
        - np.log(found["score"])
    )


def _corrected(live: np.ndarray, found: np.ndarray) -> np.ndarray:
    places_px, heights_px = _measures(found)
    variances, errors_px = live["place_variance"] + BOX_ERRORS**2, places_px - live["centre_px"]
    place_gain, speed_gain = live["place_variance"] / variances, live["covariance"] / variances
    live["centre_px"] += place_gain * errors_px
    live["speed_px"] += speed_gain * errors_px
    live["speed_variance"] -= speed_gain * live["covariance"]
    live["covariance"] *= 1 - place_gain
    live["place_variance"] *= 1 - place_gain
    live["height_px"] += 0.3 * (heights_px - live["height_px"])
    live["looks"] += 1
    shares = np.maximum(1 / live["looks"], np.where(found["alone"], 0.15, 0.02))
    live["kit"] += shares[:, None] * (found["kit"] - live["kit"])
    live["seen_s"] = found["time_s"]
    return live
