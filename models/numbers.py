"""Shirt numbers: one network finds the number on an upper body, and another reads it digit by digit."""

import torch
from torch import nn

from shotbook.models.layers import conv

BODY_PX = 48
NUMBER_PX = 32


def _standardised(pictures: torch.Tensor) -> torch.Tensor:
    """(N, H, W, 3) bytes, so that a faint number on a pale shirt is as plain as any."""
    centred = (pictures := pictures.permute(0, 3, 1, 2).float()) - pictures.mean((2, 3), keepdim=True)
    return centred / (centred.std((1, 2, 3), keepdim=True) + 4)


class Network(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.locator = nn.Sequential(
            conv(3, 24, 5, 2), conv(24, 32), conv(32, 48, stride=2), conv(48, 48), conv(48, 48), conv(48, 48),
            nn.Conv2d(48, 5, 1),
        )  # fmt: skip
        self.reader = nn.Sequential(
            conv(3, 32, 5, 2), conv(32, 48), conv(48, 64, stride=2), conv(64, 64), conv(64, 64), conv(64, 96, stride=2),
            conv(96, 96), nn.Flatten(), nn.Linear(96 * 16, 128), nn.ReLU(), nn.Dropout(0.1), nn.Linear(128, 21),
        )  # fmt: skip

    def locate(self, bodies: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
        """The number's centre and size in shares of the picture, and the logit that there is one."""
        cells = self.locator(_standardised(bodies)).float()
        steps = (torch.arange(cells.shape[-1], device=cells.device) + 0.5) / cells.shape[-1]
        centres = torch.stack(torch.meshgrid(steps, steps, indexing="xy")) + 0.1 * cells[:, 1:3]
        boxes, logits = torch.cat([centres, 0.3 * cells[:, 3:].exp()], 1).flatten(2), cells[:, :1].flatten(2)
        return (boxes * logits.softmax(2)).sum(2), logits.logsumexp(2)[:, 0] - 4

    def read(self, numbers: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
        """(N, 2, 10) logits of the tens and the units, where 0 tens is one digit; and the logit that it is a number."""
        logits = self.reader(_standardised(numbers)).float()
        return logits[:, :20].unflatten(1, (2, 10)), logits[:, 20]
