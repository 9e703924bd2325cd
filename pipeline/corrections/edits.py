"""Apply corrections of shots, names and dives, and keep what follows from them in step."""

from typing import Any

from shotbook.pipeline.corrections.log import Correction
from shotbook.pipeline.corrections.rows import Rows
from shotbook.pipeline.diving.codes import dive_of, name_columns
from shotbook.pipeline.tables import FLIGHT_COLUMNS

SAME_HIT_S = 0.15  # How far new weights may move a hit.
SAME_DIVE_S = 1.0
NEAR_RALLY_S = 3.0
FLIGHT = ("landing_", "landed", "direction", *FLIGHT_COLUMNS)
OPPOSITE = {"near": "far", "far": "near", "left": "right", "right": "left"}
CHECKED = "checked"


class UnmatchedError(Exception):
    """What a correction was made for is no longer there."""


def _nearest(rows: Rows, column: str, time_s: float, reach_s: float, **equal: Any) -> int | None:
    times_s = rows[column]
    near = [at for at in rows.indices(**equal) if times_s[at] is not None and abs(times_s[at] - time_s) <= reach_s]
    return min(near, key=lambda at: abs(times_s[at] - time_s), default=None)


def _label(rows: Rows, index: int, values: dict[str, Any]) -> None:
    """`corrected` lists the columns that a person has given."""
    for name, value in values.items():
        rows[name][index] = value
        if (confidence := f"{name}_confidence") in rows.stored.column_names:
            rows[confidence][index] = None if value is None else 1.0
    rows["corrected"][index] = " ".join(sorted({*(rows["corrected"][index] or "").split(), *(values or [CHECKED])}))


def label_dive(dives: Rows, entry: Correction) -> None:
    if (index := _nearest(dives, "start_s", entry.time_s, SAME_DIVE_S)) is None:
        raise UnmatchedError("no dive is there now")
    if entry.kind == "delete":
        dives.dropped.add(index)
        return
    if "code" in entry.values and entry.values["code"] != dives["code"][index]:
        dives.set(index, difficulty=None, caption=None, **name_columns(dive_of(entry.values["code"])))
    if "execution" in entry.values:
        dives.set(index, execution_low=None, execution_high=None, caption=None)
    _label(dives, index, entry.values)
    for end in ("", "_low", "_high"):
        execution, difficulty = dives[f"execution{end}"][index], dives["difficulty"][index]
        dives[f"score{end}"][index] = None if None in (execution, difficulty) else round(3 * execution * difficulty, 4)
    if dives["score"][index] is not None:
        dives["reason"][index] = None


