"""Says, for every cell of a picture, whether it is pitch, and if so where on the pitch and how surely."""

import torch
from torch import nn

from shotbook.models.layers import conv, doubled, from_rgb

PICTURE_PX = (512, 288)
STRIDE_PX = 16
UNIT_M = 20.0
WIDTH = 128


class Network(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.fine = nn.Sequential(
            nn.Conv2d(4, 24, 4, 4),
            nn.ReLU(inplace=True),
            conv(24, 32),
            conv(32, 64, stride=2),
            conv(64, 64),
            conv(64, 96, stride=2),
        )
        self.middle, self.down = conv(96, 96), conv(96, WIDTH, stride=2)
        self.places = nn.Parameter(0.3 * torch.randn(PICTURE_PX[0] * PICTURE_PX[1] // 32**2 * WIDTH))
        self.mixers = nn.ModuleList(conv(WIDTH, WIDTH) for _ in range(3))
        self.attention = nn.ModuleList(
            nn.TransformerEncoderLayer(WIDTH, 4, 2 * WIDTH, 0, batch_first=True, norm_first=True) for _ in range(3)
        )
        self.up, self.head = conv(WIDTH, 96, 1), nn.Sequential(conv(96, 96), conv(96, 96), nn.Conv2d(96, 5, 1))

    def forward(self, pictures: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor, torch.Tensor]:
        """From RGB and paint, each cell's metres from the centre spot, their errors, and the logit that it is pitch."""
        fine = self.fine(from_rgb(pictures, pictures.device.type))
        coarse = self.down(fine := fine + self.middle(fine))
        coarse = coarse + self.places.view(*coarse.shape[2:], WIDTH).permute(2, 0, 1)
        for mixer, attention in zip(self.mixers, self.attention):
            coarse = coarse + mixer(coarse)
            coarse = attention(coarse.flatten(2).transpose(1, 2)).transpose(1, 2).unflatten(2, coarse.shape[2:])
        cells = self.head[:-1](fine + doubled(self.up(coarse)))
        with torch.autocast(cells.device.type, enabled=False):  # Half precision would round to a quarter of a metre.
            cells = self.head[-1](cells.float()).permute(0, 2, 3, 1)
        return cells[..., :2] * UNIT_M, 0.2 + (cells[..., 2:4] + 1.5).clamp(max=4).exp(), cells[..., 4]
