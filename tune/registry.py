"""Weights that users name: by a path, or by a `models:/` URI in MLflow's registry."""

import os
import tempfile
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

from shotbook import ShotbookError
from shotbook.models.weights import Weights, weights_at
from shotbook.pipeline.inputs import StrPath, as_paths, each
from shotbook.tune.experiment import database_of, first_line, quiet_mlflow

SCHEME = "models:/"


def given_weights(names: StrPath | Iterable[StrPath]) -> list[Weights]:
    return [
        weights
        for name in each(names)
        for weights in (_registered(str(name)) if str(name).startswith(SCHEME) else weights_at(as_paths(name)[0]))
    ]


def _registered(uri: str) -> list[Weights]:
    """Only the safetensors among a version's files are read, so none of MLflow's loaders runs."""
    if not (server := os.environ.get("MLFLOW_TRACKING_URI")):
        raise ShotbookError(f"{uri}: set MLFLOW_TRACKING_URI to its registry, such as sqlite:///DIR/mlflow.db")
    if (database := database_of(server)) and not database.exists():
        raise ShotbookError(f"{uri}: MLFLOW_TRACKING_URI names a database that does not exist")
    mlflow = quiet_mlflow()
    name, _, alias = uri.removeprefix(SCHEME).partition("@")
    name, _, number = name.partition("/")
    with tempfile.TemporaryDirectory(prefix="shotbook") as folder:
        try:
            client = mlflow.MlflowClient(server)
            if alias or number.lower() in ("", "latest"):
                number = client.get_model_version_by_alias(name, alias or "latest").version
            mlflow.artifacts.download_artifacts(
                client.get_model_version_download_uri(name, number), dst_path=folder, tracking_uri=server
            )
        except Exception as error:  # MLflow passes on those of its database's and its server's libraries.
            raise ShotbookError(f"{uri}: {first_line(error)}") from error
        found = [weights for path in sorted(Path(folder).rglob("*.safetensors")) for weights in weights_at(path)]
    if not found:
        raise ShotbookError(f"{uri}: this version has no .safetensors weights")
    return [replace(weights, origin=f"{SCHEME}{name}/{number}") for weights in found]
