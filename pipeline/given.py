"""What a user tells `analyze` about each video, as lines of a sheet that name its file."""

from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

import pandas as pd

from shotbook import ShotbookError
from shotbook.pipeline.places import Place
from shotbook.pipeline.sheets import refuse_rows
from shotbook.pipeline.sports import Given


def name_key(name: str) -> str:
    """A spreadsheet drops the zeros in front of a number."""
    return "/".join(part.strip().lstrip("0") for part in name.casefold().replace("\\", "/").split("/"))


def lines_by_file(path: Path, sheet: pd.DataFrame, column: str, files: Sequence[Place]) -> Given:
    """`column` has a file's name, with or without its suffix, and as many of its folders as tell it from others."""
    refuse_rows(path, sheet[column], sheet[column].isna(), "and each line needs a file's name")
    named = defaultdict(set)
    for file in files:
        for whole in (address := str(file.address), address.rsplit(".", 1)[0]):
            parts = name_key(whole).split("/")
            for depth in range(len(parts)):
                named["/".join(parts[depth:])].add(file.uri)
    uris = sheet[column].map(lambda name: named.get(name_key(name), ()))
    refuse_rows(path, sheet[column], uris.map(len) > 1, "and several inputs have that name; add the folder")
    given: Given = defaultdict(list)
    for found, line in zip(uris, sheet.drop(columns=column).to_dict("records")):
        for uri in found:
            given[uri].append({str(name): value for name, value in line.items() if pd.notna(value)})
    if not given:
        raise ShotbookError(f"{path}: its {column} column names none of the inputs, such as {files[0].name}")
    return dict(given)
