"""Table tennis: the table, the players, the ball's bounces and the strokes."""

PERCEPTION = ("table", "ball", "detector", "pose")
MODELS = (*PERCEPTION, "bounces", "technique")
HEADS = {"ttstroke": False}  # Optional, and whether on by default.
