"""`shotbook report`."""

from functools import partial
from importlib.resources import files
from pathlib import Path

from shotbook import ShotbookError
from shotbook.jobs.query import warn_of_unmatched
from shotbook.pipeline.badminton.court import LENGTH_M, WIDTH_M
from shotbook.pipeline.database import Database, open_results, read_results
from shotbook.pipeline.exports.saving import save
from shotbook.pipeline.exports.selection import Writer, bytes_writer
from shotbook.pipeline.footage import Footage, span_of
from shotbook.pipeline.inputs import StrPath, local_path
from shotbook.viewer.charts import Ground
from shotbook.viewer.pages import render
from shotbook.viewer.scouting import Scout

PAGE = "index.html"


def report(results: StrPath, player: str, to: StrPath, *, where: str | None = None, overwrite: bool = False) -> Path:
    """Write a page about one singles player into the folder `to`, with its clips, and return the page's path.

    `where` is an SQL condition on `rallies`.
    """
    store, folder = open_results(results), local_path(to)
    save(read_results(store, partial(_files, player=player, where=where, folder=folder)), store, overwrite)
    return folder / PAGE


def _files(database: Database, player: str, where: str | None, folder: Path) -> dict[Path, Writer]:
    scout, written, unplayable = Scout(database, player, where), dict[Path, Writer](), 0
    records = database.sql("from videos semi join theirs using (video)").to_pylist()
    footage = {record["video"]: Footage(database.store, record, database.entries) for record in records}
    sections, clips = scout.sections(), dict[tuple[str, float], str]()
    for line in (line for tables in sections.values() for table in tables for line in table.lines):
        source, (start_s, end_s) = footage[line["example"]["video"]], span_of(line["example"])
        try:
            source.video  # noqa: B018
        except ShotbookError:
            unplayable += 1
            continue
        line["clip"] = clips.setdefault((source.record["video"], start_s), f"clips/{len(clips) + 1:02}.mp4")
        written[folder / line["clip"]] = partial(source.write, start_s=start_s, end_s=end_s)
    page = render(
        "report",
        style=(files("shotbook.viewer") / "static" / "common.css").read_text(),
        player=scout.player,
        matches=scout.matches(),
        seen=scout.coverage(),
        phases=scout.phases(),
        landings=scout.landings(),
        ground=Ground.of("badminton", (WIDTH_M, LENGTH_M)),
        sections=sections,
        unplayable=unplayable,
    )
    warn_of_unmatched(database)
    return written | {folder / PAGE: bytes_writer(page.encode())}
