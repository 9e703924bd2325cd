"""`shotbook analyze`."""

import time
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from rich.console import Console
from rich.progress import BarColumn, Progress, TaskProgressColumn, TimeRemainingColumn

from shotbook import ShotbookError
from shotbook.models.hub import adapted_backbones, hub_weights
from shotbook.models.weights import choose_weights
from shotbook.pipeline.archive import ArchiveRun, Method, Outcome, source_of
from shotbook.pipeline.cluster import ray_session
from shotbook.pipeline.corners import read_corners
from shotbook.pipeline.corrections.log import Log
from shotbook.pipeline.inputs import StrPath, as_place, as_places, find_media
from shotbook.pipeline.outputs import output_place
from shotbook.pipeline.places import cause_of
from shotbook.pipeline.pools import Request
from shotbook.pipeline.segments import SEGMENT_S
from shotbook.pipeline.sports import Sport
from shotbook.pipeline.store import Store
from shotbook.tune.experiment import DATABASE, run_begun_aside
from shotbook.tune.registry import given_weights

LOG = "shotbook.log"


@dataclass(frozen=True)
class FileOutcome:
    path: Path | str  # A string for a URI.
    status: str
    message: str | None


@dataclass(frozen=True)
class Summary:
    """Counts cover every input file. Frames and video_s cover only what this run analysed."""

    out: Path | str
    files: list[FileOutcome]
    unchanged: int
    rallies: int
    shots: int
    dives: int
    people: int  # Rows: one for each person and frame.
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
    matches: StrPath | None = None,
    announced: StrPath | None = None,
    segment_seconds: float = SEGMENT_S,
    cpus: int | None = None,
    gpus: int | None = None,
    wait_minutes: float = 20,
    progress: bool = False,
) -> Summary:
    """Analyse videos, pictures, folders of them and s3:// URIs into the tables in `out`.

    Files that are done and unchanged are passed over. A bad file is a `failed` row, and never an
    exception; ShotbookError means that the run could not start or could not write.

    `heads` names the optional heads to run. `corners` are those of the court in every input, which later runs remember.
    So they do `matches`, a sheet of names and details, and `announced`, the dives as numbers or in a sheet.
    `wait_minutes` is how long a cluster may leave the run without a worker.
    """
    started_s = time.monotonic()
    chosen_sport, request = Sport(sport), Request(cpus, gpus, 60 * wait_minutes)
    chosen_weights = choose_weights(chosen_sport.models(heads), given_weights(weights))
    method = Method(chosen_sport, chosen_weights, segment_seconds, None if corners is None else read_corners(corners))
    roots = as_places(inputs)
    if not (files := find_media(roots, as_place(out))):
        raise ShotbookError(f"{', '.join(map(str, roots))}: no videos or pictures found")
    method = replace(
        method, given=chosen_sport.given({"matches": matches, "announced": announced}, [entry.file for entry in files])
    )
    for chosen in chosen_weights.values():  # Here, so that a failure is told once, and the workers find them cached.
        for name in adapted_backbones(chosen.settings.get("backbone", "")):
            hub_weights(name)
    store = Store(output_place(out))
    method = replace(method, clicked=Log(store.root).clicked_corners())
    parameters = method.columns() | method.origins() | vars(request)
    parameters |= {"corners_px": method.corners_px, "inputs": [root.uri for root in roots], "out": store.root.uri}
    try:
        with (
            store.writing() as lock,
            store.root.on_disk([LOG, DATABASE]) as folder,
            run_begun_aside(folder, "analyze", parameters) as logged,
            _progress_bar(progress) as bar,
        ):
            run, task = ArchiveRun(store, lock, method), bar.add_task("Analysing", total=None)

            def on_progress(done_s: float, total_s: float) -> None:
                bar.update(task, completed=done_s, total=total_s)
                if logged().done():
                    logged().result()

            if waiting := run.to_probe(files):
                with ray_session(folder / LOG):
                    run.run(waiting, roots, request, on_progress)
                    logged().result()
            run.settle()
            bar.update(task, completed=1, total=1)
            summary = _summarise(store, run.outcome, started_s)
            logged().result().log(_figures(summary))
            return summary
    except OSError as error:
        raise ShotbookError(
            f"{store.root}: cannot write the results: {cause_of(error)}; the same command goes on from here"
        ) from error


def _progress_bar(shown: bool) -> Progress:
    columns = ("{task.description}", BarColumn(), TaskProgressColumn(), TimeRemainingColumn(), "left")
    return Progress(
        *columns,
        console=Console(stderr=True),
        disable=not shown,
        speed_estimate_period=300,
        redirect_stderr=False,
        refresh_per_second=2,
    )


def _summarise(store: Store, outcome: Outcome, started_s: float) -> Summary:
    records = sorted(outcome.analysed + outcome.unchanged, key=lambda record: record["source"])
    return Summary(
        store.root.address,
        [FileOutcome(source_of(record).address, record["status"], record["message"]) for record in records],
        len(outcome.unchanged),
        **{table: store.dataset(table, records).count_rows() for table in ("rallies", "shots", "dives", "people")},
        frames=sum(record.get("frames", 0) for record in outcome.analysed),
        video_s=sum(record.get("duration_s", 0) for record in outcome.analysed),
        elapsed_s=time.monotonic() - started_s,
    )


def _figures(summary: Summary) -> dict[str, float]:
    statuses = Counter(file.status for file in summary.files)
    return {
        **{name: value for name, value in vars(summary).items() if isinstance(value, int | float)},
        **{status: statuses[status] for status in ("done", "partial", "failed")},
        "fps": summary.frames / summary.elapsed_s,
        "times_real_time": summary.video_s / summary.elapsed_s,
    }
