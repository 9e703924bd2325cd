"""`shotbook evaluate`."""

from collections.abc import Iterable, Sequence

import pyarrow as pa

from shotbook import ShotbookError
from shotbook.models.weights import MODELS, choose_weights
from shotbook.pipeline.inputs import StrPath, as_paths
from shotbook.pipeline.sports import SPORTS
from shotbook.tune.labels.groups import in_groups
from shotbook.tune.scores import Scorer


def evaluate(
    target: str,
    data: StrPath | Iterable[StrPath],
    *,
    groups: Sequence[str] = (),
    weights: StrPath | Iterable[StrPath] = (),
) -> pa.Table:
    """Score a model or a sport on the labelled sets under `data`, one figure a row.

    `seen_in_training` names the scored groups that the weights were trained on. A figure says
    something about new footage only where it is `none`.
    """
    if target not in (*MODELS, *SPORTS):
        raise ShotbookError(f"cannot evaluate {target!r}; there are {', '.join([*MODELS, *SPORTS])}")
    # Hits are scored from video, so they rest on every model.
    chosen = choose_weights(MODELS if target in ("hits", *SPORTS) else (target,), as_paths(weights))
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
