"""Record a run in MLflow."""

import logging
import os
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path
from typing import Any
from urllib.parse import quote, unquote

from filelock import FileLock

from shotbook import ShotbookError
from shotbook.pipeline.identity import short_hash
from shotbook.pipeline.loading import loading
from shotbook.pipeline.places import LocalPlace

EXPERIMENT = "shotbook"
DATABASE = "mlflow.db"


@dataclass(frozen=True)
class Run:
    client: Any
    experiment_id: str
    id: str

    def log(self, metrics: dict[str, float], step: int = 0) -> None:
        from mlflow.entities import Metric

        now_ms = round(time.time() * 1000)
        with _no_cause_to_stop():
            self.client.log_batch(self.id, [Metric(name, value, now_ms, step) for name, value in metrics.items()])

    def attach(self, path: Path) -> None:
        with _no_cause_to_stop():
            self.client.log_artifact(self.id, str(path))

    def count(self, metric: str) -> int:
        with _no_cause_to_stop():
            return len(self.client.get_metric_history(self.id, metric))
        return 0

    def child(self, name: str, parameters: dict[str, Any]) -> Run:
        """The one of that name, which an interrupted sweep may have made already."""
        with _no_cause_to_stop():
            return _start(self.client, self.experiment_id, name, parameters, {"mlflow.parentRunId": self.id})
        return replace(self, id="lost")

    def register(self, name: str, path: Path) -> str | None:
        """Make a file of this run the next version of a registered model, and return its URI."""
        with _no_cause_to_stop():
            self.client.log_artifact(self.id, str(path), folder := short_hash(path.read_bytes()))
            source = f"{self.client.get_run(self.id).info.artifact_uri}/{folder}"
            if not self.client.search_registered_models(f"name = '{name}'"):
                self.client.create_registered_model(name)
            same = [
                found for found in self.client.search_model_versions(f"run_id = '{self.id}'") if found.source == source
            ]
            version = same[0] if same else self.client.create_model_version(name, source, self.id)
            return f"models:/{name}/{version.version}"
        return None

    def end(self, status: str) -> None:
        with _no_cause_to_stop():
            self.client.set_terminated(self.id, status)


def quiet_mlflow() -> Any:
    os.environ["MLFLOW_DISABLE_TELEMETRY"] = "true"
    os.environ.setdefault("MLFLOW_HTTP_REQUEST_MAX_RETRIES", "2")  # Its own default waits four minutes.
    os.environ.setdefault("MLFLOW_ENABLE_ARTIFACTS_PROGRESS_BAR", "false")
    with loading():
        import mlflow

    logging.getLogger("mlflow").setLevel(logging.CRITICAL)  # It logs a traceback for each error that it raises.
    return mlflow


@contextmanager
def mlflow_run(out: Path, name: str, parameters: dict[str, Any], key: str | None = None) -> Iterator[Run]:
    """A run in out/mlflow.db, or on the server that MLFLOW_TRACKING_URI names. One with the same key goes on."""
    mlflow, server = quiet_mlflow(), os.environ.get("MLFLOW_TRACKING_URI")
    try:
        with loading(), FileLock(out / ".mlflow.lock"):  # Two runs must not both create the database.
            client = mlflow.MlflowClient(server or _database_uri(out / DATABASE))
            if experiment := client.get_experiment_by_name(EXPERIMENT):
                experiment_id = experiment.experiment_id
            else:
                experiment_id = client.create_experiment(EXPERIMENT, _artifact_folder(out, server))
        run = _start(client, experiment_id, name, parameters, {"checkpoints": key} if key else {})
    except Exception as error:  # MLflow passes on those of its database's and its server's libraries.
        raise ShotbookError(f"{'MLFLOW_TRACKING_URI' if server else out / DATABASE}: {first_line(error)}") from error
    status = "FAILED"
    try:
        yield run
        status = "FINISHED"
    except KeyboardInterrupt:
        status = "KILLED"
        raise
    finally:
        run.end(status)


@contextmanager
def run_begun_aside(out: Path, name: str, parameters: dict[str, Any]) -> Iterator[Callable[[], Future[Run]]]:
    """The first call of what it yields begins the run on a thread, as MLflow takes seconds to make its database.

    A server that is named is asked at once, so that nothing is started if it does not answer.
    """
    with ExitStack() as ending, ThreadPoolExecutor(1) as aside:
        begun = cache(lambda: aside.submit(ending.enter_context, mlflow_run(out, name, parameters)))
        if os.environ.get("MLFLOW_TRACKING_URI"):
            begun().result()
        yield begun


def database_of(server: str) -> Path | None:
    """The file that a tracking URI names, if it is SQLite's."""
    return (
        Path(unquote(server.removeprefix("sqlite:///").partition("?")[0])) if server.startswith("sqlite:///") else None
    )


def _artifact_folder(out: Path, server: str | None) -> str | None:
    """A server has its own. MLflow's default for a bare database is the working folder, which a Ray job loses."""
    if server and (database := database_of(server)):
        return database.resolve().with_name("artifacts").as_uri()
    return None if server else (out / "artifacts").as_uri()


def _start(client: Any, experiment_id: str, name: str, parameters: dict[str, Any], tags: dict[str, str]) -> Run:
    """A run with tags is found again by them and its name."""
    from mlflow.entities import Param
    from mlflow.utils.validation import MAX_PARAM_VAL_LENGTH

    wanted = [f"attributes.run_name = '{name}'", *(f"tags.{tag} = '{value}'" for tag, value in tags.items())]
    if earlier := tags and client.search_runs([experiment_id], " and ".join(wanted)):
        client.update_run(run_id := earlier[0].info.run_id, "RUNNING")
    else:
        run_id = client.create_run(experiment_id, tags=tags, run_name=name).info.run_id
    client.log_batch(
        run_id, params=[Param(key, str(value)[:MAX_PARAM_VAL_LENGTH]) for key, value in parameters.items()]
    )
    return Run(client, experiment_id, run_id)


def _database_uri(path: Path) -> str:
    """MLflow cannot open a database whose making was cut off, so a new one is made aside."""
    import mlflow

    if not path.exists():
        with tempfile.TemporaryDirectory(prefix="shotbook") as folder:
            mlflow.MlflowClient(f"sqlite:///{quote(folder)}/{DATABASE}")
            LocalPlace(path).write(Path(folder, DATABASE).read_bytes())
    return f"sqlite:///{quote(str(path))}"


@contextmanager
def _no_cause_to_stop() -> Iterator[None]:
    """Once work has begun, it matters more than its record."""
    try:
        yield
    except Exception as error:
        print(f"shotbook: MLflow's record of this run is incomplete: {first_line(error)}", file=sys.stderr)


def first_line(error: Exception) -> str:
    return str(error).partition("\n")[0]
