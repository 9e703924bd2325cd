"""Find and read the words in a picture, with RapidOCR's own models."""

import os
from collections.abc import Iterator
from dataclasses import dataclass
from importlib.resources import files
from itertools import pairwise

import cv2
import numpy as np

MODELS = {"Det": "PP-OCRv6_det_small.onnx", "Rec": "PP-OCRv6_rec_small.onnx"}
WORD_GAP = 0.72  # Between two characters' middles, in heights of their box, at which digits are two numbers.


@dataclass(frozen=True)
class Word:
    text: str
    confidence: float
    left: float
    right: float
    y: float  # Of its middle.
    height: float  # Of its line's box, which has a margin.

    @property
    def x(self) -> float:
        return (self.left + self.right) / 2


class Reader:
    def __init__(self) -> None:
        os.environ["ORT_DISABLE_TELEMETRY"] = "1"  # ONNX Runtime reports home as it is imported, before any call.
        from rapidocr import RapidOCR

        # With its models named, it never looks for them online.
        settings = {f"{part}.model_path": str(files("rapidocr") / "models" / name) for part, name in MODELS.items()}
        self.engine = RapidOCR(
            params=settings
            | {
                "Global.log_level": "critical",
                "EngineConfig.onnxruntime.intra_op_num_threads": 1,
                "Det.limit_side_len": 32,  # It would enlarge every picture to 736 px,
                "Rec.rec_img_shape": [3, 48, 32],  # and pad every word to 320.
                "Rec.rec_batch_num": 1,
            }
        )

    def boxes(self, rgb: np.ndarray, scale: float) -> np.ndarray:
        """Left, top, right and bottom of each level line of text, looked for at a scale."""
        size_px = (np.array(rgb.shape[1::-1]) * scale / 32).round().clip(1).astype(int) * 32
        shown = cv2.resize(rgb[..., ::-1], size_px, interpolation=cv2.INTER_AREA if scale < 1 else cv2.INTER_CUBIC)
        quads = getattr(self.engine(shown, use_det=True, use_cls=False, use_rec=False), "boxes", None)
        quads = np.reshape([] if quads is None else quads, (-1, 4, 2)) * rgb.shape[1::-1] / size_px
        level = np.abs(quads[:, 1, 1] - quads[:, 0, 1]) < 0.3 * (quads[:, 3, 1] - quads[:, 0, 1])
        return np.c_[quads.min(1), quads.max(1)][level]

    def words(self, rgb: np.ndarray, box_px: np.ndarray) -> list[Word]:
        from rapidocr.ch_ppocr_rec import TextRecInput

        left, top, right, bottom = np.round(box_px).clip(0, rgb.shape[1::-1] * 2).astype(int)
        if min(right - left, bottom - top) < 4:
            return []
        found = self.engine._load_rec_model()(TextRecInput(rgb[top:bottom, left:right, ::-1], return_word_box=True))
        info, height = found.word_results[0], bottom - top
        if not (letters := [letter for word in info.words for letter in word]):
            return []
        xs = left + (np.concatenate(info.word_cols) + 0.5) * (right - left) / info.line_txt_len
        confidences = np.concatenate(info.char_confs)
        spaced = set(np.cumsum([len(word) for word in found.txts[0].split()]))
        return [
            Word(
                "".join(letters[start:stop]),
                float(confidences[start:stop].mean()),
                xs[start] - 0.22 * height,
                xs[stop - 1] + 0.22 * height,
                (top + bottom) / 2,
                height,
            )
            for start, stop in pairwise([0, *_breaks(letters, xs / height, spaced), len(letters)])
        ]


def _breaks(letters: list[str], xs: np.ndarray, spaced: set[int]) -> Iterator[int]:
    for at, (before, after) in enumerate(pairwise(letters), 1):
        gap, digits = xs[at] - xs[at - 1], before.isdecimal() + after.isdecimal()
        if at in spaced or gap > (WORD_GAP if digits else 1.2) or (digits == 1 and {before, after} & {*"-:|/"}):
            yield at
