"""Football: who is where on the pitch, from a moving camera."""

PERCEPTION = MODELS = ("footballers", "pitch", "numbers")
HEADS: dict[str, bool] = {}
ROLES = ("player", "goalkeeper", "referee")
PLAYER, GOALKEEPER, REFEREE, BALL = range(4)
