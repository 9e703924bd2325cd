"""What the recipes of the clip classifier share."""

from typing import Any

import numpy as np
import torch

from shotbook.tune.recipes.base import Batch, Recipe, class_loss


class ClipRecipe(Recipe):
    metric, maximises = "accuracy", True
    options = ("kinetics",)
    kinetics = ""  # The path of pytorchvideo's X3D weights, to start that backbone from.
    backbone: str

    def initialise(self, network: Any) -> None:
        network.load_pretrained(self.kinetics)

    def outputs(self, network: Any, batch: Batch) -> Batch:
        return network(batch.get("frames"), batch.get("tracks"))

    def loss(self, network: Any, batch: Batch) -> torch.Tensor:
        """Beside each example with frames there may be one with none, under names that start with `lone_`."""
        losses = [class_loss(logits, batch[name]) for name, logits in self.outputs(network, batch).items()]
        if "lone_tracks" in batch:
            losses += [
                class_loss(logits, batch[f"lone_{name}"])
                for name, logits in network(None, batch["lone_tracks"]).items()
            ]
        return torch.stack(losses).sum()


def allowed(index: int, classes: int) -> np.ndarray:
    """Every class, where the index is -1."""
    return (np.arange(classes) == index) | (index < 0)
