"""One shot of a moving camera: its moves, and the pitch at every look."""

from collections.abc import Iterator

import numpy as np
from scipy.spatial.distance import cdist

from shotbook.pipeline.football.seen import CUT, SURE_SCORE, rows_at
from shotbook.pipeline.geometry import centres_px, project

CARRIED_S = 2.0  # A calibration holds this far before and after its look.
BLENDED_S = 0.5
AGREED_M = 1.5
PROBES = np.array([(0.25, 0.55), (0.75, 0.55), (0.25, 0.85), (0.75, 0.85)])  # Of the picture, where grass usually is.
MAX_STEP_S = 1.1  # Between looks. More is lost footage.
MIN_SAME_PEOPLE, MIN_SAME_SHARE = 5, 0.55
SAME_HEIGHT, SAME_KIT, SAME_SHIFT_HEIGHTS = 0.2, 40.0, 0.4  # As a logarithm; in Lab; in their own heights.


def split_shots(looks: np.ndarray, people: np.ndarray) -> Iterator[np.ndarray]:
    looks = looks.copy()
    for index in np.flatnonzero(np.isnan(looks["move"][1:, 0, 0])) + 1:
        shown = (rows_at(people, time_s) for time_s in looks["time_s"][[index - 1, index]])
        looks["move"][index] = _move_of_people(*(rows[rows["score"] > SURE_SCORE] for rows in shown))
    cuts = np.isnan(looks["move"][1:, 0, 0]) | (np.diff(looks["time_s"]) > MAX_STEP_S)
    return (shot for shot in np.split(looks, np.flatnonzero(cuts) + 1) if len(shot))


def _move_of_people(before: np.ndarray, after: np.ndarray) -> np.ndarray:
    """A pan over plain grass leaves no corners to follow. It is no cut if the same people stand in the same pattern."""
    ours_px, theirs_px = (rows["box_px"][:, 3] - rows["box_px"][:, 1] for rows in (before, after))
    alike = np.abs(np.log(ours_px[:, None] / theirs_px)) < SAME_HEIGHT
    ours, theirs = np.nonzero(alike & (np.linalg.norm(before["kit"][:, None] - after["kit"], axis=2) < SAME_KIT))
    shifts_px = centres_px(after["box_px"])[theirs] - centres_px(before["box_px"])[ours]
    agreed = cdist(shifts_px, shifts_px) < SAME_SHIFT_HEIGHTS * ours_px[ours]
    best = max(agreed, key=np.count_nonzero, default=np.zeros(0, bool))
    if len({*ours[best]}) < max(MIN_SAME_PEOPLE, MIN_SAME_SHARE * max(len(before), len(after))):
        return CUT
    return np.c_[np.eye(3, 2), [*np.median(shifts_px[best], 0), 1]]


def carried(looks: np.ndarray, start: int, stop: int) -> np.ndarray:
    """The maps from the pixels of look `start` to those of each look up to and with `stop`, which may be earlier."""
    maps = [np.eye(3)]
    moves = looks["move"][start + 1 : stop + 1] if stop >= start else np.linalg.inv(looks["move"][start:stop:-1])
    for move in moves:
        maps.append(move @ maps[-1])
    return np.array(maps)


def filled_px(looks: np.ndarray, rows: np.ndarray) -> np.ndarray:
    """The box at every look from the first row to the last. Where it was not found, it moves with the camera."""
    at, corners_px = np.searchsorted(looks["time_s"], rows["time_s"]), rows["box_px"].reshape(-1, 2, 2)
    looked_px = np.empty((at[-1] - at[0] + 1, 2, 2))
    looked_px[at - at[0]] = corners_px
    for gap in np.flatnonzero(np.diff(at) > 1):
        maps = carried(looks, at[gap], at[gap + 1])
        ends_px = corners_px[gap], project(np.linalg.inv(maps[-1]), corners_px[gap + 1])
        steps = zip(maps, np.linspace(*ends_px, len(maps)))
        looked_px[at[gap] - at[0] : at[gap + 1] - at[0] + 1] = [project(*step) for step in steps]
    return looked_px.reshape(-1, 4)


def to_metres_at(looks: np.ndarray, size_px: tuple[int, int]) -> np.ndarray:
    """For each look a map from pixels, or NaN: a blend of the nearby calibrations that agree with most others."""
    times_s, probes_px = looks["time_s"], PROBES * size_px
    offers: list[list[tuple[float, np.ndarray]]] = [[] for _ in looks]
    for anchor in np.flatnonzero(np.isfinite(looks["to_pixels"][:, 0, 0])).tolist():
        first, stop = np.searchsorted(times_s, times_s[anchor] + np.array([-CARRIED_S, CARRIED_S]))
        maps = np.r_[carried(looks, anchor, first)[:0:-1], carried(looks, anchor, stop - 1)]
        for index, to_metres in enumerate(np.linalg.inv(maps @ looks["to_pixels"][anchor]), first):
            scale = abs(to_metres[2] @ [*probes_px.mean(0), 1])
            offers[index].append((times_s[index] - times_s[anchor], to_metres / scale))
    result = np.full((len(looks), 3, 3), np.nan)
    for index, offered in enumerate(offers):
        if offered:
            ages_s, maps = map(np.array, zip(*offered))
            places_m = np.array([project(each, probes_px) for each in maps])
            agreed = np.linalg.norm(places_m[:, None] - places_m, axis=3).mean(2) < AGREED_M
            if (kept := agreed[(agreed @ np.exp(-np.abs(ages_s))).argmax()]).mean() > 0.5:
                result[index] = np.average(maps, 0, kept * np.exp(-0.5 * (ages_s / BLENDED_S) ** 2))
    return result


def on_pitch_m(to_metres: np.ndarray, points_px: np.ndarray) -> np.ndarray:
    """Each point through its own map. NaN above the horizon."""
    mapped = np.einsum("nij,nj->ni", to_metres, np.c_[points_px, np.ones(len(points_px))])
    return mapped[:, :2] / np.where(mapped[:, 2:] > 0, mapped[:, 2:], np.nan)
