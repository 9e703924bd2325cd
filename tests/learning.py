"""A few steps of training on one batch."""

from shotbook.tune.optimiser import Optimiser


def descend(recipe, network, batch, learning_rate, steps):
    """The loss before each step."""
    optimiser, losses = Optimiser(network, learning_rate, 0.05), []
    for _ in range(steps):
        (loss := recipe.loss(network, batch)).backward()
        optimiser.step(0.2)
        losses.append(loss.item())
    return losses
