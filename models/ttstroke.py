"""The clip classifier on whole frames, for TTStroke-21's twenty strokes and its negative class."""

from shotbook import ShotbookError
from shotbook.models.clips import POSE, ClipClassifier
from shotbook.models.layers import BACKBONE

FRAME_PX = (160, 96)


class Network(ClipClassifier):
    def __init__(self, backbone: str = BACKBONE, width: int = 96) -> None:
        if POSE in backbone.split("+"):
            raise ShotbookError("ttstroke reads frames alone, so its backbone cannot be pose")
        super().__init__({"stroke": 21}, backbone, width, FRAME_PX)
