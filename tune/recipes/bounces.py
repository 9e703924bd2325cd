"""Train the bounce network on simulated points, and on real ones whose bounces say between what the strokes lie."""

from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np
import torch

from shotbook.models.bounces import BOUNCE, HIT, OUTPUTS, SERVE
from shotbook.models.device import Device
from shotbook.models.weights import Weights
from shotbook.pipeline.geometry import project, resample
from shotbook.pipeline.table_tennis import PERCEPTION, table
from shotbook.pipeline.table_tennis.flight import Flight
from shotbook.pipeline.table_tennis.rallies import LANDING, OWN_BOUNCE, RETURN, SERVICE, RallyFinder
from shotbook.pipeline.tracks import RATE_HZ, bell, bridged
from shotbook.tune.metrics import Counts, time_counts
from shotbook.tune.recipes.base import Batch, Recipe, Sources, balanced_chances
from shotbook.tune.space import Range, Space
from shotbook.tune.table_tennis.filming import film, with_faults
from shotbook.tune.table_tennis.labels import Point, find_points
from shotbook.tune.table_tennis.physics import script_point
from shotbook.tune.table_tennis.tracked import TrackedPoint, track_points
from shotbook.tune.validation import Validation

WINDOW_STEPS = 128
KEPT_SCRIPTS, FILMINGS_A_SCRIPT = 2000, 8
MOST_SPANS = 16
SHORT_SHARE = 0.15  # Of simulated windows, that are made of clips of a second or so.
LAST_RETURN_STEPS = 16
SERVE_STEPS = 7


@dataclass(frozen=True)
class RealPoint:
    group: str
    flight: Flight
    bounces: np.ndarray  # Rows of step, side and kind.


