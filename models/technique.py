"""The clip classifier on one table tennis stroke: its wing and its type."""

from shotbook.models.clips import POSE, ClipClassifier

CLASSES = {"backhand": 2, "type": 8}
FEATURES = 61
FRAME_PX = (96, 96)


class Network(ClipClassifier):
    def __init__(self, backbone: str = POSE, width: int = 64) -> None:
        super().__init__(CLASSES, backbone, width, FRAME_PX, FEATURES)
