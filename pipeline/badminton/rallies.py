"""Decode the hit network's output into rallies of hits. Times are steps of the motion's clock."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from shotbook.models.hits import IN_PLAY, SERVE, TOUCHDOWN
from shotbook.pipeline.badminton import court
from shotbook.pipeline.badminton.motion import Motion
from shotbook.pipeline.geometry import runs
from shotbook.pipeline.tracks import EVENT_SPREAD_STEPS, RATE_HZ

EVEN_CONFIDENCE = 0.4  # A hit that is surer than this is kept unless it breaks the alternation.
SAME_SIDE_COST = 3.0
RESUMING_COST = 4.0
MIN_GAP_STEPS = round(0.2 * RATE_HZ)
MIN_PAUSE_STEPS = RATE_HZ  # No new rally starts sooner than this after a hit.
MAX_FLIGHT_STEPS = round(3.2 * RATE_HZ)
MIN_IN_PLAY = 0.25  # A rally ends where the chance of play falls below this between two hits.
MIN_TRAVEL_M = 0.5  # Round a hit. A held or resting shuttle moves less.
MIN_RESTART_STEPS = 3 * RATE_HZ
MIN_SERVE = 0.3
MIN_TOUCHDOWN = 0.15


@dataclass(frozen=True)
class Hit:
    step: float
    side: int
    confidence: float


@dataclass(frozen=True)
class Rally:
    hits: list[Hit]
    served: bool
    down: Hit | None  # The shuttle reaching the floor, if that was seen.
    end_step: float


def drill_steps(chances: np.ndarray) -> np.ndarray:
    """A mask of the stretches in which the sure hits mostly follow one from the same side."""
    sure = sorted((hit.step, side) for side in (0, 1) for hit in _peaks(chances[side], side) if hit.confidence > 0.7)
    steps, sides = np.reshape(sure, (-1, 2)).T
    drill = np.zeros(chances.shape[1], bool)
    for run in runs(np.diff(steps) <= MAX_FLIGHT_STEPS):
        again = np.diff(sides)[run] == 0
        if again.sum() >= 3 and again.mean() > 0.5:
            drill[max(0, round(steps[run.start]) - MIN_PAUSE_STEPS) : round(steps[run.stop]) + MAX_FLIGHT_STEPS] = True
    return drill


def decode_rallies(chances: np.ndarray, motion: Motion, drill: np.ndarray) -> list[Rally]:
    """`chances` has a row for each of the network's outputs. Players take turns, except where `drill` is set."""
    shuttle_m = motion.shuttle_px / court.pixels_per_m(motion.to_pixels, court.CORNERS_M).mean()
    candidates = [hit for side in (0, 1) for hit in _peaks(chances[side], side) if _travels(shuttle_m, hit)]

    def serve(hit: Hit) -> float:
        return chances[SERVE, round(hit.step)]

    def same_rally(first: Hit, second: Hit) -> bool:
        if second.step - first.step < MIN_PAUSE_STEPS:
            return True
        between = chances[:, round(first.step) + 2 : round(second.step) - 1]
        over = between[IN_PLAY].min() < MIN_IN_PLAY and (serve(second) > 0.5 or between[TOUCHDOWN].max() > 0.2)
        return second.step - first.step <= MAX_FLIGHT_STEPS and not over

    def cost(first: Hit, second: Hit) -> float:
        if drill[round(second.step)] or not same_rally(first, second):
            return 0.0
        return SAME_SIDE_COST * (first.side == second.side) - np.log(1.02 - serve(second))

    def handicap(hit: Hit) -> float:
        """Once the shuttle is down, the next shot is a serve."""
        before = chances[:, max(0, round(hit.step) - MAX_FLIGHT_STEPS) : max(1, round(hit.step) - 3)]
        down = before[TOUCHDOWN].max() * (1 - before[IN_PLAY, -1])
        return 0.0 if drill[round(hit.step)] else RESUMING_COST * down * (1 - serve(hit))

    groups: list[list[Hit]] = []
    for hit in _best_sequence(sorted(candidates, key=lambda hit: hit.step), cost, handicap):
        if groups and same_rally(groups[-1][-1], hit):
            groups[-1].append(hit)
        else:
            groups.append([hit])
    rallies: list[Rally] = []
    for hits, limit in zip(groups, [*(round(hits[0].step) for hits in groups[1:]), len(shuttle_m)]):
        start = round(hits[-1].step) + MIN_GAP_STEPS
        falls = _peaks(chances[TOUCHDOWN, start : min(limit, start + MAX_FLIGHT_STEPS)], TOUCHDOWN)
        down = max(falls, key=lambda fall: fall.confidence, default=None)
        down = replace(down, step=down.step + start) if down and down.confidence > MIN_TOUCHDOWN else None
        end_step = down.step if down else _last_seen(shuttle_m[:limit], hits[-1])
        # Nobody serves this soon after a shot that was not seen to fall: the rally went on out of sight.
        hurried = rallies and not rallies[-1].down and hits[0].step - rallies[-1].hits[-1].step < MIN_RESTART_STEPS
        served = bool(serve(hits[0]) > MIN_SERVE and not hurried)
        # A lone hit that is no serve is play only where the rest of its rally may have gone unseen.
        between_points = rallies[-1].down if rallies else hits[0].step > MAX_FLIGHT_STEPS
        knocked_back = between_points and len(hits) == 1 and serve(hits[0]) < MIN_SERVE / 3
        if drill[round(hits[0].step)] or not knocked_back:
            rallies.append(Rally(hits, served, down, end_step))
    return rallies


