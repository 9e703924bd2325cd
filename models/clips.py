"""The clip encoder that every sport's classifier shares. A setting names its backbones, joined by `+`.

`pose` reads tracks. `plain`, `convlstm`, `x3d` and the name of any timm image model read frames. With `@` and a
number, as in `resnet18@3`, a timm model is cut short after that one of its feature maps, counted from 0.
"""

import re
from functools import partial
from importlib import import_module
from itertools import pairwise
from pathlib import Path
from pickle import UnpicklingError
from typing import Any
from unittest.mock import patch

import torch
from torch import nn

from shotbook import ShotbookError
from shotbook.models.adapted import Adapted
from shotbook.models.hits import Dilated
from shotbook.models.hub import adapted_backbones
from shotbook.models.layers import Calibrated, conv, from_rgb

POSE = "pose"
DILATIONS = (1, 2, 4, 1)
CONVLSTM_PX = 64
CONVLSTM_WIDTHS = (3, 8, 16, 24, 32)


def _timm() -> Any:
    """Its import takes two seconds, which the backbones that ship for diving and table tennis need not wait."""
    return import_module("timm")


def reads_frames(backbone: str) -> bool:
    return backbone != POSE


def check_backbone(backbone: str) -> None:
    for name in backbone.split("+"):
        if name not in (POSE, *OWN_LOOKERS) and not _timm().is_model(re.sub(r"@[0-4]$", "", name)):
            raise ShotbookError(
                f"no backbone is called {name!r}; there are pose, plain, convlstm, x3d and timm's models"
            )


def x3d_trunk(**sizes: float) -> tuple[nn.Sequential, int]:
    """Without its head, and with its number of channels. By default it is X3D-XS, -S and -M, which are one network."""
    # Its import compiles two losses that we do not use, with a function that torch no longer has.
    with patch.object(torch.jit, "script", lambda function: function, create=True):
        from pytorchvideo.models.x3d import create_x3d
    blocks = create_x3d(**sizes, inner_act=nn.SiLU).blocks
    return nn.Sequential(*blocks[:-1]), blocks[-1].pool.pre_conv.in_channels


class Framewise(nn.Module):
    def __init__(self, name: str) -> None:
        super().__init__()
        self.name, self.trunk = name, _timm().create_model(name, num_classes=0)
        self.channels: Any = self.trunk.head_hidden_size

    def load_pretrained(self, kinetics: str) -> None:
        self.trunk = _timm().create_model(self.name, pretrained=True, num_classes=0)

    def forward(self, clips: torch.Tensor) -> torch.Tensor:
        return self.trunk(clips.flatten(0, 1)).unflatten(0, clips.shape[:2])


def _pooled(cells: torch.Tensor) -> torch.Tensor:
    return torch.cat([cells.mean((2, 3)), cells.amax((2, 3)) / 2], 1)


class Shortened(nn.Module):
    """A network's last stage holds most of its weights, and adds little on small frames."""

    def __init__(self, name: str, stage: str) -> None:
        super().__init__()
        self.create = partial(_timm().create_model, name, features_only=True, out_indices=[int(stage)])
        trunk: Any = self.create()
        self.trunk, self.channels = trunk, 2 * trunk.feature_info.channels()[0]

    def load_pretrained(self, kinetics: str) -> None:
        self.trunk = self.create(pretrained=True)

    def forward(self, clips: torch.Tensor) -> torch.Tensor:
        return _pooled(self.trunk(clips.flatten(0, 1))[0]).unflatten(0, clips.shape[:2])


