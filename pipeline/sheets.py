"""The one reader of users' sheets."""

import gzip
import io
import re
from collections.abc import Sequence
from pathlib import Path
from zipfile import BadZipFile

import numpy as np
import pandas as pd

from shotbook import ShotbookError

SHEET_SUFFIXES = (".csv", ".tsv", ".txt", ".xlsx")


class MissingColumnsError(ShotbookError):
    pass


def read_sheet(
    path: Path, *, numbers: Sequence[str] = (), text: Sequence[str] = (), optional: Sequence[str] = ()
) -> pd.DataFrame:
    """The named columns of a CSV file or a workbook's first sheet, whatever its separator, case, empty rows or title.

    An optional column that is not there comes back empty. The index is the line in the file.
    """
    wanted = {_key(name): name for name in (*text, *numbers)}
    needed = [name for name in wanted.values() if name not in optional]
    try:
        lines = _text_of(path).splitlines()
        header = next(
            index
            for index, line in enumerate(lines)
            if set(map(_key, needed)) <= set(map(_key, re.split("[,;\t|]", line)))
        )
        separator = max(",;\t|", key=lines[header].count)
        body = io.StringIO("\n".join(lines[header:]))
        sheet = pd.read_csv(body, sep=separator, dtype=str, skip_blank_lines=False, index_col=False)
    except StopIteration:
        raise MissingColumnsError(f"{path}: no header row has the columns {', '.join(needed)}") from None
    except (OSError, ValueError, KeyError, BadZipFile) as error:
        raise ShotbookError(f"{path}: {error}") from error
    sheet = sheet.rename(columns=lambda name: wanted.get(_key(name)))
    sheet = sheet.assign(**{name: "" for name in optional if name not in sheet})[list(wanted.values())]
    sheet = sheet.apply(lambda column: column.str.strip()).replace("", None).dropna(how="all")
    sheet.index += header + 2
    for name in numbers:
        cells = sheet[name] if separator == "," else sheet[name].str.replace(",", ".")
        values = pd.to_numeric(cells, errors="coerce")
        refuse_rows(path, sheet[name], ~np.isfinite(values) & cells.notna(), "not a number")
        sheet[name] = values
    return sheet


def _text_of(path: Path) -> str:
    if path.suffix.lower() == ".xlsx":
        return pd.read_excel(path, header=None, dtype=str, engine="openpyxl").to_csv(
            sep="\t", header=False, index=False
        )
    with (gzip.open if path.suffix == ".gz" else open)(path, "rt", encoding="utf-8-sig") as file:
        return file.read()


def _key(header: str) -> str:
    return "_".join(header.strip(' "').casefold().split())


def refuse_rows(path: Path, column: pd.Series, wrong: pd.Series, cause: str) -> None:
    """Name the first of a sheet's lines that is wrong."""
    if wrong.any():
        line, value = wrong.index[place := wrong.argmax()], column.iloc[place]
        shown = "empty" if pd.isna(value) or value == "" else repr(value) if isinstance(value, str) else f"{value:g}"
        raise ShotbookError(f"{path}, line {line}: {column.name} is {shown}, {cause}")
