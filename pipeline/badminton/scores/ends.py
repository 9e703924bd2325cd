"""Which of the scoreboard's players is at which end, rally by rally.

Kits may be identical, so the evidence is the play: the last winner serves, from the right court on an even score,
and the winner's score rises. The rules say when ends change. A forward and a backward pass weigh it all.
"""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np
from scipy.special import expit, logit

from shotbook.pipeline.badminton.scores.rally import Rally
from shotbook.pipeline.badminton.scores.rules import DECIDING_GAME, System

SURE = 0.98
# How often each kind of evidence is right.
SERVE_TRUST, MARK_TRUST, COURT_TRUST, LANDING_TRUST, NEXT_SERVE_TRUST, SCORE_TRUST = 0.97, 0.99, 0.9, 0.85, 0.9, 0.995
RARE_CHANGE = 0.0005
CHANGE_PAUSE_S = 40  # The interval between games is longer.
KITS_ALIKE, KIT_STEP = 12.0, 4.0  # In Lab: what light alone can do, and a unit of log odds beyond it.
MAX_NEXT_SERVE_S = 60


def place_players(match: Sequence[Rally], systems: Sequence[System]) -> None:
    """Sets `first_far`. With no scoreboard, the first row is whoever starts at the far end."""
    checks = [
        rally.board.marked == rally.server_row
        for rally in match
        if rally.board and None not in (rally.board.marked, rally.server_row)
    ]
    odds = np.array([_evidence(rally, marks_hold=sum(checks) >= 0.8 * len(checks)) for rally in match], float)
    if not match[0].names:
        odds[0] = 30
    changes = [_change_chance(*pair, systems) for pair in pairwise(match)]
    forward, backward = odds.copy(), np.zeros(len(match))
    for index, change in enumerate(changes):
        forward[index + 1] += _through(forward[index], change)
    for index, change in reversed(list(enumerate(changes))):
        backward[index] = _through(backward[index + 1] + odds[index + 1], change)
    for rally, chance in zip(match, expit(forward + backward)):
        rally.first_far = float(chance)


def _through(odds: float, change: float) -> float:
    return float(logit(expit(odds) * (1 - change) + expit(-odds) * change))


def _evidence(rally: Rally, marks_hold: bool) -> float:
    """Log odds that row 0 is at the far end."""
    claims: list[tuple[int | None, int | None, float]] = [(rally.server_row, rally.server_side, SERVE_TRUST)]
    if rally.server_row is None:
        if rally.board and marks_hold:
            claims.append((rally.board.marked, rally.server_side, MARK_TRUST))
        if rally.points and sum(rally.points) % 2 and rally.odd_court is not None:
            claims.append((int(rally.points[1] % 2 == rally.odd_court), rally.server_side, COURT_TRUST))
    claims.append((rally.winner_row, 0, float(np.clip(rally.far_won, 1 - LANDING_TRUST, LANDING_TRUST))))
    return sum(logit(trust) * (1 if row == side else -1) for row, side, trust in claims if None not in (row, side))


def _change_chance(before: Rally, after: Rally, systems: Sequence[System]) -> float:
    if before.game and after.game and before.game != after.game:
        return (
            0.98 if (after.game - before.game, max(after.points or (0,)) < systems[-1].interval) == (1, True) else 0.5
        )
    if before.game and after.game and before.points and after.points:
        crossed = np.mean([max(before.points) < system.interval <= max(after.points) for system in systems])
        # A video may start in the deciding game, on a board that does not say so.
        return max(RARE_CHANGE, float(crossed) * (0.98 if after.game >= DECIDING_GAME else 0.05))
    paused = after.start_s - before.end_s > CHANGE_PAUSE_S
    prior = 0.4 if paused or after.names else RARE_CHANGE if before.tracks & after.tracks else 0.005
    if before.game and before.game == after.game and after.game < DECIDING_GAME:
        prior = RARE_CHANGE
    if before.kits is None or after.kits is None:
        return prior
    kept, swapped = (np.linalg.norm(before.kits - kits, axis=1).mean() for kits in (after.kits, after.kits[::-1]))
    told = np.sign(kept - swapped) * np.clip((abs(kept - swapped) - KITS_ALIKE) / KIT_STEP * 3, 0, 14)
    return float(np.clip(expit(logit(prior) + told), 1e-5, 1 - 1e-5))


def side_of_first(rally: Rally) -> int | None:
    return 0 if rally.first_far >= SURE else 1 if rally.first_far <= 1 - SURE else None


def far_won(rally: Rally, following: Rally | None) -> float:
    """The chance, from the score; or without it, from the landing and from who serves next."""
    if rally.winner_row is not None and side_of_first(rally) is not None:
        return float(np.clip(abs(rally.winner_row - rally.first_far), 1 - SCORE_TRUST, SCORE_TRUST))
    if not following or following.server_side is None or following.start_s - rally.end_s > MAX_NEXT_SERVE_S:
        return rally.far_won
    if rally.missed_after or side_of_first(rally) is None or side_of_first(rally) != side_of_first(following):
        return rally.far_won
    trust = SERVE_TRUST if rally.names else NEXT_SERVE_TRUST  # Only a score shows that no rally was cut out.
    return float(expit(logit(np.clip(rally.far_won, 0.02, 0.98)) + logit(trust) * (1 - 2 * following.server_side)))
