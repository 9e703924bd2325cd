"""Write pictures as H.264."""

from collections.abc import Iterable
from fractions import Fraction
from pathlib import Path

import av
import numpy as np

TICKS_PER_S = 90_000


def write_video(path: Path, pictures: Iterable[tuple[float, np.ndarray]], fps: float, **tuning: str) -> None:
    """Write (time in seconds, RGB picture) pairs. `tuning` has options of x264."""
    with av.open(f"file:{path}", "w") as container:
        options = {"preset": "veryfast", "crf": "20"} | tuning
        stream = container.add_stream("h264", Fraction(fps).limit_denominator(1001), options)
        stream.cctx.time_base = Fraction(1, TICKS_PER_S)
        for index, (time_s, rgb) in enumerate(pictures):
            if index == 0:
                stream.cctx.height, stream.cctx.width = rgb.shape[:2]
            frame = av.VideoFrame.from_ndarray(rgb, "rgb24")
            frame.pts, frame.time_base = round(time_s * TICKS_PER_S), Fraction(1, TICKS_PER_S)
            container.mux(stream.encode(frame))
        container.mux(stream.encode())
