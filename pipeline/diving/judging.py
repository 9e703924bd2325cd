"""Name and mark one dive, or score one whole clip."""

from dataclasses import dataclass

import numpy as np
import torch
from scipy.special import expit, log_softmax, softmax

from shotbook.models.device import Device
from shotbook.models.judge import SPLASH_SHARE
from shotbook.models.weights import Weights
from shotbook.pipeline.diving.codes import LEGAL, Dive
from shotbook.pipeline.diving.reels import CLIP_FLIGHTS, clip_of, splash_track, view_distances, view_of, whole_clip

UNSEEN_COUNT = 0.01  # A legal dive that training never saw is as likely as one seen this often.
PRIOR_POWER = 0.25
NARROWED = 0.8  # The quantiles are the splash's alone, and two opinions together err less.
NUDGES_FLIGHTS = (-0.025, 0, 0.025)  # The networks' answers are averaged over these.
CLASSES_OF_LEGAL = tuple(np.transpose(LEGAL))


def to_mark(execution: np.ndarray | float) -> np.ndarray:
    """The networks' unit, in which half a point among good dives counts for more than among failed ones."""
    return (1 - np.log(10.5 - execution)) / 0.4


def to_execution(mark: np.ndarray) -> np.ndarray:
    return np.clip(10.5 - np.exp(1 - 0.4 * mark), 0, 10)


@dataclass(frozen=True)
class Verdict:
    dive: Dive
    dive_chance: float
    executions: np.ndarray  # The lower end of the 80% interval, the median and the upper end.
    remark_chances: np.ndarray
    familiar: bool


class _Judge:
    def __init__(self, weights: Weights, device: Device) -> None:
        self.device, self.network = device, device.for_inference(weights.load())
        self.known = {name: value.cpu().numpy() for name, value in self.network.named_buffers(recurse=False)}

    @torch.inference_mode()
    def _mean(self, *inputs: list[np.ndarray]) -> dict[str, np.ndarray]:
        with self.device.autocast():
            found = self.network(*(torch.from_numpy(np.stack(part)).to(self.device.name) for part in inputs))
        return {name: values.mean(0).cpu().numpy() for name, values in found.items()}


class DiveJudge(_Judge):
    def __call__(self, reel: np.ndarray) -> Verdict:
        found = self._mean([clip_of(reel, CLIP_FLIGHTS + nudge) for nudge in NUDGES_FLIGHTS], [splash_track(reel)])
        evidence = sum(log_softmax(found[name])[classes] for name, classes in zip(Dive._fields, CLASSES_OF_LEGAL))
        chances = softmax(evidence + PRIOR_POWER * np.log(self.known["counts"][CLASSES_OF_LEGAL] + UNSEEN_COUNT))
        middle = found["quantiles"][1]
        marks = SPLASH_SHARE * middle + (1 - SPLASH_SHARE) * found["mark"] + NARROWED * (found["quantiles"] - middle)
        familiar = view_distances(view_of(reel)[None], self.known["views"]).min() <= self.known["view_reach"][0]
        return Verdict(LEGAL[chances.argmax()], chances.max(), to_execution(marks), expit(found["remarks"]), familiar)

    def difficulty(self, dive: Dive) -> float:
        """As the training labels had it, or NaN."""
        return round(float(self.known["difficulties"][dive]), 1) or np.nan


class RoutineJudge(_Judge):
    def __call__(self, reel: np.ndarray) -> float:
        mean, deviation = self.known["scale"]
        return float(mean + deviation * self._mean([whole_clip(reel, phase) for phase in (0.2, 0.5, 0.8)])["mark"])
