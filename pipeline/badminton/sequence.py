"""A second opinion on each stroke's name, from places and times alone. Six times as many shots have such labels."""

import numpy as np
import torch

from shotbook.models.device import Device
from shotbook.models.sequence import CONTEXT, FEATURES
from shotbook.models.weights import Weights
from shotbook.pipeline.badminton import court
from shotbook.pipeline.badminton.plays import Play, second_opinion

SHARE = 0.4


def stroke_tokens(times_s: np.ndarray, sides: np.ndarray, places_m: np.ndarray, above_net: np.ndarray) -> np.ndarray:
    """(strokes, CONTEXT, FEATURES). Places are from the middle of the net, as each hitter sees it."""
    contact_m = np.r_[places_m[:1, 0], places_m[:-1, 2]]
    around_m = np.concatenate([places_m, contact_m[:, None]], 1) - court.MIDDLE_M
    flight_s = np.r_[np.diff(times_s), np.nan]
    flight_s[(flight_s < 0.1) | (flight_s > 3.5) | (np.r_[np.diff(sides), 0] == 0)] = np.nan
    travel_m = around_m[:, 2] - around_m[:, 3]
    vectors = np.concatenate([around_m / 3, np.stack([travel_m / 4, around_m[:, 3] - around_m[:, 0]], 1)], 1)
    vectors = (vectors * (2 * sides - 1)[:, None, None]).reshape(len(sides), -1)
    length_m = np.linalg.norm(travel_m, axis=1)
    sizes = np.c_[
        2 * np.log(flight_s), length_m / 3 - 2, 2 * np.log((length_m + 0.5) / flight_s / 8), 2 * above_net - 1
    ]
    known = np.isfinite(np.c_[around_m[..., 0], flight_s, above_net])
    tokens = np.nan_to_num(np.c_[vectors, sizes, known, np.arange(len(sides)) == 0, np.ones(len(sides))]).astype("f4")
    assert tokens.shape[1] == FEATURES
    padded = np.pad(tokens, ((CONTEXT // 2, CONTEXT // 2), (0, 0)))
    return padded[np.arange(len(sides))[:, None] + np.arange(CONTEXT)]


class Sequencer:
    def __init__(self, weights: Weights, device: Device) -> None:
        self.device, self.network = device, device.for_inference(weights.load())

    @torch.inference_mode()
    def chances(
        self, times_s: np.ndarray, sides: np.ndarray, places_m: np.ndarray, above_net: np.ndarray
    ) -> np.ndarray:
        """NaN for a stroke with no next hit: without its flight time, the tracks know far better."""
        tokens = torch.from_numpy(stroke_tokens(times_s, sides, places_m, above_net)).to(self.device.name)
        chances = self.network(tokens)["subtype"].softmax(-1).cpu().numpy()
        return np.where(np.r_[np.diff(sides) != 0, False][:, None], chances, np.nan)

    def __call__(self, play: Play) -> None:
        chances = self.chances(play.times_s, play.sides, play.places_m, play.chances["above_net"][:, 1])
        play.chances["subtype"] = second_opinion(play.chances["subtype"], chances, SHARE)
