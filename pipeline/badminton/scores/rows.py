"""A rally's place in its match as columns. Names are left to `settle`, which sees the whole archive."""

from shotbook.pipeline.badminton import court
from shotbook.pipeline.badminton.scores.ends import side_of_first
from shotbook.pipeline.badminton.scores.rally import Rally
from shotbook.pipeline.sports import Columns

LET = "a let: the score did not change"
MIN_WINNER_CHANCE = 0.75  # Where the landing was not seen.


def match_columns(rally: Rally) -> Columns:
    first, server_row = side_of_first(rally), rally.server_row
    if first is not None and rally.server_side is not None and (server_row is None or not rally.points):
        server_row = rally.server_side ^ first
    elif server_row is None and rally.board:
        server_row = rally.board.marked
    return {
        "match": rally.match,
        "game": rally.game,
        **dict(zip(("board_1", "board_2"), rally.names or ())),
        **dict(zip(("points_1", "points_2"), rally.points or ())),
        "end_1": None if first is None else court.SIDES[first],
        "server_row": None if server_row is None else server_row + 1,
        "winner_row": None if rally.winner_row is None else rally.winner_row + 1,
        "missed_after": rally.missed_after if rally.points else None,
    }


def settle_winner(rally: Rally, far_won: float, columns: Columns, last_shots: Columns) -> None:
    """Change a rally's columns, and its last shot's outcome, to agree with who won."""
    seen, sure = columns.get("winner", [None])[0], max(far_won, 1 - far_won)
    winner = None if rally.let or (not seen and sure < MIN_WINNER_CHANCE) else court.SIDES[far_won < 0.5]
    columns |= {"winner": winner, "winner_confidence": winner and sure}
    if rally.let:
        columns["reason"] = LET
    if seen and winner != seen:
        columns |= {"ending": None, "ending_confidence": None}
    if seen:
        last_shots["outcome"][-1] = winner and ("winner" if last_shots["hitter"][-1] == winner else "error")
        last_shots["outcome_confidence"][-1] = sure if winner else float("nan")