class BouncesRecipe(Recipe):
    learns_from = "table tennis points with bounce_frames"
    uses = PERCEPTION
    metric, maximises = "f1", True
    steps = 6000
    batch_size = 24
    learning_rate = 3e-3
    settings: ClassVar[dict[str, Any]] = {"width": 64}
    space: ClassVar[Space] = {"real_share": Range(0.0, 0.5)}
    real_share = 0.15

    @staticmethod
    def find(sources: Sources) -> list[Point]:
        return [point for point in find_points(sources.roots) if point.bounce_frames is not None]

    def __init__(self, items: list[Point], sources: Sources) -> None:
        self.points = [_real(tracked) for tracked in track_points(items, sources)]
        self.true = sum(len(point.bounce_frames) for point in items if point.bounce_frames is not None)
        self.totals = balanced_chances(self.points).cumsum()
        self.scripts: list[tuple[np.ndarray, np.ndarray]] = []

    def _simulated(self, rng: np.random.Generator) -> tuple[Flight, np.ndarray]:
        if len(self.scripts) < 8 or rng.random() < 1 / FILMINGS_A_SCRIPT:
            script = script_point(rng)
            self.scripts = [*self.scripts[1 - KEPT_SCRIPTS :], (np.array(script.ball_m), np.array(script.events))]
        return film(*self.scripts[int(rng.integers(len(self.scripts)))], rng)

    def _varied(self, rng: np.random.Generator) -> tuple[Flight, np.ndarray]:
        point, pace = self.points[self.draw(rng)], rng.uniform(0.88, 1.12)
        flight, bounces = point.flight, point.bounces / (pace, 1, 1)
        if rng.random() < 0.5:
            bounces[:, 1] = np.abs(bounces[:, 1] - flight.mirror_swaps_sides)
            flight = flight.mirrored()
        seen = np.flatnonzero(np.isfinite(flight.ball_px[:, 0]))
        ball_px = resample(seen, flight.ball_px[seen], np.arange(0, len(flight.ball_px), pace), 1.5)
        corners_px = project(flight.to_pixels, table.CORNERS_M) + rng.normal(0, 2.5, (4, 2))
        return Flight(with_faults(ball_px, flight.to_pixels, rng, 0.4), table.from_corners(corners_px)), bounces

    def sample(self, rng: np.random.Generator) -> dict[str, np.ndarray]:
        real = bool(self.points) and rng.random() < self.real_share
        flight, events = self._varied(rng) if real else self._simulated(rng)
        length = int(rng.integers(16, 45)) if rng.random() < SHORT_SHARE else WINDOW_STEPS
        start = round(rng.choice(events[:, 0]) - rng.uniform(-0.1, 1.1) * length)
        start = int(np.clip(start, 0, max(0, len(flight.ball_px) - length // 2)))
        ball_px, events = flight.ball_px[start : start + length], events - (start, 0, 0)
        targets, spans = _targets(events, len(ball_px), real)
        # Analysis pads a view the same way.
        after = ((0, 0), (0, WINDOW_STEPS - len(ball_px)))
        parts = {
            "features": np.pad(Flight(ball_px, flight.to_pixels).features(), after),
            "targets": np.pad(targets, after, constant_values=np.nan),
        }
        before = rng.integers(after[1][1] + 1)
        spans[:, 1:] += before
        return {name: np.roll(part, before, 1) for name, part in parts.items()} | {"spans": spans}

    def loss(self, network: Any, batch: Batch) -> torch.Tensor:
        logits, targets = network(batch["features"]).float(), batch["targets"]
        losses = torch.nn.functional.binary_cross_entropy_with_logits(logits, targets.nan_to_num(), reduction="none")
        # A span holds one stroke, and so one bell's worth of chance.
        side, first, last = batch["spans"][..., None].unbind(2)
        steps = torch.arange(WINDOW_STEPS, device=logits.device)
        curves = (
            logits.gather(1, (HIT + side).expand(-1, -1, WINDOW_STEPS)).sigmoid() * (steps >= first) * (steps < last)
        )
        strokes = (curves.sum(-1) / 2.8 + 1e-3).log().abs() * (last > first)[..., 0]
        return 10 * ((losses * targets.isfinite()).sum() + strokes.sum()) / targets.numel()

    def validate(self, weights: Weights, device: Device) -> Validation:
        """Bounces within two steps, through the decoder that analysis uses."""
        finder, counts = RallyFinder(weights, device.exact), Counts()
        for point in self.points:
            found = [event.step for rally in finder(point.flight) for event in rally if not event.is_stroke]
            counts += time_counts(np.array(found), point.bounces[:, 0], 2.5)
        return Validation(Counts(counts.matched, counts.found, self.true).figures())


def _real(tracked: TrackedPoint) -> RealPoint:
    """The labels give no sides. But the halves alternate, so the track need only tell which is first."""
    assert tracked.point.bounce_frames is not None
    flight, steps = Flight.of(tracked.view), tracked.steps(tracked.point.bounce_frames)
    at_px = bridged(flight.ball_px)[steps.round().astype(int).clip(0, len(flight.ball_px) - 1)]
    along = np.nan_to_num(project(np.linalg.inv(flight.to_pixels), at_px)[:, 1] - table.LENGTH_M / 2).clip(-0.7, 0.7)
    order = np.arange(len(steps))
    sides = (order + (along @ (-1.0) ** order > 0)) % 2
    return RealPoint(tracked.group, flight, np.c_[steps, sides, np.where(order, LANDING, OWN_BOUNCE)])


def _targets(events: np.ndarray, length: int, bounces_alone: bool) -> tuple[np.ndarray, np.ndarray]:
    """NaN where nothing is asked; and rows of side, first and last step for each stroke whose time is unknown."""
    steps, targets, spans = np.arange(length), np.zeros((OUTPUTS, length), "f4"), np.zeros((MOST_SPANS, 3), int)
    targets[SERVE] = np.nan
    for step, side, kind in events:
        targets[(HIT if kind in (SERVICE, RETURN) else BOUNCE) + int(side)] += bell(steps - step)
        targets[SERVE, np.abs(steps - step) < 2] = kind in (SERVICE, OWN_BOUNCE)
    count = 0
    for (step, side, kind), next_step in zip(events, [*events[1:, 0], np.inf]) if bounces_alone else ():
        first, last = (
            (step - SERVE_STEPS, step + 2) if kind == OWN_BOUNCE else (step - 1, min(next_step, step + RATE_HZ))
        )
        last = step + LAST_RETURN_STEPS if kind == LANDING and next_step == np.inf else last
        targets[HIT + int(side), within := (steps >= first) & (steps < last)] = np.nan
        targets[SERVE, within] = kind == OWN_BOUNCE
        if first >= 0 and last < length and next_step < np.inf and count < MOST_SPANS:
            spans[count], count = (side, np.ceil(first), np.ceil(last)), count + 1
    return targets.clip(max=1), spans
