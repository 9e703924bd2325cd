"""Put right what following people look by look gets wrong, now that each whole track is known."""

import numpy as np

from shotbook.pipeline.football.shots import carried, filled_px
from shotbook.pipeline.geometry import centres_px, project

PINNED_HEIGHTS = 0.25  # A logo's box wanders less than this,
PINNED_SHARE = 0.07  # and less than this share of the way that the grass under it goes,
MIN_PAN_HEIGHTS = 2.0  # once that is this far.
MAX_SHARED_LOOKS = 0.1  # Two tracks of one person take turns with the finds. Two people are mostly both found.
IN_TURNS_HEIGHTS = 0.6  # How far apart such tracks may be,
DOUBLE_HEIGHTS = 0.15  # and how far two that are both found.
MAX_TWIN_KITS = 25.0


def is_pinned(looks: np.ndarray, rows: np.ndarray) -> bool:
    """Whether it keeps its place on the screen while the camera moves, as a broadcaster's graphics do."""
    at, places_px = np.searchsorted(looks["time_s"], rows["time_s"]), centres_px(rows["box_px"])
    height_px = np.median(rows["box_px"][:, 3] - rows["box_px"][:, 1])
    if (wandered_px := _reach_px(places_px)) > PINNED_HEIGHTS * height_px:
        return False
    panned_px = _reach_px(np.array([project(each, places_px[0]) for each in carried(looks, at[0], at[-1])]))
    return panned_px > max(MIN_PAN_HEIGHTS * height_px, wandered_px / PINNED_SHARE)


def _reach_px(places_px: np.ndarray) -> float:
    return float(np.linalg.norm(np.diff(np.quantile(places_px, [0.1, 0.9], axis=0), axis=0)))


def without_twins(looks: np.ndarray, tracks: list[np.ndarray]) -> list[np.ndarray]:
    """A second track can begin on somebody whose first missed a look. Both are in the order of their starts."""
    kept: list[np.ndarray] = []
    live: list[int] = []
    for rows in tracks:
        live = [index for index in live if kept[index]["time_s"][-1] >= rows["time_s"][0]]
        if (twin := next((index for index in live if _are_twins(looks, kept[index], rows)), None)) is None:
            live.append(len(kept))
            kept.append(rows)
        else:
            both = np.r_[kept[twin], rows]
            both = both[np.lexsort((-both["score"], both["time_s"]))]
            kept[twin] = both[np.diff(both["time_s"], prepend=-np.inf) > 0]
    return kept


def _are_twins(looks: np.ndarray, earlier: np.ndarray, later: np.ndarray) -> bool:
    start_s, end_s = later["time_s"][0], min(earlier["time_s"][-1], later["time_s"][-1])
    parts = [
        rows[np.searchsorted(rows["time_s"], start_s, "right") - 1 : np.searchsorted(rows["time_s"], end_s) + 1]
        for rows in (earlier, later)
    ]
    if np.linalg.norm(np.subtract(*(np.median(rows["kit"], 0) for rows in (earlier, later)))) > MAX_TWIN_KITS:
        return False
    first, last = np.searchsorted(looks["time_s"], [start_s, end_s])
    ours_px, theirs_px = (
        filled_px(looks, part)[first - np.searchsorted(looks["time_s"], part["time_s"][0]) :][: last - first + 1]
        for part in parts
    )
    apart = np.linalg.norm(centres_px(ours_px) - centres_px(theirs_px), axis=1) / (ours_px[:, 3] - ours_px[:, 1])
    in_turns = np.isin(*(part["time_s"] for part in parts)).sum() <= MAX_SHARED_LOOKS * min(map(len, parts))
    return bool(apart.mean() < (IN_TURNS_HEIGHTS if in_turns else DOUBLE_HEIGHTS))
