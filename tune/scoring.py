"""What every sport's scorer shares."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from shotbook import ShotbookError
from shotbook.models.weights import Weights
from shotbook.pipeline.segments import perceive_video
from shotbook.pipeline.sports import Findings, Sport
from shotbook.pipeline.tables import build_table
from shotbook.pipeline.video import Video
from shotbook.tune.figures import Figure, Grouped, groups_of
from shotbook.tune.labels.groups import in_groups
from shotbook.tune.metrics import Counts
from shotbook.tune.validation import confusion_csv, confusion_png


@dataclass(frozen=True)
class Analysed:
    times_s: np.ndarray  # Of every frame.
    findings: Findings

    def __call__(self, table: str) -> pd.DataFrame:
        return build_table(table, self.findings.batches.get(table, []), {}).to_pandas()


@dataclass(frozen=True)
class Scorer:
    """A subclass has a method for its sport and for each of its models, which yields figures."""

    roots: list[Path]
    groups: Sequence[str]
    weights: Mapping[str, Weights]

    def analyser(self, sport: str) -> Callable[[Video], Analysed]:
        """What `analyze` does, in this process."""
        perceiver, heads = Sport(sport).perceiver(self.weights), Sport(sport).heads(self.weights)

        def analyse(video: Video) -> Analysed:
            timeline, seen, _ = perceive_video(video, perceiver)
            return Analysed(timeline.times_s, heads(video, timeline, seen))

        return analyse

    def chosen[Item: Grouped](self, items: list[Item], what: str) -> list[Item]:
        if not items:
            raise ShotbookError(f"{', '.join(map(str, self.roots))}: no {what} found")
        for name in self.groups:
            if not any(in_groups(item.group, [name]) for item in items):
                raise ShotbookError(f"--groups {name}: the data has only {sorted({item.group for item in items})}")
        return [item for item in items if not self.groups or in_groups(item.group, self.groups)]


def share_figure(name: str, right: ArrayLike, unit: str, groups: Iterable[str]) -> Figure:
    count, total = int(np.sum(right)), np.size(right)
    return Figure(name, count / total if total else None, f"{count} of {total} {unit}", frozenset(groups))


def f1_figures(name: str, results: Sequence[tuple[Grouped, Counts]], unit: str, of: str) -> Iterator[Figure]:
    total = sum((counts for _, counts in results), Counts())
    for measure in ("f1", "precision", "recall") if results else ():
        count = f"{total.true} {unit} in {len(results)} {of}"
        yield Figure(f"{name}_{measure}", getattr(total, measure), count, groups_of(results))


def accuracy_figures(
    name: str, results: Sequence[tuple[Grouped, tuple[int, int]]], classes: Sequence[str], unit: str
) -> Iterator[Figure]:
    """From each item's true class and found one. A found class of -1 is no answer, which is wrong."""
    if results:
        (true, found), names = np.array([pair for _, pair in results]).T, [*classes, "none"]
        found = found % len(names)
        files = {f"{name}_confusion.csv": confusion_csv(true, found, names)}
        files[f"{name}_confusion.png"] = confusion_png(true, found, names)
        count = f"{np.sum(true == found)} of {len(results)} {unit}"
        yield Figure(f"{name}_accuracy", float(np.mean(true == found)), count, groups_of(results), files)
