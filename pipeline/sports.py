"""The one place that knows the sports by name.

A sport is a package with `PERCEPTION`, `MODELS`, `HEADS`, `perceive.Perceiver` and `heads.Heads`. Both classes
are built on a worker from the weights, so the driver never imports torch.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from importlib import import_module
from typing import Any

import numpy as np

from shotbook import ShotbookError
from shotbook.models.weights import Weights
from shotbook.pipeline.places import Place
from shotbook.pipeline.takes import Take
from shotbook.pipeline.video import Frame, Video

SPORTS = {
    "badminton": "shotbook.pipeline.badminton",
    "table-tennis": "shotbook.pipeline.table_tennis",
    "cricket": "shotbook.pipeline.cricket",
    "diving": "shotbook.pipeline.diving",
    "football": "shotbook.pipeline.football",
}

# What perception saw: structured arrays with a `time_s` field, by which they are trimmed and joined.
Seen = dict[str, np.ndarray]
Columns = dict[str, Any]
Given = dict[str, list[Columns]]  # The lines of a user's sheet for each file, by its URI.
FORGET = "none"  # As an option's value: drop what earlier runs were given.


class Watcher(ABC):
    """A perceiver for a camera that moves, and so has no takes. It gets a segment's frames as they are decoded."""

    @abstractmethod
    def size_px(self, video: Video) -> tuple[int, int]:
        """Of the frames that it wants. Even numbers."""

    @abstractmethod
    def watch(self, video: Video, frames: Iterable[Frame]) -> Seen: ...


Perceiver = Callable[[Take], Seen] | Watcher


@dataclass(frozen=True)
class Timeline:
    """Every decoded frame of a video."""

    times_s: np.ndarray
    frames: np.ndarray

    def nearest(self, times_s: np.ndarray) -> np.ndarray:
        """Indices of the frames closest to these times."""
        return np.searchsorted(self._between_s, times_s)

    @cached_property
    def _between_s(self) -> np.ndarray:
        return (self.times_s[1:] + self.times_s[:-1]) / 2

    def columns(self, times_s: np.ndarray) -> Columns:
        index = self.nearest(times_s)
        return {"frame": self.frames[index], "time_s": self.times_s[index]}


@dataclass
class Findings:
    """A video's rows, as batches of columns for each table, and what the user should know about them."""

    batches: dict[str, list[Columns]] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)
    about: Columns = field(default_factory=dict)  # For its row of `videos`.

    def add(self, table: str, columns: Columns) -> None:
        self.batches.setdefault(table, []).append(columns)


@dataclass(frozen=True)
class Sport:
    name: str

    def __post_init__(self) -> None:
        if self.name not in SPORTS:
            raise ShotbookError(f"this version cannot analyse {self.name!r}; it has {', '.join(SPORTS)}")

    def models(self, heads: Sequence[str] | None = None) -> tuple[str, ...]:
        """Those that it needs, and the named optional heads, or else those that are on by default."""
        package = import_module(SPORTS[self.name])
        chosen = [name for name, default in package.HEADS.items() if default] if heads is None else heads
        chosen = [name.lower() for name in ([chosen] if isinstance(chosen, str) else chosen)]
        if unknown := set(chosen) - {*package.HEADS, "none"}:
            raise ShotbookError(f"--heads {min(unknown)}: {self.name} takes {', '.join([*package.HEADS, 'none'])}")
        return (*package.MODELS, *(name for name in package.HEADS if name in chosen))

    def given(self, options: Mapping[str, Any], files: Sequence[Place]) -> Given:
        """Read the one of these options that the sport names as its `GIVEN`."""
        ours = getattr(import_module(SPORTS[self.name]), "GIVEN", None)
        for name in (name for name, value in options.items() if value is not None):
            if name != ours:
                raise ShotbookError(f"--{name} is not for --sport {self.name}")
        if ours is None or options[ours] is None:
            return {}
        if str(options[ours]).lower() == FORGET:
            return {file.uri: [] for file in files}
        return import_module(f"{SPORTS[self.name]}.{ours}").read_given(options[ours], files)

    def settler(self) -> Any:
        """Its `settle` module, if it `SETTLES`. Then that, and not its heads, uses what the user gives."""
        settles = getattr(import_module(SPORTS[self.name]), "SETTLES", False)
        return import_module(f"{SPORTS[self.name]}.settle") if settles else None

    def every_model(self) -> tuple[str, ...]:
        return self.models(list(import_module(SPORTS[self.name]).HEADS))

    def perception_models(self) -> tuple[str, ...]:
        return import_module(SPORTS[self.name]).PERCEPTION

    def perceiver(self, weights: Mapping[str, Weights]) -> Perceiver:
        return import_module(f"{SPORTS[self.name]}.perceive").Perceiver(weights)

    def heads(self, weights: Mapping[str, Weights]) -> Callable[[Video, Timeline, Seen], Findings]:
        return import_module(f"{SPORTS[self.name]}.heads").Heads(weights)


def sport_of(model: str) -> str:
    """The first that uses it, or no name if none does."""
    return next((name for name in SPORTS if model in Sport(name).every_model()), "")
