"""`shotbook train`."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from shotbook import ShotbookError
from shotbook.jobs.studies import Budget, Trained, prepare, session
from shotbook.pipeline.inputs import StrPath
from shotbook.pipeline.pools import Request
from shotbook.tune.journal import Journal
from shotbook.tune.space import as_space
from shotbook.tune.study import default_settings, recipe_class
from shotbook.tune.trial import Trial

MOST_CHECKS = 4
CHECKING_SHARE = 0.2  # Of --max-minutes, at most.


def train(
    model: str,
    data: StrPath | Iterable[StrPath],
    out: StrPath,
    *,
    max_minutes: float | None = None,
    steps: int | None = None,
    hold_out: Sequence[str] = (),
    validate_on: Sequence[str] | None = None,
    scratch: bool = False,
    weights: StrPath | Iterable[StrPath] = (),
    settings: Mapping[str, Any] | None = None,
    seed: int = 0,
    workers: int | None = None,
    cpus: int | None = None,
    gpus: int | None = None,
    progress: bool = False,
) -> Trained:
    """Train one model on the labelled sets under `data`, into `out`.

    It fine-tunes the shipped weights, or those in `weights`, unless `scratch` is set. The groups in `validate_on`
    pick the best check, and compare it with those weights; by default they are chosen, and ["none"] trains on all.
    Groups in `hold_out` are not touched, and weights that have seen them are refused.
    """
    budget, request = Budget(max_minutes, steps=steps, workers=workers), Request(cpus, gpus)
    chosen = default_settings(recipe := recipe_class(model), scratch)
    for name, values in as_space(settings or {}, chosen, "--set").items():
        if not (isinstance(values, list) and len(values) == 1):
            raise ShotbookError(f"--set {name}: train takes one value; `shotbook tune` tries several")
        chosen[name] = values[0]
    study = prepare(model, data, out, weights, hold_out, validate_on, scratch)
    schedule: dict[str, Any] = {"steps": steps or recipe.steps, "seed": seed}
    with session(study, model, chosen | schedule | {"max_minutes": max_minutes}, cpus) as started:
        from shotbook.tune.workers import fit

        slots = started.slots(request, workers, at_most=False)
        (trial := Trial(started.folder / model)).write("settings", chosen)
        limit_s, count = budget.left_s(started.check_s), MOST_CHECKS if study.validation else 1
        if limit_s and study.validation:
            count = max(1, min(count, int(CHECKING_SHARE * limit_s / started.check_s)))
            limit_s -= (count - 1) * started.check_s
        checks = tuple(number / count for number in range(1, count + 1))
        plan = study.plan(started.scratch, **schedule, checks=checks, limit_s=limit_s)
        with Journal(started.run, [trial], study.merit, None, progress).following():
            fit(plan, trial, slots)
        return started.conclude([trial])
