"""`shotbook tune`."""

import math
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from shotbook import ShotbookError
from shotbook.jobs.studies import Budget, Trained, prepare, session
from shotbook.pipeline.inputs import StrPath, as_paths
from shotbook.pipeline.pools import Request
from shotbook.tune.journal import Journal
from shotbook.tune.space import as_space, read_space
from shotbook.tune.study import default_settings, default_space, recipe_class
from shotbook.tune.trial import Trial

MAX_TRIALS = 1000


def sweep(
    model: str,
    data: StrPath | Iterable[StrPath],
    out: StrPath,
    *,
    trials: int = 12,
    space: StrPath | Mapping[str, Any] | None = None,
    max_minutes: float | None = None,
    steps: int | None = None,
    hold_out: Sequence[str] = (),
    validate_on: Sequence[str] | None = None,
    scratch: bool = False,
    weights: StrPath | Iterable[StrPath] = (),
    seed: int = 0,
    workers: int | None = None,
    cpus: int | None = None,
    gpus: int | None = None,
    progress: bool = False,
) -> Trained:
    """Search for a model's best settings. The other arguments are those of `train`.

    `space` is a YAML file, or its content, and overrides the model's own space setting by setting.
    `workers` is the most trials that run at once.
    """
    budget, request = Budget(max_minutes, steps=steps, trials=trials, workers=workers), Request(cpus, gpus)
    if trials > MAX_TRIALS:
        raise ShotbookError(f"--trials {trials} is past the limit of {MAX_TRIALS}")
    defaults = default_settings(recipe := recipe_class(model), scratch)
    searched = default_space(recipe, scratch)
    if isinstance(space, Mapping):
        searched |= as_space(space, defaults, "space")
    elif space is not None:
        searched |= read_space(as_paths(space)[0], defaults)
    study = prepare(model, data, out, weights, hold_out, validate_on, scratch)
    if not study.validation:
        raise ShotbookError(
            f"trials are ranked on groups that they do not train on, and the data has only {study.groups}: "
            "add a second video or set, or name venues in a clips.csv"
        )
    schedule: dict[str, Any] = {"steps": steps or recipe.steps, "seed": seed}
    parameters = schedule | {"space": searched, "max_minutes": max_minutes}
    with session(study, f"{model}-sweep", parameters, cpus) as started:
        from shotbook.tune.search import CHECKS, Search, trial_limit_s

        # Trials that start together cannot learn from one another, so a sweep goes in about three waves.
        slots = started.slots(request, min(trials, workers or max(2, math.ceil(trials / 3))), at_most=True)
        left_s = budget.left_s(started.check_s)
        limit_s = left_s and trial_limit_s(left_s, trials, slots.count, started.check_s)
        plan = study.plan(started.scratch, **schedule, checks=CHECKS, limit_s=limit_s)
        folders = [Trial(started.folder / f"trial_{number}") for number in range(1, trials + 1)]
        with Journal(started.run, folders, study.merit, study.parameters() | schedule, progress).following():
            failures = Search(searched, defaults, folders, study.merit).run(plan, slots, left_s)
        return started.conclude(folders, failures)
