"""Classes that follow from places on the floor: line calls, zones and directions, each as chances."""

import numpy as np
from scipy.special import stdtr

from shotbook.pipeline.badminton import court
from shotbook.pipeline.badminton.plays import Play

DEPTHS = ("front", "mid", "rear")
WINGS = ("forehand", "middle", "backhand")
ZONES = tuple(f"{depth}_{wing}" for depth in DEPTHS for wing in WINGS)
DIRECTIONS = ("straight", "cross")
THIRD_ACROSS_M = (court.WIDTH_M - 2 * court.TRAMLINE_M) / 3
THIRD_ALONG_M = court.NET_Y_M / 3
SHORT_SERVICE_M = 1.98
ENDING_SHARES = np.array([0.34, 0.32, 0.34])  # In ShuttleSet.
SEEN_DOUBT, UNSEEN_DOUBT = 0.04, 0.35


def _below(limit: np.ndarray | float, value: np.ndarray, spread: np.ndarray) -> np.ndarray:
    """The stroke network's errors follow a Student's t of three degrees."""
    return stdtr(3, (limit - value) / spread)


def _bands(value: np.ndarray, spread: np.ndarray, edges: list[float]) -> np.ndarray:
    return np.diff(_below(np.array(edges), value[:, None], spread[:, None]), prepend=0, append=1)


def zone_chances(floor_m: np.ndarray, spreads_m: np.ndarray, sides: np.ndarray, left_handed: np.ndarray) -> np.ndarray:
    """Thirds of a half of the singles court. The wings are the hitter's own, in either half."""
    x_m, y_m = (floor_m - court.MIDDLE_M).T
    depths = _bands(np.abs(y_m), spreads_m[:, 1], [THIRD_ALONG_M, 2 * THIRD_ALONG_M])
    from_left = _bands(x_m * (2 * sides - 1), spreads_m[:, 0], [-THIRD_ACROSS_M / 2, THIRD_ACROSS_M / 2])
    wings = left_handed[:, None] * from_left + (1 - left_handed[:, None]) * from_left[:, ::-1]
    return (depths[:, :, None] * wings[:, None]).reshape(len(sides), -1)


def direction_chances(floor_m: np.ndarray, spreads_m: np.ndarray) -> np.ndarray:
    """From each floor point to the next. A cross-court shot moves sideways by more than a third of the court."""
    spreads = np.hypot(spreads_m[1:, 0], spreads_m[:-1, 0])
    return _bands(np.abs(np.diff(floor_m[:, 0])), spreads, [THIRD_ACROSS_M])


def ending_chances(play: Play) -> np.ndarray:
    """In, out and net. The network knows a shuttle that falls from the net; the lines decide the rest."""
    landing_m, spreads_m = play.floor_m[-1], play.floor_spreads_m[-1]
    over_m = (landing_m[1] - court.NET_Y_M) * (1 - 2 * play.sides[-1])
    inside = _below(0, court.outside_singles_by_m(landing_m), spreads_m).prod()
    if play.served and len(play.sides) == 1:
        inside *= _below(over_m, np.array(SHORT_SERVICE_M), spreads_m[1])
    short = _below(0, over_m, spreads_m[1])
    net = short + (1 - short) * play.chances["ending"][0, 2] * np.exp(-max(0, over_m - 0.5))
    # A shuttle that goes behind a player on its way down looks much like one that has landed.
    after = slice(*np.searchsorted(play.view.times_s, play.down_s + np.array([0.03, 0.25])))
    doubt = 1 - play.down_confidence**0.25 * (1 - (SEEN_DOUBT if play.view.observed[after].any() else UNSEEN_DOUBT))
    return (1 - doubt) * np.array([(1 - net) * inside, (1 - net) * (1 - inside), net]) + doubt * ENDING_SHARES