class Play:
    """A video's shots and rallies."""

    def __init__(self, shots: Rows, rallies: Rows, video: str, sport: str) -> None:
        self.shots, self.rallies, self.video, self.sport = shots, rallies, video, sport

    def apply(self, entry: Correction) -> None:
        if entry.kind == "name":
            return self._name(entry)
        sided = {"hitter": entry.side} if entry.side else {}
        shot = _nearest(self.shots, "time_s", entry.time_s, SAME_HIT_S, **sided)
        if shot is None and "hitter" in entry.values:  # New weights may have it right by themselves.
            shot = _nearest(self.shots, "time_s", entry.time_s, SAME_HIT_S, hitter=entry.values["hitter"])
        if shot is None and entry.kind != "add":
            raise UnmatchedError("no such shot is there now")
        shot = self._add(entry) if shot is None else shot
        number = self.shots["rally"][shot]
        if entry.kind == "delete":
            self._forget_flight_to(shot)
            self.shots.dropped.add(shot)
        else:
            self._change(shot, entry.values | ({"time_s": entry.time_s} if entry.kind == "add" else {}))
        self._recount(number, reshaped=entry.kind in ("add", "delete"))

    def _rally_at(self, time_s: float) -> int | None:
        starts_s, ends_s = self.rallies["start_s"], self.rallies["end_s"]
        apart_s = {at: max(starts_s[at] - time_s, time_s - ends_s[at]) for at in self.rallies.indices()}
        return min((at for at in apart_s if apart_s[at] < NEAR_RALLY_S), key=apart_s.__getitem__, default=None)

    def _in_order(self, number: int | None) -> list[int]:
        return sorted(self.shots.indices(rally=number), key=self.shots["time_s"].__getitem__)

    def _add(self, entry: Correction) -> int:
        rally, time_s = self._rally_at(entry.time_s), entry.time_s
        if rally is None and entry.side:
            number = max(self.rallies["rally"], default=0) + 1
            rally = self.rallies.add(video=self.video, rally=number, start_s=time_s, end_s=time_s, complete=False)
        number = None if rally is None else self.rallies["rally"][rally]
        shot = self.shots.add(video=self.video, sport=self.sport, rally=number, time_s=time_s)
        self._forget_flight_to(shot)
        return shot

    def _forget_flight_to(self, shot: int) -> None:
        order = self._in_order(number := self.shots["rally"][shot])
        if number is not None and order.index(shot):
            self.shots.forget(order[order.index(shot) - 1], *FLIGHT)

    def _change(self, shot: int, values: dict[str, Any]) -> None:
        shots, found = self.shots, self.rallies.indices(rally=self.shots["rally"][shot])
        changed = {name for name, value in values.items() if shots[name][shot] != value}
        if "type" in changed:
            shots.forget(shot, "subtype")
        if "hitter" in changed:
            shots.forget(shot, "hitter_", "defender_", "track", "racket_hand", "player", *FLIGHT)
            shots["player"][shot] = self._player(found[0], values["hitter"], True) if found else None
        if "time_s" in values or not values:
            shots["confidence"][shot] = 1.0
        _label(shots, shot, values)
        hitter, outcome = shots["hitter"][shot], values.get("outcome")
        if found and hitter and outcome in ("winner", "error"):
            winner = hitter if outcome == "winner" else OPPOSITE[hitter]
            if winner != self.rallies["winner"][found[0]]:
                self.rallies.forget(found[0], "ending")
            self.rallies.set(
                found[0], winner=winner, winner_confidence=1.0, winning_player=self._player(found[0], winner)
            )

    def _player(self, rally: int, side: str, hitting: bool = False) -> str | None:
        first = self.rallies["end_1"][rally]
        known = first and side and (not hitting or self.rallies["discipline"][rally] == "singles")
        return self.rallies["player_1" if side == first else "player_2"][rally] if known else None

    def _recount(self, number: int | None, reshaped: bool) -> None:
        shots, order = self.shots, self._in_order(number)
        for place, shot in enumerate(order, 1):
            shots["shot"][shot] = place
        for rally in self.rallies.indices(rally=number):
            if not order:
                self.rallies.dropped.add(rally)
                continue
            end_s = max(self.rallies["end_s"][rally], shots["time_s"][order[-1]])
            self.rallies.set(rally, shots=len(order), start_s=shots["time_s"][order[0]], end_s=end_s)
            winner = self.rallies["winner"][rally]
            for shot in order if reshaped else ():
                last = winner and ("winner" if shots["hitter"][shot] == winner else "error")
                if shots["outcome"][shot] != (outcome := last if shot == order[-1] else "continued"):
                    shots.set(shot, outcome=outcome, outcome_confidence=None)

    def _name(self, entry: Correction) -> None:
        """Through the match. The player is known by their end at that time, or else by their former name."""
        rallies, new = self.rallies, entry.values["name"]
        if (rally := self._rally_at(entry.time_s)) is None:
            raise UnmatchedError("no rally is there now")
        pair = [rallies[name][rally] for name in ("player_1", "player_2")]
        if (old := self._player(rally, entry.side or "") or entry.values["was"]) not in pair:
            raise UnmatchedError(f"nobody is called {old} there now")
        if new != old and new in pair:
            raise UnmatchedError(f"{new} is the other player's name")
        match = rallies.indices(match=rallies["match"][rally])
        numbers = {rallies["rally"][at] for at in match}
        hits = [at for at in self.shots.indices(player=old) if self.shots["rally"][at] in numbers]
        for column, indices in (
            *((rallies[name], match) for name in ("player_1", "player_2", "server", "winning_player")),
            (self.shots["player"], hits),
        ):
            for at in indices:
                column[at] = new if column[at] == old else column[at]
