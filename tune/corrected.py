"""Users' corrections as labelled sets, in the formats that every recipe reads."""

import shutil
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd

from shotbook.pipeline.badminton.coachai import FLAG_COLUMNS, to_sheet
from shotbook.pipeline.corrections.log import FOLDER, Log
from shotbook.pipeline.footage import Footage, span_of
from shotbook.pipeline.identity import file_key, short_hash
from shotbook.pipeline.places import LocalPlace
from shotbook.pipeline.store import Store
from shotbook.pipeline.table_tennis.names import WINGS
from shotbook.pipeline.video import read_frames

SHEET_COLUMNS = {"type": "BallType", "outcome": "Winner", **FLAG_COLUMNS}
STROKE_S = 0.6  # Each side of a stroke's contact.


def with_corrections(roots: list[Path], sport: str, cache: Path) -> Iterator[Path]:
    """In place of a results folder that has corrections, a set for each corrected video of this sport."""
    for root in roots:
        if not ((root / FOLDER).is_dir() and (root / "videos").is_dir()):
            yield root
            continue
        store, sets = Store(LocalPlace(root)), []
        for video, entries in (standing := Log(store.root).standing()).items():
            if (record := store.record(video)) and record["sport"] == sport and sport in WRITERS:
                state = short_hash(record["fingerprint"], record["weights"], [entry.id for entry in entries])
                if not (folder := cache / FOLDER / state / f"corrected-{file_key(video)}").exists():
                    shutil.rmtree(partial := folder.with_name(".partial"), ignore_errors=True)
                    partial.mkdir(parents=True)
                    WRITERS[sport](Footage(store, record, standing), partial)
                    partial.rename(folder)
                sets.append(folder)
        yield from sets or [root]


def _rallies(footage: Footage, folder: Path) -> None:
    """A rally that has any correction gives all its hits, and the classes that a person gave or confirmed."""
    database = footage.database()
    touched = "rally in (select rally from shots where corrected is not null)"
    deleted = "exists (from corrections where kind = 'delete' and time_s between r.start_s - 1 and r.end_s + 1)"
    for rally in database.sql(f"from rallies r where {touched} or {deleted}").to_pylist():
        shots = database.sql(f"from shots where rally = {rally['rally']} order by time_s").to_pandas()
        footage.write(folder / f"{rally['rally']}.mp4", *span_of(rally), drawn=False)
        times_s = np.array([frame.time_s for frame in read_frames(footage.video, *span_of(rally), (16, 16))])
        sheet = to_sheet(shots).assign(HitFrame=np.abs(times_s - shots[["time_s"]].to_numpy()).argmin(1))
        given = {
            theirs: sheet[theirs].where(shots["corrected"].fillna("").str.contains(rf"\b{ours}\b"))
            for ours, theirs in SHEET_COLUMNS.items()
        }
        labels = sheet[["HitFrame", "Hitter"]].assign(**given).drop_duplicates("HitFrame")
        labels.to_csv(folder / f"{rally['rally']}_S2.csv", index=False)


def _classes(footage: Footage, folder: Path) -> None:
    for shot in footage.database().sql("from shots where corrected is not null").to_pylist():
        given = {name: shot[name] for name in shot["corrected"].split() if shot.get(name) is not None}
        wing = WINGS[given["backhand"]] if "backhand" in given else None
        if name := "_".join(filter(None, (wing, given.get("type")))):
            (folder / name).mkdir(exist_ok=True)
            path = folder / name / f"{shot['frame']}{footage.suffix}"
            footage.write(path, max(0, shot["time_s"] - STROKE_S), shot["time_s"] + STROKE_S, drawn=False)


def _dives(footage: Footage, folder: Path) -> None:
    dives = footage.database().sql("from dives where corrected is not null and score is not null").to_pylist()
    for dive in dives:
        footage.write(folder / f"{dive['dive']}.mp4", *span_of(dive), drawn=False)
    lines = [(f"{dive['dive']}.mp4", dive["score"], dive["difficulty"], dive["code"]) for dive in dives]
    if lines:
        pd.DataFrame(lines, columns=["clip", "score", "difficulty", "dive_code"]).to_csv(
            folder / "labels.csv", index=False
        )


WRITERS = {"badminton": _rallies, "table-tennis": _classes, "cricket": _classes, "diving": _dives}
