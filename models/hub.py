"""Backbones that are too large to ship. They come from the Hugging Face hub once, and then from its cache."""

from shotbook import ShotbookError


def adapted_backbones(backbone: str) -> list[str]:
    """Those among a setting's whose own weights are not stored with ours: timm's vision transformers."""
    return [name for name in backbone.split("+") if name.startswith("vit_")]


def hub_weights(name: str) -> str:
    """The path of a timm model's weights. With a cached copy, no connection is opened."""
    from huggingface_hub import hf_hub_download, try_to_load_from_cache

    wanted = f"timm/{name}", "model.safetensors"
    if isinstance(path := try_to_load_from_cache(*wanted), str):
        return path
    try:
        return hf_hub_download(*wanted)
    except Exception as error:  # It passes on those of its HTTP library.
        raise ShotbookError(
            f"cannot download timm/{name}; `shotbook models --download` fetches it ahead of an offline run ({error})"
        ) from error
