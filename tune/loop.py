"""The one training loop. It runs in Ray Train's workers, and in Ray Tune's trials."""

import copy
import math
import pickle
import time
from collections import defaultdict
from collections.abc import Generator
from contextlib import closing
from typing import Any

import cv2
import numpy as np
import torch
from torch import distributed, nn
from torch.optim.swa_utils import AveragedModel, get_ema_multi_avg_fn

from shotbook.models.device import Device, best_device
from shotbook.models.weights import build_network, pack_weights
from shotbook.tune.calibration import calibrate
from shotbook.tune.feed import feed
from shotbook.tune.optimiser import Optimiser
from shotbook.tune.recipes.base import Batch, Recipe
from shotbook.tune.slots import Slots
from shotbook.tune.trial import Plan, Report, Trial
from shotbook.tune.validation import Validation

SAVE_EVERY_S = 20
MIN_WORKER_BATCH = 8  # Batch norms need this many, so with many workers the whole batch grows.


class _Objective(nn.Module):
    """The recipe's loss as a forward pass, which is what DistributedDataParallel follows."""

    def __init__(self, network: nn.Module, recipe: Recipe) -> None:
        super().__init__()
        self.network, self.recipe = network, recipe

    def forward(self, batch: Batch) -> torch.Tensor:
        return self.recipe.loss(self.network, batch)


class Loop:
    def __init__(self, plan: Plan, trial: Trial, slots: Slots) -> None:
        self.plan, self.trial, self.slots, self.device = plan, trial, slots, _training_device()
        self.rank, self.world = (distributed.get_rank(), distributed.get_world_size()) if _parallel() else (0, 1)
        training, self.validation = pickle.loads(plan.recipes.read_bytes())
        chosen = trial.read("settings")
        self.knobs = {name: chosen[name] for name in training.knobs()}
        share = math.ceil(chosen["batch_size"] / self.world)
        self.knobs["batch_size"] = min(chosen["batch_size"], max(MIN_WORKER_BATCH, share))
        self.settings = plan.start.settings if plan.start else {name: chosen[name] for name in training.settings}
        self.knobs |= self.settings  # What a recipe samples can depend on the network.
        self.recipe: Recipe = training.tuned(self.knobs)

        torch.manual_seed(plan.seed)
        self.network = plan.start.load() if plan.start else build_network(plan.model, self.settings)
        state = trial.load_state(self.device.name)
        if not (plan.start or state):
            self.recipe.initialise(self.network)
        self.recipe.inform(self.network)
        self.device.hold(self.network).train()
        self.recipe.frozen(self.network).eval().requires_grad_(False)
        # Not sooner, as importing Ultralytics changes it.
        torch.set_num_threads(slots.cpus if self.recipe.samples_quickly else slots.threads)
        torch.set_flush_denormal(True)
        cv2.setNumThreads(1)
        self.optimiser = Optimiser(self.network, self.recipe.learning_rate, self.recipe.weight_decay)
        # Checks see a running average. Without it, a check before the rate has cooled would favour low rates.
        self.average = AveragedModel(self.network, multi_avg_fn=_blend, use_buffers=True)
        self.parts: list[Any] = [self.network, self.average, *self.optimiser.parts]
        self.reports: list[Report] = state["reports"] if state else []
        for part, saved in zip(self.parts, state["parts"] if state else []):
            part.load_state_dict(saved)

    def run(self) -> Generator[Report]:
        """Train from where the trial stands, and yield the report of each check."""
        plan, last = self.plan, self.reports[-1] if self.reports else defaultdict(float)
        step, progress, started_s = int(last["step"]), last["progress"], time.monotonic() - last["spent_s"]
        trained_s = last["trained_s"]  # In steps alone, so that starting up and checking use none of the schedule.
        if progress == 1:
            return
        objective: nn.Module = _Objective(self.network, self.recipe)
        if _parallel():
            objective = nn.parallel.DistributedDataParallel(objective, find_unused_parameters=True)
        with closing(feed(plan.recipes, self.knobs, [plan.seed, step, self.rank], self.slots.samplers)) as batches:
            batch, saved_s, waited_s, losses = next(batches), time.monotonic(), 0.0, []
            while progress < 1:
                with self.device.autocast():
                    loss = objective({name: value.to(self.device.name) for name, value in batch.items()})
                loss.backward()
                self.optimiser.step(progress)
                self.average.update_parameters(self.network)
                losses.append(loss.item())
                step, asked_s = step + 1, time.monotonic()
                batch = next(batches)
                waited_s += (now_s := time.monotonic()) - asked_s
                # The schedule follows whichever limit comes first, so a run that is cut short still cools down.
                reached = max(progress, step / plan.steps, (trained_s + now_s - saved_s) / (plan.limit_s or math.inf))
                before, progress = progress, self._agreed(min(1.0, reached))
                passed = [number for number, share in enumerate(plan.checks, 1) if before < share <= progress]
                if self.rank == 0 and (passed or now_s - saved_s > SAVE_EVERY_S):
                    trained_s += now_s - saved_s
                    report = {
                        "trained_s": trained_s,
                        "step": step,
                        "progress": progress,
                        "loss": float(np.mean(losses)),
                    }
                    report["data_wait_share"] = waited_s / (now_s - saved_s)
                    report |= {"check": passed[-1], **self._check(report)} if passed else {}
                    self.reports.append(report | {"spent_s": time.monotonic() - started_s})
                    self.trial.save_state(
                        {"parts": [part.state_dict() for part in self.parts], "reports": self.reports}
                    )
                    if passed:
                        yield report
                    saved_s, waited_s, losses = time.monotonic(), 0.0, []

    def _agreed(self, progress: float) -> float:
        """The first worker's, as clocks differ."""
        if _parallel():
            distributed.broadcast(shared := torch.tensor(progress, dtype=torch.float64, device=self.device.name), 0)
            return shared.item()
        return progress

    def _check(self, report: Report) -> dict[str, float]:
        plan, network = self.plan, copy.deepcopy(self.average.module)
        calibrate(network, self.recipe, self.device.name, np.random.default_rng(plan.seed))
        weights = pack_weights(plan.model, network, self.settings, plan.groups, plan.tuned_on)
        validation = self.validation.validate(weights, best_device()) if self.validation else Validation({})
        self.trial.save_check(report, weights, validation)
        return {f"validation_{name}": value for name, value in validation.figures.items()}


def _parallel() -> bool:
    return distributed.is_initialized() and distributed.get_world_size() > 1


def _training_device() -> Device:
    device = best_device()
    if device.name == "cuda" and torch.cuda.is_bf16_supported(including_emulation=False):
        return Device("cuda", torch.bfloat16)
    return device.exact if device.dtype == torch.float16 else device  # Its gradients underflow.


def _blend(averages: Any, currents: Any, count: Any) -> None:
    """Its memory is about the last tenth of the steps so far."""
    get_ema_multi_avg_fn(float((1 + count) / (10 + count)))(averages, currents, count)
