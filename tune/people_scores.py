"""Score the detector and the pose network, which three sports share."""

import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from shotbook.models import detector
from shotbook.models.device import best_device
from shotbook.pipeline.people import PeopleDetector
from shotbook.pipeline.poses import PoseEstimator
from shotbook.tune.figures import Figure, groups_of
from shotbook.tune.labels.people import find_pictures
from shotbook.tune.labels.pictures import Picture
from shotbook.tune.metrics import SURE_SCORE, Counts, box_counts
from shotbook.tune.scoring import Scorer, f1_figures

DETECTED_HEIGHT_PX = 70
POSE_TOLERANCE = 0.05  # Of the longer side of the person's box.


class PeopleScorer(Scorer):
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
