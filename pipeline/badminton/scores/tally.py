"""From each rally's scoreboard to matches, games and points; and from the next score, who won."""

from collections import Counter
from collections.abc import Sequence
from difflib import SequenceMatcher
from itertools import pairwise

from shotbook.pipeline.badminton.scores.board import Board
from shotbook.pipeline.badminton.scores.rally import Rally
from shotbook.pipeline.badminton.scores.rules import SYSTEMS, Points, System, could_be_over, follows, plus
from shotbook.pipeline.badminton.scores.spelling import key_of

ALIKE = 0.75  # Two readings of one name.
MAX_WARM_UP_S = 360
MOST_UNSHOWN = 2  # Broadcasts often bring the board up only after the first rally or two.
MOST_LET_HITS = 2
MAX_PAUSE_S = 600  # Within a match.


def same_names(first: Board, second: Board) -> bool:
    pairs = zip(first.names, second.names)
    return all(SequenceMatcher(None, key_of(ours), key_of(theirs)).ratio() >= ALIKE for ours, theirs in pairs)


def split_matches(rallies: Sequence[Rally]) -> list[list[Rally]]:
    """By the names. Rallies with no board go with the match that they lead up to, or else with the one before."""
    read = [(index, rally.board) for index, rally in enumerate(rallies) if rally.board]
    for (_, before), (index, board), (_, after) in zip(read, read[1:], read[2:]):
        if same_names(before, after) and not same_names(before, board):
            rallies[index].board = None
    read = [(index, board) for index, board in read if rallies[index].board]
    starts = {index for index in range(1, len(rallies)) if _pause_s(rallies, index) > MAX_PAUSE_S}
    for (last, before), (first, after) in pairwise(read):
        between = range(last + 1, first + 1)
        rematch = len(before.columns) > len(after.columns) and max(after.columns[-1]) <= MOST_UNSHOWN
        if same_names(before, after) and not (rematch and max(before.columns[-1]) >= SYSTEMS[1].target - 1):
            starts -= {*between}
        elif not starts & {*between}:
            starts.add(last + 1)
    return [list(rallies[start:stop]) for start, stop in pairwise([0, *sorted(starts), len(rallies)]) if start < stop]


def _pause_s(rallies: Sequence[Rally], index: int) -> float:
    return rallies[index].start_s - rallies[index - 1].end_s


def score_match(match: list[Rally]) -> tuple[list[Rally], list[System]]:
    """Fill in what the boards tell. Returns the rallies that are no warm-up, and the systems that fit them."""
    if not (boards := [rally.board for rally in match if rally.board]):
        return match, list(SYSTEMS)
    first, second = (Counter(board.names[row] for board in boards).most_common(1)[0][0] for row in range(2))
    points_first = (
        sum(
            max(board.columns[0]) > 2 >= max(board.columns[-1]) and not could_be_over(board.columns[0])
            for board in boards
        )
        > len(boards) / 3
    )
    for rally in match:
        rally.names = first, second
        if rally.board:
            rally.game, rally.points, rally.finished = _meaning(rally.board, points_first)
    _drop_misreadings([rally for rally in match if rally.points])
    match = _without_warm_up(match)
    scored = [rally for rally in match if rally.points]
    systems = [system for system in SYSTEMS if all(_fits(system, rally) for rally in scored)] or list(SYSTEMS)
    _count_games(scored)
    _fill_gaps(match)
    for rally, following in zip(match, [*match[1:], None]):
        shown = rally.board_after if rally.board_after and same_names(rally.board_after, boards[-1]) else None
        _settle(rally, following, _meaning(shown, points_first) if shown else None, systems)
    _count_missed(match, systems)
    return match, systems


def _meaning(board: Board, points_first: bool) -> tuple[int | None, Points, list[Points]]:
    """The game, the points and the finished games. The other small column, if there is one, is the games won."""
    columns = list(board.columns)
    if len(columns) > 2 and max(columns[-1]) <= 1 and sum(columns[-1]) == len(columns) - 2:
        points_first |= not could_be_over(columns[-2])
    *others, points = [columns[-1], *columns[:-1]] if points_first else columns
    finished = [column for column in others if could_be_over(column)]
    won = [sum(column) for column in others if max(column) <= 2]
    return 1 + max([len(finished), *won]) if len(finished) + len(won) == len(others) else None, points, finished


