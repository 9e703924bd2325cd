"""About twelve looks a second: the people and the ball, how the camera moved, and now and then the pitch."""

from collections.abc import Iterable, Iterator, Mapping

import cv2
import numpy as np

from shotbook.models.device import best_device
from shotbook.models.weights import Weights
from shotbook.pipeline.football.calibrate import Calibrator
from shotbook.pipeline.football.camera import move_between, shrunken_grey
from shotbook.pipeline.football.detect import Detector
from shotbook.pipeline.football.pitch import grassy
from shotbook.pipeline.football.seen import BALL_SEEN, CUT, LOOK, PERSON, SURE_SCORE
from shotbook.pipeline.football.shirts import NumberReader, kit_of
from shotbook.pipeline.geometry import box_iou
from shotbook.pipeline.sports import Seen, Watcher
from shotbook.pipeline.video import Frame, Video

LOOKS_HZ = 12.5
CALIBRATIONS_HZ = 1.5
READINGS_HZ = 6.25
MOST_DETAIL = 1.5  # Times the working size, which is 1080p. Only shirt numbers need it.
ZOOMS = (0.4, 0.6, 0.8, 1.0)  # Of the working size. The detector gets the least at which people are tall enough.
TALL_ENOUGH_PX = 44
SUDDEN_CHANGE = 12  # Mean difference in grey between frames, at which both get a look, as it may be a cut.
ALONE_IOU = 0.1
HEADROOM_SHARE = 0.1  # Of the picture, above the far edge of the grass.
MOST_BALLS = 4


def _ticked(before_s: float, time_s: float, rate_hz: float) -> bool:
    """By the video's clock, so that two segments agree where they overlap."""
    return int(before_s * rate_hz + 0.01) != int(time_s * rate_hz + 0.01)


def looked_at(frames: Iterable[Frame]) -> Iterator[Frame]:
    """Those on the clock, the first and the last, and those on both sides of a sudden change."""
    held, wanted = None, True
    for frame in frames:
        if held is not None:
            sudden = cv2.absdiff(*(each.planes[::12, ::12] for each in (held, frame))).mean() > SUDDEN_CHANGE
            if wanted or sudden:
                yield held
            wanted = sudden or _ticked(held.time_s, frame.time_s, LOOKS_HZ)
        held = frame
    if held is not None:
        yield held


def grass_top_share(rgb: np.ndarray) -> float:
    """How far down the picture the stands reach at their least. 0 where no grass shows."""
    rows = grassy(rgb[:: len(rgb) // 60 + 1, :: rgb.shape[1] // 80 + 1]).mean(1) > 0.15
    return float(rows.argmax() / len(rows))


class Perceiver(Watcher):
    def __init__(self, weights: Mapping[str, Weights]) -> None:
        device = best_device()
        self.detect, self.calibrate = Detector(weights["footballers"], device), Calibrator(weights["pitch"], device)
        self.read = NumberReader(weights["numbers"], device)

    def size_px(self, video: Video) -> tuple[int, int]:
        detail = np.clip(video.to_source[0], 1, MOST_DETAIL)
        return 2 * round(video.working_size_px[0] * detail / 2), 2 * round(video.working_size_px[1] * detail / 2)

    def watch(self, video: Video, frames: Iterable[Frame]) -> Seen:
        size_px, looks, before, zoom = np.array(video.working_size_px), list[tuple](), None, 1.0
        people, balls = [np.zeros(0, PERSON)], [np.zeros(0, BALL_SEEN)]
        for frame in looked_at(frames):
            rgb = frame.rgb()
            grey = shrunken_grey(rgb, size_px)
            move = CUT if before is None else move_between(before, grey)
            cut, before = bool(np.isnan(move[0, 0])), grey
            calibrates, reads = (
                cut or _ticked(looks[-1][0], frame.time_s, hz) for hz in (CALIBRATIONS_HZ, READINGS_HZ)
            )
            found, seen_balls = self._detected(rgb, size_px, zoom := 1.0 if cut else zoom)
            if len(sure := found[found[:, 4] > SURE_SCORE]) and calibrates:
                short_px = np.quantile(sure[:, 3] - sure[:, 1], 0.25)
                zoom = next((each for each in ZOOMS if each * short_px >= TALL_ENOUGH_PX), 1.0)
            to_shares = self.calibrate(rgb) if calibrates else None
            looks.append((frame.time_s, move, CUT if to_shares is None else np.diag([*size_px, 1]) @ to_shares))
            people.append(self._described(_rows(found, frame.time_s, PERSON), found[:, 5:], rgb, size_px, reads))
            balls.append(_rows(seen_balls[:MOST_BALLS], frame.time_s, BALL_SEEN))
        return {"looks": np.array(looks, LOOK), "people": np.concatenate(people), "balls": np.concatenate(balls)}

    def _detected(self, rgb: np.ndarray, size_px: np.ndarray, zoom: float) -> list[np.ndarray]:
        shown = cv2.resize(rgb, (size_px * zoom).round().astype(int).clip(1))
        top_px = int(max(0, grass_top_share(shown) - HEADROOM_SHARE / zoom) * len(shown)) // 32 * 32
        found = self.detect(shown, top_px)
        for rows in found:
            rows[:, :4] = (rows[:, :4] / zoom).clip(0, np.tile(size_px, 2))
        return [rows[(rows[:, 2:4] - rows[:, :2]).min(1) > 1] for rows in found]

    def _described(
        self, people: np.ndarray, roles: np.ndarray, rgb: np.ndarray, size_px: np.ndarray, reads: bool
    ) -> np.ndarray:
        boxes_px, sure = people["box_px"] * len(rgb) / size_px[1], people["score"] > SURE_SCORE
        overlaps = box_iou(boxes_px, boxes_px) - np.eye(len(people))
        people["roles"], people["alone"] = roles, overlaps[:, sure].max(1, initial=0) < ALONE_IOU
        for person, box_px in zip(people, boxes_px):
            person["kit"] = kit_of(rgb, box_px)
        if reads:
            people["number"][sure], people["number_chance"][sure] = self.read(rgb, boxes_px[sure])
        return people


def _rows(found: np.ndarray, time_s: float, kind: np.dtype) -> np.ndarray:
    rows = np.zeros(len(found), kind)
    rows["time_s"], rows["box_px"], rows["score"] = time_s, found[:, :4], found[:, 4]
    return rows
