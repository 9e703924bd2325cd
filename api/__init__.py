"""Sports video in, Parquet tables out. Each command has a twin here, imported on first use."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from shotbook.jobs.analyze import analyze
    from shotbook.jobs.catalog import list_models
    from shotbook.jobs.demo import demo
    from shotbook.jobs.evaluate import evaluate
    from shotbook.jobs.export import export
    from shotbook.jobs.label import label
    from shotbook.jobs.query import query
    from shotbook.jobs.report import report
    from shotbook.jobs.simulate import simulate
    from shotbook.jobs.sweep import sweep
    from shotbook.jobs.train import train
    from shotbook.jobs.view import view

__all__ = [
    "ShotbookError",
    "analyze",
    "demo",
    "evaluate",
    "export",
    "label",
    "list_models",
    "query",
    "report",
    "simulate",
    "sweep",
    "train",
    "view",
]


class ShotbookError(Exception):
    """Something that the user can put right. The message names the file or setting, and the cause."""


def __getattr__(name: str) -> Any:
    if name not in __all__:
        raise AttributeError(f"module 'shotbook' has no attribute {name!r}")
    # `shotbook.models` and `shotbook.tune` are packages, so those commands' twins are `list_models` and `sweep`.
    module = "catalog" if name == "list_models" else name
    return getattr(import_module(f"shotbook.jobs.{module}"), name)
