"""Score the badminton analysis and each of its models, through the code that `analyze` runs."""

from collections.abc import Iterator

import numpy as np
import pandas as pd
import torch
from torch.utils.flop_counter import FlopCounterMode

from shotbook.models import shuttle
from shotbook.models.device import best_device
from shotbook.pipeline.badminton import court
from shotbook.pipeline.badminton.heads import Heads
from shotbook.pipeline.ball import follow_ball
from shotbook.pipeline.geometry import project
from shotbook.pipeline.spotting import BallSpotter
from shotbook.tune.badminton.rallies import Clip, find_clips
from shotbook.tune.badminton.shot_scores import track_figures, video_figures
from shotbook.tune.badminton.shots import hit_rows
from shotbook.tune.badminton.tracks import find_tracked_rallies
from shotbook.tune.figures import Figure, groups_of
from shotbook.tune.metrics import Counts, hit_counts, point_counts
from shotbook.tune.people_scores import PeopleScorer
from shotbook.tune.perceived import spot_video
from shotbook.tune.scoring import f1_figures


class BadmintonScorer(PeopleScorer):
    def badminton(self) -> Iterator[Figure]:
        analyse = self.analyser("badminton")
        shuttles, hits, strokes, corners = [], [], [], []
        for clip in self.chosen(find_clips(self.roots), "labelled clips"):
            ball, shots, courts = map(analyse(clip.video), ("ball", "shots", "courts"))
            if clip.shuttle_px is not None:
                observed = ball[ball["observed"]]
                shuttles.append((clip, _shuttle_counts(clip, observed["frame"], observed[["x_px", "y_px"]].to_numpy())))
            if clip.shots is not None:
                found = np.c_[shots["frame"], shots["hitter"] == "near"]
                hits.append((clip, hit_counts(found, hit_rows(clip.shots))))
                strokes.append((clip, shots))
            if clip.corners_px is not None:
                errors_px = np.full(4, np.inf)
                if len(courts):
                    longest = courts["to_pixels"][(courts["last_frame"] - courts["frame"]).idxmax()]
                    misses_px = project(longest.reshape(3, 3), court.CORNERS_M) - clip.corners_px
                    errors_px = np.linalg.norm(misses_px * 720 / clip.video.height_px, axis=1)
                corners.append((clip, errors_px))
        yield from f1_figures("shuttle", shuttles, "points", "clips")
        yield from f1_figures("hit", hits, "hits", "clips")
        if hits:
            right = np.mean([counts.found == counts.true for _, counts in hits])
            yield Figure("right_shot_count", float(right), f"{len(hits)} clips", groups_of(hits))
            yield from video_figures(strokes)
        if corners:
            errors_px = np.concatenate([errors for _, errors in corners])
            count = f"{len(errors_px)} corners in {len(corners)} clips"
            yield Figure("corner_error_median_px", float(np.median(errors_px)), count, groups_of(corners))

    def hits(self) -> Iterator[Figure]:
        return (figure for figure in self.badminton() if figure.name.startswith(("hit", "right_shot")))

    def strokes(self) -> Iterator[Figure]:
        """On pose tracks, which have far more labels than videos do. With none in the data, from video."""
        if posed := [rally for rally in find_tracked_rallies(self.roots) if rally.cut_short]:
            return track_figures(self.chosen(posed, "tracked rallies"), Heads(self.weights))
        return self.badminton()

    sequence = strokes
    swing = feet = lines = badminton

    def shuttle(self) -> Iterator[Figure]:
        spotter = BallSpotter(self.weights["shuttle"], best_device())
        scored = []
        labelled = [clip for clip in find_clips(self.roots) if clip.shuttle_px is not None]
        for clip in self.chosen(labelled, "videos with a NAME_ball.csv"):
            timeline, sightings = spot_video(clip.video, spotter)
            points_px, observed = follow_ball(sightings)
            counts = _shuttle_counts(clip, timeline.frames[observed], points_px[observed] * clip.video.to_source)
            scored.append((clip, counts))
        yield from f1_figures("shuttle", scored, "points", "clips")
        network = self.weights["shuttle"].load()
        with FlopCounterMode(display=False) as counter, torch.no_grad():
            network(torch.zeros(1, shuttle.FRAMES_IN + 1, 368, 640))
        yield Figure("shuttle_gflops_per_frame", counter.get_total_flops() / shuttle.FRAMES_OUT / 1e9)


def _shuttle_counts(clip: Clip, frames: np.ndarray, points_px: np.ndarray) -> Counts:
    """In the pixels of a 720p picture, on the frames that have a label row."""
    assert clip.shuttle_px is not None
    found_px = pd.DataFrame(points_px, np.asarray(frames)).reindex(clip.shuttle_px.index).to_numpy(float)
    return point_counts(found_px / clip.video.to_source, clip.shuttle_px.to_numpy() / clip.video.to_source)
