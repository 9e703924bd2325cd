"""`shotbook models`."""

import pyarrow as pa

from shotbook import ShotbookError
from shotbook.models.weights import choose_weights, shipped_models

HUB_MODELS = (
    "timm/vit_small_patch14_dinov2.lvd142m",
    "timm/resnet18.a1_in1k",
    "timm/efficientnet_b0.ra_in1k",
    "facebook/detr-resnet-50",
)


def list_models(*, download: bool = False) -> pa.Table:
    """The shipped weights. `download` first fetches what cricket, `train --scratch` and `label` load from the hub."""
    if download:
        from huggingface_hub import snapshot_download

        for name in HUB_MODELS:
            try:
                snapshot_download(name, allow_patterns=["*.json", "*.safetensors"])
            except OSError as error:
                raise ShotbookError(f"cannot download {name}: {error}") from error
    rows = [
        {
            "model": model,
            "digest": chosen.digest,
            "size_mb": len(chosen.content) / 1e6,
            "path": chosen.origin,
        }
        for model, chosen in choose_weights(shipped_models(), []).items()
    ]
    return pa.Table.from_pylist(rows)
