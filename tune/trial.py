"""One training's plan, and the folder in which it keeps all that it needs to go on after a kill."""

import io
import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import torch

from shotbook.models.weights import Weights
from shotbook.pipeline.places import LocalPlace
from shotbook.tune.validation import Validation

Report = dict[str, float]  # A point on the curves. Those made at a check have `check`, and its figures.


@dataclass(frozen=True)
class Plan:
    model: str
    recipes: Path  # The training recipe and the validation one, pickled by this run's driver.
    start: Weights | None
    groups: list[str]
    tuned_on: list[str]
    steps: int
    seed: int
    checks: tuple[float, ...]  # Shares of the schedule.
    limit_s: float | None = None  # For the steps alone.


@dataclass(frozen=True)
class Trial:
    folder: Path

    def read(self, name: str, default: Any = None) -> Any:
        try:
            return json.loads((self.folder / f"{name}.json").read_bytes())
        except FileNotFoundError:
            return default

    def write(self, name: str, content: Any) -> None:
        LocalPlace(self.folder / f"{name}.json").write(json.dumps(content).encode())

    def reports(self) -> list[Report]:
        return self.read("reports", [])

    def load_state(self, device: str) -> dict[str, Any] | None:
        if not (path := self.folder / "state.pt").exists():
            return None
        state = torch.load(path, device, weights_only=True)
        self.write("reports", state["reports"])  # A kill may have come between the two.
        return state

    def save_state(self, state: dict[str, Any]) -> None:
        torch.save(state, content := io.BytesIO())
        LocalPlace(self.folder / "state.pt").write(content.getvalue())
        self.write("reports", state["reports"])

    def check_folder(self, report: Report) -> Path:
        return self.folder / f"step_{report['step']:.0f}"

    def save_check(self, report: Report, weights: Weights, validation: Validation) -> None:
        for name, content in (validation.files | {f"{weights.model}.safetensors": weights.content}).items():
            LocalPlace(self.check_folder(report) / name).write(content)
