"""Our own tracks of labelled videos, for the models that learn from what perception gives."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from rich.console import Console
from rich.progress import track

from shotbook import ShotbookError
from shotbook.models.weights import choose_weights
from shotbook.pipeline.badminton import court
from shotbook.pipeline.identity import short_hash
from shotbook.pipeline.places import LocalPlace
from shotbook.pipeline.seen import Ground
from shotbook.pipeline.segments import SegmentResult, perceive_video
from shotbook.pipeline.sports import Sport, Timeline
from shotbook.pipeline.spotting import BallSpotter
from shotbook.pipeline.takes import median_picture
from shotbook.pipeline.video import Video
from shotbook.pipeline.views import View, join_views
from shotbook.tune.badminton.rallies import Clip
from shotbook.tune.labels.groups import refuse_leak
from shotbook.tune.recipes.base import Sources

MIN_VIEW_S = 0.55


@dataclass(frozen=True)
class Perceived:
    clip: Clip
    view: View
    hit_times_s: np.ndarray  # Of all the clip's labelled shots, in this view or not.


def perceive_views(
    videos: list[Video], sources: Sources, sport: str = "badminton", ground: Ground = court.GROUND
) -> Iterator[tuple[np.ndarray, list[View]]]:
    """For each video, its frames' times and its views."""
    if not videos:
        return
    weights = choose_weights(Sport(sport).perception_models(), sources.weights)
    for chosen in weights.values():
        refuse_leak(chosen, sources.hold_out)
    perceiver, digests = Sport(sport).perceiver(weights), [chosen.digest for chosen in weights.values()]
    for video in track(videos, "Tracking", console=Console(stderr=True)):
        path = LocalPlace(sources.cache / f"{short_hash(sources.fingerprint(video.file.address), digests, sport)}.npz")
        if not path.exists():
            timeline, seen, losses = perceive_video(video, perceiver)
            if losses:
                raise ShotbookError(f"{video.file}: {losses[0]}, so its labels would be on the wrong frames")
            SegmentResult(timeline.times_s, seen).save(path)
        result = SegmentResult.load(path)
        views = join_views(result.seen, video.working_size_px, ground)
        yield result.times_s, [view for view in views if view.times_s[-1] - view.times_s[0] > MIN_VIEW_S]


def perceive_clips(clips: list[Clip], sources: Sources) -> Iterator[Perceived]:
    """Each view of each clip that has shot labels."""
    for (times_s, views), clip in zip(perceive_views([clip.video for clip in clips], sources), clips):
        assert clip.shots is not None
        if (frames := clip.shots["HitFrame"].to_numpy(int)).max(initial=0) >= len(times_s):
            raise ShotbookError(f"{clip.video.file}: a HitFrame is past its {len(times_s)} frames")
        yield from (Perceived(clip, view, times_s[frames]) for view in views if len(frames))


def spot_video(video: Video, spotter: BallSpotter) -> tuple[Timeline, np.ndarray]:
    """The ball's candidates alone. No court is needed, so any camera will do."""
    timeline, seen, _ = perceive_video(video, lambda take: {"ball": spotter(take, median_picture(take.greys))})
    return timeline, seen["ball"]
