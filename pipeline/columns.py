"""Groups of columns that any sport may write."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from shotbook.pipeline.sports import Columns, Timeline

EDGES = ["left_px", "top_px", "right_px", "bottom_px"]


def span_columns(spans_s: np.ndarray, timeline: Timeline) -> Columns:
    first, last = map(timeline.columns, spans_s.T)
    return {
        "start_s": first["time_s"],
        "end_s": last["time_s"],
        "start_frame": first["frame"],
        "end_frame": last["frame"],
    }


def box_columns(boxes_px: np.ndarray, to_source: np.ndarray) -> Columns:
    return dict(zip(EDGES, (boxes_px * np.tile(to_source, 2)).T))


def body_columns(boxes_px: np.ndarray, points: np.ndarray, to_source: np.ndarray) -> Columns:
    return box_columns(boxes_px, to_source) | {"role": "player", "keypoints": points * [*to_source, 1]}


def class_columns(name: str, chances: np.ndarray, classes: Sequence[Any]) -> Columns:
    confidences = chances.max(1)
    chosen = [None if np.isnan(sure) else classes[index] for index, sure in zip(chances.argmax(1), confidences)]
    return {name: chosen, f"{name}_confidence": confidences}
