"""Badminton: the court, the players, the shuttle and the hits."""

MODELS = ("shuttle", "detector", "pose", "hits")
