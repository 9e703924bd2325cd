"""The people in a picture who could be the batter, and what the batting network is shown of each."""

import cv2
import numpy as np

from shotbook.models.batting import FRAME_PX
from shotbook.models.detector import PERSON
from shotbook.models.device import Device
from shotbook.models.skeleton import BODY_POINTS, BONES, COCO_POINTS
from shotbook.models.weights import Weights
from shotbook.pipeline.cricket.seen import PERSON_ROW
from shotbook.pipeline.crops import box_crop
from shotbook.pipeline.people import PeopleDetector
from shotbook.pipeline.pictures import warp
from shotbook.pipeline.poses import PoseEstimator

CLOSE_PX, WIDE_PX = 176, 288  # The picture's height as the detector sees it.
MIN_SCORE = 0.25
MIN_HEIGHT_SHARE = 0.09
MIN_PROMINENCE_SHARE = 0.2  # Of the most prominent person's.
MOST_PEOPLE = 3
CROP_MARGIN = 1.35  # With room for the bat.
LIMBS = [*BONES[:12], (9, 10), (15, 16)]


class PeopleFinder:
    def __init__(self, detector: Weights, pose: Weights, device: Device) -> None:
        self.detector, self.poser = PeopleDetector(detector, device), PoseEstimator(pose, device)

    def __call__(self, rgb: np.ndarray, seen_px: int) -> np.ndarray:
        """The most prominent first. Cameras keep the batter in the middle, with the bowler and the umpire below."""
        height, width = rgb.shape[:2]
        scale = seen_px / np.clip(height, width / 2, None)
        rows = self.detector([rgb], np.array([0, 0, width, height]), scale)[0]
        rows = rows[
            (rows[:, 5] == PERSON) & (rows[:, 4] > MIN_SCORE) & (rows[:, 3] - rows[:, 1] > MIN_HEIGHT_SHARE * height)
        ]
        x, y = ((rows[:, :2] + rows[:, 2:4]) / 2 / (width, height)).T
        prominences = (
            rows[:, 4] * np.sqrt(rows[:, 3] - rows[:, 1]) / (1 + ((x - 0.5) / 0.2) ** 2 + ((y - 0.42) / 0.25) ** 2)
        )
        order = np.argsort(-prominences)[:MOST_PEOPLE]
        boxes_px = rows[order[prominences[order] > MIN_PROMINENCE_SHARE * prominences.max(initial=0)], :4]
        people = np.zeros(len(boxes_px), PERSON_ROW)
        if len(people):
            people["box_px"], people["keypoints"] = boxes_px, self.poser([(rgb, box_px) for box_px in boxes_px])
        return people


def crop_map(box_px: np.ndarray, size_px: tuple[int, int] = FRAME_PX, margin: float = CROP_MARGIN) -> np.ndarray:
    side_px = (box_px[2:] - box_px[:2]).max()
    centre_px = (box_px[:2] + box_px[2:]) / 2 - [0, 0.07 * side_px]
    return box_crop(0, centre_px, margin * side_px * np.array(size_px) / max(size_px), size_px).to_crop


def look_of(rgb: np.ndarray, box_px: np.ndarray) -> np.ndarray:
    return greyed(warp(rgb, crop_map(box_px), FRAME_PX))


def greyed(rgb: np.ndarray) -> np.ndarray:
    """Most of the labelled pictures are grey, so colour could only mislead."""
    return cv2.cvtColor(cv2.cvtColor(rgb, cv2.COLOR_RGB2GRAY), cv2.COLOR_GRAY2RGB)


def pose_features(points_px: np.ndarray) -> np.ndarray:
    """(FEATURES, 1) from 17 points: where each is in the box round them all, and which way each bone points."""
    body_px = points_px[BODY_POINTS, :2]
    points = (points_px[:COCO_POINTS, :2] - body_px.mean(0)) / (np.ptp(body_px, axis=0).max() + 1e-6)
    bones = np.diff(points[np.array(LIMBS)], axis=1)[:, 0]
    return np.r_[4 * points.ravel(), (bones / (np.linalg.norm(bones, axis=1, keepdims=True) + 0.05)).ravel()][
        :, None
    ].astype("f4")
