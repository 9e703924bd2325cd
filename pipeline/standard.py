"""Bring interlaced and HDR frames to what the networks were trained on: progressive, standard-range pictures."""

from collections.abc import Iterable, Iterator
from functools import cache
from itertools import groupby

import av.filter
import cv2
import numpy as np

from shotbook.pipeline.decoding import Decoded

PQ, HLG = 16, 18  # Transfer characteristics, as ITU-T H.273 numbers them.
WHITE_NITS = 203  # Where ITU-R BT.2408 puts the white of paper and lines.
BT2020_TO_709 = np.array([[1.6605, -0.5876, -0.0728], [-0.1246, 1.1329, -0.0083], [-0.0182, -0.1006, 1.1187]])
WHITE_LEVEL = 16384  # In 16 bits of linear light, which leaves room for highlights.
SHOULDER = 0.8  # Light past this share of white is rolled off rather than clipped.


def progressive(frames: Iterable[Decoded]) -> Iterator[Decoded]:
    """Each frame at the time of its first field. Woven together, two fields show two shuttles."""

    def kind(decoded: Decoded) -> tuple[bool, int, int, str]:
        return decoded[1].interlaced_frame, decoded[1].width, decoded[1].height, decoded[1].format.name

    for (interlaced, *_), run in groupby(frames, kind):
        yield from (_deinterlaced if interlaced else iter)(run)


def _deinterlaced(frames: Iterator[Decoded]) -> Iterator[Decoded]:
    waiting_s, first, damage = next(frames)
    graph = av.filter.Graph()
    graph.threads = 1
    source = graph.add_buffer(width=first.width, height=first.height, format=first.format, time_base=first.time_base)
    graph.link_nodes(source, graph.add("yadif"), graph.add("buffersink")).configure()
    graph.vpush(first)
    for time_s, frame, next_damage in frames:  # The filter answers one frame late.
        graph.vpush(frame)
        yield waiting_s, graph.vpull(), damage
        waiting_s, damage = time_s, next_damage
    graph.vpush(None)
    yield waiting_s, graph.vpull(), damage


def tone_mapped(rgb48: np.ndarray, transfer: int) -> np.ndarray:
    """HDR RGB of 16 bits as standard YUV 4:2:0 planes."""
    to_light, to_bytes = _curves(transfer)
    return cv2.cvtColor(
        np.take(to_bytes, np.asarray(cv2.transform(to_light[rgb48], BT2020_TO_709), np.uint16)), cv2.COLOR_RGB2YUV_I420
    )


@cache
def _curves(transfer: int) -> tuple[np.ndarray, np.ndarray]:
    """Tables from signal to linear light, by ITU-R BT.2100, and from that to a standard picture's bytes."""
    signal = np.linspace(0, 1, 2**16)
    if transfer == PQ:
        root = signal ** (1 / 78.84375)
        nits = 10_000 * ((root - 0.8359375).clip(0) / (18.8515625 - 18.6875 * root)) ** (1 / 0.1593017578125)
    else:
        scene = np.where(signal < 0.5, signal**2 / 3, (np.exp((signal - 0.55991073) / 0.17883277) + 0.28466892) / 12)
        nits = 1000 * scene**1.2
    light = np.arange(2**16) / WHITE_LEVEL
    rolled = np.minimum(light, SHOULDER) + (1 - SHOULDER) * np.tanh((light - SHOULDER).clip(0) / (1 - SHOULDER))
    to_light = (nits / WHITE_NITS * WHITE_LEVEL).clip(max=2**16 - 1).round().astype(np.uint16)
    return to_light, (255 * rolled ** (1 / 2.4)).round().astype(np.uint8)
