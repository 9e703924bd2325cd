"""A dive in words. They are made from its row, so they cannot contradict it."""

from typing import NamedTuple

import numpy as np

from shotbook.pipeline.diving.codes import DIRECTIONS, POSITIONS, Dive


class Remark(NamedTuple):
    words: str
    heard_as: str  # A pattern for the commentary that it is learnt from.
    executions: tuple[float, float]  # Between which it may be said.


REMARKS = (
    Remark("a clean entry into the water", r"\b(rip\w*|clean\w*|disappear\w*|(no|any|minimal) splash)\b", (8, 10)),
    Remark("a little splash on the entry", r"(?<!no )(?<!any )(?<!minimal )\bsplash\w*", (6.5, 8.25)),
    Remark("too much splash on the entry", r"\b(much|big|lot of|lots of) splash", (0, 6.5)),
    Remark("the rotation just over", r"\b(over ?(rotat|cook|spun)\w*|(go\w+|gone|bit|just|slightly) over)\b", (0, 8)),
    Remark("the rotation short of vertical", r"\b(short|under ?rotat\w*)\b", (0, 8)),
    Remark("a vertical line into the water", r"(?<!of )(?<!past )(?<!quite )\b(vertical|straight|upright)\b", (8, 10)),
    Remark("a tight shape in the air", r"\b(tight\w*|compact|shapes?)\b", (6.5, 10)),
    Remark("good height on the take-off", r"\b(height|jump\w*|high above|elevation)\b", (6.5, 10)),
)
MIN_REMARK_CHANCE = 0.25
# The sport's own words for its marks, from the lowest mark of each.
GRADES = {0: "An unsatisfactory", 2.25: "A deficient", 4.75: "A satisfactory", 6.75: "A good", 8.25: "A very good"}
WORDS = ("", "one", "two", "three", "four")


def _turns(halves: int, unit: str) -> str:
    number = " and ".join(filter(None, (WORDS[halves // 2], "a half" * (halves % 2))))
    return f"{number} {unit}{'s' * (halves > 2)}"


def name_of(dive: Dive) -> str:
    twists = f" with {_turns(dive.half_twists, 'twist')}" * bool(dive.half_twists)
    turns = f"{DIRECTIONS[dive.direction]} {_turns(dive.half_somersaults, 'somersault')}{twists}"
    return f"{'armstand ' * dive.armstand}{turns} in the {POSITIONS[dive.position]} position".capitalize()


def caption_of(dive: Dive | None, execution: float, remark_chances: np.ndarray) -> str | None:
    sentences = [f"{name_of(dive)}."] if dive else []
    if np.isfinite(execution):
        grade = GRADES[max(lowest for lowest in GRADES if lowest <= execution)]
        chances = remark_chances * [low <= execution <= high for _, _, (low, high) in REMARKS]
        remark = f", with {REMARKS[chances.argmax()].words}" * bool(chances.max() > MIN_REMARK_CHANCE)
        sentences.append(f"{grade} dive{remark}.")
    return " ".join(sentences) or None
