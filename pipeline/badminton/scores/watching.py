"""Find the scoreboard in a frame, anywhere and in any layout, and go on reading it where it was."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import islice, product

import cv2
import numpy as np

from shotbook.pipeline.badminton.scores.board import Board, facing, is_number, parse_board, phrases, stacked
from shotbook.pipeline.badminton.scores.rules import could_be_over
from shotbook.pipeline.geometry import box_iou
from shotbook.pipeline.ocr import Reader, Word

SEARCH_SCALES = (0.5, 1.0)
TEXT_PX = 26  # The height at which a board's text is looked for.
HEIGHTS_PX = (9, 70)
MOST_CANDIDATES = 4
MOST_LINES = 40
MARK_CONTRAST, MIN_MARK_AREA = 40, 0.03  # In Lab; in squares of the text's height.


class BoardWatcher:
    """One video's. A search costs several readings, so they grow rarer while they find nothing."""

    def __init__(self, reader: Reader) -> None:
        self.reader, self.misses = reader, 0
        self.known: Board | None = None

    def __call__(self, rgb: np.ndarray, may_search: bool = True) -> Board | None:
        board = self.known and self._read(rgb, np.array(self.known.box_px), self.known.height_px)
        if not board and may_search:
            self.misses += 1
            board = self._search(rgb) if self.misses.bit_count() == 1 or self.misses % 8 == 0 else None
        if board:
            self.known, self.misses = board, 0
        return board

    def _words(self, rgb: np.ndarray, boxes_px: np.ndarray) -> list[Word]:
        heights_px = boxes_px[:, 3] - boxes_px[:, 1]
        sized = boxes_px[(heights_px > HEIGHTS_PX[0]) & (heights_px < HEIGHTS_PX[1])]
        return [word for box_px in sized[:MOST_LINES] for word in self.reader.words(rgb, box_px)]

    def _search(self, rgb: np.ndarray) -> Board | None:
        for scale in SEARCH_SCALES:
            boxes_px = self.reader.boxes(rgb, scale)
            boxes_px = boxes_px[np.argsort(-np.abs(boxes_px[:, [1, 3]].mean(1) - len(rgb) / 2))]  # Edges first.
            tried = np.zeros((0, 4))
            for box_px, height_px in _candidates(self._words(rgb, boxes_px)):
                if len(tried) < MOST_CANDIDATES and not (box_iou(box_px[None], tried) > 0.5).any():
                    tried = np.r_[tried, box_px[None]]
                    if board := self._read(rgb, box_px, height_px):
                        return board
        return None

    def _read(self, rgb: np.ndarray, box_px: np.ndarray, height_px: float) -> Board | None:
        """With room for longer names and more games."""
        region_px = (box_px + height_px * np.array([-6, -0.7, 7, 0.7])).clip(0, rgb.shape[1::-1] * 2).astype(int)
        left, top, right, bottom = region_px
        boxes_px = self.reader.boxes(rgb[top:bottom, left:right], TEXT_PX / height_px) + np.array([left, top] * 2)
        words = self._words(rgb, boxes_px)

        def cell(cell_px: np.ndarray) -> list[Word]:
            return self.reader.words(rgb, cell_px)

        board = parse_board(words, cell)
        if not board or could_be_over(board.columns[-1]):  # A column of lone digits may have been missed.
            rows = [name for name in phrases(words) if not board or name.text in board.names]
            for pair in islice(stacked(rows), 1):
                start_px = board.box_px[2] - height_px / 3 if board else max(name.right for name in pair) + 2
                strips_px = [(start_px, right)] + [(left, min(name.left for name in pair) - height_px / 4)] * (
                    not board
                )
                for (from_px, to_px), name in product(strips_px, pair):
                    words += cell(np.array([from_px, name.y - name.height / 2, to_px, name.y + name.height / 2]))
                board = parse_board(words, cell) or board
        return board and replace(board, marked=_marked_row(rgb, board))


def _candidates(words: list[Word]) -> Iterator[tuple[np.ndarray, float]]:
    """Boxes round names with numbers beside them; then round stacked names, whose numbers may have been missed."""
    names, numbers = phrases(words), list(filter(is_number, words))

    def beside(group: tuple[Word, ...], among: list[Word]) -> list[Word]:
        return [
            word
            for word in among
            if any(
                abs(word.y - name.y) < 0.6 * name.height and abs(word.x - name.x) < 16 * name.height for name in group
            )
        ]

    pairs = [pair for pair in stacked(names) if pair[0].text != pair[1].text]
    groups = [
        *([*pair, *beside(pair, numbers)] for pair in pairs if beside(pair, numbers)),
        *(pair for pair in facing(names) if beside(pair, numbers)),
        *(beside((number,), names + numbers) for number in numbers if beside((number,), names)),
        *([*pair, replace(pair[0], right=pair[0].right + 6 * pair[0].height)] for pair in pairs),
        *facing(names),
    ]
    for group in groups:
        height_px, ys = float(np.median([word.height for word in group])), [word.y for word in group]
        reach_px = height_px * (0.5 if np.ptp(ys) > height_px / 2 else 2)  # The other row may have been missed.
        lefts, rights = zip(*((word.left, word.right) for word in group))
        yield np.array([min(lefts), min(ys) - reach_px, max(rights), max(ys) + reach_px]), height_px


def _marked_row(rgb: np.ndarray, board: Board) -> int | None:
    """The one row with something between its name and its numbers that the other lacks."""
    boxes_px = np.reshape(board.gaps_px, (-1, 4)).round().astype(int).clip(0)
    gaps = [rgb[top:bottom, left:right] for left, top, right, bottom in boxes_px]
    if not gaps or min(min(gap.shape[:2]) for gap in gaps) < 3:
        return None
    # Each is less its own background, which may be shaded, and may differ from the other's.
    labs = [cv2.cvtColor(gap[: min(map(len, gaps))], cv2.COLOR_RGB2LAB).astype("f4") for gap in gaps]
    odd = np.array([lab - np.median(lab, 1, keepdims=True) for lab in labs])
    for part in (odd[..., 1:], odd):  # A coloured mark shows by its hue, beside an edge that both rows have.
        differs = np.linalg.norm(part[0] - part[1], axis=2) > MARK_CONTRAST
        areas = (differs & (np.linalg.norm(part, axis=3) > MARK_CONTRAST)).sum((1, 2))
        if areas.max() > MIN_MARK_AREA * board.height_px**2 and areas.min() < areas.max() / 4:
            return int(areas.argmax())
    return None
