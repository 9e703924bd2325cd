"""Score the table tennis analysis, through the code that `analyze` runs."""

from collections import defaultdict
from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from shotbook.models.device import best_device
from shotbook.pipeline.table_tennis.names import TTSTROKE, TYPES, WINGS
from shotbook.pipeline.table_tennis.spans import SpanFinder
from shotbook.tune.figures import Figure, groups_of
from shotbook.tune.metrics import HIT_TOLERANCE_FRAMES, Counts, covered_iou, span_precision, time_counts
from shotbook.tune.scoring import Scorer, accuracy_figures, f1_figures, share_figure
from shotbook.tune.table_tennis.labels import SIDE_OF, TYPE_INDEX, Point, find_points
from shotbook.tune.table_tennis.mediaeval import find_actions
from shotbook.tune.table_tennis.tracked import TOLERANCE_S, label_pairs

# Where bounces alone are labelled, a serve is taken to be this long before its first, and a return after the last.
SERVE_BEFORE_S, RETURN_AFTER_S = 0.12, 0.18
MAP_IOUS = np.linspace(0.5, 0.95, 10)


class TableTennisScorer(Scorer):
    def table_tennis(self) -> Iterator[Figure]:
        analyse = self.analyser("table-tennis")
        results: dict[str, list[tuple[Point, Any]]] = defaultdict(list)
        for point in self.chosen(find_points(self.roots), "labelled table tennis videos"):
            ball, shots, courts = map(analysed := analyse(point.video), ("ball", "shots", "courts"))
            for name, result in [("table", len(courts) > 0), *_compare(point, analysed.times_s, ball, shots)]:
                results[name].append((point, result))
        for name, unit in (("bounce", "bounces"), ("stroke", "strokes"), ("stroke_between_bounces", "placed strokes")):
            yield from f1_figures(name, results[name], unit, "clips")
        for name, classes in (("wing", WINGS), ("type", TYPES)):
            yield from accuracy_figures(name, results[name], classes, "found strokes")
            yield from accuracy_figures(f"trimmed_{name}", results[f"trimmed_{name}"], classes, "clips of one stroke")
        for name, figure in (
            ("trimmed", "trimmed_stroke_found"),
            ("outcome", "last_outcome_accuracy"),
            ("table", "table_found"),
        ):
            if rights := [right for _, right in results[name]]:
                yield share_figure(figure, rights, "clips", groups_of(results[name]))

    table = ball = bounces = technique = table_tennis

    def ttstroke(self) -> Iterator[Figure]:
        finder, classed, detected = SpanFinder(self.weights["ttstroke"], best_device()), [], []
        for item in self.chosen(find_actions(self.roots), "videos with TTStroke-21's labels"):
            spans_s, chances = finder(item.video)
            if item.trimmed:
                found = chances[chances[:, 0].argmin()].argmax() if len(chances) else 0
                classed.append((item, (int(item.rows[0, 2]), int(found))))
            else:
                detected.append((item, (np.c_[spans_s, 1 - chances[:, 0]], item.rows[item.rows[:, 2] != 0, :2])))
        yield from accuracy_figures("ttstroke", classed, TTSTROKE, "clips")
        if videos := [pair for _, pair in detected]:
            both_s, either_s = np.sum([covered_iou(found[:, :2], true) for found, true in videos], 0)
            about = f"{sum(len(true) for _, true in videos)} strokes in {len(videos)} videos", groups_of(detected)
            yield Figure("temporal_iou", float(both_s / either_s) if either_s else None, *about)
            yield Figure("map", float(np.mean([span_precision(videos, least) for least in MAP_IOUS])), *about)
            yield Figure("ap_at_half", span_precision(videos, 0.5), *about)


def _compare(point: Point, times_s: np.ndarray, ball: pd.DataFrame, shots: pd.DataFrame) -> Iterator[tuple[str, Any]]:
    found_s = shots["time_s"].to_numpy()
    if point.bounce_frames is not None:
        yield "bounce", time_counts(ball["frame"][ball["bounce"]].to_numpy(), point.bounce_frames, HIT_TOLERANCE_FRAMES)
        bounces_s = times_s[point.bounce_frames.clip(max=len(times_s) - 1)]
        placed_s = np.r_[bounces_s[0] - SERVE_BEFORE_S, bounces_s[1:-1] + RETURN_AFTER_S]
        unlabelled = (found_s > bounces_s[-1] - 0.05) & (found_s < bounces_s[-1] + 0.8)  # A last stroke that missed.
        yield "stroke_between_bounces", time_counts(found_s[~unlabelled], placed_s[placed_s >= 0], TOLERANCE_S)
    if point.strokes is None:
        return
    ours, theirs = label_pairs(point.strokes, times_s, found_s, shots["hitter"].map(SIDE_OF).to_numpy(float))
    yield ("trimmed", len(ours) > 0) if point.trimmed else ("stroke", Counts(len(ours), len(shots), len(point.strokes)))
    for name, column, codes in (("wing", "backhand", {False: 0, True: 1}), ("type", "type", TYPE_INDEX)):
        answers = dict(zip(theirs, shots[column].iloc[ours].map(codes).fillna(-1).astype(int)))
        for index in range(len(point.strokes)) if point.trimmed else theirs:
            if (true := point.strokes[column][index]) >= 0:
                yield "trimmed_" * point.trimmed + name, (true, answers.get(index, -1))
    if point.last_hitter_won is not None:
        expected = [(point.strokes.size - 1, "winner" if point.last_hitter_won else "error")]
        yield "outcome", [*zip(theirs, shots["outcome"].iloc[ours])][-1:] == expected
