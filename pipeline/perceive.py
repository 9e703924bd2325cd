"""From a fixed camera's take to its court or table, its ball candidates and its players."""

from abc import ABC, abstractmethod
from collections.abc import Mapping

import cv2
import numpy as np

from shotbook.models.detector import RACKET
from shotbook.models.device import best_device
from shotbook.models.weights import Weights
from shotbook.pipeline import seen
from shotbook.pipeline.geometry import box_iou, resample
from shotbook.pipeline.people import PeopleDetector
from shotbook.pipeline.poses import PoseEstimator
from shotbook.pipeline.sports import Seen
from shotbook.pipeline.spotting import BallSpotter
from shotbook.pipeline.takes import Take, evenly, median_picture

MIN_TAKE_S = 0.3  # Anything shorter beside a cut is a wipe or a flash.
DETECT_EVERY = 3  # Of the frames kept in colour, so five a second.
MAX_UNSEEN_S = 1.0
MAX_CHANGED_SHARE = 0.3  # More of a frame than this differs from the background in a fade or a pan.


class FixedCameraPerceiver(ABC):
    ball_model: str
    backdrop_frames = 5

    def __init__(self, weights: Mapping[str, Weights]) -> None:
        self.device = best_device()
        self.spotter = BallSpotter(weights[self.ball_model], self.device)
        self.detector = PeopleDetector(weights["detector"], self.device)
        self.poser = PoseEstimator(weights["pose"], self.device)

    @abstractmethod
    def calibrate(self, backdrop: np.ndarray, corners_px: np.ndarray | None) -> seen.Calibration | None: ...

    @abstractmethod
    def search_region(self, to_pixels: np.ndarray, size_px: tuple[int, int]) -> tuple[np.ndarray, float]:
        """The box of the picture that players can be in, and the scale to look at it."""

    @abstractmethod
    def player_tracks(self, detections: list[np.ndarray], to_pixels: np.ndarray) -> list[tuple[int, np.ndarray]]:
        """Each player's side, and track as `track_boxes` gives it."""

    def __call__(self, take: Take) -> Seen:
        if take.beside_cut and take.times_s[-1] - take.times_s[0] < MIN_TAKE_S:
            return {}
        picture = median_picture(
            [take.colours[index].rgb() for index in evenly(len(take.colours), self.backdrop_frames)]
        )
        if (calibration := self.calibrate(picture, take.corners_px)) is None:
            return {}
        background = median_picture(take.greys)
        changed = np.array([(cv2.absdiff(grey[::8, ::8], background[::8, ::8]) > 24).mean() for grey in take.greys])
        steady = changed[take.distinct_index] < MAX_CHANGED_SHARE
        courts = np.zeros(len(take.times_s), seen.COURT)
        courts["time_s"], courts["to_pixels"] = take.times_s, calibration.to_pixels
        courts["on_paint"] = calibration.on_paint
        courts["net_px"] = np.nan if calibration.net_px is None else calibration.net_px
        return {
            "courts": courts[steady],
            "ball": self.spotter(take, background)[steady],
            "players": self._players(take, calibration.to_pixels),
        }

    def _players(self, take: Take, to_pixels: np.ndarray) -> np.ndarray:
        times_s = np.array([frame.time_s for frame in take.colours])
        looked_at = np.union1d(np.arange(0, len(times_s), DETECT_EVERY), [len(times_s) - 1])
        height, width = take.greys[0].shape
        region_px, scale = self.search_region(to_pixels, (2 * width, 2 * height))
        detections = []
        for batch in self.device.batches(looked_at, on_cpu=1):
            detections += self.detector([take.colours[index].rgb() for index in batch], region_px, scale)

        tracks = [np.zeros(0, seen.PLAYER)]
        for number, (side, track) in enumerate(self.player_tracks(detections, to_pixels)):
            looks = track[:, 0].astype(int)
            rows = np.zeros(len(times_s), seen.PLAYER)
            rows["time_s"], rows["side"], rows["racket_px"] = times_s, side, np.nan
            rows["track"] = round(take.times_s[0] * 1000) * 1000 + number
            rows["box_px"] = resample(times_s[looked_at[looks]], track[:, 1:5], times_s, MAX_UNSEEN_S)
            rows["racket_px"][looked_at[looks]] = [racket_of(row[1:5], detections[int(row[0])]) for row in track]
            tracks.append(rows[np.isfinite(rows["box_px"][:, 0])])
        players = np.concatenate(tracks)
        players = players[np.argsort(players["time_s"], kind="stable")]

        frames = np.searchsorted(times_s, players["time_s"])
        for batch in self.device.batches(np.arange(len(players)), on_cpu=8):
            pictures = {frame: take.colours[frame].rgb() for frame in set(frames[batch])}
            players["keypoints"][batch] = self.poser([(pictures[frames[i]], players["box_px"][i]) for i in batch])
        return players


def racket_of(box_px: np.ndarray, detections: np.ndarray) -> np.ndarray:
    """The surest racket within a player's reach, or NaN."""
    rackets = detections[(detections[:, 5] == RACKET) & (detections[:, 4] > 0.2)]
    reach_px = box_px + 0.3 * (box_px[3] - box_px[1]) * np.array([-1, -1, 1, 0])
    rackets = rackets[box_iou(reach_px[None], rackets)[0] > 0]
    return rackets[rackets[:, 4].argmax(), :4] if len(rackets) else np.full(4, np.nan)
