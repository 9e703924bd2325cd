"""A few steps of training on one batch."""

import numpy as np
import torch

from shotbook.models.weights import build_network
from shotbook.tune.optimiser import Optimiser
from shotbook.tune.recipes.base import Sources
from shotbook.tune.study import recipe_class


def descend(recipe, network, batch, learning_rate, steps):
    """The loss before each step."""
    optimiser, losses = Optimiser(network, learning_rate, 0.05), []
    for _ in range(steps):
        (loss := recipe.loss(network, batch)).backward()
        optimiser.step(0.2)
        losses.append(loss.item())
    return losses


def learns(model, root, cache, every):
    """Whether an untrained network's loss falls, on a thinned set."""
    kind, sources = recipe_class(model), Sources([root], [], cache, [])
    recipe = kind(kind.find(sources)[::every], sources).tuned({"batch_size": 2})
    torch.manual_seed(0)
    network = build_network(model, kind.settings).eval()
    recipe.inform(network)
    losses = descend(recipe, network, recipe.batch(np.random.default_rng(0)), 1e-3, steps=4)
    return losses[-1] < losses[0]
