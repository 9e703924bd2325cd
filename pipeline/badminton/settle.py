"""What needs the whole archive: each player's one name, the user's details, and rallies that another video has too.

It reads only columns that it does not write, so it can be run again whenever the archive or the sheet changes.
"""

import datetime
import json
from collections import defaultdict
from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
import pandas as pd

from shotbook.pipeline.badminton.copies import originals_of
from shotbook.pipeline.badminton.matches import DETAILS, NAMES
from shotbook.pipeline.badminton.scores.spelling import key_of, shortens, spellings
from shotbook.pipeline.badminton.who import UNNAMED, named_columns, player_of
from shotbook.pipeline.store import Record

READS = {
    "rallies": [
        *("rally", "match", "game", "board_1", "board_2", "points_1", "points_2", "end_1"),
        *("server_row", "winner_row", "winner", "discipline", "replay_of"),
    ],
    "shots": ["rally", "time_s", "hitter", "hitter_x_m", "hitter_y_m"],
}

Line = dict[str, Any]


def settle(records: list[Record], tables: Mapping[str, pd.DataFrame]) -> dict[str, pd.DataFrame]:
    """The columns to write, row for row."""
    rallies, shots = tables["rallies"], tables["shots"]
    rows = rallies.astype(object).where(rallies.notna(), None).to_dict("records")
    boards: dict[str, dict[int, tuple]] = defaultdict(dict)
    for row in rows:
        boards[row["video"]][row["match"]] = row["board_1"], row["board_2"]
    lines = {
        (record["video"], match): line
        for record in records
        for match, line in _lines_for(boards[record["video"]], json.loads(record["given"] or "[]"))
    }
    named = defaultdict(set)
    for (video, match), line in lines.items():
        for read, column in zip(boards[video][match], NAMES):
            if read and shortens(read, line.get(column, "")):
                named[key_of(read)].add(line[column])
    spelt = spellings((pair for matches in boards.values() for pair in matches.values() if pair[0]), named)
    for row in rows:
        line = lines.get((row["video"], row["match"]), {})
        for column, read, unnamed in zip(NAMES, (row["board_1"], row["board_2"]), UNNAMED):
            row[column] = line.get(column) or (spelt[key_of(read)] if read else unnamed)
        row |= named_columns(row) | {name: line.get(name) for name in DETAILS}
        row |= dict.fromkeys(("repeat_of", "repeat_of_video"))
        row["date"] = row["date"] and datetime.date.fromisoformat(row["date"])
    owners = pd.MultiIndex.from_frame(rallies[["video", "rally"]]).get_indexer(
        pd.MultiIndex.from_frame(shots[["video", "rally"]])
    )
    _mark_repeats(rows, shots, owners)
    ends = np.array([[player_of(row, side) for side in ("far", "near")] for row in rows], object).reshape(-1, 2)
    written = [*NAMES, "server", "winning_player", *DETAILS, "repeat_of", "repeat_of_video"]
    return {
        "rallies": pd.DataFrame(rows, columns=written, dtype=object),
        "shots": pd.DataFrame({"player": ends[owners, (shots["hitter"] == "near").to_numpy(int)]}, dtype=object),
    }


def _lines_for(boards: dict[int, tuple], lines: list[Line]) -> Iterator[tuple[int, Line]]:
    """Each match's line, with its names in the board's order. A line that gives no `match` is known by its names."""
    for place, (match, pair) in enumerate(sorted(boards.items())):
        loose = [line for line in lines if "match" not in line]
        chosen = [line for line in lines if line.get("match") == match]
        chosen = chosen or [
            line for line in loose if max(_agreement(pair, line)) == sum(name in line for name in NAMES) > 0
        ]
        if not chosen and len(lines) == len(boards) == len(loose):
            chosen = [loose[place]]
        if chosen:
            kept, crossed = _agreement(pair, line := chosen[0])
            swapped = dict(zip(NAMES, NAMES[::-1])) if crossed > kept else {}
            yield match, {swapped.get(name, name): value for name, value in line.items()}
        elif len(loose) == 1:
            yield match, {name: value for name, value in loose[0].items() if name in DETAILS}


def _agreement(pair: tuple, line: Line) -> list[int]:
    """How many of the names that were read are those of a line: in its order, and in the other."""
    return [
        sum(
            bool(read and name in line and (shortens(read, line[name]) or shortens(line[name], read)))
            for read, name in zip(pair, order)
        )
        for order in (NAMES, NAMES[::-1])
    ]


def _mark_repeats(rows: list[Line], shots: pd.DataFrame, owners: np.ndarray) -> None:
    hits = np.c_[shots["time_s"], shots["hitter"] == "near", shots[["hitter_x_m", "hitter_y_m"]]].astype(float)
    order = np.argsort(owners, kind="stable")
    each = np.split(hits[order], np.searchsorted(owners[order], np.arange(1, len(rows))))
    for copy, original in originals_of(rows, each).items():
        rows[copy] |= {"repeat_of": rows[original]["rally"], "repeat_of_video": rows[original]["video"]}
