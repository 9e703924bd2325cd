"""Dive numbers, and the five things that they say."""

from itertools import product
from typing import NamedTuple

DIRECTIONS = ("forward", "back", "reverse", "inward")
POSITIONS = ("straight", "pike", "tuck", "free")
LETTERS = "ABCD"
MOST_HALVES = 9


class Dive(NamedTuple):
    """Each is an index of its class."""

    position: int
    armstand: int
    direction: int
    half_somersaults: int
    half_twists: int

    @property
    def code(self) -> str:
        group, halves, twists = self.direction + 1, self.half_somersaults, self.half_twists or ""
        start = f"6{group}" if self.armstand else f"5{group}" if twists else f"{group}0"
        return f"{start}{halves}{twists}{LETTERS[self.position]}"

    @property
    def legal(self) -> bool:
        """Only a twisting dive may be free, and nobody dives inward from an armstand."""
        untwisted_free = POSITIONS[self.position] == "free" and not self.half_twists
        inward_armstand = self.armstand and DIRECTIONS[self.direction] == "inward"
        return self.half_somersaults > 0 and not (untwisted_free or inward_armstand)


SIZES = dict(zip(Dive._fields, (len(POSITIONS), 2, len(DIRECTIONS), MOST_HALVES + 1, MOST_HALVES + 1)))
LEGAL = [dive for indices in product(*map(range, SIZES.values())) if (dive := Dive(*indices)).legal]
DIVES = {dive.code: dive for dive in LEGAL}


def dive_of(code: str) -> Dive | None:
    return DIVES.get("".join(code.split()).upper())


def name_columns(dive: Dive | None) -> dict[str, object]:
    if not dive:
        return dict.fromkeys(name_columns(LEGAL[0]))
    return {
        "code": dive.code,
        "position": POSITIONS[dive.position],
        "armstand": bool(dive.armstand),
        "direction": DIRECTIONS[dive.direction],
        "somersaults": dive.half_somersaults / 2,
        "twists": dive.half_twists / 2,
    }
