"""Score the cricket analysis, through the code that `analyze` runs."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import pandas as pd

from shotbook.pipeline.cricket import TYPES
from shotbook.pipeline.video import Video
from shotbook.tune.cricket.labels import Shot, find_shots
from shotbook.tune.figures import Figure, groups_of
from shotbook.tune.metrics import Counts, time_counts
from shotbook.tune.scoring import Scorer, accuracy_figures, f1_figures

MOMENT_TOLERANCE_S = 0.4


class CricketScorer(Scorer):
    def cricket(self) -> Iterator[Figure]:
        analyse = self.analyser("cricket")

        def analysed(video: Video) -> pd.DataFrame:
            return analyse(video)("shots")

        shots = [
            shot for shot in self.chosen(find_shots(self.roots), "cricket pictures or clips") if not shot.types.all()
        ]
        pictures = [(shot, _answer(shot, analysed(shot.video))) for shot in shots if shot.still]
        yield from accuracy_figures("picture", pictures, TYPES, "pictures")
        yield from _class_figures(pictures)
        mirrored = [
            (shot, _answer(shot, analysed(replace(shot.video, mirrored=not shot.video.mirrored))))
            for shot, _ in pictures
        ]
        yield from accuracy_figures("mirrored_picture", mirrored, TYPES, "pictures")
        clips = [(shot, analysed(shot.video)) for shot in shots if not shot.still]
        yield from accuracy_figures("clip", [(shot, _answer(shot, rows)) for shot, rows in clips], TYPES, "clips")
        moments = [(shot, _moment_counts(shot.moments, rows)) for shot, rows in clips if shot.moments is not None]
        yield from f1_figures("moment", moments, "strokes of moments.csv", "clips")

    batting = cricket


def _answer(shot: Shot, rows: pd.DataFrame) -> tuple[int, int]:
    """The true class, which for a label that allows several is the found one if that is among them; and the found."""
    found = TYPES.index(rows["type"][rows["confidence"].idxmax()]) if len(rows) else -1
    return found if found >= 0 and shot.types[found] else int(shot.types.argmax()), found


def _class_figures(results: list[tuple[Shot, tuple[int, int]]]) -> Iterator[Figure]:
    true, found = np.reshape([pair for _, pair in results], (-1, 2)).T
    counts = {
        TYPES[index]: Counts(
            *(int(flags.sum()) for flags in ((true == index) & (found == index), found == index, true == index))
        )
        for index in np.unique(true)
    }
    if counts:
        macro_f1 = float(np.mean([each.f1 or 0 for each in counts.values()]))
        yield Figure("picture_macro_f1", macro_f1, f"{len(counts)} classes", groups_of(results))
    for name, each in counts.items():
        groups = groups_of([result for result in results if TYPES[result[1][0]] == name])
        yield Figure(f"{name}_precision", each.precision, f"{each.matched} of {each.found} pictures", groups)
        yield Figure(f"{name}_recall", each.recall, f"{each.matched} of {each.true} pictures", groups)


def _moment_counts(moments: np.ndarray, rows: pd.DataFrame) -> Counts:
    """Rows in a span that is not sure to be a stroke count neither way."""
    found_s, unsure = rows["time_s"].to_numpy(), moments[moments[:, 2] == 0]
    excused = ((found_s[:, None] >= unsure[:, 0]) & (found_s[:, None] <= unsure[:, 1])).any(1)
    return time_counts(found_s[~excused], moments[moments[:, 2] > 0, 0], MOMENT_TOLERANCE_S)
