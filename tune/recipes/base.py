"""What the training loop needs to know of a model."""

import copy
from abc import ABC, abstractmethod
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, ClassVar, Self

import numpy as np
import torch
from torch import nn
from torch.utils.data import default_collate

from shotbook.models.device import Device
from shotbook.models.weights import Weights
from shotbook.pipeline.identity import remembered_fingerprint, short_hash
from shotbook.pipeline.places import LocalPlace
from shotbook.tune.caching import CachedArray
from shotbook.tune.figures import Grouped
from shotbook.tune.labels.groups import SIMULATED, in_groups
from shotbook.tune.space import Space
from shotbook.tune.validation import Validation, confusion_csv

CALIBRATION_ONE_IN = 12
VALIDATION_BATCHES = 24

Batch = dict[str, torch.Tensor]


@dataclass(frozen=True)
class Sources:
    roots: list[Path]
    hold_out: Sequence[str]
    cache: Path
    weights: list[Weights]  # Some recipes learn from other models' output.

    def fingerprint(self, path: Path | str) -> str:
        return remembered_fingerprint(LocalPlace(Path(path)).entry(), LocalPlace(self.cache / "fingerprints"))

    def array(self, source: Path | str, *key: object) -> CachedArray:
        """`key` is all that it depends on, besides the source's content."""
        return CachedArray(self.cache / f"{short_hash(self.fingerprint(source), *key)}.npy", source)


class Recipe(ABC):
    """Made on the driver, of the training items or of the validation ones, and then sent to the workers."""

    learns_from: ClassVar[str]
    uses: ClassVar[tuple[str, ...]] = ()  # Other models, whose output it learns from.
    steps: ClassVar[int]
    settings: ClassVar[dict[str, Any]] = {}  # The network's.
    space: ClassVar[Space] = {}  # Of the recipe's own attributes that a sweep may change.
    options: ClassVar[tuple[str, ...]] = ()  # More that a user may set, which no sweep changes unasked.
    class_names: ClassVar[dict[str, Sequence[str]]] = {}  # If its network is `Calibrated`. Then it has `outputs`.
    metric: ClassVar[str] = "loss"
    maximises: ClassVar[bool] = False
    samples_quickly: ClassVar[bool] = False  # Beside its steps. Then the network gets the samplers' cores too.

    batch_size: int
    learning_rate: float
    weight_decay = 0.05
    calibration_totals: np.ndarray | None = None

    @staticmethod
    @abstractmethod
    def find(sources: Sources) -> Sequence[Grouped]:
        """Read and check the labels."""

    @abstractmethod
    def __init__(self, items: list[Any], sources: Sources) -> None: ...

    @abstractmethod
    def sample(self, rng: np.random.Generator) -> dict[str, np.ndarray]:
        """One augmented example."""

    @abstractmethod
    def loss(self, network: Any, batch: Batch) -> torch.Tensor: ...

    def outputs(self, network: Any, batch: Batch) -> Batch:
        """Logits, under the names that the batch has for the classes that its labels allow."""
        raise NotImplementedError

    def initialise(self, network: Any) -> None:  # noqa: B027
        """Set the starting weights of a network that is trained from scratch."""

    def inform(self, network: Any) -> None:  # noqa: B027
        """Store in a network, however it starts, what it takes from the labels with no training."""

    def frozen(self, network: Any) -> nn.Module:
        """The layers that stay as they are. A pretrained backbone's first ones are the dearest to train."""
        return nn.Identity()

    @classmethod
    def knobs(cls) -> dict[str, Any]:
        return {
            name: getattr(cls, name)
            for name in ("learning_rate", "weight_decay", "batch_size", *cls.space, *cls.options)
        }

    def tuned(self, knobs: dict[str, Any]) -> Self:
        vars(recipe := copy.copy(self)).update(knobs)
        return recipe

    def batch(self, rng: np.random.Generator) -> Batch:
        return default_collate([self.sample(rng) for _ in range(self.batch_size)])

    def fixed_batches(self, device: Device) -> list[Batch]:
        """The same for every check of every trial."""
        rng = np.random.default_rng(0)
        return [
            {name: value.to(device.name) for name, value in self.batch(rng).items()} for _ in range(VALIDATION_BATCHES)
        ]

    @torch.no_grad()
    def validate(self, weights: Weights, device: Device) -> Validation:
        network, batches = device.hold(weights.load()), self.tuned(weights.settings).fixed_batches(device)
        found = Validation({"loss": float(np.mean([self.loss(network, batch).item() for batch in batches]))})
        outputs = [self.outputs(network, batch) for batch in batches] if self.class_names else []
        for name, classes in self.class_names.items():
            logits, allowed = (
                torch.cat([part[name] for part in parts]).flatten(0, -2).cpu() for parts in (outputs, batches)
            )
            answers, labelled = logits.argmax(1), ~allowed.all(1)
            if labelled.any():
                true = logits.masked_fill(~allowed, -torch.inf).argmax(1)  # Of several allowed, the likeliest.
                found.figures[f"{name}_accuracy"] = (answers == true)[labelled].float().mean().item()
                found.files[f"{name}_confusion.csv"] = confusion_csv(
                    true[labelled].numpy(), answers[labelled].numpy(), classes
                )
        return found

    def split(self, weights: np.ndarray, hashes: Sequence[int]) -> None:
        """Set what `draw` draws. The items set aside for calibration stay the same from run to run."""
        aside = np.array(hashes) % CALIBRATION_ONE_IN == 0
        self.totals, self.calibration_totals = np.cumsum(weights), None
        if self.class_names and 0 < aside.sum() < len(aside):
            self.totals, self.calibration_totals = np.cumsum(weights * ~aside), np.cumsum(weights * aside)

    def draw(self, rng: np.random.Generator) -> int:
        return int(np.searchsorted(self.totals, rng.random() * self.totals[-1], "right"))


def balanced_chances(items: Sequence[Grouped], sizes: Sequence[float] | None = None) -> np.ndarray:
    """Sampling chances that give a group the square root of its size, and simulation half of that."""
    amounts = np.ones(len(items)) if sizes is None else np.array(sizes, float)
    totals: dict[str, float] = defaultdict(float)
    for item, amount in zip(items, amounts):
        totals[item.group] += amount
    chances = amounts * [
        totals[item.group] ** -0.5 / (2 if in_groups(item.group, [SIMULATED]) else 1) for item in items
    ]
    return chances / chances.sum()


def class_loss(logits: torch.Tensor, allowed: torch.Tensor, smoothing: float = 0.0) -> torch.Tensor:
    """Cross-entropy where a label may allow several classes. One that allows all is no label."""
    logs, labelled = logits.float().log_softmax(-1), ~allowed.all(-1)
    surprises = -(1 - smoothing) * logs.masked_fill(~allowed, -1e4).logsumexp(-1) - smoothing * logs.mean(-1) * labelled
    return surprises.sum() / labelled.sum().clamp(min=1)


def heatmap_loss(logits: torch.Tensor, targets: torch.Tensor) -> torch.Tensor:
    """Cross-entropy of each cell, scaled by its error so that the easy background does not drown the peaks."""
    logits = logits.float()
    entropy = nn.functional.binary_cross_entropy_with_logits(logits, targets, reduction="none")
    return entropy * (logits.sigmoid() - targets).abs()
