"""The figures of a report on one badminton player."""

from dataclasses import dataclass
from difflib import get_close_matches

from shotbook import ShotbookError
from shotbook.pipeline.badminton.court import LENGTH_M, WIDTH_M
from shotbook.pipeline.badminton.scores.spelling import key_of, shortens
from shotbook.pipeline.badminton.who import UNNAMED
from shotbook.pipeline.database import Database
from shotbook.viewer.mirror import Row

LATE_POINTS = 5  # The leader is this near to the game's target.
MOST_LINES = 5
PLACES = 400


@dataclass(frozen=True)
class Table:
    """Each line has a `name`, its count `n`, how many of its rallies were `decided` and `won`, and an `example`."""

    title: str
    total: int
    lines: list[Row]


class Scout:
    def __init__(self, database: Database, typed: str, where: str | None) -> None:
        self.database = database
        chosen = f"(select video, rally from rallies where ({where or 'true'}\n))"
        self.player = self._find(typed, f"from counted_rallies semi join {chosen} using (video, rally)")
        name = "'" + self.player.replace("'", "''") + "'"
        database.sql(
            f"""create table theirs as select *, winning_player = {name} as won,
                max(game) over played > 1 and not bool_or(greatest(points_1, points_2) >= 15
                    and abs(points_1 - points_2) > 1) over played as to_15,
                greatest(points_1, points_2) >= if(to_15, 15, 21) - {LATE_POINTS} as late
            from counted_rallies semi join {chosen} using (video, rally)
            where discipline = 'singles' and {name} in (player_1, player_2)
            window played as (partition by video, match)"""
        )
        database.sql(
            f"""create table hits as select s.*, s.player = {name} as own, won, late, s.shot = r.shots as last,
                lag(type) over (partition by video, rally order by shot) as answered
            from shots s join theirs r using (video, rally)"""
        )
        if self.player in UNNAMED and len(self.matches()) > 1:
            raise ShotbookError(f"{self.player} is somebody else in each match; name them, or choose one with --where")

    def _find(self, typed: str, rallies: str) -> str:
        found = self.database.sql(
            f"select distinct unnest([player_1, player_2]) {rallies} where discipline = 'singles'"
        )
        names = sorted(filter(None, found[0].to_pylist()))
        for same in (
            lambda name: name == typed,
            lambda name: key_of(name) == key_of(typed),
            lambda name: name not in UNNAMED and shortens(typed, name),
        ):
            if len(matching := list(filter(same, names))) == 1:
                return matching[0]
        by_case = {name.casefold(): name for name in names}
        nearest = matching or [by_case[name] for name in get_close_matches(typed.casefold(), by_case, 5, 0)]
        raise ShotbookError(
            f"--player {typed}: no one singles player has that name; the nearest are {', '.join(nearest) or 'none'}"
        )

    def _rows(self, sql: str) -> list[Row]:
        return self.database.sql(sql).to_pylist()

    def matches(self) -> list[Row]:
        return self._rows(
            """select any_value(player_1) as player_1, any_value(player_2) as player_2, any_value(date) as date,
                concat_ws(', ', any_value(event), any_value(round), split_part(video, '/', 2)) as source,
                count(*) as n, count(won) as decided, count(*) filter (won) as won
            from theirs group by video, match order by date, source"""
        )

    def coverage(self) -> Row:
        return self._rows(
            """from (select count(*) as rallies, count(won) as decided, count(*) filter (won) as won,
                count(points_1) as scored, coalesce(sum(missed_after), 0)::int as missed,
                count(*) filter (not complete) as incomplete from theirs),
            (select count(*) as shots, count(own) as attributed, count(*) filter (own) as own,
                count(type) filter (own) as typed, count(hitter_zone) filter (own) as zoned from hits),
            (select count(*) as repeats from rallies
                where (repeat_of_video, repeat_of) in (select (video, rally) from theirs))"""
        )[0]

    def _table(self, title: str, name: str, condition: str, most: int = MOST_LINES) -> Table:
        lines = self._rows(
            f"""select {name} as name, count(*) as n,
                count(distinct (video, rally)) filter (won is not null) as decided,
                count(distinct (video, rally)) filter (won) as won,
                arg_max({{'video': video, 'time_s': time_s}}, coalesce(type_confidence * confidence, 0)) as example
            from hits where {condition} group by 1 order by n desc, 1"""
        )
        return Table(title, sum(line["n"] for line in lines), lines[:most])

    def sections(self) -> dict[str, list[Table]]:
        aimed, serve = "type || coalesce(', ' || direction, '')", "own and type like '%serve'"
        zones = self._rows(
            "select hitter_zone from hits where own and hitter_zone is not null group by 1 order by count(*) desc, 1"
        )
        sections = {
            "Serve and return": [
                self._table("Serves", "type || coalesce(' to the ' || split_part(landing_zone, '_', 1), '')", serve),
                *(
                    self._table(f"Returns of a {kind} serve", aimed, f"own and answered = '{kind}_serve'")
                    for kind in ("short", "long")
                ),
            ],
            "The usual reply from each zone": [
                self._table(zone.capitalize(), aimed, f"own and hitter_zone = '{zone}' and answered is not null", 3)
                for zone in (row["hitter_zone"] for row in zones)
            ],
            "How points are won and lost": [
                self._table("Won", "if(own, 'own winner: ', 'opponent''s error: ') || type", "last and won", 7),
                self._table("Lost", "if(own, 'own error: ', 'opponent''s winner: ') || type", "last and not won", 7),
            ],
            "Late in a game": [
                self._table(f"{what}, {when}", "type", f"{condition} and {late}")
                for what, condition in (("Serves", serve), ("Other shots", "own and type not like '%serve'"))
                for when, late in (("earlier", "not late"), (f"within {LATE_POINTS} points of the end", "late"))
            ],
        }
        return {title: [table for table in tables if table.total] for title, tables in sections.items()}

    def phases(self) -> list[Row]:
        return self._rows(
            """select late, count(won) as decided, count(*) filter (won) as won
            from theirs where late is not null group by 1 order by 1"""
        )

    def landings(self) -> list[Row]:
        """Of the shots that ended a rally, as if all were played from the near end."""
        return self._rows(
            f"""select if(hitter = 'near', landing_x_m, {WIDTH_M} - landing_x_m) as x_m, outcome,
                if(hitter = 'near', landing_y_m, {LENGTH_M} - landing_y_m) as y_m
            from hits where own and outcome in ('winner', 'error') and landing_x_m is not null
            order by hash(video, time_s) limit {PLACES}"""
        )
