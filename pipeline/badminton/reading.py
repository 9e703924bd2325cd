"""The stroke network's input, and its answers as chances and places. Events are rows of step and side."""

from dataclasses import dataclass

import numpy as np
import torch
from scipy.special import softmax

from shotbook.models.device import Device
from shotbook.models.hits import TOUCHDOWN
from shotbook.models.skeleton import ANKLES
from shotbook.models.strokes import MARKS, UNIT_SPREAD_M
from shotbook.models.weights import Weights
from shotbook.pipeline.badminton import court
from shotbook.pipeline.badminton.motion import Motion, features
from shotbook.pipeline.badminton.names import FLAGS
from shotbook.pipeline.badminton.plays import Play
from shotbook.pipeline.geometry import project
from shotbook.pipeline.tracks import RATE_HZ, bell, bridged

DOWN = TOUCHDOWN  # In place of a side, for the shuttle reaching the floor.
USUAL_CONTACT_M = 1.4
CONTEXT_STEPS = 3 * RATE_HZ
LEAD_SHARPNESS = 3.0  # Where neither foot is clearly the lead, a point between them is wrong by least.


@dataclass(frozen=True)
class Anchors:
    """What the network's shifts start from, with the picture's pixels per metre there."""

    ankles_px: np.ndarray  # (events, far and near, left and right, 2)
    ankle_scales: np.ndarray
    floor_px: np.ndarray  # (events, 2)
    floor_scales: np.ndarray


def marked_features(motion: Motion, events: np.ndarray, left_handed: np.ndarray) -> np.ndarray:
    """`left_handed` is the far and the near player's chance of it, or NaN."""
    marks = np.zeros((MARKS, len(motion.shuttle_px)), np.float32)
    for step, side in events:
        near = np.arange(max(0, round(step) - 4), min(marks.shape[1], round(step) + 5))
        marks[int(side), near] += 2 * bell(near - step)
    marks[DOWN + 1 :] = np.nan_to_num(2 * left_handed - 1)[:, None]
    return np.concatenate([features(motion), marks])


def anchors(motion: Motion, events: np.ndarray) -> Anchors:
    def scales(points_px: np.ndarray) -> np.ndarray:
        floor_m = project(np.linalg.inv(motion.to_pixels), points_px).clip(-3, court.LENGTH_M + 3)
        return court.pixels_per_m(motion.to_pixels, floor_m)[..., None]

    steps, sides = events.round().astype(int).T
    ankles_px, floor_px = motion.poses_px[steps][:, :, ANKLES], bridged(motion.shuttle_px)[steps]
    # A hit is above the hitter's feet. With no pose to say where they are, it is at the usual height.
    feet_y_px = ankles_px[np.arange(len(steps)), sides.clip(max=1), :, 1].mean(1)
    feet_y_px = np.where(np.isnan(feet_y_px), floor_px[:, 1] + USUAL_CONTACT_M * scales(floor_px)[:, 0], feet_y_px)
    floor_px[sides != DOWN, 1] = feet_y_px[sides != DOWN]
    return Anchors(ankles_px, scales(ankles_px), floor_px, scales(floor_px))


class Reader:
    def __init__(self, weights: Weights, device: Device) -> None:
        self.device, self.network = device, device.for_inference(weights.load())

    @torch.inference_mode()
    def answers(self, motion: Motion, events: np.ndarray, left_handed: np.ndarray) -> dict[str, np.ndarray]:
        """For each event the chances of each class, `players_px`, `floor_m` and `floor_spreads_m`."""
        views = (
            marked_features(motion, events, left_handed),
            marked_features(motion.mirrored(), events, 1 - left_handed),
        )
        steps = torch.from_numpy(events[:, 0].round().astype(int)).expand(2, -1)
        found = self.network(torch.from_numpy(np.stack(views)).to(self.device.name), steps.to(self.device.name))
        found["feet"][1] = found["feet"][1].flip(-2)
        for name in ("feet", "floor"):
            found[name][1, ..., 0] *= -1
        means = {name: both.mean(0).cpu().numpy() for name, both in found.items()}

        at, feet, floor = anchors(motion, events), means.pop("feet"), means.pop("floor")
        lead = softmax(LEAD_SHARPNESS * feet[..., 2:3], -2)
        floor_px, to_floor = at.floor_px + floor[:, :2] * at.floor_scales, np.linalg.inv(motion.to_pixels)
        floor_m = project(to_floor, floor_px)
        spreads_px = UNIT_SPREAD_M * np.exp(floor[:, 2:]) * at.floor_scales
        spreads_m = [project(to_floor, floor_px + spreads_px * axis) - floor_m for axis in np.eye(2)]
        return {name: softmax(logits, -1) for name, logits in means.items()} | {
            "players_px": (lead * (at.ankles_px + feet[..., :2] * at.ankle_scales)).sum(-2),
            "floor_m": floor_m,
            "floor_spreads_m": np.hypot(*spreads_m),
        }

    def __call__(self, motion: Motion, play: Play, hands: dict[int, float]) -> None:
        """Fill a play in, from its view's motion."""
        hits = len(play.sides)
        events = np.c_[(np.r_[play.times_s, play.down_s] - play.view.times_s[0]) * RATE_HZ, [*play.sides, DOWN]]
        events = events[: hits + play.landed]
        first = max(0, int(events[0, 0]) - CONTEXT_STEPS)
        # A side's track can change within a play. The one that has most of its hits speaks for it.
        left_handed = np.array([hands.get(int(np.bincount(numbers).argmax()), np.nan) for numbers in play.tracks.T])
        answers = self.answers(motion[first : int(events[-1, 0]) + CONTEXT_STEPS], events - [first, 0], left_handed)
        play.chances = {name: answers[name][:hits] for name in ("subtype", *FLAGS)} | {"ending": answers["ending"][-1:]}
        play.players_px = answers["players_px"][:hits]
        play.floor_m, play.floor_spreads_m = (
            np.r_[answers[name], np.full((1, 2), np.nan)][: hits + 1] for name in ("floor_m", "floor_spreads_m")
        )
        if play.served:  # No label gives the point under a serve. It is just ahead of the server's foot.
            ahead_m = play.places_m[0, 0, 1] + 0.2 * (1 - 2 * play.sides[0])
            play.floor_m[0, 1], play.floor_spreads_m[0] = np.nan_to_num(ahead_m, nan=play.floor_m[0, 1]), 0.3
