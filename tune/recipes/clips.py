"""What the recipes of the clip classifier share."""

from typing import Any

import numpy as np
import torch

from shotbook.tune.recipes.base import Batch, Recipe, class_loss


class ClipRecipe(Recipe):
    metric, maximises = "accuracy", True
    options = ("kinetics",)
    kinetics = ""  # The path of pytorchvideo's X3D weights, to start that backbone from.
    doubted_share = 0.0  # Of each label, spread over all classes.
    backbone: str

    def initialise(self, network: Any) -> None:
        network.load_pretrained(self.kinetics)

    def outputs(self, network: Any, batch: Batch) -> Batch:
        return network(batch.get("frames"), batch.get("tracks"))

    def loss(self, network: Any, batch: Batch) -> torch.Tensor:
        """Beside each example with frames there may be one with none, under names that start with `lone_`."""
        return torch.stack(
            [
                class_loss(logits, batch[prefix + name], self.doubted_share)
                for prefix in ("", "lone_")[: 1 + ("lone_tracks" in batch)]
                for opinion in network.opinions(batch.get(f"{prefix}frames"), batch.get(f"{prefix}tracks"))
                for name, logits in opinion.items()
            ]
        ).sum()


def allowed(index: int, classes: int) -> np.ndarray:
    """Every class, where the index is -1."""
    return (np.arange(classes) == index) | (index < 0)
