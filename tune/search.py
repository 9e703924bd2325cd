"""A sweep on Ray Tune: Optuna's TPE proposes settings, and ASHA stops the trials that lag.

The trials' folders are the sweep's only state. After a kill, the same settings are proposed first, and each trial
reports its stored checks again before it trains on. That gives the searcher and the scheduler their memory back.
"""

import math
from collections import defaultdict
from collections.abc import Callable
from contextlib import closing
from dataclasses import dataclass
from typing import Any

import optuna
from ray import tune
from ray.tune.schedulers import ASHAScheduler
from ray.tune.search.optuna import OptunaSearch

from shotbook.tune.loop import Loop
from shotbook.tune.slots import Slots
from shotbook.tune.space import Range, Space
from shotbook.tune.trial import Plan, Report, Trial
from shotbook.tune.workers import MAX_RESTARTS

REDUCTION = 4
CHECKS = (1 / REDUCTION**2, 1 / REDUCTION, 1.0)
RATION = 0.4  # Little more than this share of the trials so far pass the first check, and its square the second.
START_S = 12  # Of a trial, until its first step.
RANDOM_TRIALS = 4  # Before the searcher trusts its model.


def trial_limit_s(budget_s: float, trials: int, at_once: int, check_s: float) -> float:
    """The length of a full trial with which all of them fit the budget, however many pass their checks."""
    second, last = (min(trials, math.ceil(1 + trials * RATION**check)) for check in (1, 2))
    stopped = (trials - second) * CHECKS[0] + (second - last) * CHECKS[1]
    overhead_s = math.ceil(trials / at_once) * START_S + (trials + second + last) * check_s / at_once
    return max(budget_s - overhead_s, budget_s / 10) / (math.ceil(last / at_once) + stopped / at_once)


@dataclass(frozen=True)
class Search:
    space: Space
    defaults: dict[str, Any]
    trials: list[Trial]
    merit: Callable[[Report], float]

    def run(self, plan: Plan, slots: Slots, budget_s: float | None) -> list[str]:
        """Returns the causes of the trials that failed."""
        optuna.logging.set_verbosity(optuna.logging.ERROR)
        earlier = [settings for trial in self.trials if (settings := trial.read("settings"))]
        usual = {name: _held(self.defaults[name], dimension) for name, dimension in self.space.items()}
        choices = [
            (name, choice) for name, listed in self.space.items() if isinstance(listed, list) for choice in listed
        ]
        planned = [usual, *(usual | {name: choice} for name, choice in choices if choice != usual[name])]
        first = [{name: _held(settings[name], self.space[name]) for name in self.space} for settings in earlier]
        first += planned[len(first) :]
        searcher = _Numbering(
            {name: _distribution(dimension) for name, dimension in self.space.items()},
            "merit",
            "max",
            first,
            optuna.samplers.TPESampler(
                n_startup_trials=RANDOM_TRIALS, seed=plan.seed + len(earlier), constant_liar=True
            ),
        )
        searcher.search = self
        tuner = tune.Tuner(
            tune.with_resources(
                tune.with_parameters(_run_trial, plan=plan, search=self, slots=slots),
                tune.PlacementGroupFactory([slots.resources]),
            ),
            tune_config=tune.TuneConfig(
                metric="merit",
                mode="max",
                search_alg=searcher,
                scheduler=RationedASHA(),
                num_samples=len(self.trials),
                max_concurrent_trials=slots.count,
                time_budget_s=budget_s,
                reuse_actors=True,
                trial_dirname_creator=lambda trial: trial.trial_id,
            ),
            run_config=tune.RunConfig(
                name="ray",
                storage_path=str(plan.recipes.parent),
                failure_config=tune.FailureConfig(max_failures=MAX_RESTARTS),
                verbose=0,
            ),
        )
        return [str(error).strip().splitlines()[-1] for error in tuner.fit().errors]


class RationedASHA(ASHAScheduler):
    """Where trials differ little, or get better as the searcher learns, ASHA alone lets half of them run to the end."""

    def __init__(self) -> None:
        super().__init__("effort", max_t=REDUCTION ** (len(CHECKS) - 1), reduction_factor=REDUCTION)
        self.passed: dict[int, set[str]] = defaultdict(set)  # By check. Every trial has passed the 0th.

    def on_trial_result(self, tune_controller: Any, trial: Any, result: dict) -> str:
        self.passed[0].add(trial.trial_id)
        if (action := super().on_trial_result(tune_controller, trial, result)) == self.CONTINUE and "check" in result:
            if (
                len(self.passed[result["check"]] - {trial.trial_id})
                >= 1 + len(self.passed[0]) * RATION ** result["check"]
            ):
                return self.STOP
            self.passed[result["check"]].add(trial.trial_id)
        return action


class _Numbering(OptunaSearch):
    """Gives each proposal its trial's folder."""

    proposals = 0
    search: Search

    def suggest(self, trial_id: str) -> dict[str, Any]:
        number, proposed = self.proposals, super().suggest(trial_id) or {}
        self.proposals += 1
        self.search.trials[number].write("settings", self.search.defaults | proposed)
        return {"number": number}


def _run_trial(config: dict[str, Any], plan: Plan, search: Search, slots: Slots) -> None:
    def tell(report: Report) -> None:
        merit = max(search.merit(report), -1e9)
        tune.report({"check": report["check"], "effort": REDUCTION ** (report["check"] - 1), "merit": merit})

    trial = search.trials[config["number"]]
    for report in trial.reports():
        if "check" in report:
            tell(report)
    with closing(Loop(plan, trial, slots).run()) as checks:
        for report in checks:
            tell(report)


def _distribution(dimension: Range | list[Any]) -> optuna.distributions.BaseDistribution:
    if isinstance(dimension, list):
        return optuna.distributions.CategoricalDistribution(dimension)
    if isinstance(dimension.min, int):
        return optuna.distributions.IntDistribution(dimension.min, math.floor(dimension.max), dimension.log)
    return optuna.distributions.FloatDistribution(dimension.min, dimension.max, dimension.log)


def _held(value: Any, dimension: Range | list[Any]) -> Any:
    """The value, or one that the space allows in its place."""
    if isinstance(dimension, list):
        return value if value in dimension else dimension[0]
    return min(max(value, dimension.min), dimension.max)
