"""What the training loop needs to know of a model."""

from abc import ABC, abstractmethod
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, ClassVar, TypeVar

import numpy as np
import torch
from torch import nn

from shotbook import ShotbookError
from shotbook.tune.figures import Grouped
from shotbook.tune.labels.groups import SIMULATED, in_groups

CALIBRATION_ONE_IN = 12

Batch = dict[str, torch.Tensor]

Item = TypeVar("Item", bound=Grouped)


@dataclass(frozen=True)
class Sources:
    roots: list[Path]
    hold_out: Sequence[str]
    cache: Path
    weights: list[Path]  # Of other models, for recipes that learn from their output.


class Recipe(ABC):
    """Made on the driver, where it reads and checks the labels, and then sent to the worker."""

    steps: ClassVar[int]
    batch_size: ClassVar[int]
    learning_rate: ClassVar[float]
    settings: ClassVar[dict[str, Any]] = {}
    calibrates: ClassVar[bool] = False  # Whether its network is `Calibrated`, and it has `outputs`.

    groups: set[str]  # Those trained on.
    held_out: set[str]  # Those found in the data and left out.
    calibration_totals: np.ndarray | None = None

    @abstractmethod
    def __init__(self, sources: Sources) -> None: ...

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

    def frozen(self, network: Any) -> nn.Module:
        """The layers that stay as they are. A pretrained backbone's first ones are the dearest to train."""
        return nn.Identity()

    def select(self, sources: Sources, items: list[Item], what: str) -> list[Item]:
        """Leave out the held-out groups, and record both kinds."""
        kept = [item for item in items if not in_groups(item.group, sources.hold_out)]
        if not kept:
            raise ShotbookError(f"{', '.join(map(str, sources.roots))}: no {what} to train on")
        self.groups = {item.group for item in kept}
        self.held_out = {item.group for item in items} - self.groups
        return kept

    def split(self, weights: np.ndarray, hashes: Sequence[int]) -> None:
        """Set what `draw` draws. The items set aside for calibration stay the same from run to run."""
        aside = np.array(hashes) % CALIBRATION_ONE_IN == 0
        self.totals, self.calibration_totals = np.cumsum(weights), None
        if self.calibrates and 0 < aside.sum() < len(aside):
            self.totals, self.calibration_totals = np.cumsum(weights * ~aside), np.cumsum(weights * aside)

    def draw(self, rng: np.random.Generator) -> int:
        return int(np.searchsorted(self.totals, rng.random() * self.totals[-1], "right"))


def balanced_chances(items: Sequence[Grouped], sizes: Sequence[float] | None = None) -> np.ndarray:
    """Sampling chances that give a group the square root of its size, and simulation half of that."""
    amounts = np.ones(len(items)) if sizes is None else np.array(sizes, float)
    totals: dict[str, float] = defaultdict(float)
    for item, amount in zip(items, amounts):
        totals[item.group] += amount
    chances = amounts * [totals[item.group] ** -0.5 / (2 if item.group == SIMULATED else 1) for item in items]
    return chances / chances.sum()


def class_loss(logits: torch.Tensor, allowed: torch.Tensor) -> torch.Tensor:
    """Cross-entropy where a label may allow several classes. One that allows all is no label."""
    surprises = -logits.float().log_softmax(-1).masked_fill(~allowed, -1e4).logsumexp(-1)
    return surprises.sum() / (~allowed.all(-1)).sum().clamp(min=1)


def heatmap_loss(logits: torch.Tensor, targets: torch.Tensor) -> torch.Tensor:
    """Cross-entropy of each cell, scaled by its error so that the easy background does not drown the peaks."""
    logits = logits.float()
    entropy = nn.functional.binary_cross_entropy_with_logits(logits, targets, reduction="none")
    return entropy * (logits.sigmoid() - targets).abs()
