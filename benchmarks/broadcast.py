"""Compose a broadcast whose rallies are known, and score and time `shotbook analyze` on it.

A third of it is play. Between rallies come close-ups, other footage, and slow replays from the main camera.
"""

import tempfile
from collections.abc import Iterable, Iterator
from itertools import islice
from pathlib import Path

import av
import cv2
import numpy as np
from footage import join
from measuring import analyse

import shotbook
from shotbook.pipeline.encode import write_video
from shotbook.pipeline.video import probe, read_frames
from shotbook.tune.metrics import Counts

FPS = 30
SIZE_PX = (1280, 720)
PIECES = 8  # Of each kind but rallies.
PIECE_S = 6

Piece = tuple[Path, int]  # And its frames.


def pictures(path: Path) -> Iterator[np.ndarray]:
    return (cv2.resize(frame.rgb(), SIZE_PX) for frame in read_frames(probe(path)))


def slowed(rgbs: Iterable[np.ndarray], times: int) -> Iterator[np.ndarray]:
    return (rgb for rgb in rgbs for _ in range(times))


def encode(path: Path, rgbs: Iterable[np.ndarray]) -> Piece:
    write_video(path, ((index / FPS, rgb) for index, rgb in enumerate(rgbs)), FPS)
    with av.open(path) as container:
        return path, container.streams.video[0].frames


def make_pieces(clips: list[Path], others: list[Path], folder: Path) -> dict[str, list[Piece]]:
    most = PIECE_S * FPS
    kinds = {
        "rally": [pictures(clip) for clip in clips],
        "close_up": [
            (cv2.resize(rgb[280:520, 430:856], SIZE_PX) for rgb in islice(pictures(clip), most))
            for clip in clips[1 :: len(clips) // PIECES or 1][:PIECES]
        ],
        "replay": [
            islice(slowed(islice(pictures(clip), 20, None), 2 + index % 2), 2 * most)
            for index, clip in enumerate(clips[:: len(clips) // PIECES or 1][:PIECES])
        ],
        "other": [islice(pictures(path), most) for path in others[:: len(others) // PIECES or 1][:PIECES]],
    }
    return {
        kind: [encode(folder / f"{kind}{index}.mp4", rgbs) for index, rgbs in enumerate(sources)]
        for kind, sources in kinds.items()
    }


def compose(pieces: dict[str, list[Piece]], minutes: float, path: Path) -> np.ndarray:
    """Returns when each rally's clip starts and ends."""
    rng = np.random.default_rng(0)
    spans, sources, frames, played, kind = [], [], 0, 0, "other"
    while frames < minutes * 60 * FPS:
        due = played < frames / 3 and kind != "rally"
        kind = "rally" if due else "close_up" if kind == "rally" else str(rng.choice(["replay", "other", "other"]))
        source, length = pieces[kind][rng.integers(len(pieces[kind]))]
        sources.append(source)
        if kind == "rally":
            spans.append((frames / FPS, (frames + length) / FPS))
            played += length
        frames += length
    join(sources, path)
    return np.array(spans)


def measure(clips: Path, folders: list[Path], minutes: float) -> None:
    others = [path for folder in folders for path in sorted(folder.rglob("*.mp4"))]
    with tempfile.TemporaryDirectory() as scratch:
        pieces = make_pieces(sorted(clips.glob("*.mp4")), others, Path(scratch))
        video, out = Path(scratch, "broadcast.mp4"), Path(scratch, "out")
        spans_s = compose(pieces, minutes, video)
        analyse(f"a broadcast of {minutes:g} minutes", video, out)
        found_s = shotbook.query(out, "select start_s from rallies")["start_s"].to_numpy()
        inside = (found_s >= spans_s[:, :1]) & (found_s < spans_s[:, 1:])
        counts = Counts(int(inside.any(1).sum()), len(found_s), len(spans_s))
        print(f"  rally F1 {counts.f1:.3f}: {counts}, {np.count_nonzero(~inside.any(0))} outside play", flush=True)
