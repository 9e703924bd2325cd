"""Any table as a spreadsheet, and badminton's shots as the public sets have them."""

from pathlib import Path

import duckdb
import numpy as np
import pandas as pd
import pyarrow as pa
from openpyxl import Workbook
from openpyxl.cell import WriteOnlyCell
from openpyxl.cell.cell import ILLEGAL_CHARACTERS_RE

from shotbook import ShotbookError
from shotbook.pipeline.badminton.coachai import to_sheet
from shotbook.pipeline.badminton.names import SHUTTLESET_NAMES, SUBTYPES, TYPES
from shotbook.pipeline.exports.selection import Selection, Writer, bytes_writer
from shotbook.pipeline.spreadsheets import FORMULA_START, spreadsheet_text

MOST_XLSX_ROWS = 2**20 - 1  # Excel's, less the header.


def _flat(rows: pa.Table, guarded: bool) -> duckdb.DuckDBPyRelation:
    """Lists become text, and short reals keep their few digits."""

    def cell(field: pa.Field) -> str:
        name = f'"{field.name}"'
        if field.type == pa.string() and guarded:
            return f"regexp_replace({name}, '{FORMULA_START}', '''\\0') as {name}"
        if field.type == pa.float32():
            return f"{name}::varchar::double as {name}"
        return f"{name}::varchar as {name}" if pa.types.is_list(field.type) else name

    return duckdb.connect().from_arrow(rows).project(", ".join(map(cell, rows.schema)))


def csv(chosen: Selection) -> Writer:
    return lambda path: _flat(chosen.rows, guarded=True).write_csv(str(path), header=True)


def xlsx(chosen: Selection) -> Writer:
    if len(chosen.rows) > MOST_XLSX_ROWS:
        raise ShotbookError(f"{len(chosen.rows)} rows are past a sheet's {MOST_XLSX_ROWS}; use --where, or csv")

    def write(path: Path) -> None:
        sheet = (book := Workbook(write_only=True)).create_sheet("shotbook")

        def text(value: str) -> WriteOnlyCell:
            cell = WriteOnlyCell(sheet, ILLEGAL_CHARACTERS_RE.sub("\ufffd", value))
            cell.data_type, cell.quotePrefix = "s", spreadsheet_text(value) != value
            return cell

        sheet.freeze_panes = "A2"
        sheet.append(chosen.rows.column_names)
        for batch in chosen.rows.to_batches(20_000):
            for row in _flat(pa.table(batch), guarded=False).fetchall():
                sheet.append([text(value) if isinstance(value, str) else value for value in row])
        book.save(path)

    return write


def _as_csv(sheet: pd.DataFrame) -> Writer:
    return bytes_writer(sheet.to_csv(index=False, lineterminator="\n").encode(errors="replace"))


def coachai(chosen: Selection) -> Writer:
    sheet = to_sheet(chosen.frame)
    sheet.insert(0, "VideoName", chosen.frame["video"].map(chosen.names()).map(spreadsheet_text))
    return _as_csv(sheet.sort_values(["VideoName", "HitFrame"]))


def shuttleset(chosen: Selection) -> Writer:
    """A is the match's winner: here, whoever won its last decided rally. Scores are those after a rally."""
    rallies = chosen.database.sql(
        """select video, rally, game, points_1, points_2, end_1, winner, shots,
            row_number() over (partition by video, match, game order by rally) as place,
            coalesce(arg_max(winning_player = player_1, rally)
                filter (winning_player is not null and repeat_of is null)
                over (partition by video, match), true) as a_is_1
        from rallies"""
    ).to_pandas()
    shots = chosen.frame.merge(rallies, "left", ["video", "rally"])
    a_is_1, last = shots["a_is_1"].astype(bool), shots["shot"] == shots["shots"]

    def is_1(sides: pd.Series) -> pd.Series:
        return (sides == shots["end_1"]).astype(float).where(sides.notna() & shots["end_1"].notna())

    def letters(sides: pd.Series) -> pd.Series:
        return is_1(sides).where(a_is_1, 1 - is_1(sides)).map({1: "A", 0: "B"})

    after = shots["points_1"] + is_1(shots["winner"]), shots["points_2"] + 1 - is_1(shots["winner"])
    places = {"landing": "landing", "player_location": "hitter", "opponent_location": "defender"}
    whole = {
        "set": shots["game"],
        "rally": shots["place"],
        "ball_round": shots["shot"],
        "frame_num": shots["frame"],
        "roundscore_A": after[0].where(a_is_1, after[1]),
        "roundscore_B": after[1].where(a_is_1, after[0]),
        "server": pd.Series(np.select([shots["shot"] == 1, last], [1, 3], 2)),
        "aroundhead": shots["round_head"].map({True: 1}),
        "backhand": shots["backhand"].map({True: 1}),
        "hit_height": shots["above_net"].map({True: 1, False: 2}),
        **{f"{theirs}_{axis}": shots[f"{ours}_{axis}_px"] for theirs, ours in places.items() for axis in "xy"},
        "BallType": shots["type"].map({name: code for code, name in enumerate(TYPES, 1)}),
    }
    texts = {
        "time": shots["time_s"].map(
            lambda time_s: f"{time_s // 3600:02.0f}:{time_s // 60 % 60:02.0f}:{time_s % 60 // 1:02.0f}"
        ),
        "player": letters(shots["hitter"]),
        "type": shots["subtype"].fillna(shots["type"]).map(dict(zip(SUBTYPES, SHUTTLESET_NAMES))).fillna("未知球種"),
        "getpoint_player": letters(shots["winner"]).where(last),
    }
    numbers = {name: column.astype(float).round().astype("Int64") for name, column in whole.items()}
    return _as_csv(pd.DataFrame({"video": shots["video"].map(chosen.stems).map(spreadsheet_text), **numbers, **texts}))
