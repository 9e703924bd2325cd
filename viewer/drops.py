"""Clips that are dropped on the page: each is kept in the results folder, and analysed in its turn."""

import shutil
import subprocess
import sys
import time
import uuid
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from typing import IO

from shotbook import ShotbookError
from shotbook.pipeline.exports.selection import safe_stem
from shotbook.pipeline.inputs import PICTURE_SUFFIXES, VIDEO_SUFFIXES
from shotbook.pipeline.places import LocalPlace
from shotbook.pipeline.sports import Sport
from shotbook.pipeline.store import BUSY, Store

FOLDER = "dropped"
MAX_BYTES = 4 * 10**9
RETRY_S = 10


@dataclass
class Drop:
    path: Path
    sport: str
    state: str = "Waiting"
    over: bool = False


class Drops:
    def __init__(self, store: Store) -> None:
        self.store, self.known, self.queue, self.closed = store, dict[str, Drop](), ThreadPoolExecutor(1), False

    def take(self, name: str, sport: str, content: IO[bytes]) -> str:
        """Returns its id."""
        given, sport = PurePosixPath(name), Sport(sport).name
        if not isinstance(self.store.root, LocalPlace):
            raise ShotbookError("clips can be dropped only on results that are on a disk")
        if given.suffix.lower() not in VIDEO_SUFFIXES | PICTURE_SUFFIXES:
            raise ShotbookError(f"{name}: this is no video's or picture's name")
        (folder := self.store.root.path / FOLDER / uuid.uuid4().hex[:12]).mkdir(parents=True)
        try:
            with (path := folder / (safe_stem(given.stem) + given.suffix)).open("wb") as file:
                shutil.copyfileobj(content, file)
        except BaseException:
            shutil.rmtree(folder)
            raise
        self.known[folder.name] = drop = Drop(path, sport)
        self.queue.submit(self._analyse, drop)
        return folder.name

    def _analyse(self, drop: Drop) -> None:
        command = [
            sys.executable,
            "-Pm",
            "shotbook",
            "analyze",
            drop.path,
            "--out",
            str(self.store.root),
            "--sport",
            drop.sport,
        ]
        while not (drop.over or self.closed):
            drop.state = "Analysing"
            run = subprocess.run(list(map(str, command)), capture_output=True, text=True, errors="replace")
            if BUSY in run.stderr:
                drop.state = "Waiting for the run that is writing these results"
                time.sleep(RETRY_S)
            else:
                drop.state, drop.over = run.stderr.strip().rpartition("\n")[2], True
