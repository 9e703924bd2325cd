"""Weights files: safetensors, so loading one runs no code, with the network's settings in the metadata."""

import hashlib
import json
from collections.abc import Sequence
from dataclasses import dataclass, field
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Any

from safetensors import SafetensorError, safe_open

from shotbook import ShotbookError

if TYPE_CHECKING:
    from torch import nn

SHIPPED = Path(__file__).parent / "weights"
MODELS = (
    *("shuttle", "detector", "pose", "hits", "strokes", "sequence", "swing", "feet", "lines"),
    *("table", "ball", "bounces", "technique", "ttstroke"),
    "batting",
    *("phases", "judge", "routine"),
    *("footballers", "pitch", "numbers"),
)
FORMAT_VERSION = 1


@dataclass(frozen=True)
class Weights:
    model: str
    origin: str  # A path or a URI.
    settings: dict[str, Any]  # The arguments of the network's constructor.
    groups: list[str]  # Every venue or set that these weights have been trained on.
    tuned_on: list[str]  # And those that chose among checks or trials.
    content: bytes = field(repr=False)  # Sent to the workers, which may not have the file.

    @property
    def digest(self) -> str:
        return hashlib.sha256(self.content).hexdigest()[:12]

    def load(self) -> nn.Module:
        from safetensors.torch import load

        network = build_network(self.model, self.settings)
        network.load_state_dict(load(self.content))
        return network.eval()


def build_network(model: str, settings: dict[str, Any]) -> nn.Module:
    return import_module(f"shotbook.models.{model}").Network(**settings)


def read_weights(path: Path) -> Weights:
    try:
        with safe_open(path, "numpy") as file:
            about = json.loads((file.metadata() or {})["shotbook"])
    except (OSError, SafetensorError, KeyError) as error:
        raise ShotbookError(f"{path}: not weights made by `shotbook train` ({error})") from error
    if about["format"] > FORMAT_VERSION:
        raise ShotbookError(f"{path}: these weights need a newer shotbook")
    tuned_on = about.get("tuned_on", [])
    return Weights(about["model"], str(path), about["settings"], about["groups"], tuned_on, path.read_bytes())


def weights_at(path: Path) -> list[Weights]:
    """A folder stands for the weights in it."""
    if not (files := sorted(path.glob("*.safetensors")) if path.is_dir() else [path]):
        raise ShotbookError(f"{path}: no .safetensors weights in this folder")
    return [read_weights(file) for file in files]


def choose_weights(models: tuple[str, ...], given: Sequence[Weights]) -> dict[str, Weights]:
    """For each model the last given weights, or else the shipped ones."""
    chosen = {weights.model: weights for weights in given}
    for model in set(models) - {*chosen, *shipped_models()}:
        raise ShotbookError(f"no weights ship for {model}: `shotbook train {model} --scratch` makes some for --weights")
    return {model: chosen.get(model) or read_weights(SHIPPED / f"{model}.safetensors") for model in models}


def shipped_models() -> tuple[str, ...]:
    return tuple(model for model in MODELS if (SHIPPED / f"{model}.safetensors").exists())


def pack_weights(
    model: str, network: nn.Module, settings: dict[str, Any], groups: list[str], tuned_on: list[str]
) -> Weights:
    from safetensors.torch import save

    # Matrices are nearly all of the size, and lose nothing that matters in half precision.
    tensors = {
        name: (value.half() if value.ndim > 1 else value).cpu().contiguous()
        for name, value in network.state_dict().items()
    }
    about = {"format": FORMAT_VERSION, "model": model, "settings": settings, "groups": groups, "tuned_on": tuned_on}
    return Weights(model, "", settings, groups, tuned_on, save(tensors, {"shotbook": json.dumps(about)}))
