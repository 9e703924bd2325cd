"""Run the loop on Ray Train's data-parallel workers."""

import signal
from typing import Any

import ray.train
from ray.train.torch import TorchTrainer

from shotbook import ShotbookError
from shotbook.pipeline.cluster import worker_environment
from shotbook.tune.loop import Loop
from shotbook.tune.slots import Slots
from shotbook.tune.trial import Plan, Trial

MAX_RESTARTS = 3


def fit(plan: Plan, trial: Trial, slots: Slots) -> None:
    """When a worker dies, all of them start again from the trial's saved state."""
    trainer = TorchTrainer(
        _train,
        train_loop_config={"plan": plan, "trial": trial, "slots": slots},
        scaling_config=ray.train.ScalingConfig(
            num_workers=slots.count, use_gpu=slots.on_gpus, resources_per_worker=slots.resources
        ),
        run_config=ray.train.RunConfig(
            name="ray",
            storage_path=str(plan.recipes.parent),
            failure_config=ray.train.FailureConfig(max_failures=MAX_RESTARTS),
            worker_runtime_env={"env_vars": worker_environment()},  # type: ignore[call-arg]
        ),
    )
    on_interrupt = signal.getsignal(signal.SIGINT)
    try:
        trainer.fit()
    except SystemExit:  # Ray Train takes over Ctrl-C, and then exits as if all were well.
        raise KeyboardInterrupt from None
    except ray.train.TrainingFailedError as error:
        cause = str(error).strip().splitlines()[-1]
        raise ShotbookError(f"training {plan.model} failed: {cause} (more in shotbook.log)") from error
    finally:
        if signal.getsignal(signal.SIGINT) != on_interrupt:
            signal.signal(signal.SIGINT, on_interrupt)


def _train(config: dict[str, Any]) -> None:
    for _ in Loop(**config).run():
        pass
