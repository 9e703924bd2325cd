"""Follow the trials' folders from the driver, which alone prints and writes to MLflow."""

import threading
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from typing import Any

from shotbook.tune.experiment import Run
from shotbook.tune.study import Merit
from shotbook.tune.trial import Report, Trial

POLL_S = 1.0


def best_check(trial: Trial, merit: Merit) -> Report | None:
    """Of equals, the later."""
    return max((report for report in reversed(trial.reports()) if "check" in report), key=merit, default=None)


class Journal:
    def __init__(self, run: Run, trials: list[Trial], merit: Merit, shared: dict[str, Any] | None, shown: bool) -> None:
        """With `shared` parameters each trial gets a child run. Without, the one trial logs to `run` itself."""
        self.run, self.trials, self.merit, self.shared, self.shown = run, trials, merit, shared, shown
        self.runs: dict[Trial, Run] = {}
        self.logged: dict[Trial, int] = {}

    @contextmanager
    def following(self) -> Iterator[None]:
        ended, status = threading.Event(), "KILLED"

        def follow() -> None:
            while not ended.wait(POLL_S):
                self._catch_up()

        with ThreadPoolExecutor(1) as pool:
            follower = pool.submit(follow)
            try:
                yield
                status = "FINISHED"
            finally:
                ended.set()
                follower.result()
                self._catch_up()
                for trial, run in self.runs.items():
                    self._finish(trial, run, status)

    def _catch_up(self) -> None:
        for trial in self.trials:
            if not (reports := trial.reports()):
                continue
            if trial not in self.runs:
                self.runs[trial] = self.run
                if self.shared is not None:
                    self.runs[trial] = self.run.child(trial.folder.name, self.shared | trial.read("settings"))
                self.logged[trial] = self.runs[trial].count("loss")
            for report in reports[self.logged[trial] :]:
                figures = {name: value for name, value in report.items() if name != "step"}
                self.runs[trial].log(figures, int(report["step"]))
                self._show(trial, report)
            self.logged[trial] = len(reports)

    def _show(self, trial: Trial, report: Report) -> None:
        figures = "".join(f", {name} {report[name]:.4f}" for name in ("loss", self.merit.column) if name in report)
        if self.shown:
            print(f"{trial.folder.name}: {report['progress']:4.0%}, step {report['step']}{figures}", flush=True)

    def _finish(self, trial: Trial, run: Run, status: str) -> None:
        if best := best_check(trial, self.merit):
            run.log({f"best_{name}": value for name, value in best.items() if name.startswith("validation_")})
            for path in sorted(trial.check_folder(best).glob("[!.]*")):
                run.attach(path)
        if run is not self.run:
            run.end(status if best else "KILLED")
