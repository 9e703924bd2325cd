"""Time a command from launch to exit, with the peak memory of all its processes."""

import contextlib
import os
import subprocess
import sys
import time
from dataclasses import dataclass
from pathlib import Path

import psutil

import shotbook

SHOTBOOK = [sys.executable, "-m", "shotbook"]
SAMPLING_S = (0.1, 3.0)  # At first, and at last. A sample takes time from the command.


@dataclass(frozen=True)
class Measured:
    elapsed_s: float
    peak_bytes: int
    output: str

    def __str__(self) -> str:
        return f"{self.elapsed_s:.2f} s, peak {self.peak_bytes / 1e9:.2f} GB"


def memory_bytes(root: psutil.Process) -> int:
    """Proportional size, which counts a shared page once."""
    total = 0
    with contextlib.suppress(psutil.Error):
        for process in [root, *root.children(recursive=True)]:
            with contextlib.suppress(psutil.Error):
                total += process.memory_full_info().pss
    return total


def launch(*command: object, **environment: str) -> Measured:
    started_s, peak_bytes, wait_s = time.monotonic(), 0, SAMPLING_S[0]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    with psutil.Popen(list(map(str, command)), env=os.environ | environment, **pipes) as run:
        while True:
            try:
                output, errors = run.communicate(timeout=wait_s)
                break
            except subprocess.TimeoutExpired:
                peak_bytes, wait_s = max(peak_bytes, memory_bytes(run)), min(1.5 * wait_s, SAMPLING_S[1])
        if run.poll():
            sys.exit(f"{command} failed:\n{output}{errors}")
    return Measured(time.monotonic() - started_s, peak_bytes, output)


def analyse(name: str, source: Path, out: Path, *options: object, cores: int = 0, **environment: str) -> float:
    """Print the figures of one `shotbook analyze`, and return its frames a second."""
    pinned = ["taskset", "--cpu-list", ",".join(map(str, sorted(os.sched_getaffinity(0))[:cores]))] if cores else []
    measured = launch(*pinned, *SHOTBOOK, "analyze", source, "--out", out, *options, **environment)
    sql = "select count(*), sum(frames)::int, sum(duration_s) from videos"
    files, frames, video_s = (column[0].as_py() for column in shotbook.query(out, sql).columns)
    fps, pace = frames / measured.elapsed_s, video_s / measured.elapsed_s
    print(f"{name}: {files} files, {frames} frames; {measured}; {fps:.1f} fps, {pace:.2f}x real time", flush=True)
    return fps
