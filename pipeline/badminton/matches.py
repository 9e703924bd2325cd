"""The sheet in which users give names and match details."""

import datetime
import re
from collections.abc import Sequence
from pathlib import Path

import pandas as pd

from shotbook import ShotbookError
from shotbook.pipeline.given import lines_by_file
from shotbook.pipeline.inputs import StrPath, local_path
from shotbook.pipeline.places import Place
from shotbook.pipeline.sheets import MissingColumnsError, read_sheet, refuse_rows
from shotbook.pipeline.sports import Given

FILE_COLUMNS = ("file", "video")
NAMES, DETAILS = ("player_1", "player_2"), ("event", "round", "date")
DAY_FIRST, MONTH_FIRST = ("%d %m %Y", "%d %m %y"), ("%m %d %Y", "%m %d %y")
PLAIN_DATES = ("%Y %m %d", "%Y%m%d", "%d %b %Y", "%d %B %Y", "%b %d %Y", "%B %d %Y", "%d %b %y")


def read_given(matches: StrPath, files: Sequence[Place]) -> Given:
    path, optional = local_path(matches), (*NAMES, *DETAILS, "match")
    for column in FILE_COLUMNS:
        try:
            sheet = read_sheet(path, text=[column, *NAMES, *DETAILS], numbers=["match"], optional=optional)
            break
        except MissingColumnsError:
            continue
    else:
        raise ShotbookError(f"{path}: no header row has a column called {' or '.join(FILE_COLUMNS)}")
    if sheet[[*NAMES, *DETAILS]].isna().all(axis=None):
        raise ShotbookError(f"{path}: it has nothing in any of {', '.join([*NAMES, *DETAILS])}")
    for name in (*NAMES, *DETAILS):  # Text that was pasted from a web page has other spaces.
        sheet[name] = sheet[name].map(lambda text: " ".join(text.split()), na_action="ignore")
    refuse_rows(path, sheet["match"], (sheet["match"] % 1 > 0) | (sheet["match"] < 1), "not a number from 1")
    refuse_rows(
        path, sheet["player_2"], sheet["player_2"].notna() & (sheet["player_1"] == sheet["player_2"]), "as is player_1"
    )
    return lines_by_file(path, sheet.assign(date=_dates(path, sheet["date"].dropna())), column, files)


def _dates(path: Path, texts: pd.Series) -> pd.Series:
    """As YYYY-MM-DD. Day and month are in the order that fits the whole column; with stops, the day is first."""
    by_day, by_month = (texts.map(lambda text, order=order: _date(text, order)) for order in (DAY_FIRST, MONTH_FIRST))
    refuse_rows(path, texts, by_day.isna() & by_month.isna(), "not a date")
    if by_day.notna().all() and by_month.notna().all():
        unsure = (by_day != by_month) & ~texts.map(lambda text: "." in text).astype(bool)
        refuse_rows(path, texts, unsure, "where either number may be the month; write it as YYYY-MM-DD")
    dates = by_day if by_day.notna().all() else by_month
    refuse_rows(path, texts, dates.isna(), "with day and month in the other order than on other lines")
    return dates


def _date(text: str, order: Sequence[str]) -> str | None:
    words = " ".join(re.findall(r"[^\W_]+", re.sub(r"[ T]\d\d?:\d\d.*|(?<=\d)(st|nd|rd|th)", "", text)))
    for layout in (*PLAIN_DATES, *order):
        try:
            return datetime.datetime.strptime(words, layout).date().isoformat()
        except ValueError:
            continue
    return None
