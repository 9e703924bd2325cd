"""Finds the people of a football match, and the ball, as the peaks of a heatmap with a cell for every four pixels.

The general detector's cells are too coarse for a ball of four pixels, or for a wall of players. The backbone is the
first block of each of a ResNet-18's first three stages, at half their width.
"""

import torch
from torch import nn
from torchvision.models.resnet import BasicBlock
from torchvision.ops import nms

from shotbook.models.layers import conv, doubled

STRIDE_PX = 4
SIZE_STEP = 16
HEATS, EDGES, ROLES = slice(0, 2), slice(2, 6), slice(6, 9)  # Of the outputs. The heats are a person's and the ball's.
EDGE_UNIT_PX = 16
MOST_PEAKS = 64
SAME_BOX_IOU = 0.65
# A box is a part of a surer one, such as its legs, if this much of it is inside; or the second, and it is this short.
PART_SHARE, SHORT_PART_SHARE, SHORT_PART_HEIGHT = 0.8, 0.55, 0.78


class Network(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.stages = nn.ModuleList(
            [
                nn.Sequential(*conv(3, 32, 7, 2), nn.MaxPool2d(3, 2, 1), BasicBlock(32, 32)),
                *(nn.Sequential(BasicBlock(n, 2 * n, 2, conv(n, 2 * n, 1, 2)[:2])) for n in (32, 64)),
            ]
        )
        self.narrowed = conv(128, 64, 1)
        self.context = nn.Sequential(conv(64, 64, stride=2), conv(64, 64), conv(64, 64))
        self.coarse, self.middle = conv(64, 64), nn.Sequential(conv(64, 64), conv(64, 32, 1))
        self.fine, self.head = conv(32, 32), nn.Conv2d(32, ROLES.stop, 1)
        with torch.no_grad():
            self.get_parameter("head.bias")[HEATS] = -4.0

    def forward(self, pictures: torch.Tensor) -> torch.Tensor:
        fine, middle, coarse = (pictures := stage(pictures) for stage in self.stages)
        coarse = self.narrowed(coarse)
        coarse = self.coarse(coarse + nn.functional.interpolate(self.context(coarse), coarse.shape[2:]))
        return self.head(self.fine(fine + doubled(self.middle(middle + doubled(coarse))))).float()


def boxes_at(cells: torch.Tensor, edges: torch.Tensor) -> torch.Tensor:
    """From rows of a cell's x and y, and of its `EDGES`."""
    centres_px, reaches_px = (cells + 0.5) * STRIDE_PX, edges.clamp(max=5).exp() * EDGE_UNIT_PX - STRIDE_PX
    return torch.cat([centres_px - reaches_px[:, :2], centres_px + reaches_px[:, 2:]], 1)


def detections(output: torch.Tensor, kind: int, min_score: float) -> torch.Tensor:
    """One picture's people (0) or balls (1), surest first: left, top, right, bottom, score and each role's chance."""
    heat = output[kind].contiguous().sigmoid()
    y, x = (heat > min_score).nonzero().T
    highest = heat[y, x] == nn.functional.pad(heat, (1, 1, 1, 1)).unfold(0, 3, 1).unfold(1, 3, 1)[y, x].amax((1, 2))
    y, x = y[highest], x[highest]
    cells = output[:, y, x].T
    boxes_px = boxes_at(torch.stack([x, y], 1), cells[:, EDGES])
    rows = torch.column_stack([boxes_px, heat[y, x], cells[:, ROLES].softmax(1)])
    return _whole(rows[nms(boxes_px, heat[y, x], SAME_BOX_IOU)[:MOST_PEAKS]])


def _whole(rows: torch.Tensor) -> torch.Tensor:
    starts, ends = rows[:, :2], rows[:, 2:4]
    shared, sizes = ends[:, None].minimum(ends) - starts[:, None].maximum(starts), (ends - starts)[:, None]
    short = sizes[..., 1] < SHORT_PART_HEIGHT * sizes[..., 1].T
    parts = shared.clamp(min=0).prod(2) > sizes.prod(2) * torch.where(short, SHORT_PART_SHARE, PART_SHARE)
    return rows[~parts.tril(-1).any(1)]
