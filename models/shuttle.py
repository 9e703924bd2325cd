"""The shuttle network: a U-Net from six grey frames to a heatmap for each of the middle four.

It is asymmetric: the encoder has two convolutions a level, and the decoder one thin one. The
decoder is where the large maps are, so that is where the saving is.
"""

import torch
from torch import nn

from shotbook.models.layers import conv, doubled, peaks

FRAMES_OUT = 4
FRAMES_IN = FRAMES_OUT + 2
STRIDE = 2  # Input pixels to a heatmap cell.
SIZE_STEP = 16  # Inputs are a multiple of this high and wide.
WIDTHS = (16, 32, 64, 96)


class Network(nn.Module):
    def __init__(self, symmetric: bool = False) -> None:
        super().__init__()
        self.symmetric = symmetric
        self.encoder = nn.ModuleList(
            nn.Sequential(conv(above, width, 4, 2), conv(width, width))
            for above, width in zip((FRAMES_IN + 1, *WIDTHS), WIDTHS)
        )
        skips = WIDTHS[-2::-1]
        widths = skips if symmetric else (32, 16, 16)
        belows = (WIDTHS[-1], *widths)
        if symmetric:
            self.decoder = nn.ModuleList(
                nn.Sequential(conv(below + skip, skip), conv(skip, skip)) for below, skip in zip(belows, skips)
            )
        else:
            self.lifts = nn.ModuleList(nn.Conv2d(below, skip, 1) for below, skip in zip(belows, skips))
            self.decoder = nn.ModuleList(conv(skip, width) for skip, width in zip(skips, widths))
        heads = [nn.Conv2d(width, FRAMES_OUT, 1) for width in widths]
        for head in heads:
            assert head.bias is not None
            nn.init.constant_(head.bias, -5.0)
        self.heads = nn.ModuleList(heads)

    def forward(self, inputs: torch.Tensor) -> list[torch.Tensor]:
        """Logits, coarsest first: of every decoder level in training, and of the last alone otherwise."""
        skips, logits = [], []
        for level in self.encoder:
            skips.append(inputs := level(inputs))
        features = skips.pop()
        for index, level in enumerate(self.decoder):
            if self.symmetric:
                features = level(torch.cat([doubled(features), skips.pop()], 1))
            else:
                features = level(doubled(self.lifts[index](features)).add_(skips.pop()))
            if self.training or not skips:
                logits.append(self.heads[index](features))
        return logits


def offsets_of(stacks: torch.Tensor) -> torch.Tensor:
    """The part of the inputs that depends on the background alone."""
    return stacks[..., -1:] * torch.tensor([-1 / 32] * FRAMES_IN + [1 / 128 - 1 / 32], device=stacks.device)


def to_inputs(stacks: torch.Tensor, offsets: torch.Tensor | None = None) -> torch.Tensor:
    """(N, H, W, 7) grey levels, six frames and then their background, as the frames' differences from it."""
    return stacks.float().div_(32).add_(offsets_of(stacks) if offsets is None else offsets).permute(0, 3, 1, 2)


def candidates(logits: torch.Tensor, most: int) -> torch.Tensor:
    """The best separate peaks of (N, H, W) logits, as (N, most, 3): x and y in input pixels, and a score."""
    heatmaps = logits.float().contiguous().sigmoid()
    width = heatmaps.shape[-1]
    scores, cells = heatmaps.flatten(1).topk(16 * most)
    places = torch.stack([cells % width, cells // width], -1)
    beaten = ((places[:, :, None] - places[:, None]).abs().amax(-1) <= 2).tril(-1).any(-1)
    scores, order = scores.masked_fill(beaten, 0).topk(most)
    points = (peaks(heatmaps, cells.gather(1, order)) + 0.5) * STRIDE - 0.5
    return torch.cat([points, scores[..., None]], -1)
