"""A measured value, with what it was measured on."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Protocol


class Grouped(Protocol):
    @property
    def group(self) -> str: ...


@dataclass(frozen=True)
class Figure:
    name: str
    value: float | None
    count: str = ""
    groups: frozenset[str] = frozenset()
    files: dict[str, bytes] = field(default_factory=dict)  # Tables and pictures that explain it.


def groups_of(results: Sequence[tuple[Grouped, object]]) -> frozenset[str]:
    return frozenset(item.group for item, _ in results)
