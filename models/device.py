"""Where networks run, and in what precision."""

import os
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
import torch
from torch import nn

from shotbook import ShotbookError

PRECISIONS = {"fp32": torch.float32, "bf16": torch.bfloat16, "fp16": torch.float16}


@dataclass(frozen=True)
class Device:
    name: str
    dtype: torch.dtype

    def batches(self, items: np.ndarray, on_cpu: int) -> list[np.ndarray]:
        """A CPU is fastest while a batch fits its cache; a GPU wants far more."""
        size = on_cpu * (16 if self.name == "cuda" else 1)
        return [items[start : start + size] for start in range(0, len(items), size)]

    def autocast(self) -> torch.autocast:
        return torch.autocast(self.name, self.dtype, enabled=self.dtype != torch.float32)

    def for_inference[Network: nn.Module](self, network: Network) -> Network:
        """Fold batch norms into their convolutions, and move the network here."""
        for module in list(network.eval().modules()):
            for (name, layer), (norm_name, norm) in pairwise(list(module.named_children())):
                if isinstance(layer, nn.Conv2d) and type(norm) is nn.BatchNorm2d:  # timm's subclass also activates.
                    setattr(module, name, nn.utils.fuse_conv_bn_eval(layer, norm))
                    setattr(module, norm_name, nn.Identity())
        return self.hold(network)

    def hold[Network: nn.Module](self, network: Network) -> Network:
        """Move a network here, with its 2-D kernels channels-last."""
        for layer in network.to(self.name).modules():
            if isinstance(layer, nn.Conv2d):
                layer.to(memory_format=torch.channels_last)
        return network


def best_device() -> Device:
    """A GPU in half precision, or the CPU in bf16 where it has the instructions. SHOTBOOK_PRECISION overrides."""
    if torch.cuda.is_available():
        name, fastest = "cuda", "fp16"
    else:
        name, fastest = "cpu", "bf16" if torch.cpu._is_avx512_bf16_supported() else "fp32"
    precision = os.environ.get("SHOTBOOK_PRECISION", fastest)
    if precision not in PRECISIONS:
        raise ShotbookError(f"SHOTBOOK_PRECISION is {precision!r}; it takes {', '.join(PRECISIONS)}")
    return Device(name, PRECISIONS[precision])
