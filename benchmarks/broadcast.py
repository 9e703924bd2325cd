"""Compose a broadcast whose rallies are known, and score and time `shotbook analyze` on it.

    python benchmarks/broadcast.py FOLDER_OF_RALLY_CLIPS FOLDER_OF_OTHER_FOOTAGE... [--minutes 6 60]

A third of it is play. Between rallies come close-ups, other footage, and slow replays from the main camera.
"""

import argparse
import tempfile
from collections.abc import Iterable, Iterator
from fractions import Fraction
from itertools import islice
from pathlib import Path

import av
import cv2
import numpy as np
from analyze import measure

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
    """Join pieces without encoding them again, and return when each rally's clip starts and ends."""
    rng = np.random.default_rng(0)
    spans, frames, played, kind = [], 0, 0, "other"
    with av.open(path, "w") as output:
        with av.open(pieces["rally"][0][0]) as first:
            stream = output.add_stream_from_template(first.streams.video[0])
        while frames < minutes * 60 * FPS:
            due = played < frames / 3 and kind != "rally"
            kind = "rally" if due else "close_up" if kind == "rally" else str(rng.choice(["replay", "other", "other"]))
            source, length = pieces[kind][rng.integers(len(pieces[kind]))]
            with av.open(source) as piece:
                for packet in piece.demux(video=0):
                    if packet.dts is not None:
                        shift = round(Fraction(frames, FPS) / packet.time_base)
                        packet.pts, packet.dts, packet.stream = packet.pts + shift, packet.dts + shift, stream
                        output.mux(packet)
            if kind == "rally":
                spans.append((frames / FPS, (frames + length) / FPS))
                played += length
            frames += length
    return np.array(spans)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("clips", type=Path)
    parser.add_argument("others", type=Path, nargs="+")
    parser.add_argument("--minutes", type=float, nargs="+", default=[6, 60])
    options = parser.parse_args()
    others = [path for folder in options.others for path in sorted(folder.rglob("*.mp4"))]
    with tempfile.TemporaryDirectory() as scratch:
        pieces = make_pieces(sorted(options.clips.glob("*.mp4")), others, Path(scratch))
        for minutes in options.minutes:
            video, out = Path(scratch, "broadcast.mp4"), Path(scratch, f"out{minutes}")
            spans_s = compose(pieces, minutes, video)
            measure(f"{minutes:g} minutes", video, out)
            found_s = shotbook.query(out, "select start_s from rallies")["start_s"].to_numpy()
            inside = (found_s >= spans_s[:, :1]) & (found_s < spans_s[:, 1:])
            counts = Counts(int(inside.any(1).sum()), len(found_s), len(spans_s))
            print(f"  rally F1 {counts.f1:.3f}: {counts}, {np.count_nonzero(~inside.any(0))} outside play", flush=True)


if __name__ == "__main__":
    main()
