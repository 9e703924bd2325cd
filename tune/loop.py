"""The one training loop, on Ray Train."""

import math
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import cv2
import numpy as np
import ray
import ray.train
import torch
from ray.train.torch import TorchTrainer
from ray.util.queue import Queue
from torch.utils.data import default_collate

from shotbook import ShotbookError
from shotbook.models.device import Device, best_device
from shotbook.models.weights import Weights, build_network, save_weights
from shotbook.tune.calibration import calibrate
from shotbook.tune.optimiser import Optimiser
from shotbook.tune.recipes.base import Recipe

REPORT_EVERY_S = 30


@dataclass(frozen=True)
class Plan:
    model: str
    settings: dict[str, Any]
    start: Weights | None
    groups: list[str]
    steps: int
    max_minutes: float | None
    learning_rate: float
    seed: int


def fit(plan: Plan, recipe: Recipe, folder: Path, on_report: Callable[[dict[str, float]], None]) -> Path:
    """Train on the connected Ray and return the last checkpoint's weights. on_report runs in this process."""
    resources = ray.cluster_resources()
    node_cpus = max(node["Resources"].get("CPU", 0) for node in ray.nodes() if node["Alive"])
    reports = Queue(actor_options={"num_cpus": 0})
    trainer = TorchTrainer(
        _train,
        train_loop_config={
            "plan": plan,
            "recipe": ray.put(recipe),
            "reports": reports,
            "threads": int(node_cpus),
        },
        scaling_config=ray.train.ScalingConfig(
            num_workers=1, use_gpu="GPU" in resources, resources_per_worker={"CPU": 0.4}
        ),
        run_config=ray.train.RunConfig(
            name=folder.name,
            storage_path=str(folder.parent),
            checkpoint_config=ray.train.CheckpointConfig(num_to_keep=1),
        ),
    )

    def relay() -> None:
        while (report := reports.get()) is not None:
            on_report(report)

    with ThreadPoolExecutor(1) as pool:
        relaying = pool.submit(relay)
        try:
            result = trainer.fit()
        except ray.train.TrainingFailedError as error:
            raise ShotbookError(f"training {plan.model} failed: {error}") from error
        finally:
            reports.put(None)
        relaying.result()
    assert result.checkpoint
    return Path(result.checkpoint.path) / f"{plan.model}.safetensors"


def _train(config: dict[str, Any]) -> None:
    plan: Plan = config["plan"]
    recipe: Recipe = ray.get(config["recipe"])
    device = best_device()
    if device.name == "cuda" and torch.cuda.is_bf16_supported():
        device = Device("cuda", torch.bfloat16)
    elif device.dtype == torch.float16:  # Its gradients underflow.
        device = Device(device.name, torch.float32)
    torch.manual_seed(plan.seed)
    rng = np.random.default_rng(plan.seed)
    network = plan.start.load() if plan.start else build_network(plan.model, plan.settings)
    if not plan.start:
        recipe.initialise(network)
    device.hold(network).train()
    recipe.frozen(network).eval().requires_grad_(False)
    torch.set_num_threads(config["threads"])
    torch.set_flush_denormal(True)
    cv2.setNumThreads(1)
    optimiser = Optimiser(network, plan.learning_rate)

    started_s = reported_s = time.monotonic()
    limit_s = plan.max_minutes * 60 if plan.max_minutes else math.inf
    step, progress, waited_s, losses = 0, 0.0, 0.0, []
    while progress < 1:
        waited_s -= time.monotonic()
        batch = default_collate([recipe.sample(rng) for _ in range(recipe.batch_size)])
        waited_s += time.monotonic()
        with device.autocast():
            loss = recipe.loss(network, {name: value.to(device.name) for name, value in batch.items()})
        loss.backward()
        optimiser.step(progress)
        losses.append(loss.item())
        step, now_s = step + 1, time.monotonic()
        # The schedule follows whichever limit comes first, so a run that is cut short still cools down.
        progress = min(1.0, max(step / plan.steps, (now_s - started_s) / limit_s))
        if progress == 1:
            calibrate(network, recipe, device.name, rng)
        if progress == 1 or now_s - reported_s > REPORT_EVERY_S:
            report = {"step": step, "progress": progress, "loss": float(np.mean(losses))}
            report["data_share"] = waited_s / (now_s - started_s)
            config["reports"].put(report)
            with tempfile.TemporaryDirectory() as folder:
                save_weights(Path(folder, f"{plan.model}.safetensors"), plan.model, network, plan.settings, plan.groups)
                ray.train.report(report, ray.train.Checkpoint.from_directory(folder))
            reported_s, losses = now_s, []
