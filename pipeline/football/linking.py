"""Tracks from both directions of time. Where the two disagree, what lies on both sides of the doubt decides."""

from bisect import bisect_left

import numpy as np
from scipy.optimize import linear_sum_assignment

from shotbook.pipeline.football.seen import KIT_COLOURS
from shotbook.pipeline.football.shots import carried
from shotbook.pipeline.football.tracking import BOX_ERRORS, HEIGHT_ERROR, KIT_ERROR, MAX_COST, MAX_LOST_S, follow
from shotbook.pipeline.geometry import project, runs

MIN_PIECE_LOOKS = 3
MOTION_LOOKS, KIT_LOOKS = 8, 30  # At each end of a piece.
CROWDED_KIT_SHARE = 0.2
KIT_WEIGHT = 3.0
SWERVE = 0.85  # Heights a second, by which a speed changes in a second.
FORESHORTENING = np.array([1, 0.45])
COST_SHARES = (0.4, 0.7, 1.0)  # The surest joins come first, and tell more of each piece for the next round.
WINDOW_LOOKS = 150  # The pieces that end in one are joined together, in the pixels of its first look.
# Lengths are in pixels, and variances in squared heights.
_END = np.dtype(
    [
        *((name, "f8", 2) for name in ("centre_px", "speed_px")),
        *((name, "f8") for name in ("height_px", "place_variance", "speed_variance", "time_s", "kit_looks")),
        ("kit", "f8", KIT_COLOURS),
    ]
)


def linked_tracks(looks: np.ndarray, people: np.ndarray) -> list[np.ndarray]:
    """Each track's rows of `people`, in the order of their starts."""
    pieces = [piece for piece in _agreed_pieces(looks, people) if len(piece) >= min(MIN_PIECE_LOOKS, len(looks))]
    tracks = [people[piece] for piece in sorted(pieces, key=lambda piece: piece[0])]
    for share in COST_SHARES:
        following, joined = _joins(looks, tracks, share * MAX_COST), []
        for first in sorted({*range(len(tracks))} - {*following.values()}):
            chain = [first]
            while chain[-1] in following:
                chain.append(following[chain[-1]])
            joined.append(np.concatenate([tracks[index] for index in chain]))
        tracks = joined
    return tracks


def _agreed_pieces(looks: np.ndarray, people: np.ndarray) -> list[np.ndarray]:
    """As indices. A find that only one direction follows stays in that one's piece."""
    looks_back, people_back = looks[::-1].copy(), people[::-1].copy()
    looks_back["move"][1:] = np.linalg.inv(looks["move"][:0:-1])
    looks_back["time_s"], people_back["time_s"] = -looks_back["time_s"], -people_back["time_s"]
    forward, backward = (
        follow(looks, people),
        [len(people) - 1 - each[::-1] for each in follow(looks_back, people_back)],
    )
    next_back, followed = np.full(len(people), -1), np.zeros(len(people), bool)
    for track in backward:
        next_back[track[:-1]] = track[1:]
    pieces = []
    for track in forward:
        pieces += np.split(track, np.flatnonzero(next_back[track[:-1]] != track[1:]) + 1)
        followed[track] = True
    return pieces + [track[run] for track in backward for run in runs(~followed[track])]


