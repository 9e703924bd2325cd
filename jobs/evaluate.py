"""`shotbook evaluate`."""

from collections.abc import Iterable, Sequence

import pyarrow as pa

from shotbook import ShotbookError
from shotbook.models.weights import MODELS, PERCEPTION, choose_weights
from shotbook.pipeline.inputs import StrPath, as_paths
from shotbook.pipeline.sports import SPORTS, Sport
from shotbook.tune.labels.groups import in_groups
from shotbook.tune.scores import Scorer


def evaluate(
    target: str,
    data: StrPath | Iterable[StrPath],
    *,
    groups: Sequence[str] = (),
    weights: StrPath | Iterable[StrPath] = (),
    heads: Sequence[str] | None = None,
) -> pa.Table:
    """Score a model or a sport on the labelled sets under `data`, one figure a row.

    `seen_in_training` names the scored groups that the weights were trained on. A figure says
    something about new footage only where it is `none`.
    """
    if target not in (*MODELS, *SPORTS):
        raise ShotbookError(f"cannot evaluate {target!r}; there are {', '.join([*MODELS, *SPORTS])}")
    # The models that follow perception are scored with the rest of the analysis round them.
    models = () if target in PERCEPTION else Sport(target if target in SPORTS else "badminton").models(heads)
    chosen = choose_weights(models + (target,) * (target in MODELS), as_paths(weights))
    trained_on = {group for model in chosen.values() for group in model.groups}
    rows = [
        {
            "figure": figure.name,
            "value": figure.value,
            "count": figure.count,
            "groups": ", ".join(sorted(figure.groups)),
            "seen_in_training": ", ".join(sorted(name for name in figure.groups if in_groups(name, trained_on)))
            or "none",
        }
        for figure in getattr(Scorer(as_paths(data), groups, chosen), target)()
    ]
    return pa.Table.from_pylist(rows)
