"""Score the diving analysis from video alone, through the code that `analyze` runs."""

from collections import Counter
from collections.abc import Iterator
from functools import cache

import numpy as np
import pandas as pd
from scipy.stats import spearmanr

from shotbook.models.device import best_device
from shotbook.pipeline.diving.judging import RoutineJudge
from shotbook.pipeline.diving.reels import whole_reel
from shotbook.tune.diving.labels import Performance, find_performances
from shotbook.tune.figures import Figure
from shotbook.tune.metrics import Counts
from shotbook.tune.scoring import Scorer, f1_figures, share_figure

PLAIN_WORDS = frozenset("a an and the in into of on to with".split())  # noqa: SIM905


class DivingScorer(Scorer):
    def diving(self) -> Iterator[Figure]:
        items, analyse = self.chosen(find_performances(self.roots), "scored dives"), self.analyser("diving")
        rows_of = cache(lambda file: analyse(videos[file])("dives"))
        videos = {item.video.file: item.video for item in items}
        within = [(rows := rows_of(item.video.file))[rows["take_off_s"].between(*item.span_s)] for item in items]
        counts = [(item, Counts(min(1, len(rows)), len(rows), 1)) for item, rows in zip(items, within)]
        yield from f1_figures("dive", counts, "dives", "labelled spans")
        found = pd.concat([rows.reset_index(drop=True).reindex([0]) for rows in within], ignore_index=True)
        groups, scores = frozenset(item.group for item in items), np.array([item.score for item in items])
        executions = scores / 3 / [item.difficulty for item in items]

        yield share_figure("scored_share", found["score"].notna(), "dives", groups)
        yield _spearman("score", found["score"], scores, groups)
        yield _spearman("execution", found["execution"], executions, groups)
        yield Figure("score_median_error", (found["score"] - scores).abs().median(), "points", groups)
        yield share_figure(
            "in_interval", (found["score_low"] <= scores) & (scores <= found["score_high"]), "dives", groups
        )
        yield share_figure(
            "code_accuracy",
            [code == item.dive.code for item, code in zip(items, found["code"]) if item.dive],
            "dives",
            groups,
        )
        for column, true_s in zip(("take_off_s", "entry_s"), np.transpose([item.flight_s for item in items])):
            if len(errors_s := (found[column] - true_s).abs().dropna()):
                yield Figure(f"median_error_{column}", errors_s.median(), f"{len(errors_s)} dives", groups)
        yield from _caption_figures(items, found["caption"].fillna("").tolist(), groups)

    phases = judge = diving

    def routine(self) -> Iterator[Figure]:
        items = self.chosen(find_performances(self.roots), "scored clips")
        judge = RoutineJudge(self.weights["routine"], best_device())
        found = pd.Series([judge(whole_reel(item.video, *item.span_s)) for item in items])
        true = np.array([item.score for item in items])
        yield _spearman("score", found, true, frozenset(item.group for item in items))


def _spearman(name: str, found: pd.Series, true: np.ndarray, groups: frozenset[str]) -> Figure:
    known = found.notna().to_numpy() & np.isfinite(true)
    value = float(spearmanr(found[known], true[known])[0]) if known.sum() > 2 else None
    return Figure(f"{name}_spearman", value, f"{known.sum()} of {len(true)}", groups)


def _caption_figures(items: list[Performance], captions: list[str], groups: frozenset[str]) -> Iterator[Figure]:
    """The share of a caption's words that the commentator said too; and of the best one caption for every dive."""
    pairs = [(_words(caption), _words(item.caption)) for caption, item in zip(captions, items) if item.caption]

    def precision(said: set[str], heard: set[str]) -> float:
        return len(said & heard) / max(1, len(said))

    if pairs:
        constants = Counter(frozenset(said) for said, _ in pairs)
        means = {said: np.mean([precision(set(said), heard) for _, heard in pairs]) for said in constants}
        for name, value in {
            "caption_precision": np.mean([precision(*pair) for pair in pairs]),
            "commonest_caption_precision": means[constants.most_common(1)[0][0]],
            "best_constant_caption_precision": max(means.values()),
        }.items():
            yield Figure(name, float(value), f"{len(pairs)} commentaries", groups)


def _words(text: str) -> set[str]:
    return {word.strip(".,").removesuffix("s") for word in text.lower().split() if word.strip(".,") not in PLAIN_WORDS}
