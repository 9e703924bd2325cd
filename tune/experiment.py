"""Record a training run in MLflow."""

import logging
import os
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from filelock import FileLock

EXPERIMENT = "shotbook"


@dataclass(frozen=True)
class Run:
    client: Any
    id: str

    def log(self, metrics: dict[str, float], step: int = 0) -> None:
        for name, value in metrics.items():
            self.client.log_metric(self.id, name, value, step=step)

    def attach(self, path: Path) -> None:
        self.client.log_artifact(self.id, str(path))


@contextmanager
def mlflow_run(out: Path, name: str, parameters: dict[str, Any]) -> Iterator[Run]:
    """A run in out/mlflow.db, or on the server that MLFLOW_TRACKING_URI names."""
    os.environ["MLFLOW_DISABLE_TELEMETRY"] = "true"
    import mlflow

    logging.getLogger("mlflow").setLevel(logging.WARNING)
    server = os.environ.get("MLFLOW_TRACKING_URI")
    with FileLock(out / ".mlflow.lock"):  # Two runs must not both create the database.
        client = mlflow.MlflowClient(server or f"sqlite:///{out / 'mlflow.db'}")
        if experiment := client.get_experiment_by_name(EXPERIMENT):
            experiment_id = experiment.experiment_id
        else:
            experiment_id = client.create_experiment(EXPERIMENT, None if server else (out / "artifacts").as_uri())
    run = Run(client, client.create_run(experiment_id, run_name=name).info.run_id)
    for key, value in parameters.items():
        client.log_param(run.id, key, value)
    status = "FAILED"
    try:
        yield run
        status = "FINISHED"
    finally:
        client.set_terminated(run.id, status)
