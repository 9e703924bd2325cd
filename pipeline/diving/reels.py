"""What the judging networks are shown, the same in training and in analysis.

A dive's time is counted in flights: 0 at the take-off and 1 at the entry, whatever the clip's speed.
"""

import cv2
import numpy as np

from shotbook.models import judge, routine
from shotbook.pipeline.diving import PICTURE_PX
from shotbook.pipeline.video import Video, read_frames

SPAN_FLIGHTS = (-0.25, 1.75)
CLIP_FLIGHTS = np.r_[np.linspace(-0.12, 0.75, 16), 0.86, 0.93, 0.98, 1.035, 1.13, 1.25, 1.37, 1.51]
SPLASH_FLIGHTS = np.linspace(1.05, 1.63, judge.SPLASH_STEPS)
VIEW_FLIGHTS = np.array([0.08, 0.21, 1.18, 1.31])
SPLASH_SEEN_FLIGHTS = 1.13
KEPT_PX = (160, 120)
CLIP_SCALE = 0.92  # From the kept pictures, of which the middle is shown: the camera follows the diver.
FOAM_LEVELS = (50, 100, 160)  # How much redder than the water, which has little red.
CUT_CHANGE = 22  # Mean difference from one small picture to the next.
WHOLE_FRAMES = 3 * routine.FRAMES
REEL = np.dtype([("flights", "f4"), ("rgb", "u1", (*KEPT_PX[::-1], 3)), ("splash", "f4", judge.SPLASH_FEATURES)])


def dive_reel(video: Video, take_off_s: float, entry_s: float) -> np.ndarray:
    """It ends at the first cut after the entry, as to an underwater camera."""
    rows, flight_s = list[tuple](), entry_s - take_off_s
    start_s, end_s = take_off_s + flight_s * np.array(SPAN_FLIGHTS)
    for frame in read_frames(video, max(0, start_s), end_s, PICTURE_PX):
        flights = (frame.time_s - take_off_s) / flight_s
        if not rows or flights - rows[-1][0] > 0.012:
            kept = cv2.resize(rgb := frame.rgb(), KEPT_PX, interpolation=cv2.INTER_AREA)
            if rows and flights > SPLASH_SEEN_FLIGHTS and cv2.absdiff(kept, rows[-1][1]).mean() > CUT_CHANGE:
                break
            rows.append((flights, kept, splash_of(rgb) if flights > 0.95 else 0))
    return np.array(rows, REEL)


def splash_of(rgb: np.ndarray) -> np.ndarray:
    """For three degrees of whiteness, the logs of the area, width and height of the largest patch of foam."""
    red, green, blue = rgb[15:, 80:250].astype(np.int16).transpose(2, 0, 1)
    lifts, features = (red - np.median(red[::4, ::4])) * ((blue >= red - 5) & (blue >= green - 8)), []
    for level in FOAM_LEVELS:
        foam = (lifts > level).view(np.uint8)
        _, patches, stats, _ = cv2.connectedComponentsWithStats(cv2.dilate(foam, np.ones((5, 5))))
        sizes = stats[:, cv2.CC_STAT_AREA] * np.where(stats[:, cv2.CC_STAT_LEFT] == 0, 0.2, 1)  # Or it is a glare.
        moments = cv2.moments(foam * (patches == np.r_[0, sizes[1:]].argmax()))
        area = moments["m00"] + 20
        features += [np.log(area) - 6, *(np.log(moments[name] / area + 2) - 4 for name in ("mu20", "mu02"))]
    return np.array(features) / 2


def _nearest(reel: np.ndarray, flights: np.ndarray) -> np.ndarray:
    return reel[np.abs(reel["flights"] - flights[:, None]).argmin(1)]


def clip_of(
    reel: np.ndarray,
    flights: np.ndarray = CLIP_FLIGHTS,
    axes: np.ndarray | None = None,
    shifts_px: np.ndarray | float = 0,
) -> np.ndarray:
    axes = CLIP_SCALE * (np.eye(2) if axes is None else axes)
    offsets_px = np.broadcast_to(np.array(judge.FRAME_PX) / 2 - axes @ KEPT_PX / 2 + shifts_px, (len(flights), 2))
    return np.stack(
        [
            cv2.warpAffine(rgb, np.c_[axes, offset_px], judge.FRAME_PX, borderMode=cv2.BORDER_REPLICATE)
            for rgb, offset_px in zip(_nearest(reel, flights)["rgb"], offsets_px)
        ]
    )


def splash_track(reel: np.ndarray, flights: np.ndarray = SPLASH_FLIGHTS) -> np.ndarray:
    return np.array([np.interp(flights, reel["flights"], column) for column in reel["splash"].T], "f4")


def view_of(reel: np.ndarray) -> np.ndarray:
    """The layout of colours round the platform and on the water, whatever the exposure."""
    layouts = np.ravel(
        [cv2.resize(rgb, (8, 6), interpolation=cv2.INTER_AREA) for rgb in _nearest(reel, VIEW_FLIGHTS)["rgb"]]
    )
    return ((layouts - layouts.mean()) / (layouts.std() + 1)).astype("f4")


def view_distances(views: np.ndarray, known: np.ndarray) -> np.ndarray:
    """From each view to each known one."""
    return np.array([np.sqrt(np.mean((known - view) ** 2, 1)) for view in views])


def whole_reel(video: Video, start_s: float, end_s: float) -> np.ndarray:
    """Pictures spread evenly over a span, less any black padding."""
    step_s, pictures, last_s = (min(end_s, video.duration_s) - start_s) / WHOLE_FRAMES, [], -np.inf
    for frame in read_frames(video, start_s, end_s, routine.FRAME_PX):
        if frame.time_s - last_s >= 0.75 * step_s and (rgb := frame.rgb()).max() > 24:
            pictures.append(rgb)
            last_s = frame.time_s
    return np.array(pictures)


def whole_clip(reel: np.ndarray, phase: np.ndarray | float = 0.5) -> np.ndarray:
    return reel[((np.arange(routine.FRAMES) + phase) / routine.FRAMES * len(reel)).astype(int)]
