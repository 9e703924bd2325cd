"""Matches: the scoreboard, the score, and who is at which end."""