class X3D(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.blocks, self.channels = x3d_trunk()

    def load_pretrained(self, kinetics: str) -> None:
        if not kinetics:
            return
        try:
            state = torch.load(Path(kinetics).expanduser(), "cpu", weights_only=True)["model_state"]
            self.load_state_dict({name: state[name] for name in self.state_dict()})
        except (OSError, KeyError, RuntimeError, UnpicklingError) as error:
            raise ShotbookError(
                f"{kinetics}: not pytorchvideo's weights of X3D-XS, -S or -M ({error!r:.200})"
            ) from error

    def forward(self, clips: torch.Tensor) -> torch.Tensor:
        return self.blocks(clips.transpose(1, 2)).mean((3, 4)).transpose(1, 2)


class ConvLSTM(nn.Module):
    """Four recurrent layers of convolutions on 64x64 frames, with pooling between them."""

    def __init__(self) -> None:
        super().__init__()
        self.gates = nn.ModuleList(
            nn.Conv2d(below + width, 4 * width, 3, padding=1) for below, width in pairwise(CONVLSTM_WIDTHS)
        )
        self.channels = CONVLSTM_WIDTHS[-1] * (CONVLSTM_PX // 2 ** len(self.gates)) ** 2

    def load_pretrained(self, kinetics: str) -> None:
        """It has no pretrained weights."""

    def forward(self, clips: torch.Tensor) -> torch.Tensor:
        frames = [nn.functional.interpolate(frame, CONVLSTM_PX, mode="area") for frame in clips.unbind(1)]
        for gates, width in zip(self.gates, CONVLSTM_WIDTHS[1:]):
            hidden = cell = frames[0].new_zeros(len(clips), width, *frames[0].shape[2:])
            for step, frame in enumerate(frames):
                let_in, keep, show, news = gates(torch.cat([frame, hidden], 1)).chunk(4, 1)
                cell = (keep + 1).sigmoid() * cell + let_in.sigmoid() * news.tanh()
                frames[step] = nn.functional.max_pool2d(hidden := show.sigmoid() * cell.tanh(), 2)
        return torch.stack(frames, 1).flatten(2)


class Plain(nn.Module):
    """A small network for each frame, which learns from nothing in minutes."""

    channels = 192

    def __init__(self) -> None:
        super().__init__()
        self.trunk = nn.Sequential(
            conv(3, 16, stride=2), conv(16, 32, stride=2), conv(32, 32), conv(32, 64, stride=2), conv(64, 64),
            conv(64, self.channels // 2, stride=2),
        )  # fmt: skip

    def load_pretrained(self, kinetics: str) -> None:
        """It has no pretrained weights."""

    def forward(self, clips: torch.Tensor) -> torch.Tensor:
        return _pooled(self.trunk(clips.flatten(0, 1))).unflatten(0, clips.shape[:2])


OWN_LOOKERS = {"plain": Plain, "convlstm": ConvLSTM, "x3d": X3D}


def _looker(name: str, frame_px: tuple[int, int]) -> Any:
    if adapted_backbones(name):
        return Adapted(name, frame_px)
    if "@" in name:
        return Shortened(*name.split("@"))
    return OWN_LOOKERS[name]() if name in OWN_LOOKERS else Framewise(name)


class ClipClassifier(Calibrated):
    def __init__(
        self, classes: dict[str, int], backbone: str, width: int, frame_px: tuple[int, int], track_features: int = 0
    ) -> None:
        super().__init__(classes)
        check_backbone(backbone)
        names = backbone.split("+")
        made = [_looker(name, frame_px) for name in names if name != POSE]
        self.lookers = nn.ModuleList(made)
        self.squeezes = nn.ModuleList(nn.Linear(looker.channels, width) for looker in made)
        self.over_time = nn.ModuleList(Dilated(width, width, DILATIONS[:2]) for _ in made)
        self.poser = Dilated(track_features, width, DILATIONS) if POSE in names else None
        self.pooled_width = 2 * width
        self.head: Any = nn.Sequential(
            nn.ReLU(), nn.Dropout(0.2), nn.Linear(2 * width * len(names), sum(classes.values()))
        )

    def load_pretrained(self, kinetics: str = "") -> None:
        looker: Any
        for looker in self.lookers:
            looker.load_pretrained(kinetics)

    def sequences(self, frames: torch.Tensor | None, tracks: torch.Tensor | None) -> list[torch.Tensor]:
        """(N, steps, width) for each backbone, from (N, frames, H, W, 3) bytes and (N, features, steps) tracks."""
        found = [self.poser(tracks)] if self.poser else []
        if frames is not None and len(self.lookers):
            clips = from_rgb(frames.flatten(0, 1), frames.device.type).unflatten(0, frames.shape[:2])
            for looker, squeeze, over_time in zip(self.lookers, self.squeezes, self.over_time):
                found.append(over_time(squeeze(looker(clips)).transpose(1, 2)))
        return found

    def opinions(self, frames: torch.Tensor | None, tracks: torch.Tensor | None) -> list[dict[str, torch.Tensor]]:
        """Each backbone's own logits. Trained together, the first to learn the examples would leave the others none."""
        found, last = [], self.head[-1]
        for steps, weights in zip(self.sequences(frames, tracks), last.weight.split(self.pooled_width, 1)):
            pooled = self.head[:-1](torch.cat([steps.mean(1), steps[:, steps.shape[1] // 2]], 1))
            found.append(self.logits(nn.functional.linear(pooled, weights, last.bias)))
        return found

    def forward(self, frames: torch.Tensor | None, tracks: torch.Tensor | None = None) -> dict[str, torch.Tensor]:
        opinions = self.opinions(frames, tracks)
        return {name: torch.stack([each[name] for each in opinions]).mean(0) for name in self.classes}
