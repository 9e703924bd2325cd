"""`shotbook analyze`."""

import time
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

from rich.console import Console
from rich.progress import BarColumn, Progress, TaskProgressColumn, TimeRemainingColumn

from shotbook import ShotbookError
from shotbook.models.weights import choose_weights
from shotbook.pipeline.archive import ArchiveRun, source_path
from shotbook.pipeline.cluster import output_folder
from shotbook.pipeline.corners import read_corners
from shotbook.pipeline.inputs import StrPath, as_paths, find_media, local_path
from shotbook.pipeline.sports import Sport
from shotbook.pipeline.store import Store


@dataclass(frozen=True)
class FileOutcome:
    path: Path
    status: str
    message: str | None


@dataclass(frozen=True)
class Summary:
    """Counts cover every input file. Frames and video_s cover only what this run analysed."""

    out: Path
    files: list[FileOutcome]
    unchanged: int
    rallies: int
    shots: int
    frames: int
    video_s: float
    elapsed_s: float

    @property
    def exit_code(self) -> int:
        return int(any(file.status != "done" for file in self.files))


def analyze(
    inputs: StrPath | Iterable[StrPath],
    out: StrPath,
    *,
    sport: str = "badminton",
    weights: StrPath | Iterable[StrPath] = (),
    heads: Sequence[str] | None = None,
    corners: str | Sequence[float] | Sequence[Sequence[float]] | None = None,
    cpus: int | None = None,
    progress: bool = False,
) -> Summary:
    """Analyse videos, pictures and folders of them into the tables in `out`.

    Files that are done and unchanged are passed over. A bad file is a `failed` row, and never an
    exception; ShotbookError means that the run could not start or could not write.

    `heads` names the optional heads to run. `corners` are those of the court in every input, which later runs remember.
    """
    started_s = time.monotonic()
    chosen_sport = Sport(sport)
    chosen_weights = choose_weights(chosen_sport.models(heads), as_paths(weights))
    corners_px = None if corners is None else read_corners(corners)
    roots, results = as_paths(inputs), local_path(out)
    # A results folder inside an input folder is not part of the archive.
    inside_input = results not in roots and any(results.is_relative_to(root) for root in roots)
    files = [path for path in find_media(roots) if path in roots or not (inside_input and path.is_relative_to(results))]
    if not files:
        raise ShotbookError(f"{', '.join(map(str, roots))}: no videos or pictures found")
    store = Store(output_folder(out))

    columns = ("{task.description}", BarColumn(), TaskProgressColumn(), TimeRemainingColumn(), "left")
    bar = Progress(
        *columns,
        console=Console(stderr=True),
        disable=not progress,
        speed_estimate_period=300,
        redirect_stderr=False,
        refresh_per_second=2,
    )
    try:
        with store.writing():
            run = ArchiveRun(store, chosen_sport, chosen_weights, corners_px)
            with bar:
                task = bar.add_task("Analysing", total=None)
                outcome = run.run(
                    files, cpus, lambda done_s, total_s: bar.update(task, completed=done_s, total=total_s)
                )
                bar.update(task, completed=1, total=1)
            records = sorted(outcome.analysed + outcome.unchanged, key=source_path)
            rallies, shots = (store.dataset(table, records).count_rows() for table in ("rallies", "shots"))
    except OSError as error:
        raise ShotbookError(f"{store.root}: cannot write the results: {error}") from error
    return Summary(
        store.root,
        [FileOutcome(source_path(record), record["status"], record["message"]) for record in records],
        len(outcome.unchanged),
        rallies,
        shots,
        sum(record.get("frames", 0) for record in outcome.analysed),
        sum(record.get("duration_s", 0) for record in outcome.analysed),
        time.monotonic() - started_s,
    )
