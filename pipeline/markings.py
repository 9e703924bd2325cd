"""Each playing area's lines, as straight pieces in metres, for drawing."""

from collections.abc import Sequence

import numpy as np

from shotbook.pipeline.badminton.court import LINES_M
from shotbook.pipeline.football.pitch import PIECES_M

PAINTED_M = {"badminton": LINES_M, "football": PIECES_M}
QUARTERS = np.array([[(0, at), (1, at)] for at in (0, 0.5, 1)] + [[(at, 0), (at, 1)] for at in (0, 0.5, 1)])


def markings_m(sport: str, size_m: Sequence[float]) -> np.ndarray:
    return PAINTED_M.get(sport, QUARTERS * size_m)
