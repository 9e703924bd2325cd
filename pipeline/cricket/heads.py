"""From the frames in which a stroke is being played to one row for each stroke."""

from collections.abc import Mapping

import numpy as np
from scipy.special import softmax

from shotbook.models.weights import Weights
from shotbook.pipeline.columns import body_columns, class_columns, span_columns
from shotbook.pipeline.cricket import TYPES
from shotbook.pipeline.cricket.seen import BATTER, EVEN_CHANCE
from shotbook.pipeline.geometry import resample
from shotbook.pipeline.sports import Findings, Seen, Timeline
from shotbook.pipeline.video import Video

NO_STROKE = "no batter was seen playing a stroke"
MAX_PAUSE_S = 0.6  # Within one stroke.
MIN_EVIDENCE = 0.75  # Summed over a stroke's frames. Lower takes a fielder's stoop for a stroke.
BEGUN_SHARE = 0.9  # Of a stroke's best chance. The backlift before it looks a little like one too.
FADING_S = 1.0  # A follow-through that is held tells less than the contact.


def strokes_in(batters: np.ndarray, still: bool) -> list[np.ndarray]:
    playing = batters[batters["playing"] >= EVEN_CHANCE]
    runs = np.split(playing, np.flatnonzero(np.diff(playing["time_s"]) > MAX_PAUSE_S) + 1)
    runs = [run for run in runs if run["playing"].sum() >= (EVEN_CHANCE if still else MIN_EVIDENCE)]
    return [run[np.argmax(run["playing"] >= BEGUN_SHARE * run["playing"].max()) :] for run in runs]


class Heads:
    def __init__(self, weights: Mapping[str, Weights]) -> None:
        """All the networks have run in perception."""

    def __call__(self, video: Video, timeline: Timeline, seen: Seen) -> Findings:
        findings, strokes = Findings(), strokes_in(seen.get("batters", np.zeros(0, BATTER)), len(timeline.times_s) == 1)
        for number, rows in enumerate(strokes, 1):
            span_s = rows["time_s"][[0, -1]]
            shares = rows["playing"] * np.exp((span_s[0] - rows["time_s"]) / FADING_S)
            shot = {"shot": number, "track": number, "confidence": [float(rows["playing"].max())]}
            shot |= class_columns("type", softmax(np.average(rows["type_logits"], 0, shares))[None], TYPES)
            findings.add("shots", timeline.columns(span_s[:1]) | span_columns(span_s[None], timeline) | shot)
            first, last = timeline.nearest(span_s)
            times_s = timeline.times_s[first : last + 1]
            boxes_px, points = (
                resample(rows["time_s"], rows[name], times_s, MAX_PAUSE_S + 0.01) for name in ("box_px", "keypoints")
            )
            findings.add(
                "people",
                timeline.columns(times_s) | body_columns(boxes_px, points, video.to_source) | {"track": number},
            )
        findings.notes += [] if strokes else [NO_STROKE]
        return findings
