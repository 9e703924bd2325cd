"""Badminton: the court, the players, the shuttle and the hits."""

PERCEPTION = ("shuttle", "detector", "pose")
MODELS = (*PERCEPTION, "hits", "strokes")
HEADS = {"sequence": True, "swing": False, "feet": False, "lines": False}  # Optional, and whether on by default.
GIVEN = "matches"
SETTLES = True
