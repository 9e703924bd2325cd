"""The table that ends a training or a sweep."""

from typing import Any

import pyarrow as pa

from shotbook.tune.journal import best_check
from shotbook.tune.study import Study
from shotbook.tune.trial import Report, Trial

BASELINE = "baseline"


def rank_trials(study: Study, trials: list[Trial], baseline: Report) -> pa.Table:
    """A row for each trial's best check, and one for the weights to beat. The best is first."""
    rows: list[dict[str, Any]] = []
    for trial in trials:
        if best := best_check(trial, study.merit):
            last = trial.reports()[-1]
            rows.append(
                {"trial": trial.folder.name}
                | {name: value for name, value in best.items() if name.startswith("validation_") or name == "step"}
                | {"reached": last["progress"], "spent_s": last["spent_s"]}
                | trial.read("settings")
                | {"weights": str(trial.check_folder(best) / f"{study.model}.safetensors")}
            )
    if rows and baseline and study.baseline:
        rows.insert(0, dict.fromkeys(rows[0]) | {"trial": BASELINE, **baseline, "weights": study.baseline.origin})
    rows.sort(key=study.merit, reverse=True)
    return pa.Table.from_pylist([{"rank": rank} | row for rank, row in enumerate(rows, 1)])