def _peaks(chances: np.ndarray, side: int) -> list[Hit]:
    """A hit's confidence is the mass under its bell, which stays whole when only its timing is unsure."""
    reach = 4
    if not len(chances):
        return []
    windows = np.lib.stride_tricks.sliding_window_view(np.pad(chances, reach), 2 * reach + 1)
    hits = []
    for step in np.flatnonzero((windows.argmax(1) == reach) & (chances > 0.02)):
        mass = windows[step] ** 2
        offset = mass @ np.arange(-reach, reach + 1) / mass.sum()
        confidence = windows[step].sum() / (EVENT_SPREAD_STEPS * np.sqrt(2 * np.pi))
        hits.append(Hit(float(step + offset), side, float(min(confidence, 1.0))))
    return hits


def _travels(shuttle_m: np.ndarray, hit: Hit) -> bool:
    nearby = shuttle_m[max(0, round(hit.step) - RATE_HZ // 2) : round(hit.step) + MAX_FLIGHT_STEPS]
    # Counted in sightings rather than in time, as a high serve is out of the picture for a second or two.
    nearby = nearby[np.isfinite(nearby[:, 0])][: RATE_HZ * 3 // 2]
    return len(nearby) > 2 and bool(np.linalg.norm(np.ptp(nearby, axis=0)) > MIN_TRAVEL_M)


def _best_sequence(
    candidates: list[Hit], cost: Callable[[Hit, Hit], float], handicap: Callable[[Hit], float]
) -> list[Hit]:
    """The hits with the most evidence in all, less the cost of each following the one before."""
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
                options.append((ends[earlier][0] - cost(other, hit), earlier))
        total, before = max(options)
        ends.append((total + gains[index] - handicap(hit), before))
    chosen = []
    index = max([(0.0, -1), *((total, index) for index, (total, _) in enumerate(ends))])[1]
    while index >= 0:
        chosen.append(candidates[index])
        index = ends[index][1]
    return chosen[::-1]


def _last_seen(shuttle_m: np.ndarray, last: Hit) -> float:
    start = round(last.step)
    seen = np.flatnonzero(np.isfinite(shuttle_m[start : start + MAX_FLIGHT_STEPS, 0]))
    return max(last.step, float(start + seen.max(initial=0)))
