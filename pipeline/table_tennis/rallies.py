"""Find rallies: the likeliest chains of strokes and bounces that the rules allow."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import torch

from shotbook.models.bounces import BOUNCE, HIT, SERVE
from shotbook.models.device import Device
from shotbook.models.weights import Weights
from shotbook.pipeline.table_tennis.flight import Flight
from shotbook.pipeline.tracks import RATE_HZ

PADDING_STEPS = 24
FAINT_CHANCE = 0.01
EVEN_CHANCE = 0.2  # A likelier event adds to its chain. Higher gives fewer events, and surer.
START_COST = 1.0
UNSERVED_COST = 3.0  # Of a chain that starts with no serve, unless its view has only just begun.
JUST_BEGUN_S = 0.8
MIN_PAUSE_S = 0.7

SERVICE, OWN_BOUNCE, RETURN, LANDING = range(4)
# For each kind of event, those that may come before it: their kind, whether on the other side, and how many seconds.
FOLLOWS = {
    SERVICE: [],
    OWN_BOUNCE: [(SERVICE, 0, 0.02, 0.45)],
    RETURN: [(LANDING, 0, 0.02, 1.3)],
    LANDING: [(OWN_BOUNCE, 1, 0.12, 0.8), (RETURN, 1, 0.06, 1.8)],
}


class Event(NamedTuple):
    step: float
    side: int  # The hitter's, or the half that the ball bounces on.
    kind: int
    chance: float

    @property
    def is_stroke(self) -> bool:
        return self.kind in (SERVICE, RETURN)


@dataclass(frozen=True)
class Stroke:
    step: float
    side: int
    serve: bool
    confidence: float
    from_step: float  # Of the bounce before it, or NaN.
    to_step: float  # Of its own on the other half, or NaN.


def strokes_of(rally: list[Event]) -> list[Stroke]:
    strokes = []
    for index, event in enumerate(rally):
        if event.is_stroke:
            landing = next((later.step for later in rally[index : index + 3] if later.kind == LANDING), np.nan)
            before = rally[index - 1].step if index else np.nan
            strokes.append(Stroke(event.step, event.side, event.kind == SERVICE, event.chance, before, landing))
    return strokes


class RallyFinder:
    def __init__(self, weights: Weights, device: Device) -> None:
        self.device, self.network = device, device.for_inference(weights.load())

    @torch.inference_mode()
    def chances(self, flight: Flight) -> np.ndarray:
        """The network's outputs, averaged with those for the mirror image."""
        inputs = torch.from_numpy(np.stack([flight.features(), flight.mirrored().features()]))
        logits = self.network(torch.nn.functional.pad(inputs, (PADDING_STEPS,) * 2).to(self.device.name))
        plain, mirrored = logits[..., PADDING_STEPS:-PADDING_STEPS].sigmoid().cpu().numpy()
        return (plain + (mirrored[[1, 0, 3, 2, 4]] if flight.mirror_swaps_sides else mirrored)) / 2

    def __call__(self, flight: Flight) -> list[list[Event]]:
        return decode_rallies(self.chances(flight))


def _candidates(chances: np.ndarray) -> list[tuple[Event, float]]:
    """Every peak, as each kind of event that it could be, with what it adds to a chain. In order of time."""
    found = []
    for output, (first, later) in ((HIT, (SERVICE, RETURN)), (BOUNCE, (OWN_BOUNCE, LANDING))):
        for side in (0, 1):
            curve = np.pad(chances[output + side], 2)
            for step in np.flatnonzero(
                (curve[2:-2] > np.maximum(curve[1:-3], FAINT_CHANCE)) & (curve[2:-2] >= curve[3:-1])
            ):
                near, serve = curve[step : step + 5], float(np.clip(chances[SERVE, step], 0.03, 0.97))
                # A peak that is low and wide is an event whose time alone is unsure.
                at, chance = step + near**2 @ np.arange(-2, 3) / (near @ near), min(1.0, float(near.sum()) / 2.6)
                for kind, share in ((first, serve), (later, 1 - serve)):
                    gain = np.log(chance / EVEN_CHANCE) + np.log(share)
                    found.append((Event(float(at), side, kind, chance), float(gain)))
    return sorted(found)


def decode_rallies(chances: np.ndarray) -> list[list[Event]]:
    candidates = _candidates(chances)
    times_s = np.array([event.step for event, _ in candidates]) / RATE_HZ
    links: list[tuple[int, bool]] = []  # The event before each, and whether it is of the same rally.
    totals: list[float] = []
    best_so_far = [(0.0, -1)]  # Entry n: the best choice of rallies among the first n candidates.
    for index, (event, gain) in enumerate(candidates):
        time_s = times_s[index]
        total, before = best_so_far[np.searchsorted(times_s, time_s - MIN_PAUSE_S)]
        unserved = event.kind != SERVICE and time_s > JUST_BEGUN_S
        options = [(total - START_COST - UNSERVED_COST * unserved, before, False)]
        for kind, across, least_s, most_s in FOLLOWS[event.kind]:
            for other in range(*np.searchsorted(times_s, [time_s - most_s, time_s - least_s])):
                if (candidates[other][0].kind, candidates[other][0].side) == (kind, event.side ^ across):
                    options.append((totals[other], other, True))
        total, before, same = max(options)
        totals.append(total + gain)
        links.append((before, same))
        best_so_far.append(max(best_so_far[-1], (totals[-1], index)))
    rallies: list[list[Event]] = []
    index, same = best_so_far[-1][1], False
    while index >= 0:
        rallies += [] if same else [[]]
        rallies[-1].append(candidates[index][0])
        index, same = links[index]
    return [rally[::-1] for rally in rallies[::-1]]
