"""Time `shotbook analyze` from launch to exit, with the peak memory of all its processes.

    python benchmarks/analyze.py FOLDER [--minutes 10] [--cases one many long pictures] [--sport NAME]

The clips are repeated to fill the time: as separate files (`many`), and joined into one (`long`). For
`pictures`, the folder's JPEG files are repeated to make a thousand.
"""

import argparse
import contextlib
import itertools
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

import av
import psutil

import shotbook
from shotbook.pipeline.video import probe

CASES = ["one", "many", "long"]


def playlist(clips: list[Path], minutes: float) -> Iterator[Path]:
    left_s = minutes * 60
    for clip in itertools.cycle(clips):
        if left_s <= 0:
            return
        left_s -= probe(clip).duration_s
        yield clip


def join(clips: list[Path], path: Path) -> None:
    """Encode the clips, which must share a size and rate, as one file."""
    first = probe(clips[0])
    with av.open(path, "w") as output:
        stream = output.add_stream("h264", round(first.header_fps), {"preset": "superfast", "crf": "20"})
        stream.cctx.width, stream.cctx.height = first.width_px, first.height_px
        numbers = itertools.count()
        for clip in clips:
            with av.open(clip) as source:
                for frame in source.decode(video=0):
                    frame.pts, frame.time_base, frame.pict_type = next(numbers), 1 / stream.average_rate, 0
                    output.mux(stream.encode(frame))
        output.mux(stream.encode())


def memory_bytes(root: psutil.Process) -> tuple[int, int]:
    """Proportional size, which counts a shared page once, and resident size, which counts it in every process."""
    proportional = resident = 0
    with contextlib.suppress(psutil.Error):
        for process in [root, *root.children(recursive=True)]:
            with contextlib.suppress(psutil.Error):
                info = process.memory_full_info()
                proportional, resident = proportional + info.pss, resident + info.rss
    return proportional, resident


def measure(name: str, source: Path, out: Path, sport: str = "badminton") -> None:
    started_s, peaks = time.monotonic(), (0, 0)
    command = [sys.executable, "-m", "shotbook", "analyze", source, "--out", out, "--sport", sport]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL) as run:
        while run.returncode is None:
            peaks = tuple(map(max, peaks, memory_bytes(psutil.Process(run.pid))))
            with contextlib.suppress(subprocess.TimeoutExpired):
                run.wait(3)
    elapsed_s = time.monotonic() - started_s
    if run.returncode:
        sys.exit(f"{name}: analyze exited with {run.returncode}")
    sql = "select count(*), sum(frames)::int, (from rallies select count(*)), (from shots select count(*)) from videos"
    files, frames, rallies, shots = (column[0].as_py() for column in shotbook.query(out, sql).columns)
    print(
        f"{name}: {files} files, {frames} frames, {rallies} rallies, {shots} shots; {elapsed_s:.1f} s, "
        f"{frames / elapsed_s:.1f} fps; peak {peaks[0] / 1e9:.1f} GB proportional, {peaks[1] / 1e9:.1f} GB resident",
        flush=True,
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("clips", type=Path)
    parser.add_argument("--minutes", type=float, default=10)
    parser.add_argument("--cases", nargs="+", choices=[*CASES, "pictures"], default=CASES)
    parser.add_argument("--sport", default="badminton")
    parser.add_argument("--match", default="*.mp4", help="of the clips' names")
    options = parser.parse_args()
    clips = list(playlist(sorted(options.clips.glob(options.match)), options.minutes))
    for case in options.cases:
        with tempfile.TemporaryDirectory() as scratch:
            (source := Path(scratch, "in")).mkdir()
            if case == "long":
                join(clips, source / "long.mp4")
            elif case == "many":
                for number, clip in enumerate(clips):
                    shutil.copyfile(clip, source / f"{number}.mp4")
            elif case == "pictures":
                for number, picture in zip(range(1000), itertools.cycle(sorted(options.clips.rglob("*.jpg")))):
                    shutil.copyfile(picture, source / f"{number}.jpg")
            else:
                source = min(clips, key=lambda clip: abs(probe(clip).duration_s - 10))
            measure(case, source, Path(scratch, "out"), options.sport)


if __name__ == "__main__":
    main()
