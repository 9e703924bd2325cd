"""Find the plays in a view, and the hand that each player holds the racket in."""

from itertools import product

import numpy as np
import torch
from scipy.special import expit, logit

from shotbook.models.device import Device
from shotbook.models.hits import FAR_LEFT_HANDED, IN_PLAY
from shotbook.models.skeleton import WRISTS
from shotbook.models.weights import Weights
from shotbook.pipeline.badminton.motion import Lineup, Motion, features
from shotbook.pipeline.badminton.plays import Play
from shotbook.pipeline.badminton.rallies import Hit, decode_rallies, drill_steps
from shotbook.pipeline.badminton.support import discipline_of, limit_of
from shotbook.pipeline.tracks import RATE_HZ
from shotbook.pipeline.views import View

MIN_PAIRED_SHARE = 0.15
LEFT_HANDED_SHARE = 0.15  # Of professionals. The network saw as many of one hand as of the other.
MIN_HAND_STEPS = RATE_HZ // 2
HAND_MEMORY_STEPS = 4 * RATE_HZ  # The network's opinions this far apart count as separate evidence.
RACKET_LOG_ODDS = 0.3


class Finder:
    def __init__(self, weights: Weights, device: Device) -> None:
        self.device, self.network = device, device.for_inference(weights.load())

    @torch.inference_mode()
    def logits(self, motion: Motion) -> np.ndarray:
        """The network's outputs, averaged with those for the mirror image."""
        inputs = torch.from_numpy(np.stack([features(motion), features(motion.mirrored())]))
        plain, mirrored = self.network(inputs.to(self.device.name)).cpu().numpy()
        mirrored[FAR_LEFT_HANDED:] *= -1
        return (plain + mirrored) / 2

    def __call__(self, view: View, lineup: Lineup) -> tuple[list[Play], dict[int, float]]:
        """The plays, and each track's chance of being left-handed where there is singles to tell it from."""
        # The network knows one player a side. So with partners on court, every pairing is shown to it.
        choices = (range(1 + (np.mean(seconds > 0) > MIN_PAIRED_SHARE)) for seconds in lineup.tracks[:, 1].T)
        pairings = np.array(list(product(*choices)))
        logits = np.array([self.logits(lineup.motion(*pairing)) for pairing in pairings])
        each = expit(logits)
        chances, start_s, plays = each.mean(0), view.times_s[0], []
        drill, singles_tracks = drill_steps(chances), np.zeros_like(lineup.tracks[:, 0])
        for rally in decode_rallies(chances, lineup.motion(), drill):
            steps, sides, confidences = np.array([(hit.step, hit.side, hit.confidence) for hit in rally.hits]).T
            times_s, end_s = start_s + steps / RATE_HZ, start_s + rally.end_step / RATE_HZ
            down_step, down_confidence = (rally.down.step, rally.down.confidence) if rally.down else (np.nan, np.nan)
            discipline, doubt = discipline_of(view, times_s[0], end_s, drill[round(steps[0])])
            tracks = lineup.tracks[steps.round().astype(int), 0]
            if doubt:
                tracks = np.array([_likeliest(hit, each, pairings, lineup.tracks) for hit in rally.hits])
            elif not limit_of(view):
                span = slice(round(steps[0]), round(rally.end_step) + 1)
                singles_tracks[span] = lineup.tracks[span, 0]
            plays.append(
                Play(
                    view,
                    times_s,
                    sides.astype(int),
                    confidences,
                    tracks,
                    rally.served,
                    start_s + down_step / RATE_HZ,
                    down_confidence,
                    end_s,
                    discipline,
                    limit_of(view) or doubt,
                )
            )
        return plays, _hands(view, logits[0], singles_tracks)


def _likeliest(hit: Hit, chances: np.ndarray, pairings: np.ndarray, tracks: np.ndarray) -> np.ndarray:
    """The far and near tracks of the choice whose hitter the network believes in most, over all opponents."""
    step = round(hit.step)
    belief = chances[:, hit.side, max(0, step - 3) : step + 4].sum(1)
    by_choice = np.bincount(pairings[:, hit.side], belief, 2)
    return tracks[step, np.argmax(by_choice * (tracks[step, :, hit.side] > 0))]


def hand_log_odds(logits: np.ndarray, side: int, steps: np.ndarray | slice) -> float:
    """That the player on a side is left-handed, from these steps. NaN with too little play among them."""
    opinions = logits[FAR_LEFT_HANDED + side, steps][logits[IN_PLAY, steps] > 0]
    if len(opinions) < MIN_HAND_STEPS:
        return np.nan
    return opinions.mean() * np.sqrt(max(1, len(opinions) / HAND_MEMORY_STEPS)) + logit(LEFT_HANDED_SHARE)


def _hands(view: View, logits: np.ndarray, tracks: np.ndarray) -> dict[int, float]:
    hands = {}
    for number, rows in view.tracks.items():
        side, armed = rows["side"][0], rows[np.isfinite(rows["racket_px"][:, 0])]
        rackets_px = armed["racket_px"].reshape(-1, 2, 2).mean(1, keepdims=True)
        left_px, right_px = np.linalg.norm(armed["keypoints"][:, WRISTS, :2] - rackets_px, axis=-1).T
        from_rackets = np.clip(RACKET_LOG_ODDS * np.sign(right_px - left_px).sum(), -2, 2)
        hands[number] = float(
            expit(hand_log_odds(logits, side, np.flatnonzero(tracks[:, side] == number)) + from_rackets)
        )
    return hands
