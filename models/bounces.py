"""The hit network's trunk on a table tennis ball's track: each side's strokes and bounces, and which are serves."""

from shotbook.models.hits import Marker

FEATURES = 27
HIT, BOUNCE, SERVE = 0, 2, 4  # Side 1's output follows side 0's.
OUTPUTS = 5


class Network(Marker):
    def __init__(self, width: int = 64) -> None:
        super().__init__(FEATURES, width, OUTPUTS, SERVE)
