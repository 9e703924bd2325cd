"""How predictions are compared with labels."""

from dataclasses import dataclass

import numpy as np
from scipy.optimize import linear_sum_assignment

from shotbook.pipeline.geometry import box_iou, span_iou

SHUTTLE_TOLERANCE_PX = 10
HIT_TOLERANCE_FRAMES = 2
SURE_SCORE = 0.35  # A box that scores less does not count as found.


@dataclass(frozen=True)
class Counts:
    matched: int = 0
    found: int = 0
    true: int = 0

    def __add__(self, other: Counts) -> Counts:
        return Counts(self.matched + other.matched, self.found + other.found, self.true + other.true)

    @property
    def precision(self) -> float | None:
        return self.matched / self.found if self.found else None

    @property
    def recall(self) -> float | None:
        return self.matched / self.true if self.true else None

    @property
    def f1(self) -> float | None:
        return 2 * self.matched / (self.found + self.true) if self.found + self.true else None

    def figures(self) -> dict[str, float]:
        return {
            "f1": self.f1 or 0.0,
            "precision": self.precision or 0.0,
            "recall": self.recall or 0.0,
            "labels": self.true,
        }


def point_counts(found_px: np.ndarray, true_px: np.ndarray) -> Counts:
    """Frame by frame, with NaN for no point. A point in the wrong place is both a false point and a miss."""
    close = np.linalg.norm(found_px - true_px, axis=1) <= SHUTTLE_TOLERANCE_PX
    return Counts(int(close.sum()), int(np.isfinite(found_px[:, 0]).sum()), int(np.isfinite(true_px[:, 0]).sum()))


def hit_pairs(found: np.ndarray, true: np.ndarray) -> np.ndarray:
    """The matches' indices in each of two arrays of frame and side. A match needs the right side, and is made once."""
    apart = np.abs(found.reshape(-1, 1, 2) - true.reshape(1, -1, 2))
    return _pair_off((apart[..., 0] <= HIT_TOLERANCE_FRAMES) & (apart[..., 1] == 0))


def hit_counts(found: np.ndarray, true: np.ndarray) -> Counts:
    return Counts(hit_pairs(found, true).shape[1], len(found), len(true))


def time_pairs(found: np.ndarray, true: np.ndarray, tolerance: float) -> np.ndarray:
    """The indices in each of as many matches as can be made, and of those the closest."""
    apart = np.abs(found[:, None] - true) / tolerance
    return _pair_off((apart <= 1) * (1 - apart / 1000))


def time_counts(found: np.ndarray, true: np.ndarray, tolerance: float) -> Counts:
    return Counts(time_pairs(found, true, tolerance).shape[1], len(found), len(true))


def box_pairs(found_px: np.ndarray, true_px: np.ndarray) -> np.ndarray:
    """The indices in each of as many matches at an IoU of 0.5 as can be made, and of those the closest."""
    overlaps = box_iou(found_px, true_px)
    return _pair_off((overlaps >= 0.5) * (1 + overlaps / 1000))


def box_counts(found_px: np.ndarray, true_px: np.ndarray) -> Counts:
    return Counts(box_pairs(found_px, true_px).shape[1], len(found_px), len(true_px))


def calibration_error(right: np.ndarray, confidences: np.ndarray) -> float:
    """The mean gap between confidence and accuracy, over ten equal bands of confidence."""
    return float(np.abs(np.bincount((confidences * 10).clip(0, 9).astype(int), right - confidences)).sum() / len(right))


def _pair_off(allowed: np.ndarray) -> np.ndarray:
    rows, columns = linear_sum_assignment(allowed, maximize=True)
    return np.array([rows, columns])[:, allowed[rows, columns] > 0]


def covered_iou(found: np.ndarray, true: np.ndarray) -> tuple[float, float]:
    """The time that both sets of spans cover, and the time that either does."""
    edges = np.unique(np.r_[found.ravel(), true.ravel()])
    ours, theirs = (
        np.searchsorted(np.sort(spans[:, 0]), edges[:-1], "right")
        > np.searchsorted(np.sort(spans[:, 1]), edges[:-1], "right")
        for spans in (found, true)
    )
    return float(np.diff(edges) @ (ours & theirs)), float(np.diff(edges) @ (ours | theirs))


def span_precision(videos: list[tuple[np.ndarray, np.ndarray]], min_iou: float) -> float:
    """Average precision, from each video's found rows of start, end and score, and true rows of start and end."""
    marks = []
    for found, true in videos:
        overlaps = span_iou((found := found[np.argsort(-found[:, 2], kind="stable")])[:, :2], true)
        for score, row in zip(found[:, 2], overlaps):
            marks.append((score, right := row.max(initial=0) >= min_iou))
            if right:
                overlaps[:, row.argmax()] = 0
    rights = np.array([right for _, right in sorted(marks, key=lambda mark: -mark[0])], bool)
    precisions = np.maximum.accumulate((rights.cumsum() / np.arange(1, len(rights) + 1))[::-1])[::-1]
    return float(precisions[rights].sum() / max(1, sum(len(true) for _, true in videos)))
