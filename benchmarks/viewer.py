"""Time `query`, and the viewer in headless Chromium, on results with a million shots.

Badminton's results are copied, and their rallies are repeated as a thousand more videos of a thousand shots. Fifty
of these have twenty corrections each. Clicks play the videos that were really analysed.
"""

import shutil
import statistics
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterable
from pathlib import Path
from urllib.parse import urlencode

import numpy as np
import pandas as pd
import pyarrow as pa
from measuring import SHOTBOOK
from playwright.sync_api import Page, sync_playwright

import shotbook
from shotbook.pipeline.corrections.log import Correction, append
from shotbook.pipeline.places import LocalPlace
from shotbook.pipeline.store import Store, stage_tables
from shotbook.pipeline.tables import SCHEMAS, record_table

VIDEOS, SHOTS, PLAYERS = 1000, 1000, 60
QUERIES = (
    "select type, count(*), avg(speed_kmh) from shots group by 1",
    "select type, count(*) from player_shots where player = 'Player G7' and points = 18 group by 1",
)
FILTERS = (
    {},
    {"player": "Player G7"},
    {"type": "smash", "outcome": "error"},
    {"where": "speed_kmh > 99"},
    {"order": "doubt"},
)


def enlarge(folder: Path) -> None:
    store, rng = Store(LocalPlace(folder)), np.random.default_rng(0)
    shots, rallies = (
        shotbook.query(folder, f"from {name} order by video, rally").to_pandas() for name in ("shots", "rallies")
    )
    owners, record = shots.groupby(["video", "rally"]).ngroup().to_numpy(), store.records()[0]
    for index in range(VIDEOS):
        video, names = f"{index:012x}/more-{index}.mp4", [f"Player G{each}" for each in rng.choice(PLAYERS, 2, False)]
        drawn = (rng.integers(len(shots)) + np.arange(SHOTS)) % len(shots)
        numbers = np.cumsum(np.diff(owners[drawn], prepend=-1) != 0)
        ours = shots.iloc[drawn].assign(rally=numbers, time_s=np.arange(SHOTS) * 3.0, player=np.resize(names, SHOTS))
        theirs = rallies.iloc[owners[drawn][np.unique(numbers, return_index=True)[1]]]
        theirs = theirs.assign(rally=np.unique(numbers), match=1, player_1=names[0], player_2=names[1], repeat_of=None)
        tables = {
            name: pa.Table.from_pandas(pd.DataFrame(rows).assign(video=video), SCHEMAS[name], preserve_index=False)
            for name, rows in (("shots", ours), ("rallies", theirs))
        }
        stage_tables(store.work / "staged", tables | {"videos": record_table(record | {"video": video})})
        store.commit(video, store.work / "staged")


def correct(folder: Path) -> None:
    root = LocalPlace(folder)
    for record in [record for record in Store(root).records() if "/more-" in record["video"]][:50]:
        for shot in range(20):
            append(root, Correction(record["video"], record["fingerprint"], 30.0 * shot, "label", {"type": "drop"}))


def timed(name: str, jobs: Iterable[Callable[[], object]]) -> None:
    times_s = []
    for job in jobs:
        started_s = time.monotonic()
        job()
        times_s.append(time.monotonic() - started_s)
    print(
        f"{name}: median {statistics.median(times_s):.2f} s, worst {max(times_s):.2f} s, of {len(times_s)}", flush=True
    )


def time_queries(folder: Path, name: str) -> None:
    for sql in QUERIES:
        timed(
            f"{name} ({sql[:50]}...)", [lambda sql=sql: subprocess.check_output([*SHOTBOOK, "query", folder, sql])] * 5
        )


def time_page(page: Page, address: str, videos: list[str]) -> None:
    def apply(asked: dict[str, str]) -> None:
        page.goto(f"{address}?{urlencode(asked)}")
        page.wait_for_selector("tr[data-video]")

    def play(row: int) -> None:
        page.evaluate("document.querySelector('#time').textContent = ''")
        page.evaluate(f"document.querySelectorAll('tr[data-video]')[{row}].click()")
        page.wait_for_function("() => document.querySelector('#scrub').value > 0", polling=10)

    for asked in FILTERS:
        timed(f"the list for {asked}", [lambda asked=asked: apply(asked)])
        timed("  and then its pictures", [lambda: page.wait_for_selector("#charts figure")])

    def clicks() -> Iterable[Callable[[], None]]:
        for video in videos[:10]:
            apply({"match": f"{video}#"})
            page.wait_for_selector("#charts figure")
            yield lambda: play(page.locator("tr[data-video]").count() - 1)

    timed("click to the second frame", clicks())


def measure(results: Path) -> None:
    videos = shotbook.query(results, "select distinct video from shots order by 1")["video"].to_pylist()
    with tempfile.TemporaryDirectory() as scratch, sync_playwright() as playwright:
        enlarge(folder := Path(shutil.copytree(results, Path(scratch, "results"))))
        time_queries(folder, "query")
        correct(folder)
        time_queries(folder, "query with corrections")
        page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        with subprocess.Popen([*SHOTBOOK, "view", folder, "--port", "0"], stdout=subprocess.PIPE, text=True) as server:
            try:
                lines: list[str] = []
                timed("view, from launch to its address", [lambda: lines.append(server.stdout.readline())])
                time_page(page, lines[0].split()[1], videos)
            finally:
                server.terminate()