def _fits(system: System, rally: Rally) -> bool:
    return bool(rally.points and system.allows(rally.points)) and all(map(system.is_over, rally.finished))


def _drop_misreadings(scored: list[Rally]) -> None:
    """A score that does not lie between its neighbours'; or that repeats the last, with two points scored since."""
    for before, rally, after in zip(scored, scored[1:], scored[2:]):
        if (
            before.points
            and rally.points
            and after.points
            and before.game == after.game
            and follows(before.points, after.points)
        ):
            stale = rally.points == before.points and sum(after.points) == sum(before.points) + 2
            if (stale and len(before.hits) > MOST_LET_HITS) or not (
                follows(before.points, rally.points) and follows(rally.points, after.points)
            ):
                rally.points = None
            rally.game = before.game


def _without_warm_up(match: list[Rally]) -> list[Rally]:
    """What is played in the last minutes before a match's first point, with no score or at love-all."""
    first = next((index for index, rally in enumerate(match) if rally.points and sum(rally.points)), None)
    if first is None or match[first].game != 1 or (played := sum(match[first].points or ())) > MOST_UNSHOWN:
        return match
    for rally in match[: max(0, first - played)]:
        rally.warm_up = match[first].start_s - match[0].start_s < MAX_WARM_UP_S
    if played == 1 and first:
        match[first - 1].game, match[first - 1].points = 1, (0, 0)
    return [rally for rally in match if not rally.warm_up]


def _count_games(scored: list[Rally]) -> None:
    """A board may show only the points. Then a new game is where they start again."""
    for before, rally in pairwise(scored):
        if before.game and before.points and rally.points and (rally.game or 0) <= before.game:
            again = max(rally.points) <= 5 and max(before.points) >= SYSTEMS[1].target - 4
            rally.game = before.game + again


def _fill_gaps(match: list[Rally]) -> None:
    """Unread scores between two that are as many points apart, all won by one player."""
    known = [(index, rally.points) for index, rally in enumerate(match) if rally.points]
    for (first, before), (last, after) in pairwise(known):
        for index in range(first + 1, last) if match[first].game == match[last].game else ():
            match[index].game = match[first].game
            for row in range(2):
                if after[row] - before[row] == last - first and after[1 - row] == before[1 - row]:
                    match[index].points = plus(match[index - 1].points or before, row)


def _settle(
    rally: Rally,
    following: Rally | None,
    shown: tuple[int | None, Points, list[Points]] | None,
    systems: list[System],
) -> None:
    if not (points := rally.points):
        return
    if following and following.points and following.game == rally.game:
        rally.let, later = following.points == points, [following.points]
    else:
        finished = [
            *(following.finished[-1:] if following and following.game != rally.game else []),
            *(shown[2][-1:] if shown and shown[0] != rally.game else []),
        ]
        later = [*([shown[1]] if shown and shown[0] in (None, rally.game) else []), *finished]
    for after in (after for after in later if follows(points, after)):
        if len(rows := [row for row in range(2) if after[row] > points[row]]) == 1:
            rally.winner_row = rows[0]
            break
    closers = [row for row in range(2) if could_be_over(plus(points, row), systems)]
    if not later and len(closers) == 1 and following and following.points and following.game != rally.game:
        rally.winner_row = closers[0]
    if following and rally.winner_row is not None:
        following.server_row = rally.winner_row
    elif following and rally.let:
        following.server_row = rally.server_row


def _count_missed(match: list[Rally], systems: list[System]) -> None:
    """Points that were scored between two rallies. Of a game's unseen end, the least that there can have been."""
    known = [(index, rally, rally.points) for index, rally in enumerate(match) if rally.points]
    for (first, rally, before), (last, following, after) in pairwise(known):
        scored = sum(after) - sum(before)
        if following.game != rally.game:
            ends = [end for end in following.finished[-1:] if follows(before, end)]
            least = min(max(system.target - max(before), 2 - abs(before[0] - before[1])) for system in systems)
            scored = sum(after) + (sum(ends[0]) - sum(before) if ends else 1 if rally.winner_row is not None else least)
        rally.missed_after = max(0, scored - (last - first))
