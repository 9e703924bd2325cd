"""A transformer that names a rally's strokes from where the players stood and where the shuttle went."""

import torch
from torch import nn

from shotbook.models.layers import Calibrated
from shotbook.models.strokes import CLASSES

FEATURES = 24
CONTEXT = 5  # A stroke, and two on either side.


class Network(Calibrated):
    def __init__(self, width: int = 64, layers: int = 2) -> None:
        super().__init__({"subtype": CLASSES["subtype"]})
        self.embed = nn.Sequential(nn.Linear(FEATURES, 2 * width), nn.GELU(), nn.Linear(2 * width, width))
        self.order = nn.Parameter(0.3 * torch.randn(CONTEXT, width))
        layer = nn.TransformerEncoderLayer(width, 4, 2 * width, 0.0, "gelu", batch_first=True, norm_first=True)
        self.encoder = nn.TransformerEncoder(layer, layers, nn.LayerNorm(width), enable_nested_tensor=False)
        self.head = nn.Linear(width, CLASSES["subtype"])

    def forward(self, tokens: torch.Tensor) -> dict[str, torch.Tensor]:
        """(N, CONTEXT, FEATURES) to logits for the middle strokes."""
        return self.logits(self.head(self.encoder(self.embed(tokens) + self.order)[:, CONTEXT // 2]))
