"""What is known of one rally's place in its match. Sides are 0 far and 1 near; rows are the scoreboard's, 0 and 1."""

from dataclasses import dataclass, field

import numpy as np

from shotbook.pipeline.badminton.scores.board import Board
from shotbook.pipeline.badminton.scores.rules import Points


@dataclass(eq=False)
class Rally:
    hits: np.ndarray  # Rows of time, side, and the hitter's x and y in metres.
    end_s: float
    server_side: int | None = None
    odd_court: bool | None = None  # Served from the left, as the server faces the net.
    far_won: float = 0.5  # The chance, from where the shuttle came down.
    tracks: frozenset[int] = frozenset()
    kits: np.ndarray | None = None  # The far and the near player's colours.
    board: Board | None = None
    board_after: Board | None = None

    original: Rally | None = None  # That it repeats.
    warm_up: bool = False
    match: int = 1
    names: tuple[str, str] | None = None
    game: int | None = None
    points: Points | None = None
    finished: list[Points] = field(default_factory=list)  # The earlier games, where the board shows them.
    let: bool = False
    missed_after: int = 0
    server_row: int | None = None
    winner_row: int | None = None
    first_far: float = 0.5  # The chance that row 0's player is at the far end.

    @property
    def start_s(self) -> float:
        return float(self.hits[0, 0])
