"""The rows that the page's address asks for."""

from collections.abc import Mapping
from typing import Any

from shotbook import ShotbookError
from shotbook.viewer.mirror import Mirror, Row
from shotbook.viewer.pages import shown
from shotbook.viewer.subjects import SUBJECTS

PAGE_ROWS = 50
DERIVED = {"shots": {"score": "points_1 || '\u2013' || points_2", "player": "coalesce(player, hitter)"}}


class Listing:
    def __init__(self, mirror: Mirror, asked: Mapping[str, str]) -> None:
        self.mirror, self.asked = mirror, asked
        counted = mirror.rows("select sport from videos group by 1 order by count(*) desc, 1")
        self.sports = [row["sport"] for row in counted if row["sport"] in SUBJECTS]
        self.sport = asked.get("sport") or next(iter(self.sports), "badminton")
        if self.sport not in SUBJECTS or not (page := asked.get("page") or "1").isdecimal():
            raise ShotbookError("the address names no such sport or page")
        self.subject, self.page = SUBJECTS[self.sport], max(1, int(page[:9]))
        video, _, match = asked.get("match", "").rpartition("#")
        equal = {"sport": self.sport, "video": video, "match::varchar": match}
        equal |= {f"{name}::varchar": asked.get(name, "") for name in self.subject.filters}
        self.values = [value for value in equal.values() if value]
        conditions = [f"{name} = ?" for name, value in equal.items() if value]
        conditions += ["repeat_of is null"] * (not video and "repeat_of" not in asked.get("where", ""))
        conditions += [f"({asked['where']}\n)"] if asked.get("where", "").strip() else []
        self.source = f"listed_{self.subject.table} as {self.subject.table} where {' and '.join(conditions)}"

    def select(self, columns: str, rest: str = "") -> list[Row]:
        return self.mirror.rows(f"select {columns} from {self.source} {rest}", *self.values)

    @property
    def playable(self) -> str:
        """The columns by which a row is played."""
        track = "track" if self.subject.table == "runs" else "null"
        return f"video, {self.subject.time} as time_s, start_s, end_s, {track} as chosen"

    def count(self) -> int:
        return self.select("count(*) as n")[0]["n"]

    def rows(self) -> list[Row]:
        subject, derived = self.subject, DERIVED.get(self.subject.table, {})
        listed = ", ".join(f'{derived.get(name, name)} as "listed {name}"' for name in subject.listed)
        doubt = "corrected is not null, certainty, " * (self.asked.get("order") == "doubt")
        return self.select(
            f"{self.playable}, file, corrected, {subject.certainty} as certainty, {listed}",
            f"order by {doubt} file, video, time_s limit {PAGE_ROWS} offset {(self.page - 1) * PAGE_ROWS}",
        )

    def choices(self) -> dict[str, Any]:
        lists = ", ".join(f"list(distinct {name}) as {name}" for name in self.subject.filters)
        found = self.mirror.remembered_rows(
            f"select {lists} from listed_{self.subject.table} where sport = ?", self.sport
        )[0]
        return {
            name: [(value, shown(value, name)) for value in sorted({*(values or ())} - {None})]
            for name, values in found.items()
        }

    def matches(self) -> list[tuple[str, str]]:
        """Each one's value in the address, and its title."""
        rows = self.mirror.remembered_rows(
            """select video, if(count(*) over (partition by video) > 1, match, null) as number,
                concat_ws(' \u00b7 ', any_value(player_1 || ' v ' || player_2), any_value(event),
                split_part(video, '/', 2), nullif('match ' || match, 'match 1')) as title
            from videos left join rallies using (video) where sport = ? and status <> 'failed'
            group by video, match order by title""",
            self.sport,
        )
        return [(f"{row['video']}#{row['number'] or ''}", row["title"]) for row in rows]
