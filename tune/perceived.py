"""Our own tracks of labelled videos, for the models that learn from what perception gives."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from rich.progress import track

from shotbook import ShotbookError
from shotbook.models.weights import PERCEPTION, choose_weights
from shotbook.pipeline.badminton.perceive import Perceiver
from shotbook.pipeline.badminton.views import View, join_views
from shotbook.pipeline.identity import fingerprint, short_hash
from shotbook.pipeline.places import LocalPlace
from shotbook.pipeline.segments import SegmentResult, perceive_video
from shotbook.tune.labels.groups import refuse_leak
from shotbook.tune.labels.rallies import Clip
from shotbook.tune.recipes.base import Sources


@dataclass(frozen=True)
class Perceived:
    clip: Clip
    view: View
    hit_times_s: np.ndarray  # Of all the clip's labelled shots, in this view or not.


def perceive_clips(clips: list[Clip], sources: Sources) -> Iterator[Perceived]:
    """Each view of each clip that has shot labels."""
    if not clips:
        return
    weights = choose_weights(PERCEPTION, sources.weights)
    for chosen in weights.values():
        refuse_leak(chosen, sources.hold_out)
    perceiver = Perceiver(weights)
    for clip in track(clips, "Tracking"):
        assert clip.shots is not None
        key = short_hash(fingerprint(clip.video.file), [chosen.digest for chosen in weights.values()])
        path = LocalPlace(sources.cache / f"{key}.npz")
        if not path.exists():
            timeline, seen, _ = perceive_video(clip.video, perceiver)
            SegmentResult(timeline.times_s, seen).save(path)
        result, frames = SegmentResult.load(path), clip.shots["HitFrame"].to_numpy(int)
        if frames.max(initial=0) >= len(result.times_s):
            raise ShotbookError(f"{clip.video.file}: a HitFrame is past its {len(result.times_s)} frames")
        for view in join_views(result.seen, clip.video.working_size_px):
            if len(frames) and view.times_s[-1] - view.times_s[0] > 1:
                yield Perceived(clip, view, result.times_s[frames])
