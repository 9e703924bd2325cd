"""`shotbook export`."""

from pathlib import Path

import pyarrow.compute as pc

from shotbook import ShotbookError
from shotbook.jobs.query import warn_of_unmatched
from shotbook.pipeline.database import NAMES, Database, open_results, read_results
from shotbook.pipeline.exports.formats import FORMATS, Format
from shotbook.pipeline.exports.saving import save
from shotbook.pipeline.exports.selection import Files, Selection, Writer
from shotbook.pipeline.footage import Footage
from shotbook.pipeline.inputs import VIDEO_SUFFIXES, StrPath, local_path

ORDER = ("video", "time_s", "start_s", "track")


def export(
    results: StrPath,
    format: str,
    to: StrPath,
    *,
    where: str | None = None,
    table: str | None = None,
    overwrite: bool = False,
) -> int:
    """Write the rows of `table` that the SQL condition `where` holds for, and return how many.

    By default the table is the format's own, or else the first of shots, dives and people that has rows.
    """
    if (chosen := FORMATS.get(format := format.lower())) is None:
        raise ShotbookError(f"cannot export as {format!r}; there are {', '.join(FORMATS)}")
    if table and table.lower() not in (allowed := NAMES if chosen.takes_any_table else chosen.tables):
        raise ShotbookError(f"--table {table}: {format} takes {', '.join(allowed)}")
    store, path = open_results(results), local_path(to)
    if path.suffix.lower() in VIDEO_SUFFIXES and chosen.suffix not in VIDEO_SUFFIXES:
        raise ShotbookError(f"{path}: this is a video's name; give --to another")

    def make(database: Database) -> tuple[int, Writer | Files]:
        selection = _select(database, chosen, table and table.lower(), where)
        warn_of_unmatched(database)
        return len(selection.rows), chosen.make(selection)

    count, made = read_results(store, make)
    save(_placed(made, path, chosen.suffix), store, overwrite)
    return count


def _select(database: Database, format: Format, table: str | None, where: str | None) -> Selection:
    filled = (name for name in format.tables if len(database.sql(f"select 1 from {name} limit 1")))
    table = table or next(filled, format.tables[0])
    columns = database.sql(f"from {table} limit 0").column_names
    if format.suffix not in (".csv", ".xlsx") and not {"time_s", "start_s"} & {*columns}:
        raise ShotbookError(f"--table {table}: its rows are no moments of a video")
    order = ", ".join(name for name in ORDER if name in columns)
    rows = database.sql(f"select * from {table} where ({where or 'true'}\n) order by {order}")
    records = [record for record in database.sql("from videos").to_pylist() if format.sport in (None, record["sport"])]
    if format.sport:
        rows = rows.filter(pc.field("sport") == format.sport)
    named = set(rows["video"].unique().to_pylist())
    if format.every_video and not where:
        named |= {record["video"] for record in records if record["status"] != "failed"}
    footage = {
        each["video"]: Footage(database.store, each, database.entries) for each in records if each["video"] in named
    }
    return Selection(database, rows, footage)


def _placed(made: Writer | Files, path: Path, suffix: str) -> dict[Path, Writer]:
    if not isinstance(made, dict):
        if suffix in VIDEO_SUFFIXES and path.suffix.lower() != suffix:
            raise ShotbookError(f"{path}: a reel's name must end in {suffix}")
        return {path: made}
    if not suffix or path.suffix.lower() != suffix or path.is_dir():
        return {path / name: write for name, write in made.items()}
    if [Path(name).suffix for name in made] != [suffix]:
        raise ShotbookError(f"{path}: the export has {len(made)} files; give --to a folder, or choose with --where")
    return dict.fromkeys([path], *made.values())
