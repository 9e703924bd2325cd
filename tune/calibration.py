"""Make a network's confidences mean what they say, by temperature scaling on data that it was not trained on."""

import copy
from typing import Any

import numpy as np
import torch

from shotbook.tune.recipes.base import Recipe, class_loss

BATCHES = 40
TEMPERATURES = np.geomspace(0.3, 5, 58)


@torch.no_grad()
def calibrate(network: Any, recipe: Recipe, device: str, rng: np.random.Generator) -> None:
    """With too little data to set any aside, the temperatures stay as they were."""
    if recipe.calibration_totals is None:
        return
    aside = copy.copy(recipe)
    aside.totals = recipe.calibration_totals
    batches = [aside.batch(rng) for _ in range(BATCHES)]
    batches = [{name: value.to(device) for name, value in batch.items()} for batch in batches]
    outputs = [recipe.outputs(network.eval(), batch) for batch in batches]
    for index, name in enumerate(network.classes):
        logits, allowed = (torch.cat([part[name] for part in parts]) for parts in (outputs, batches))
        if not allowed.all():
            logits = logits * network.temperatures[index]
            network.temperatures[index] = min(TEMPERATURES, key=lambda value: class_loss(logits / value, allowed))
