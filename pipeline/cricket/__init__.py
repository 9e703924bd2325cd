"""Cricket: the batter, the moment of the stroke and its name."""

PERCEPTION = MODELS = ("detector", "pose", "batting")
HEADS: dict[str, bool] = {}
TYPES = ("pull", "cut", "cover_drive", "straight_drive", "sweep", "leg_glance", "scoop")
