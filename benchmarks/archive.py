"""Run `shotbook analyze` on many small files, and kill it again and again.

python benchmarks/archive.py FOLDER_OF_RALLY_CLIPS [--files 2000] [--kills 50]
"""

import argparse
import contextlib
import itertools
import shutil
import subprocess
import tempfile
import time
from collections import Counter
from pathlib import Path

import cv2
import numpy as np
import psutil
import pyarrow as pa
import pyarrow.compute
from broadcast import FPS, SIZE_PX, encode, pictures
from footage import copied, join
from measuring import SHOTBOOK, analyse

import shotbook
from shotbook.pipeline.tables import SCHEMAS

SEGMENT_S = 3
ORPHANS_WAIT_S = 60


def small_files(clips: list[Path], count: int, scratch: Path) -> None:
    """One in three shows the court, and the others a close-up."""
    pieces = []
    for number, clip in enumerate(clips[:9]):
        second = itertools.islice(pictures(clip), FPS, 2 * FPS)
        rgbs = (cv2.resize(rgb[280:520, 430:856], SIZE_PX) if number % 3 else rgb for rgb in second)
        pieces.append(encode(scratch / f"piece{number}.mp4", rgbs)[0])
    source = copied(list(itertools.islice(itertools.cycle(pieces), count)), scratch / "in")
    analyse("small files", source, out := scratch / "out")
    committed_s = np.sort([path.stat().st_ctime for path in (out / "videos").iterdir()])
    paces_ms = [f"{1000 * np.ptp(part) / (len(part) - 1):.0f}" for part in np.array_split(committed_s, 4)]
    print(f"  ms a file, by quarter of the run: {', '.join(paces_ms)}")
    analyse("their rerun", source, out)


def start(source: Path, out: Path) -> psutil.Popen:
    command = [*SHOTBOOK, "analyze", source, "--out", out, f"--segment-seconds={SEGMENT_S}"]
    return psutil.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)


def shown_rows(out: Path) -> dict[str, dict[str, pa.Table]]:
    """Every table's rows for each video that is done."""
    if not list(out.glob("videos/*")):
        return {}
    tables = {name: shotbook.query(out, f"from {name} order by all") for name in SCHEMAS}
    done = [record["video"] for record in tables["videos"].to_pylist() if record["status"] == "done"]
    return {
        video: {name: rows.filter(pa.compute.field("video") == video) for name, rows in tables.items()}
        for video in done
    }


def wait_for_a_moment(run: psutil.Popen, out: Path, rng: np.random.Generator, in_start_up: bool) -> None:
    before = set(out.glob(".work/segments/*/*.npz"))
    while not in_start_up and run.poll() is None and set(out.glob(".work/segments/*/*.npz")) <= before:
        time.sleep(0.1)
    time.sleep(rng.uniform(0, 15 if in_start_up else 2))


def kill(family: list[psutil.Process], whom: str, rng: np.random.Generator) -> bool:
    """Whether there was such a one to kill. The driver is the family's first."""
    workers = [process for process in family if "MapWorker" in " ".join(process.as_dict(["cmdline"])["cmdline"] or [])]
    victims = {"driver": family[:1], "node": family, "worker": list(rng.permutation(workers)[:1])}[whom]
    for victim in victims:
        with contextlib.suppress(psutil.NoSuchProcess):
            victim.kill()
    return bool(victims)


def random_kills(clips: list[Path], count: int, scratch: Path) -> None:
    (source := scratch / "in").mkdir()
    join([encode(scratch / f"part{at}.mp4", pictures(clips[at]))[0] for at in range(4)], source / "long.mp4")
    for clip in clips[4:10]:
        shutil.copy(clip, source)
    assert start(source, scratch / "undisturbed").wait() == 0
    expected, rng, kills = shown_rows(scratch / "undisturbed"), np.random.default_rng(0), Counter[str]()
    started: list[psutil.Process] = []
    for archives in itertools.count(1):
        out, run = scratch / f"out{archives}", None
        while run is None or run.poll() != 0:
            if run is None or run.poll() is not None:
                run = start(source, out)
            if kills.total() == count:
                run.wait()
                continue
            whom = str(rng.choice(["driver", "worker", "node"]))
            wait_for_a_moment(run, out, rng, in_start_up=whom != "worker" and rng.random() < 0.3)
            with contextlib.suppress(psutil.NoSuchProcess):
                started += (family := [run, *run.children(recursive=True)])
                kills[whom] += run.poll() is None and kill(family, whom, rng)
                if whom != "worker":
                    run.wait()
            assert shown_rows(out).items() <= expected.items(), "a video is shown with other rows"
        assert shown_rows(out) == expected, "rows were lost, doubled or changed"
        if kills.total() == count:
            break
    _, left = psutil.wait_procs(started, ORPHANS_WAIT_S)
    rows = sum(len(table) for tables in expected.values() for table in tables.values())
    print(f"kills: {dict(kills)} over {archives} archives, each with the same {rows} rows; {len(left)} processes left")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("clips", type=Path)
    parser.add_argument("--files", type=int, default=2000)
    parser.add_argument("--kills", type=int, default=50)
    options = parser.parse_args()
    for case, count in ((small_files, options.files), (random_kills, options.kills)):
        if count:
            with tempfile.TemporaryDirectory() as scratch:
                case(sorted(options.clips.glob("*.mp4")), count, Path(scratch))


if __name__ == "__main__":
    main()
