"""Badminton's scoring: games to 21, or to 15."""

from collections.abc import Iterable
from typing import NamedTuple

Points = tuple[int, int]


class System(NamedTuple):
    target: int
    cap: int
    interval: int  # In the deciding game, ends change when the leader reaches this.

    def is_over(self, points: Points) -> bool:
        low, high = sorted(points)
        return (
            (high == self.target and high - low >= 2)
            or (self.target < high <= self.cap and high - low == 2)
            or ((low, high) == (self.cap - 1, self.cap))
        )

    def allows(self, points: Points) -> bool:
        """Whether a rally can start at this score."""
        return max(points) < self.target or (max(points) < self.cap and abs(points[0] - points[1]) <= 1)


SYSTEMS = (System(21, 30, 11), System(15, 21, 8))
DECIDING_GAME = 3


def could_be_over(points: Points, systems: Iterable[System] = SYSTEMS) -> bool:
    return any(system.is_over(points) for system in systems)


def plus(points: Points, row: int) -> Points:
    return points[0] + 1 - row, points[1] + row


def follows(before: Points, after: Points) -> bool:
    return before[0] <= after[0] and before[1] <= after[1]
