"""Record a run in MLflow."""

import logging
import os
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from urllib.parse import quote

from filelock import FileLock

from shotbook import ShotbookError
from shotbook.pipeline.places import LocalPlace

EXPERIMENT = "shotbook"
DATABASE = "mlflow.db"


@dataclass(frozen=True)
class Run:
    client: Any
    id: str

    def log(self, metrics: dict[str, float], step: int = 0) -> None:
        from mlflow.entities import Metric

        now_ms = round(time.time() * 1000)
        with _no_cause_to_stop():
            self.client.log_batch(self.id, [Metric(name, value, now_ms, step) for name, value in metrics.items()])

    def attach(self, path: Path) -> None:
        with _no_cause_to_stop():
            self.client.log_artifact(self.id, str(path))


@contextmanager
def mlflow_run(out: Path, name: str, parameters: dict[str, Any]) -> Iterator[Run]:
    """A run in out/mlflow.db, or on the server that MLFLOW_TRACKING_URI names."""
    os.environ["MLFLOW_DISABLE_TELEMETRY"] = "true"
    os.environ.setdefault("MLFLOW_HTTP_REQUEST_MAX_RETRIES", "2")  # Its own default waits four minutes.
    import mlflow
    from mlflow.entities import Param
    from mlflow.utils.validation import MAX_PARAM_VAL_LENGTH

    logging.getLogger("mlflow").setLevel(logging.ERROR)
    server = os.environ.get("MLFLOW_TRACKING_URI")
    try:
        with FileLock(out / ".mlflow.lock"):  # Two runs must not both create the database.
            client = mlflow.MlflowClient(server or _database_uri(out / DATABASE))
            if experiment := client.get_experiment_by_name(EXPERIMENT):
                experiment_id = experiment.experiment_id
            else:
                experiment_id = client.create_experiment(EXPERIMENT, None if server else (out / "artifacts").as_uri())
        run = Run(client, client.create_run(experiment_id, run_name=name).info.run_id)
        client.log_batch(
            run.id, params=[Param(key, str(value)[:MAX_PARAM_VAL_LENGTH]) for key, value in parameters.items()]
        )
    except Exception as error:  # MLflow passes on those of its database's and its server's libraries.
        raise ShotbookError(f"{'MLFLOW_TRACKING_URI' if server else out / DATABASE}: {_first_line(error)}") from error
    status = "FAILED"
    try:
        yield run
        status = "FINISHED"
    except KeyboardInterrupt:
        status = "KILLED"
        raise
    finally:
        with _no_cause_to_stop():
            client.set_terminated(run.id, status)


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
        print(f"shotbook: MLflow's record of this run is incomplete: {_first_line(error)}", file=sys.stderr)


def _first_line(error: Exception) -> str:
    return str(error).partition("\n")[0]
