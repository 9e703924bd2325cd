"""`shotbook train`."""

import shutil
from collections.abc import Iterable, Mapping, Sequence
from importlib import import_module
from pathlib import Path
from typing import Any

from shotbook import ShotbookError
from shotbook.models.weights import MODELS, choose_weights
from shotbook.pipeline.cluster import output_folder, ray_session
from shotbook.pipeline.inputs import StrPath, as_paths
from shotbook.tune.experiment import mlflow_run
from shotbook.tune.labels.groups import in_groups, refuse_leak
from shotbook.tune.recipes.base import Recipe, Sources


def train(
    model: str,
    data: StrPath | Iterable[StrPath],
    out: StrPath,
    *,
    max_minutes: float | None = None,
    steps: int | None = None,
    hold_out: Sequence[str] = (),
    scratch: bool = False,
    weights: StrPath | Iterable[StrPath] = (),
    settings: Mapping[str, Any] | None = None,
    learning_rate: float | None = None,
    seed: int = 0,
    cpus: int | None = None,
) -> Path:
    """Train one model on the labelled sets under `data`, and return the path of its weights in `out`.

    It fine-tunes the shipped weights, or those in `weights`, unless `scratch` is set. Groups in
    `hold_out` are left out, and weights that have seen them are refused.
    """
    if model not in MODELS:
        raise ShotbookError(f"no model is called {model!r}; there are {', '.join(MODELS)}")
    if any(value is not None and value <= 0 for value in (max_minutes, steps, learning_rate)):
        raise ShotbookError("--max-minutes, --steps and --learning-rate must be above 0")
    recipe_class = getattr(import_module(f"shotbook.tune.recipes.{model}"), f"{model.title()}Recipe")
    if unknown := set(settings or {}) - set(recipe_class.settings):
        raise ShotbookError(f"{model} has no setting {min(unknown)!r}; it has {list(recipe_class.settings)}")
    if settings and not scratch:
        raise ShotbookError("--set changes the network, so it needs --scratch")
    given = as_paths(weights)
    start = None if scratch else choose_weights((model,), given)[model]
    if start:
        refuse_leak(start, hold_out)
    roots, folder = as_paths(data), output_folder(out)
    (cache := folder / ".cache").mkdir(exist_ok=True)
    recipe: Recipe = recipe_class(Sources(roots, hold_out, cache, given))
    for name in hold_out:
        if not any(in_groups(group, [name]) for group in recipe.held_out):
            raise ShotbookError(f"--hold-out {name}: no such group in the data, which has {sorted(recipe.groups)}")

    with ray_session(folder / "shotbook.log", cpus):
        from shotbook.tune.loop import Plan, fit

        plan = Plan(
            model=model,
            settings=start.settings if start else {**recipe.settings, **(settings or {})},
            start=start,
            groups=sorted(recipe.groups.union(start.groups if start else [])),
            steps=steps or recipe.steps,
            max_minutes=max_minutes,
            learning_rate=learning_rate or recipe.learning_rate / (2 if start else 1),
            seed=seed,
        )
        parameters = vars(plan) | {"start": start and start.digest, "hold_out": list(hold_out)}
        with mlflow_run(folder, model, parameters) as run:

            def on_report(report: dict[str, float]) -> None:
                step = int(report.pop("step"))
                run.log(report, step)
                print(f"{model}: {report['progress']:4.0%}, step {step}, loss {report['loss']:.4f}", flush=True)

            trained = fit(plan, recipe, folder / "checkpoints" / f"{model}-{run.id}", on_report)
            run.attach(trained)
            return Path(shutil.copyfile(trained, folder / trained.name))
