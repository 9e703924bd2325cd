"""Train the multi-task network on dives, lined up by their take-offs and entries."""

from collections import defaultdict
from statistics import mode
from typing import Any

import numpy as np
import torch
from scipy.stats import spearmanr

from shotbook import ShotbookError
from shotbook.models.device import Device, best_device
from shotbook.models.judge import QUANTILES, VIEWS
from shotbook.models.weights import Weights, choose_weights
from shotbook.pipeline.diving import PICTURE_PX
from shotbook.pipeline.diving.finding import Finder
from shotbook.pipeline.diving.judging import DiveJudge, to_mark
from shotbook.pipeline.diving.perceive import Perceiver
from shotbook.pipeline.diving.reels import (
    CLIP_FLIGHTS,
    SPLASH_FLIGHTS,
    clip_of,
    dive_reel,
    splash_track,
    view_distances,
    view_of,
)
from shotbook.pipeline.video import read_frames
from shotbook.tune.diving.labels import Performance, find_performances
from shotbook.tune.recipes.augment import rotation
from shotbook.tune.recipes.base import Batch, Sources
from shotbook.tune.recipes.routine import RoutineRecipe, cached_reel
from shotbook.tune.validation import Validation

MARGIN_S = 0.5  # Looked at round a labelled span.
VIEW_MARGIN = 1.25  # Times the distance that nearly all training dives are within.


class JudgeRecipe(RoutineRecipe):
    learns_from = "dives with scores and difficulties (`train routine` needs scores alone)"
    uses = ("phases",)

    @staticmethod
    def find(sources: Sources) -> list[Performance]:
        return [item for item in find_performances(sources.roots) if item.difficulty > 0]

    def __init__(self, items: list[Performance], sources: Sources) -> None:
        weights, self.items, self.files = choose_weights(self.uses, sources.weights), [], []
        perceiver, finder = Perceiver(weights), Finder(weights["phases"], best_device())
        for item in items:  # As analysis will time it, which is steadier than labels are.
            frames = read_frames(item.video, max(0, item.span_s[0] - MARGIN_S), item.span_s[1] + MARGIN_S, PICTURE_PX)
            found = finder(perceiver.watch(item.video, frames)["looks"])
            if np.isfinite(flight_s := found[0, :2] if len(found) == 1 else item.flight_s).all():
                self.items.append(item)
                self.files.append(cached_reel(dive_reel, item, flight_s, sources))
        if len(self.items) < len(items) / 2:
            raise ShotbookError(
                f"{items[0].video.file}: one dive was found in only {len(self.items)} of this and the other "
                f"{len(items) - 1} clips; label take_off_s and entry_s and `train phases`, or else `train routine`"
            )
        # A rare dive is shown more often than its share.
        _, kinds, counts = np.unique([str(item.dive) for item in self.items], return_inverse=True, return_counts=True)
        self.totals = np.cumsum(counts[kinds].clip(3) ** -0.5)

    def inform(self, network: Any) -> None:
        difficulties = defaultdict(list)
        for item in (item for item in self.items if item.dive):
            difficulties[item.dive].append(item.difficulty)
        for dive, given in difficulties.items():
            network.counts[dive], network.difficulties[dive] = len(given), mode(given)
        views = np.array([view_of(np.load(file, mmap_mode="r")) for file in self.files])
        chosen, apart = [0], view_distances(views[:1], views)[0]
        while len(chosen) < VIEWS:  # Each is far from those before it, but no freak.
            chosen.append(int(np.argsort(apart)[int(0.9 * len(apart))]))
            apart = np.minimum(apart, view_distances(views[chosen[-1:]], views)[0])
        network.views.copy_(torch.from_numpy(views[chosen]))
        network.view_reach.fill_(max(0.3, VIEW_MARGIN * float(np.quantile(apart, 0.99))))

    def sample(self, rng: np.random.Generator) -> dict[str, np.ndarray]:
        item, reel = self.items[index := self.draw(rng)], np.load(self.files[index], mmap_mode="r")
        flights = CLIP_FLIGHTS + np.interp(CLIP_FLIGHTS, (0, 1), rng.normal(0, 0.03, 2))
        zooms = np.exp(rng.normal(0, 0.06) + rng.normal(0, 0.03, 2))
        shifts_px = rng.normal(0, 3, 2) + rng.normal(0, 2, (len(flights), 2))
        clip = clip_of(reel, flights, rotation(rng.normal(0, 0.03)) * zooms, shifts_px)
        for start in rng.integers(len(clip), size=2):  # So that no one moment is relied on.
            clip[start : start + rng.integers(4)] = 114
        example = self.example(item, clip, to_mark(item.score / 3 / item.difficulty), rng)
        return example | {"tracks": splash_track(reel, SPLASH_FLIGHTS + rng.normal(0, 0.015))}

    def losses(self, found: Batch, batch: Batch) -> torch.Tensor:
        errors = batch["mark"][:, None] - found["quantiles"]
        return super().losses(found, batch) + (errors * (errors.new_tensor(QUANTILES) - 1.0 * (errors < 0))).mean() * 3

    def validate(self, weights: Weights, device: Device) -> Validation:
        judge = DiveJudge(weights, device)
        verdicts = [judge(np.load(file)) for file in self.files]
        named = [verdict.dive == item.dive for verdict, item in zip(verdicts, self.items) if item.dive]
        # A model that learns no classes is compared too, so both figures take the true difficulty.
        scores, difficulties = np.array([(item.score, item.difficulty) for item in self.items]).T
        low, middle, high = 3 * difficulties * np.transpose([verdict.executions for verdict in verdicts])
        figures = {"spearman": spearmanr(middle, scores)[0], "in_interval": np.mean((low <= scores) & (scores <= high))}
        return Validation(
            {name: float(value) for name, value in figures.items()}
            | ({"code_accuracy": float(np.mean(named))} if named else {})
        )
