"""Where networks run, and in what precision."""

import os
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
import torch
from torch import nn

from shotbook import ShotbookError
from shotbook.models.int8 import Int8Conv, Int8Linear, suits

PRECISIONS = {"fp32": torch.float32, "bf16": torch.bfloat16, "fp16": torch.float16, "int8": torch.float32}


@dataclass(frozen=True)
class Device:
    name: str
    dtype: torch.dtype
    int8: bool = False

    @property
    def exact(self) -> Device:
        """For networks on tracks, which are too small to gain from fewer bits."""
        return Device(self.name, torch.float32)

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

    def for_every_frame[Network: nn.Module](self, network: Network) -> Network:
        """And in int8, where that is chosen. One that runs seldom stays exact, as a whole take hangs on its answer."""
        self.for_inference(network)
        for module in list(network.modules()) if self.int8 else ():
            for name, layer in list(module.named_children()):
                if suits(layer):
                    setattr(module, name, Int8Conv(layer))
                elif type(layer) is nn.Linear:
                    setattr(module, name, Int8Linear(layer))
        return network

    def hold[Network: nn.Module](self, network: Network) -> Network:
        """Move a network here, with its 2-D kernels channels-last."""
        for layer in network.to(self.name).modules():
            if isinstance(layer, nn.Conv2d):
                layer.to(memory_format=torch.channels_last)
        return network


def best_device() -> Device:
    """A GPU in half precision, or the CPU in the fastest that it has instructions for. SHOTBOOK_PRECISION overrides."""
    if torch.cuda.is_available():
        name, usable = "cuda", ["fp16", "bf16", "fp32"]
    else:
        name, usable = "cpu", ["bf16"] * torch.cpu._is_avx512_bf16_supported()
        usable += [*["int8"] * torch.cpu._is_avx2_supported(), "fp32", "bf16", "fp16"]
    if (precision := os.environ.get("SHOTBOOK_PRECISION", usable[0])) not in usable:
        raise ShotbookError(f"SHOTBOOK_PRECISION is {precision!r}; here it takes {', '.join(sorted({*usable}))}")
    return Device(name, PRECISIONS[precision], precision == "int8")
