"""The rows that perception stores for each segment, in working pixels."""

import numpy as np

from shotbook.models.skeleton import KEYPOINTS
from shotbook.pipeline.cricket import TYPES

PERSON_ROW = np.dtype([("box_px", "f4", 4), ("keypoints", "f4", (len(KEYPOINTS), 3))])
# One for each frame that was looked at. `playing` is the chance that this person is playing a stroke.
BATTER = np.dtype([("time_s", "f8"), *PERSON_ROW.descr, ("playing", "f4"), ("type_logits", "f4", len(TYPES))])
EVEN_CHANCE = 0.5
