"""Decode the hit network's output into rallies of hits. Times are steps of the motion's clock."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from shotbook.pipeline.badminton import court
from shotbook.pipeline.badminton.motion import RATE_HZ, Motion

HIT_SPREAD_STEPS = 1.2  # The network marks a hit with a bell of this deviation.
EVEN_CONFIDENCE = 0.4  # A hit that is surer than this is kept unless it breaks the alternation.
SAME_SIDE_COST = 3.0
MIN_GAP_STEPS = round(0.2 * RATE_HZ)
MIN_PAUSE_STEPS = RATE_HZ  # No new rally starts sooner than this after a hit.
MAX_FLIGHT_STEPS = round(3.2 * RATE_HZ)
MIN_IN_PLAY = 0.25  # A rally ends where the chance of play falls below this between two hits.
MIN_TRAVEL_M = 0.5  # Round a hit. A held or resting shuttle moves less.
RESTING_M_S = 0.5


@dataclass(frozen=True)
class Hit:
    step: float
    side: int
    confidence: float


@dataclass(frozen=True)
class Rally:
    hits: list[Hit]
    end_step: float


def decode_rallies(chances: np.ndarray, motion: Motion) -> list[Rally]:
    """`chances` has a row for each of the network's outputs."""
    shuttle_m = motion.shuttle_px / court.pixels_per_m(motion.to_pixels, court.CORNERS_M).mean()
    candidates = [hit for side in (0, 1) for hit in _peaks(chances[side], side) if _travels(shuttle_m, hit)]

    def same_rally(first: Hit, second: Hit) -> bool:
        if second.step - first.step < MIN_PAUSE_STEPS:
            return True
        between = chances[2, round(first.step) + 2 : round(second.step) - 1]
        return second.step - first.step <= MAX_FLIGHT_STEPS and between.min(initial=1) >= MIN_IN_PLAY

    groups: list[list[Hit]] = []
    for hit in _best_sequence(sorted(candidates, key=lambda hit: hit.step), same_rally):
        if groups and same_rally(groups[-1][-1], hit):
            groups[-1].append(hit)
        else:
            groups.append([hit])
    limits = [*(round(hits[0].step) for hits in groups[1:]), len(shuttle_m)]
    return [Rally(hits, _comes_to_rest(shuttle_m[:limit], hits[-1])) for hits, limit in zip(groups, limits)]


def _peaks(chances: np.ndarray, side: int) -> list[Hit]:
    """A hit's confidence is the mass under its bell, which stays whole when only its timing is unsure."""
    reach = 4
    windows = np.lib.stride_tricks.sliding_window_view(np.pad(chances, reach), 2 * reach + 1)
    hits = []
    for step in np.flatnonzero((windows.argmax(1) == reach) & (chances > 0.02)):
        mass = windows[step] ** 2
        offset = mass @ np.arange(-reach, reach + 1) / mass.sum()
        confidence = windows[step].sum() / (HIT_SPREAD_STEPS * np.sqrt(2 * np.pi))
        hits.append(Hit(float(step + offset), side, float(min(confidence, 1.0))))
    return hits


def _travels(shuttle_m: np.ndarray, hit: Hit) -> bool:
    nearby = shuttle_m[max(0, round(hit.step) - RATE_HZ // 2) : round(hit.step) + MAX_FLIGHT_STEPS]
    # Counted in sightings rather than in time, as a high serve is out of the picture for a second or two.
    nearby = nearby[np.isfinite(nearby[:, 0])][: RATE_HZ * 3 // 2]
    return len(nearby) > 2 and bool(np.linalg.norm(np.ptp(nearby, axis=0)) > MIN_TRAVEL_M)


def _best_sequence(candidates: list[Hit], same_rally: Callable[[Hit, Hit], bool]) -> list[Hit]:
    """The hits with the most evidence in all, given that players take turns."""
    odds = np.clip([hit.confidence for hit in candidates], 0.01, 0.98)
    gains = np.log(odds / (1 - odds)) - np.log(EVEN_CONFIDENCE / (1 - EVEN_CONFIDENCE))
    ends: list[tuple[float, int]] = []  # The best total of a sequence that ends at each hit, and the hit before.
    settled, best_settled = 0, (0.0, -1)  # Hits too long ago to share a rally with this one, and their best.
    for index, hit in enumerate(candidates):
        while hit.step - candidates[settled].step > MAX_FLIGHT_STEPS:
            best_settled = max(best_settled, (ends[settled][0], settled))
            settled += 1
        options = [best_settled]
        for earlier in range(settled, index):
            other = candidates[earlier]
            if hit.step - other.step >= MIN_GAP_STEPS:
                twice = other.side == hit.side and same_rally(other, hit)
                options.append((ends[earlier][0] - SAME_SIDE_COST * twice, earlier))
        total, before = max(options)
        ends.append((total + gains[index], before))
    chosen = []
    index = max([(0.0, -1), *((total, index) for index, (total, _) in enumerate(ends))])[1]
    while index >= 0:
        chosen.append(candidates[index])
        index = ends[index][1]
    return chosen[::-1]


def _comes_to_rest(shuttle_m: np.ndarray, last: Hit) -> float:
    """The step at which the shuttle stops after the last hit, or is last seen."""
    start = round(last.step)
    flight = shuttle_m[start : start + MAX_FLIGHT_STEPS]
    span = RATE_HZ // 3  # Longer than a shuttle seems to hang at the top of its flight.
    still = np.linalg.norm(flight[span:] - flight[:-span], axis=1) < RESTING_M_S * span / RATE_HZ
    still[:MIN_GAP_STEPS] = False
    seen = np.flatnonzero(np.isfinite(flight[:, 0]))
    return max(last.step, float(start + (still.argmax() if still.any() else seen.max(initial=0))))
