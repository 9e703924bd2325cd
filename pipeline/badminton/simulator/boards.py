"""Scoreboards, in the styles of several broadcasters."""

from collections.abc import Sequence
from dataclasses import dataclass
from importlib.resources import files

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from shotbook.pipeline.badminton.scores.rules import Points

Colour = tuple[int, int, int]


@dataclass(frozen=True)
class Layout:
    corner: tuple[float, float]  # 0 is the picture's left or top, and 1 its right or bottom.
    font: str
    text_px: int
    paper: Colour
    ink: Colour
    earlier: str  # What it shows of earlier games: their "points", the "games" won, or "nothing".
    order: str = "names first"  # Or "numbers first", or "one line".
    marks_server: bool = False
    capitals: bool = False


LAYOUTS = {
    "tour": Layout((0, 0), "DejaVuSans-Bold", 17, (245, 245, 245), (20, 20, 30), "points", marks_server=True),
    "national": Layout((0, 1), "DejaVuSerif", 22, (15, 30, 90), (255, 255, 255), "games", capitals=True),
    "stream": Layout((0.5, 0), "DejaVuSans", 22, (20, 20, 20), (255, 220, 60), "games", "one line"),
    "club": Layout((1, 1), "DejaVuSansMono-Bold", 20, (120, 20, 30), (255, 255, 255), "nothing", "numbers first"),
}
MARGIN_PX = 30


def draw_board(layout: Layout, names: Sequence[str], games: Sequence[Points], server: int | None) -> np.ndarray:
    """`games` has the points of each, and the last is being played."""
    path = files("matplotlib") / "mpl-data" / "fonts" / "ttf" / f"{layout.font}.ttf"
    font, unit = ImageFont.truetype(str(path), layout.text_px), layout.text_px
    won = tuple(sum(game[row] > game[1 - row] for game in games[:-1]) for row in range(2))
    columns = {"points": games, "games": [won, games[-1]], "nothing": games[-1:]}[layout.earlier]
    name_px = max(font.getlength(name.upper()) for name in names) + 2.5 * unit
    rows = [
        [(name.upper() if layout.capitals else name, name_px), *((str(column[row]), 2 * unit) for column in columns)]
        for row, name in enumerate(names)
    ]
    if layout.order == "one line":
        rows = [[*rows[0], ("-", unit), *rows[1][::-1]]]
    elif layout.order == "numbers first":
        rows = [[*cells[1:], cells[0]] for cells in rows]
    row_px = round(1.6 * unit)
    image = Image.new("RGB", (round(sum(width for _, width in rows[0])), row_px * len(rows)), layout.paper)
    draw = ImageDraw.Draw(image)
    for row, cells in enumerate(rows):
        y, edges = (row + 0.5) * row_px, np.cumsum([0, *(width for _, width in cells)])
        for (text, width), left in zip(cells, edges):
            named = width == name_px and len(rows) > 1
            draw.text((left + (unit if named else width) / 2, y), text, layout.ink, font, "lm" if named else "mm")
        if layout.marks_server and row == server:
            draw.circle((name_px - 0.6 * unit, y), 0.3 * unit, (220, 40, 40))
    return np.array(image)


def put_board(rgb: np.ndarray, board: np.ndarray, layout: Layout) -> np.ndarray:
    room_px = np.subtract(rgb.shape[:2], board.shape[:2]) - 2 * MARGIN_PX
    top, left = (MARGIN_PX + room_px * layout.corner[::-1]).astype(int)
    rgb[top : top + len(board), left : left + board.shape[1]] = board
    return rgb
