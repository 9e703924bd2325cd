"""Group frames into takes: stretches from one camera with no cut."""

from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field

import cv2
import numpy as np

from shotbook.pipeline.video import Frame

COLOUR_EVERY_S = 0.06
MAX_TAKE_S = 20.0
MAX_TAKE_FRAMES = 2400
CUT_SHARE = 0.06  # Of the picture, changed between two frames. Two players change about 1%.
DRIFT_SHARE = 0.35  # Changed within DRIFT_S, in a dissolve or a pan.
DRIFT_S = 0.5


@dataclass
class Take:
    """`times_s` has every frame. Pictures are kept for the distinct frames only: those that are no repeat."""

    times_s: list[float] = field(default_factory=list)
    distinct_index: list[int] = field(default_factory=list)  # For each frame, its place in `greys`.
    greys: list[np.ndarray] = field(default_factory=list)
    colours: list[Frame] = field(default_factory=list)  # About 15 a second, and always the first and last.
    beside_cut: bool = False
    corners_px: np.ndarray | None = None  # Of the court, where the user gave them.

    @property
    def repeats(self) -> np.ndarray:
        """For each frame, whether it repeats the one before."""
        return np.diff(self.distinct_index, prepend=-1) == 0

    def add(self, frame: Frame, grey: np.ndarray, repeat: bool) -> None:
        if not repeat:
            self.greys.append(grey)
        self.times_s.append(frame.time_s)
        self.distinct_index.append(len(self.greys) - 1)
        if len(self.colours) > 1 and self.colours[-1].time_s - self.colours[-2].time_s < COLOUR_EVERY_S:
            self.colours.pop()
        self.colours.append(frame)


class _Drift:
    """Notices when the picture starts or stops changing slowly, which two neighbouring frames do not show."""

    def __init__(self) -> None:
        self.recent: deque[tuple[float, np.ndarray]] = deque()
        self.drifting = False

    def turns(self, time_s: float, grey: np.ndarray) -> bool:
        self.recent.append((time_s, small := grey[::8, ::8].copy()))
        while time_s - self.recent[0][0] > DRIFT_S:
            self.recent.popleft()
        share = float(np.mean(cv2.absdiff(small, self.recent[0][1]) > 16))
        was, self.drifting = self.drifting, share > DRIFT_SHARE / (2 if self.drifting else 1)
        return was != self.drifting


def split_takes(frames: Iterable[Frame]) -> Iterator[Take]:
    take, drift = Take(), _Drift()
    for frame in frames:
        grey, repeat = frame.half_grey(), False
        if take.greys:
            change = cv2.absdiff(grey, take.greys[-1])
            strong = np.count_nonzero(change > 24)
            if cut := bool(strong > CUT_SHARE * change.size):
                drift = _Drift()
            cut |= drift.turns(frame.time_s, grey)
            repeat = bool(strong <= 2 and np.count_nonzero(change > 12) < 40)
            if cut or frame.time_s - take.times_s[0] > MAX_TAKE_S or len(take.times_s) == MAX_TAKE_FRAMES:
                take.beside_cut |= cut
                yield take
                take, repeat = Take(beside_cut=cut), False
        take.add(frame, grey, repeat)
    if take.greys:
        yield take


def evenly(count: int, most: int) -> np.ndarray:
    """Up to `most` indices, spread over range(count)."""
    return np.linspace(0, count - 1, min(count, most)).round().astype(int)


def median_picture(pictures: Sequence[np.ndarray] | np.ndarray, most: int = 11) -> np.ndarray:
    """What the camera sees with everything that moves taken out."""
    stack = [np.array(pictures[index]) for index in evenly(len(pictures), most)]
    # Half a bubble sort on whole pictures is some twenty times as fast as np.median on bytes.
    for end in range(len(stack) - 1, len(stack) // 2 - 1, -1):
        for index in range(end):
            pair = stack[index], stack[index + 1]
            stack[index], stack[index + 1] = np.minimum(*pair), np.maximum(*pair)
    return stack[len(stack) // 2]
