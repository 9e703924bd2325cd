"""Score the badminton analysis and each of its models, through the code that `analyze` runs."""

import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd
import torch
from torch.utils.flop_counter import FlopCounterMode

from shotbook.models import detector, shuttle
from shotbook.models.device import best_device
from shotbook.pipeline.badminton import court
from shotbook.pipeline.badminton.heads import Heads
from shotbook.pipeline.badminton.perceive import Perceiver
from shotbook.pipeline.ball import BallSpotter, follow_ball
from shotbook.pipeline.geometry import project
from shotbook.pipeline.people import PeopleDetector
from shotbook.pipeline.poses import PoseEstimator
from shotbook.pipeline.segments import perceive_video
from shotbook.pipeline.tables import build_table
from shotbook.pipeline.takes import median_picture
from shotbook.tune.figures import Figure, groups_of
from shotbook.tune.labels.people import find_pictures
from shotbook.tune.labels.pictures import Picture
from shotbook.tune.labels.rallies import Clip, find_clips
from shotbook.tune.labels.shots import hit_rows
from shotbook.tune.labels.tracks import find_tracked_rallies
from shotbook.tune.metrics import SURE_SCORE, Counts, box_counts, hit_counts, point_counts
from shotbook.tune.scoring import Scorer, f1_figures
from shotbook.tune.shot_scores import track_figures, video_figures

DETECTED_HEIGHT_PX = 70
POSE_TOLERANCE = 0.05  # Of the longer side of the person's box.


class BadmintonScorer(Scorer):
    def badminton(self) -> Iterator[Figure]:
        perceiver, heads = Perceiver(self.weights), Heads(self.weights)
        shuttles, hits, strokes, corners = [], [], [], []
        for clip in self.chosen(find_clips(self.roots), "labelled clips"):
            findings = heads(clip.video, *perceive_video(clip.video, perceiver)[:2])
            ball, shots, courts = (
                build_table(name, findings.batches.get(name, []), {}).to_pandas()
                for name in ("ball", "shots", "courts")
            )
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
        """With no court needed, so any camera can be scored."""
        spotter = BallSpotter(self.weights["shuttle"], best_device())
        scored = []
        labelled = [clip for clip in find_clips(self.roots) if clip.shuttle_px is not None]
        for clip in self.chosen(labelled, "videos with a NAME_ball.csv"):
            timeline, seen, _ = perceive_video(clip.video, lambda take: {"": spotter(take, median_picture(take.greys))})
            points_px, observed = follow_ball(seen[""])
            counts = _shuttle_counts(clip, timeline.frames[observed], points_px[observed] * clip.video.to_source)
            scored.append((clip, counts))
        yield from f1_figures("shuttle", scored, "points", "clips")
        network = self.weights["shuttle"].load()
        with FlopCounterMode(display=False) as counter, torch.no_grad():
            network(torch.zeros(1, shuttle.FRAMES_IN + 1, 368, 640))
        yield Figure("shuttle_gflops_per_frame", counter.get_total_flops() / shuttle.FRAMES_OUT / 1e9)

    def detector(self) -> Iterator[Figure]:
        find = PeopleDetector(self.weights["detector"], best_device())
        scored: dict[tuple[str, int], list[tuple[Picture, Counts]]] = {}
        with tempfile.TemporaryDirectory() as cache:
            boxed = [picture for picture in find_pictures(self.roots, Path(cache)) if picture.all_people_boxed]
            for picture in self.chosen(boxed, "pictures with people boxes"):
                rgb, true = picture.rgb(), picture.boxes_px
                # In analysis the court sets the scale. Here the tallest labelled person does.
                scale = min(1.0, DETECTED_HEIGHT_PX / (true[:, 3] - true[:, 1]).max(initial=1) * 1.3)
                found = find([rgb], np.array([0, 0, *rgb.shape[1::-1]]), scale)[0]
                found = found[found[:, 4] > SURE_SCORE]
                for kind in np.union1d(true[:, 4], [detector.PERSON]).astype(int):
                    counts = box_counts(found[found[:, 5] == kind], true[true[:, 4] == kind])
                    scored.setdefault((_suffix(picture), kind), []).append((picture, counts))
        for (suffix, kind), results in sorted(scored.items()):
            yield from f1_figures(("person", "racket")[kind] + suffix, results, "boxes", "pictures")

    def pose(self) -> Iterator[Figure]:
        estimate = PoseEstimator(self.weights["pose"], best_device())
        scored: dict[str, list[tuple[Picture, np.ndarray]]] = {}
        with tempfile.TemporaryDirectory() as cache:
            posed = [picture for picture in find_pictures(self.roots, Path(cache)) if picture.poses]
        for picture in self.chosen(posed, "people with keypoints"):
            rgb = picture.rgb()
            for (box_px, true_px), found in zip(picture.poses, estimate([(rgb, box) for box, _ in picture.poses])):
                errors = np.linalg.norm(found[:, :2] - true_px, axis=1) / (box_px[2:] - box_px[:2]).max()
                scored.setdefault(_suffix(picture), []).append((picture, errors[np.isfinite(errors)]))
        for suffix, results in sorted(scored.items()):
            errors = np.concatenate([errors for _, errors in results])
            count = f"{len(errors)} points of {len(results)} people"
            yield Figure(f"keypoint{suffix}_pck", float((errors < POSE_TOLERANCE).mean()), count, groups_of(results))


def _suffix(picture: Picture) -> str:
    return "_vs_teacher" if picture.model_labelled else ""


def _shuttle_counts(clip: Clip, frames: np.ndarray, points_px: np.ndarray) -> Counts:
    """In the pixels of a 720p picture, on the frames that have a label row."""
    assert clip.shuttle_px is not None
    found_px = pd.DataFrame(points_px, np.asarray(frames)).reindex(clip.shuttle_px.index).to_numpy(float)
    return point_counts(found_px / clip.video.to_source, clip.shuttle_px.to_numpy() / clip.video.to_source)
