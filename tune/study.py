"""All that `train` and `tune` settle before they start: the labels, their split, and the weights to beat."""

import math
import pickle
from collections.abc import Sequence
from dataclasses import dataclass
from importlib import import_module
from pathlib import Path
from typing import Any

from shotbook import ShotbookError
from shotbook.models.weights import MODELS, choose_weights, shipped_models
from shotbook.pipeline.identity import short_hash
from shotbook.pipeline.inputs import PICTURE_SUFFIXES, VIDEO_SUFFIXES
from shotbook.pipeline.places import LocalPlace, walk
from shotbook.tune.labels.groups import in_groups, refuse_leak
from shotbook.tune.recipes.base import Recipe, Sources
from shotbook.tune.space import Range, Space
from shotbook.tune.splits import split_items
from shotbook.tune.trial import Plan, Report

DATA_SUFFIXES = VIDEO_SUFFIXES | PICTURE_SUFFIXES | {".csv", ".gz", ".json", ".npz", ".txt", ".yaml", ".yml"}
CHECKPOINTS = "checkpoints"


def recipe_class(model: str) -> type[Recipe]:
    if model not in MODELS:
        raise ShotbookError(f"no model is called {model!r}; there are {', '.join(MODELS)}")
    return getattr(import_module(f"shotbook.tune.recipes.{model}"), f"{model.title()}Recipe")


def default_settings(recipe: type[Recipe], scratch: bool) -> dict[str, Any]:
    knobs = recipe.knobs()
    return knobs | recipe.settings if scratch else knobs | {"learning_rate": knobs["learning_rate"] / 2}


def default_space(recipe: type[Recipe], scratch: bool) -> Space:
    rate = default_settings(recipe, scratch)["learning_rate"]
    return {"learning_rate": Range(rate / 5, rate * 3, True), "weight_decay": Range(0.005, 0.3, True), **recipe.space}


@dataclass(frozen=True)
class Merit:
    """Of a check: more is better. With no validation, later is better."""

    column: str | None
    sign: int

    def __call__(self, report: Report) -> float:
        value = self.sign * report[self.column] if self.column else report["step"]
        return value if math.isfinite(value) else -math.inf


class Study:
    def __init__(self, model: str, sources: Sources, validate_on: Sequence[str] | None, scratch: bool) -> None:
        kind, self.model, self.sources = recipe_class(model), model, sources
        # Some models have no weights until a user trains them.
        untrained = scratch and model not in (*shipped_models(), *(given.model for given in sources.weights))
        self.baseline = None if untrained else choose_weights((model,), sources.weights)[model]
        self.baseline_groups = self.baseline.groups if self.baseline else []
        self.start = None if scratch else self.baseline
        if self.start:
            refuse_leak(self.start, sources.hold_out)
        if not (items := kind.find(sources)):
            raise ShotbookError(f"{', '.join(map(str, sources.roots))}: no {kind.learns_from} to train on")
        split = split_items(list(items), sources.hold_out, validate_on, self.baseline_groups)
        self.groups, self.validation_groups = (
            sorted({item.group for item in part}) for part in (split.training, split.validation)
        )
        self.training = kind(split.training, sources)
        self.validation = kind(split.validation, sources) if split.validation else None
        self.merit = Merit(f"validation_{kind.metric}" if self.validation else None, 1 if kind.maximises else -1)
        self.fingerprint = _data_fingerprint(sources)

    @property
    def baseline_saw(self) -> list[str]:
        return [group for group in self.validation_groups if in_groups(group, self.baseline_groups)]

    def parameters(self) -> dict[str, Any]:
        return {
            "model": self.model,
            "data_fingerprint": self.fingerprint,
            "groups": self.groups,
            "validation_groups": self.validation_groups,
            "hold_out": list(self.sources.hold_out),
            "start": self.start and self.start.digest,
            "other_weights": [
                weights.digest for weights in self.sources.weights if weights.model in self.training.uses
            ],
        }

    def plan(self, scratch: Path, steps: int, seed: int, checks: tuple[float, ...], limit_s: float | None) -> Plan:
        """`scratch` is a folder that every node reaches."""
        LocalPlace(recipes := scratch / "recipes.pickle").write(pickle.dumps((self.training, self.validation)))
        groups = sorted({*self.groups, *(self.start.groups if self.start else [])})
        tuned_on = sorted({*self.validation_groups, *(self.start.tuned_on if self.start else [])})
        return Plan(self.model, recipes, self.start, groups, tuned_on, steps, seed, checks, limit_s)


def _data_fingerprint(sources: Sources) -> str:
    """Of every file's name and content, wherever the data lies. What the run itself writes is no data."""
    ours = [sources.cache.parent / name for name in (CHECKPOINTS, "artifacts")]
    named = [root for root in sources.roots if root.is_file()]
    beside = [path for root in named for path in root.parent.iterdir() if path.name.startswith(root.stem)]
    files = [path for path in walk(sources.roots + beside) if path.suffix.lower() in DATA_SUFFIXES and path.is_file()]
    return short_hash(
        sorted((path.name, sources.fingerprint(path)) for path in files if not any(map(path.is_relative_to, ours)))
    )
