"""Train the hit network on public tracks, and on our own tracks of the labelled videos."""

from collections.abc import Iterator
from typing import Any, ClassVar

import numpy as np
import torch
from rich.progress import track

from shotbook import ShotbookError
from shotbook.models.hits import OUTPUTS
from shotbook.models.weights import choose_weights
from shotbook.pipeline.badminton.motion import RATE_HZ, Motion, features, motion_of
from shotbook.pipeline.badminton.perceive import Perceiver
from shotbook.pipeline.badminton.rallies import HIT_SPREAD_STEPS, MAX_FLIGHT_STEPS
from shotbook.pipeline.badminton.views import join_views
from shotbook.pipeline.identity import fingerprint
from shotbook.pipeline.segments import SegmentResult, perceive_video
from shotbook.pipeline.store import short_hash
from shotbook.tune.labels.groups import refuse_leak
from shotbook.tune.labels.rallies import Clip, find_clips
from shotbook.tune.labels.tracks import TrackedRally, find_tracked_rallies
from shotbook.tune.recipes.base import Batch, Recipe, Sources
from shotbook.tune.recipes.track_noise import retimed, with_dead_time, with_faults

WINDOW_STEPS = 256
LAST_FLIGHT_STEPS = (10, 50)  # No label says when the last shot lands: between these, play is unknown.
VIDEO_WEIGHT = 3  # Our own tracks are few, and the only ones with real dead time and poses both.


class HitsRecipe(Recipe):
    steps = 3000
    batch_size = 16
    learning_rate = 3e-3
    settings: ClassVar[dict[str, Any]] = {"width": 96}

    def __init__(self, sources: Sources) -> None:
        clips = [clip for clip in find_clips(sources.roots) if clip.hits is not None]
        public = find_tracked_rallies(sources.roots)
        kept: list[Any] = self.select(sources, [*clips, *public], "rallies with shot labels")
        own = list(_own_tracks([clip for clip in kept if isinstance(clip, Clip)], sources))
        self.rallies = [rally for rally in kept if isinstance(rally, TrackedRally)] + own * VIDEO_WEIGHT
        if not self.rallies:
            raise ShotbookError("no court was found in any of the labelled videos")
        lengths = np.array([len(rally.motion.shuttle_px) + 100 for rally in self.rallies])
        self.chances = lengths / lengths.sum()

    def sample(self, rng: np.random.Generator) -> dict[str, np.ndarray]:
        """A window that is filled with one rally after another, as an edited broadcast is."""
        inputs: list[np.ndarray] = []
        targets = []
        missing = WINDOW_STEPS
        while missing:
            rally = retimed(with_dead_time(self.rallies[rng.choice(len(self.rallies), p=self.chances)], rng), rng)
            steps = len(rally.motion.shuttle_px)
            start = 0 if inputs else rng.integers(-60, max(1, steps - 120)).clip(0)
            span = slice(start, min(steps, start + missing))
            motion = Motion(rally.motion.shuttle_px[span], rally.motion.poses_px[span], rally.motion.to_pixels)
            inputs.append(features(with_faults(motion, rally.hits[:, 0] - start, rng)))
            targets.append(_targets(rally.hits, steps)[:, span])
            missing -= span.stop - span.start
        return {"features": np.concatenate(inputs, 1), "targets": np.concatenate(targets, 1)}

    def loss(self, network: Any, batch: Batch) -> torch.Tensor:
        logits, targets = network(batch["features"]).float(), batch["targets"]
        losses = torch.nn.functional.binary_cross_entropy_with_logits(logits, targets.nan_to_num(), reduction="none")
        far, near, in_play = (losses * targets.isfinite()).mean((0, 2))
        return 10 * (far + near) + in_play


def _targets(hits: np.ndarray, steps: int) -> np.ndarray:
    targets = np.zeros((len(OUTPUTS), steps), np.float32)
    for (step, side), next_step in zip(hits, [*hits[1:, 0], np.inf]):
        since = np.arange(steps) - step
        targets[int(side)] += np.exp(-0.5 * (since / HIT_SPREAD_STEPS) ** 2)
        if next_step - step <= MAX_FLIGHT_STEPS - RATE_HZ // 2:
            targets[2, (since >= 0) & (since <= next_step - step)] = 1
        else:
            targets[2, (since >= 0) & (since < LAST_FLIGHT_STEPS[1])] = np.nan
            targets[2, (since >= 0) & (since < LAST_FLIGHT_STEPS[0])] = 1
    return targets.clip(max=1)


def _own_tracks(clips: list[Clip], sources: Sources) -> Iterator[TrackedRally]:
    if not clips:
        return
    weights = choose_weights(("shuttle", "detector", "pose"), sources.weights)
    for chosen in weights.values():
        refuse_leak(chosen, sources.hold_out)
    perceiver = Perceiver(weights)
    for clip in track(clips, "Tracking"):
        assert clip.hits is not None
        path = sources.cache / f"{short_hash(fingerprint(clip.video.path), [w.digest for w in weights.values()])}.npz"
        if not path.exists():
            timeline, seen, _ = perceive_video(clip.video, perceiver)
            SegmentResult(timeline.times_s, seen).save(path)
        result = SegmentResult.load(path)
        if clip.hits[:, 0].max(initial=0) >= len(result.times_s):
            raise ShotbookError(f"{clip.video.path}: a HitFrame is past its {len(result.times_s)} frames")
        for view in join_views(result.seen):
            if view.times_s[-1] - view.times_s[0] > 1:
                hits = np.c_[(result.times_s[clip.hits[:, 0]] - view.times_s[0]) * RATE_HZ, clip.hits[:, 1]]
                yield TrackedRally(clip.group, motion_of(view), hits)
