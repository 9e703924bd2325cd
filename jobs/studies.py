"""What `train` and `tune` share: their start, and their end."""

import math
import shlex
import time
import uuid
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pyarrow as pa

from shotbook import ShotbookError
from shotbook.models.device import best_device
from shotbook.pipeline.cluster import is_embedded, ray_session
from shotbook.pipeline.identity import short_hash
from shotbook.pipeline.inputs import StrPath, as_paths
from shotbook.pipeline.outputs import output_folder
from shotbook.pipeline.places import LocalPlace, Locked, cause_of
from shotbook.pipeline.pools import Request
from shotbook.pipeline.sports import sport_of
from shotbook.pipeline.store import write_table
from shotbook.pipeline.workspace import Workspace
from shotbook.tune.corrected import with_corrections
from shotbook.tune.experiment import Run, mlflow_run
from shotbook.tune.ranking import BASELINE, rank_trials
from shotbook.tune.recipes.base import Sources
from shotbook.tune.registry import given_weights
from shotbook.tune.slots import Slots, size_slots
from shotbook.tune.study import CHECKPOINTS, Study
from shotbook.tune.trial import Report, Trial

OVERHEAD_S = 20  # For workers to start, and for the results to be written.
MIN_TRAINING_SHARE = 0.25  # Of --max-minutes, however long the labels took to prepare.


@dataclass(frozen=True)
class Trained:
    weights: Path  # The best that were trained, even if the baseline beats them.
    ranking: pa.Table
    ranking_file: Path
    validation_groups: list[str]
    baseline_saw: list[str]  # Those of them that the baseline was trained on, which flatters it.
    beats_baseline: bool | None  # None with no validation, or no baseline.
    uri: str | None  # In MLflow's registry.
    failures: Sequence[str]  # The cause for each trial that failed.

    @property
    def command(self) -> str:
        return f"shotbook analyze INPUT --out DIR --weights {shlex.quote(str(self.weights))}"


class Budget:
    def __init__(self, max_minutes: float | None, **counts: float | None) -> None:
        for name, value in (counts | {"max-minutes": max_minutes}).items():
            if value is not None and not 0 < value < math.inf:
                raise ShotbookError(f"--{name} must be above 0")
        self.max_minutes, self.started_s = max_minutes, time.monotonic()

    def left_s(self, check_s: float) -> float | None:
        """For training, with room for the last check."""
        if self.max_minutes is None:
            return None
        left_s = 60 * self.max_minutes - (time.monotonic() - self.started_s) - OVERHEAD_S - check_s
        return max(left_s, MIN_TRAINING_SHARE * 60 * self.max_minutes)


def prepare(
    model: str,
    data: StrPath | Iterable[StrPath],
    out: StrPath,
    weights: StrPath | Iterable[StrPath],
    hold_out: Sequence[str],
    validate_on: Sequence[str] | None,
    scratch: bool,
) -> Study:
    hold_out = [hold_out] if isinstance(hold_out, str) else hold_out
    validate_on = [validate_on] if isinstance(validate_on, str) else validate_on
    given, roots = given_weights(weights), as_paths(data)
    with _writing_to(folder := output_folder(out)):
        (cache := folder / ".cache").mkdir(exist_ok=True)
        roots = list(with_corrections(roots, sport_of(model), cache))
        return Study(model, Sources(roots, hold_out, cache, given), validate_on, scratch)


@dataclass(frozen=True)
class Session:
    study: Study
    folder: Path  # Of this run's checkpoints. The same command finds it again.
    scratch: Path
    run: Run
    baseline: Report
    check_s: float

    def slots(self, request: Request, wanted: int | None, at_most: bool) -> Slots:
        from shotbook.pipeline.nodes import live_nodes, possible_nodes, require_reach

        slots = size_slots(request, list(live_nodes().values()), possible_nodes(), wanted, at_most)
        if not is_embedded():
            inputs: list[Any] = [LocalPlace(root) for root in self.study.sources.roots]
            require_reach(Workspace.begin(LocalPlace(self.scratch)), inputs, request.wait_s)
        return slots

    def conclude(self, trials: list[Trial], failures: Sequence[str] = ()) -> Trained:
        study, out = self.study, self.study.sources.cache.parent
        if not len(ranking := rank_trials(study, trials, self.baseline)):
            cause = (
                f"{failures[0]} (more in shotbook.log)" if failures else "give more --max-minutes, or fewer --trials"
            )
            raise ShotbookError(f"no trial came as far as its first check: {cause}")
        best = next(row for row in ranking.to_pylist() if row["trial"] != BASELINE)
        if (weights := out / f"{study.model}.safetensors").exists():  # It may be the only copy.
            LocalPlace(
                out / CHECKPOINTS / "replaced" / f"{short_hash(old := weights.read_bytes())}-{weights.name}"
            ).write(old)
        LocalPlace(weights).write(Path(best["weights"]).read_bytes())
        write_table(LocalPlace(ranking_file := out / f"{study.model}_ranking.parquet"), ranking)
        figures = {name: value for name, value in best.items() if name.startswith("validation_")}
        self.run.log({f"best_{name}": value for name, value in figures.items()})
        self.run.log({f"baseline_{name}": value for name, value in self.baseline.items()})
        self.run.attach(ranking_file)
        uri = self.run.register(f"shotbook-{study.model}", weights)
        beats = best["rank"] == 1 if self.baseline else None
        return Trained(
            weights, ranking, ranking_file, study.validation_groups, study.baseline_saw, beats, uri, failures
        )


@contextmanager
def session(study: Study, name: str, parameters: dict[str, Any], cpus: int | None) -> Iterator[Session]:
    """With Ray connected and an MLflow run open. Equal parameters and data go on from an earlier run."""
    out, parameters = study.sources.cache.parent, study.parameters() | parameters
    whole = Trial(out / CHECKPOINTS / f"{name}-{short_hash(parameters)}")
    scratch = whole.folder / ".scratch"
    with (
        _writing_to(out),
        LocalPlace(whole.folder / ".lock").lock(),
        mlflow_run(out, name, parameters, _key(whole)) as run,
    ):
        started_s = time.monotonic()
        figures = {}
        if study.validation and study.baseline:
            figures = study.validation.validate(study.baseline, best_device()).figures
        baseline = {f"validation_{figure}": value for figure, value in figures.items()}
        check_s = max(time.monotonic() - started_s, 0.1)
        LocalPlace(scratch).delete_tree()
        with ray_session(out / "shotbook.log", cpus):
            yield Session(study, whole.folder, scratch, run, baseline, check_s)
        LocalPlace(scratch).delete_tree()


def _key(whole: Trial) -> str:
    """Stored before MLflow hears of it, so that a kill cannot leave a run that is not found again."""
    whole.write("key", key := whole.read("key") or uuid.uuid4().hex)
    return key


@contextmanager
def _writing_to(out: Path) -> Iterator[None]:
    try:
        yield
    except Locked:
        raise ShotbookError(f"{out}: the same training is already running here") from None
    except OSError as error:
        raise ShotbookError(
            f"{error.filename or out}: {cause_of(error)}; the same command goes on from here"
        ) from error
