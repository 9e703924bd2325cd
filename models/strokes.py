"""The stroke network: what happened at each hit or touchdown, from the tracks round it."""

import torch
from torch import nn

from shotbook.models.hits import FEATURES, Dilated
from shotbook.models.layers import Calibrated

MARKS = 5  # The far player's hits, the near player's, touchdowns, and each player's racket hand.
CLASSES = {"subtype": 18, "backhand": 2, "round_head": 2, "above_net": 2, "ending": 3}
UNIT_SPREAD_M = 0.1  # What a log spread of 0 stands for.


class Network(Calibrated):
    def __init__(self, width: int = 128) -> None:
        super().__init__(CLASSES)
        self.trunk = Dilated(FEATURES + MARKS, width)
        self.head = nn.Sequential(
            nn.Linear(width, 2 * width), nn.GELU(), nn.Dropout(0.1), nn.Linear(2 * width, sum(CLASSES.values()))
        )
        self.places = nn.Sequential(nn.Linear(width, 2 * width), nn.GELU(), nn.Linear(2 * width, 20))

    def forward(self, features: torch.Tensor, steps: torch.Tensor) -> dict[str, torch.Tensor]:
        """For the (N, events) steps: logits of each class, and places as shifts in metres of the picture.

        `feet` is (far and near, left and right ankle, [shift x, shift y, logit of being the lead foot, log spread]).
        `floor` is the point under the shuttle: shift x and y, and their log spreads.
        """
        hidden = self.trunk(features).take_along_dim(steps[..., None], 1)
        feet, floor = self.places(hidden).float().split([16, 4], -1)
        return self.logits(self.head(hidden)) | {
            "feet": feet.unflatten(-1, (2, 2, 4)) * feet.new_tensor([0.2, 0.2, 1, 0.5]),
            "floor": floor * floor.new_tensor([0.3, 0.3, 0.5, 0.5]),
        }
