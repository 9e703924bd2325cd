"""From a take's pixels to its court, shuttle candidates and players."""

from collections.abc import Mapping

import cv2
import numpy as np

from shotbook.models.device import best_device
from shotbook.models.weights import Weights
from shotbook.pipeline.badminton import seen
from shotbook.pipeline.badminton.calibrate import find_court, given_court
from shotbook.pipeline.badminton.players import player_tracks, racket_of, search_region
from shotbook.pipeline.ball import BallSpotter
from shotbook.pipeline.geometry import resample
from shotbook.pipeline.people import PeopleDetector, PoseEstimator
from shotbook.pipeline.sports import Seen
from shotbook.pipeline.takes import Take, evenly, median_picture

MIN_TAKE_S = 0.3  # Anything shorter beside a cut is a wipe or a flash.
DETECT_EVERY = 3  # Of the frames kept in colour, so five a second.
MAX_UNSEEN_S = 1.0
MAX_CHANGED_SHARE = 0.3  # More of a frame than this differs from the background in a fade or a pan.


class Perceiver:
    def __init__(self, weights: Mapping[str, Weights]) -> None:
        self.device = best_device()
        self.spotter = BallSpotter(weights["shuttle"], self.device)
        self.detector = PeopleDetector(weights["detector"], self.device)
        self.poser = PoseEstimator(weights["pose"], self.device)

    def __call__(self, take: Take) -> Seen:
        if take.beside_cut and take.times_s[-1] - take.times_s[0] < MIN_TAKE_S:
            return {}
        picture = median_picture([take.colours[index].rgb() for index in evenly(len(take.colours), 5)])
        calibration = find_court(picture) if take.corners_px is None else given_court(picture, take.corners_px)
        if calibration is None:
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
            "shuttle": self.spotter(take, background)[steady],
            "players": self._players(take, calibration.to_pixels),
        }

    def _players(self, take: Take, to_pixels: np.ndarray) -> np.ndarray:
        times_s = np.array([frame.time_s for frame in take.colours])
        looked_at = np.union1d(np.arange(0, len(times_s), DETECT_EVERY), [len(times_s) - 1])
        height, width = take.greys[0].shape
        region_px, scale = search_region(to_pixels, (2 * width, 2 * height))
        detections = []
        for batch in self.device.batches(looked_at, on_cpu=1):
            detections += self.detector([take.colours[index].rgb() for index in batch], region_px, scale)

        tracks = [np.zeros(0, seen.PLAYER)]
        for number, (side, track) in enumerate(player_tracks(detections, to_pixels)):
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