def _joins(looks: np.ndarray, tracks: list[np.ndarray], max_cost: float) -> dict[int, int]:
    """By index, the track that each goes on as."""
    times_s, following, free = looks["time_s"].copy(), dict[int, int](), np.ones(len(tracks), bool)
    firsts, lasts = (np.searchsorted(times_s, [rows["time_s"][end] for rows in tracks]) for end in (0, -1))
    for anchor in np.unique(lasts // WINDOW_LOOKS) * WINDOW_LOOKS:
        reach = np.searchsorted(times_s, times_s[anchor : anchor + WINDOW_LOOKS][-1] + MAX_LOST_S, "right")
        ending = np.flatnonzero((lasts >= anchor) & (lasts < anchor + WINDOW_LOOKS))
        starting = np.flatnonzero(free & (firsts > anchor) & (firsts < reach))
        ends = np.array([_end(looks, tracks[index][::-1], lasts[index], anchor) for index in ending], _END)
        starts = np.array([_end(looks, tracks[index], firsts[index], anchor) for index in starting], _END)
        costs = np.fmin(_costs(ends[:, None], starts[None]), max_cost)
        for ours, theirs in zip(*linear_sum_assignment(costs)):
            if costs[ours, theirs] < max_cost:
                following[int(ending[ours])], free[starting[theirs]] = int(starting[theirs]), False
    return following


def _end(looks: np.ndarray, rows: np.ndarray, look: int, anchor: int) -> tuple:
    """A track's state at its first row, which is of that look, in the anchor's pixels. Time may run either way."""
    near, to_anchor = rows[:MOTION_LOOKS], carried(looks, look, anchor)[-1]
    at = np.array([bisect_left(looks["time_s"], time_s) for time_s in near["time_s"]])
    to_look = np.linalg.inv(carried(looks, look, at[-1])[np.abs(at - look)])
    boxes_px = np.array(
        [project(to_anchor @ each, box_px.reshape(2, 2)) for each, box_px in zip(to_look, near["box_px"])]
    )
    since_s = near["time_s"] - near["time_s"][0]
    terms = np.array([np.ones(len(near)), since_s])
    weighted = terms / (BOX_ERRORS[0] ** 2 + SWERVE**2 * np.abs(since_s) ** 3 / 3)
    covariance = np.linalg.inv(weighted @ terms.T + np.diag([0, 1]))
    shares = np.where(rows["alone"][:KIT_LOOKS], 1, CROWDED_KIT_SHARE)
    return (
        *(covariance @ weighted @ boxes_px.mean(1)),
        np.median(np.abs(boxes_px[:, 1, 1] - boxes_px[:, 0, 1])),
        *covariance.diagonal(),
        near["time_s"][0],
        shares.sum(),
        np.average(rows["kit"][:KIT_LOOKS], 0, shares),
    )


def _costs(ends: np.ndarray, starts: np.ndarray) -> np.ndarray:
    """How surprising each start would be as the sequel to each end."""
    gaps_s = starts["time_s"] - ends["time_s"]
    gaps_s = np.where((gaps_s > 0) & (gaps_s <= MAX_LOST_S), gaps_s, np.nan)[..., None]
    before, after = (each["speed_variance"][..., None] for each in (ends, starts))
    heights_px = (ends["height_px"] + starts["height_px"])[..., None] / 2
    speeds_px = (ends["speed_px"] * after + starts["speed_px"] * before) / (before + after)
    offsets = (starts["centre_px"] - ends["centre_px"] - speeds_px * gaps_s) / heights_px
    drifts = gaps_s**2 * before * after / (before + after) + SWERVE**2 * gaps_s**3 / 8
    variances = (ends["place_variance"] + starts["place_variance"])[..., None] + BOX_ERRORS[1] ** 2
    variances = variances + drifts * FORESHORTENING**2
    misplaced = offsets**2 / variances + np.log(variances / (2 * BOX_ERRORS.prod()))
    turns = (starts["speed_px"] - ends["speed_px"]) / heights_px / FORESHORTENING
    turned = turns**2 / (before + after + SWERVE**2 * gaps_s)
    missized = np.log1p((np.log(ends["height_px"] / starts["height_px"]) / HEIGHT_ERROR) ** 2)
    kit_variances = KIT_ERROR**2 * (0.6 + 0.3 / ends["kit_looks"] + 0.3 / starts["kit_looks"])
    unlike = np.log1p(((ends["kit"] - starts["kit"]) ** 2).sum(-1) / kit_variances)
    return (misplaced + turned).sum(-1) / 2 + missized + KIT_WEIGHT * unlike
