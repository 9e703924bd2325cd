"""A vision transformer that stays as the hub has it, with small trained corrections to its last blocks."""

from typing import Any

import torch
from torch import nn

from shotbook.models.hub import hub_weights

RANK = 16
ADAPTED_BLOCKS = 6


class LowRank(nn.Module):
    def __init__(self, base: nn.Linear) -> None:
        super().__init__()
        self.base = base
        self.down, self.up = (
            nn.Linear(base.in_features, RANK, bias=False),
            nn.Linear(RANK, base.out_features, bias=False),
        )
        nn.init.zeros_(self.up.weight)

    def forward(self, tokens: torch.Tensor) -> torch.Tensor:
        return self.base(tokens) + self.up(self.down(tokens))


class Adapted(nn.Module):
    def __init__(self, name: str, size_px: tuple[int, int]) -> None:
        import timm

        super().__init__()
        stored = {"file": hub_weights(name), "custom_load": False}
        trunk: Any = timm.create_model(name, True, pretrained_cfg_overlay=stored, num_classes=0, img_size=size_px[::-1])
        for module in trunk.modules():  # As buffers of this kind, they are neither trained nor saved.
            for key, parameter in list(module.named_parameters(recurse=False)):
                delattr(module, key)
                module.register_buffer(key, parameter.detach(), persistent=False)
        for block in trunk.blocks:  # On so few tokens, torch's fused kernel is the slower on a CPU.
            block.attn.fused_attn = False
        for block in trunk.blocks[-ADAPTED_BLOCKS:]:
            block.attn.qkv, block.attn.proj = LowRank(block.attn.qkv), LowRank(block.attn.proj)
            block.mlp.fc1, block.mlp.fc2 = LowRank(block.mlp.fc1), LowRank(block.mlp.fc2)
        self.trunk: Any = trunk
        self.channels = 2 * trunk.num_features

    def load_pretrained(self, kinetics: str) -> None:
        """It always has them."""

    @torch.no_grad()
    def merge(self) -> Adapted:
        """Add the corrections to the weights, for inference."""
        for module in list(self.modules()):
            for name, layer in list(module.named_children()):
                if isinstance(layer, LowRank):
                    layer.base.weight += layer.up.weight @ layer.down.weight
                    setattr(module, name, layer.base)
        return self

    def forward(self, clips: torch.Tensor) -> torch.Tensor:
        tokens = self.trunk.forward_features(clips.flatten(0, 1))
        return torch.cat([tokens[:, 0], tokens[:, self.trunk.num_prefix_tokens :].mean(1)], 1).unflatten(
            0, clips.shape[:2]
        )
