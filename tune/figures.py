"""A measured value, with what it was measured on."""

from collections.abc import Sequence
from dataclasses import dataclass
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


def groups_of(results: Sequence[tuple[Grouped, object]]) -> frozenset[str]:
    return frozenset(item.group for item, _ in results)
