"""A play is a rally, or as much of one as a single view shows without a break. Each head adds to it."""

from dataclasses import dataclass, field

import numpy as np

from shotbook.pipeline.badminton.flights import Flight
from shotbook.pipeline.badminton.names import IS_SERVE
from shotbook.pipeline.geometry import project
from shotbook.pipeline.views import View

MAX_INTERRUPTION_S = 10.0  # Between two hits of one rally. The pause between rallies is seldom as short.


@dataclass
class Play:
    """Arrays have a row for each hit. NaN is unknown."""

    view: View
    times_s: np.ndarray
    sides: np.ndarray
    confidences: np.ndarray
    tracks: np.ndarray  # The far and the near player's, or 0.
    served: bool
    down_s: float  # When the last shot reached the floor.
    down_confidence: float
    end_s: float
    discipline: str | None = "singles"
    reason: str | None = None  # Why the models cannot say what its shots were. Then what follows stays empty.

    chances: dict[str, np.ndarray] = field(default_factory=dict)  # Of each class. The ending has a single row.
    players_px: np.ndarray = field(default_factory=lambda: np.empty((0, 2, 2)))  # Far and near.
    floor_m: np.ndarray = field(default_factory=lambda: np.empty((0, 2)))  # Under each hit, and then the touchdown.
    floor_spreads_m: np.ndarray = field(default_factory=lambda: np.empty((0, 2)))
    flights: dict[int, Flight] = field(default_factory=dict)  # The good fits, by hit.

    @property
    def landed(self) -> bool:
        return bool(np.isfinite(self.down_s))

    @property
    def hitter_tracks(self) -> np.ndarray:
        return self.tracks[np.arange(len(self.sides)), self.sides]

    @property
    def returned(self) -> np.ndarray:
        """For each hit, whether the opponent was seen to play it next."""
        return np.r_[np.diff(self.sides) != 0, False]

    @property
    def ends_seen(self) -> np.ndarray:
        return np.r_[self.returned[:-1], self.landed]

    @property
    def places_m(self) -> np.ndarray:
        """(hits, PLACES, 2)."""
        players_m = by_role(project(np.linalg.inv(self.view.to_pixels), self.players_px), self.sides)
        return np.concatenate([players_m, np.where(self.ends_seen[:, None], self.floor_m[1:], np.nan)[:, None]], 1)

    def subtype_chances(self) -> np.ndarray:
        """Only the first hit of a rally that was seen from its start can be a serve, and it must be one."""
        allowed = ((np.arange(len(self.sides)) == 0) & self.served)[:, None] == IS_SERVE
        chances = (self.chances["subtype"] + 1e-6) * allowed
        return chances / chances.sum(1, keepdims=True)


def by_role(pairs: np.ndarray, sides: np.ndarray) -> np.ndarray:
    """From far and near to hitter and defender, or back."""
    return np.where(sides[:, None, None] == 1, pairs[:, ::-1], pairs)


def second_opinion(chances: np.ndarray, others: np.ndarray, share: float = 0.5) -> np.ndarray:
    """Blend in another head's chances, on the rows where it has some."""
    return chances + share * np.nan_to_num(others - chances)


def join_plays(plays: list[Play]) -> list[list[Play]]:
    """Rallies. A play that starts with no serve goes on from one that has just broken off with no end."""
    rallies: list[list[Play]] = []
    for before, play in zip([None, *plays], plays):
        broken = before and not before.landed and not play.served
        if before and broken and play.times_s[0] - before.times_s[-1] < MAX_INTERRUPTION_S:
            rallies[-1].append(play)
        else:
            rallies.append([play])
    return rallies
