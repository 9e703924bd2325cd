"""The names that follow from a rally's two players and their ends."""

from collections.abc import Mapping
from typing import Any

UNNAMED = ("player 1", "player 2")


def player_of(rally: Mapping[str, Any], side: str | None) -> str | None:
    """A doubles pair's name is no hitter's."""
    if not (side and rally["end_1"] and rally["discipline"] == "singles"):
        return None
    return rally["player_1" if side == rally["end_1"] else "player_2"]


def named_columns(rally: Mapping[str, Any]) -> dict[str, str | None]:
    names = {1: rally["player_1"], 2: rally["player_2"]}
    winner_row = 1 + (rally["winner"] != rally["end_1"]) if rally["winner"] and rally["end_1"] else rally["winner_row"]
    return {"server": names.get(rally["server_row"]), "winning_player": names.get(winner_row)}
