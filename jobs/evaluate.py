"""`shotbook evaluate`."""

from collections.abc import Iterable, Sequence

import pyarrow as pa

from shotbook import ShotbookError
from shotbook.models.weights import MODELS, choose_weights
from shotbook.pipeline.inputs import StrPath, as_paths
from shotbook.pipeline.outputs import output_folder
from shotbook.pipeline.places import LocalPlace, cause_of
from shotbook.pipeline.sports import SPORTS, Sport, sport_of
from shotbook.tune.badminton.scores import BadmintonScorer
from shotbook.tune.cricket.scores import CricketScorer
from shotbook.tune.diving.scores import DivingScorer
from shotbook.tune.football.scores import FootballScorer
from shotbook.tune.labels.groups import in_groups
from shotbook.tune.registry import given_weights
from shotbook.tune.table_tennis.scores import TableTennisScorer

SCORERS = {
    "badminton": BadmintonScorer,
    "table-tennis": TableTennisScorer,
    "cricket": CricketScorer,
    "diving": DivingScorer,
    "football": FootballScorer,
}
SCORED_ALONE = ("shuttle", "detector", "pose", "ttstroke", "routine", "footballers", "pitch", "numbers")


def evaluate(
    target: str,
    data: StrPath | Iterable[StrPath],
    *,
    groups: Sequence[str] = (),
    weights: StrPath | Iterable[StrPath] = (),
    heads: Sequence[str] | None = None,
    out: StrPath | None = None,
) -> pa.Table:
    """Score a model or a sport on the labelled sets under `data`, one figure a row.

    `seen_in_training` and `seen_in_tuning` name the scored groups that the weights were trained or validated on.
    A figure says something about new footage only where both are `none`. Confusion matrices go to `out`.
    """
    if target not in (*MODELS, *SPORTS):
        raise ShotbookError(f"cannot evaluate {target!r}; there are {', '.join([*MODELS, *SPORTS])}")
    sport = Sport(target if target in SPORTS else sport_of(target))
    # The models that follow perception are scored with the rest of the analysis round them.
    models = () if target in SCORED_ALONE else sport.models(heads)
    chosen = choose_weights(models + (target,) * (target in MODELS), given_weights(weights))
    folder = None if out is None else output_folder(out)
    trained_on = {group for model in chosen.values() for group in model.groups}
    tuned_on = {group for model in chosen.values() for group in model.tuned_on}

    def among(scored: frozenset[str], names: set[str]) -> str:
        return ", ".join(sorted(group for group in scored if in_groups(group, names))) or "none"

    figures = list(getattr(SCORERS[sport.name](as_paths(data), groups, chosen), target.replace("-", "_"))())
    for name, content in (file for figure in figures for file in figure.files.items()):
        if folder:
            try:
                LocalPlace(folder / name).write(content)
            except OSError as error:
                raise ShotbookError(f"{folder / name}: cannot be written: {cause_of(error)}") from error
    rows = [
        {
            "figure": figure.name,
            "value": figure.value,
            "count": figure.count,
            "groups": ", ".join(sorted(figure.groups)),
            "seen_in_training": among(figure.groups, trained_on),
            "seen_in_tuning": among(figure.groups, tuned_on),
        }
        for figure in figures
    ]
    return pa.Table.from_pylist(rows)
