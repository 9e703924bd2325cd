"""Projection and interpolation, for every sport."""

import numpy as np


def project(matrix: np.ndarray, points: np.ndarray) -> np.ndarray:
    """Apply a 3x3 homography to (..., 2) points, or a 3x4 camera to (..., 3) points."""
    mapped = points @ matrix[:, :-1].T + matrix[:, -1]
    return mapped[..., :2] / mapped[..., 2:]


def resample(times_s: np.ndarray, values: np.ndarray, at_s: np.ndarray, max_gap_s: float) -> np.ndarray:
    """Interpolate rows of values in time: NaN outside the samples, and within gaps longer than max_gap_s."""
    result = np.full((len(at_s), *values.shape[1:]), np.nan, np.float32)
    if len(times_s) == 0:
        return result
    tolerance_s = 1e-3
    before = np.searchsorted(times_s, at_s + tolerance_s) - 1
    after = np.searchsorted(times_s, at_s - tolerance_s)
    known = np.flatnonzero((before >= 0) & (after < len(times_s)))
    known = known[times_s[after[known]] - times_s[before[known]] <= max_gap_s]
    before, after = before[known], np.maximum(after[known], before[known])
    share = (at_s[known] - times_s[before]) / np.maximum(times_s[after] - times_s[before], tolerance_s)
    share = share.reshape(-1, *[1] * (values.ndim - 1))
    result[known] = values[before] + share * (values[after] - values[before])
    return result


def centres_px(boxes_px: np.ndarray) -> np.ndarray:
    return (boxes_px[..., :2] + boxes_px[..., 2:4]) / 2


def box_iou(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """Intersection over union of every pair of left, top, right, bottom boxes."""
    low = np.maximum(first[:, None, :2], second[:, :2])
    high = np.minimum(first[:, None, 2:4], second[:, 2:4])
    shared = (high - low).clip(0).prod(-1)
    areas = [(boxes[:, 2:4] - boxes[:, :2]).prod(-1) for boxes in (first, second)]
    return shared / np.maximum(areas[0][:, None] + areas[1] - shared, 1e-9)


def runs(mask: np.ndarray) -> list[slice]:
    """The stretches where a mask is true."""
    edges = np.flatnonzero(np.diff(mask, prepend=False, append=False))
    return [slice(int(start), int(stop)) for start, stop in edges.reshape(-1, 2)]


def span_iou(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """The same for spans, as rows of start and end."""
    return box_iou(*(np.insert(spans.astype(float), [1, 2], [0, 1], axis=1) for spans in (first, second)))
