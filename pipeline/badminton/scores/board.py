"""Make a scoreboard of words: two names, one above the other or on one line, each with its numbers."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, islice, permutations

import numpy as np

from shotbook.pipeline.ocr import Word

MIN_CONFIDENCE = 0.8
MOST_POINTS = 30
MOST_COLUMNS = 4
MOST_PAIRS = 3
NAME_GAP = 0.9  # Lengths are in heights of the text.
MAX_NUMBERS_OFF = 13
NATIONS = frozenset(
    "AUS AUT BEL BRA BUL CAN CHN CZE DEN EGY ENG ESP EST FIN FRA GER GUA HKG HUN INA IND IRL ISR ITA JPN KOR MAS MEX "  # noqa: SIM905
    "NED NOR NZL POL POR RSA RUS SCO SGP SRI SUI SWE THA TPE TUR UKR USA VIE WAL GBR".split()
)
CAPTIONS = frozenset(("game", "games", "set", "sets", "point", "points", "match", "court", "final", "round", "live"))

Cell = Callable[[np.ndarray], list[Word]]  # Reads a box.


@dataclass(frozen=True)
class Board:
    names: tuple[str, str]
    columns: tuple[tuple[int, int], ...]  # Finished games, games won and points, in the order shown.
    box_px: tuple[float, float, float, float]
    height_px: float
    gaps_px: tuple[tuple[float, ...], ...] = ()  # The boxes between each name and its numbers.
    marked: int | None = None  # The row that has the server's mark.


def is_number(word: Word) -> bool:
    return word.text.isascii() and word.text.isdecimal() and len(word.text) <= 2 and int(word.text) <= MOST_POINTS


def is_name(word: Word) -> bool:
    lettered = sum(map(str.isalpha, word.text)) >= max(1, 2 * sum(map(str.isdigit, word.text)))
    return (lettered or word.text == "/") and word.confidence > MIN_CONFIDENCE - 0.2


def _level(first: Word, second: Word) -> bool:
    return abs(first.y - second.y) < 0.35 * first.height and 0.6 < first.height / second.height < 1.65


def phrases(words: Sequence[Word]) -> list[Word]:
    """Runs of words that could be a name."""
    runs: list[list[Word]] = []
    for word in sorted(filter(is_name, words), key=lambda word: word.left):
        near = (run for run in runs if _level(run[-1], word) and word.left - run[-1].right < NAME_GAP * word.height)
        if word.text.strip("()[]") not in NATIONS:
            if (run := next(near, None)) is None:
                runs.append(run := [])
            run.append(word)
    joined = []
    for run in runs:
        text, longest = " ".join(word.text for word in run).strip(" /|"), max(run, key=lambda word: len(word.text))
        if sum(map(str.isalpha, text)) >= 2 and not CAPTIONS & set(text.casefold().split()):
            sure = float(np.average([word.confidence for word in run], weights=[len(word.text) for word in run]))
            joined.append(Word(text, sure, run[0].left, run[-1].right, longest.y, longest.height))
    return joined


def stacked(names: Sequence[Word]) -> Iterator[tuple[Word, Word]]:
    for upper, lower in permutations(names, 2):
        height = (upper.height + lower.height) / 2
        aligned = min(abs(upper.left - lower.left), abs(upper.right - lower.right), abs(upper.x - lower.x))
        alike = 0.65 < upper.height / lower.height < 1.55
        if 0.6 * height < lower.y - upper.y < 2.6 * height and aligned < 1.3 * height and alike:
            yield upper, lower


def facing(names: Sequence[Word]) -> Iterator[tuple[Word, Word]]:
    """On one line, with room for a score between them."""
    for first, second in permutations(names, 2):
        if _level(first, second) and 2 < (second.left - first.right) / first.height < 1.5 * MAX_NUMBERS_OFF:
            yield first, second


def parse_board(words: Sequence[Word], read_cell: Cell) -> Board | None:
    names = [name for name in phrases(words) if name.confidence > MIN_CONFIDENCE]
    numbers = [word for word in words if is_number(word) and word.confidence > MIN_CONFIDENCE - 0.2]
    pairs = sorted(stacked(names), key=lambda pair: -min(len(name.text) for name in pair))
    boards = chain(
        (_two_rows(pair, numbers, read_cell) for pair in pairs[:MOST_PAIRS]),
        (_one_line(*pair, read_cell) for pair in islice(facing(names), MOST_PAIRS)),
    )
    return next((board for board in boards if board and board.names[0].casefold() != board.names[1].casefold()), None)


def _two_rows(names: tuple[Word, Word], numbers: Sequence[Word], read_cell: Cell) -> Board | None:
    height, left, right = names[0].height, min(name.left for name in names), max(name.right for name in names)
    rows = [[word for word in numbers if _level(name, word)] for name in names]
    for edge, way in ((right, 1), (left, -1)):
        xs: list[float] = []
        for x in sorted((word.x for row in rows for word in row if way * (word.x - edge) > 0), key=lambda x: way * x):
            reach = (3.2 if xs else MAX_NUMBERS_OFF) * height
            if 0.55 * height < way * (x - (xs[-1] if xs else edge - way * height)) < reach:
                xs.append(x)
        columns = [(x, column) for x in sorted(xs) if (column := _column(x, names, rows, read_cell))]
        if 0 < len(columns) <= MOST_COLUMNS:
            xs, values = map(list, zip(*columns))
            box_px = (
                min(left, xs[0] - height),
                names[0].y - height / 2,
                max(right, xs[-1] + height),
                names[1].y + height / 2,
            )
            gaps_px = tuple(
                (right + 2, name.y - height / 3, xs[0] - 0.5 * height, name.y + height / 3) for name in names
            )
            return Board((names[0].text, names[1].text), tuple(values), box_px, height, gaps_px * (way > 0))
    return None


def _column(x: float, names: Sequence[Word], rows: list[list[Word]], read_cell: Cell) -> tuple[int, int] | None:
    """A digit that stands alone is often not found as text, so its cell is read where the other row has one."""
    values = []
    for name, row in zip(names, rows):
        found = [word for word in row if abs(word.x - x) < 0.55 * name.height]
        found = found or read_cell(np.array([x, name.y] * 2) + name.height * np.array([-0.55, -0.5, 0.55, 0.5]))
        if len(found) != 1 or not (is_number(found[0]) or found[0].text in ("O", "o")):
            return None
        values.append(int(found[0].text) if is_number(found[0]) else 0)
    return values[0], values[1]


def _one_line(first: Word, second: Word, read_cell: Cell) -> Board | None:
    """As in `NAME 1 12 - 9 0 NAME`, whose numbers pair off from the outside in."""
    between = read_cell(
        np.array([first.right, first.y, second.left, first.y]) + first.height * np.array([0.3, -0.55, -0.3, 0.55])
    )
    texts = [
        word.text.strip("()[]") for word in between if any(map(str.isalnum, word.text)) and word.text not in NATIONS
    ]
    if len(texts) not in (2, 4):
        return None
    if not all(text.isascii() and text.isdecimal() and int(text) <= MOST_POINTS for text in texts):
        return None
    columns = tuple((int(texts[index]), int(texts[-1 - index])) for index in range(len(texts) // 2))
    box_px = first.left, first.y - first.height / 2, second.right, first.y + first.height / 2
    return Board((first.text, second.text), columns, box_px, first.height)
