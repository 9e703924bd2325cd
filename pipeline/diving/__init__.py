"""Diving: each dive's times, number, score and description."""

PERCEPTION = ("phases",)
MODELS = ("phases", "judge")
HEADS: dict[str, bool] = {"routine": False}
GIVEN = "announced"
PICTURE_PX = (320, 240)  # Every frame is squeezed to this, whatever its shape, as the labelled clips were.
