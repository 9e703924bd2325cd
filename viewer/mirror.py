"""A copy of the small tables in memory, which follows the folder. SQL from the page runs here, cut off from files."""

import threading
from collections.abc import Sequence
from functools import lru_cache
from typing import Any

import duckdb

from shotbook import ShotbookError
from shotbook.pipeline.corrections.log import Correction, Log
from shotbook.pipeline.database import SETTINGS, VIEWS, Database
from shotbook.pipeline.footage import Footage
from shotbook.pipeline.identity import file_key
from shotbook.pipeline.store import Store

MAX_QUERY_S = 10
SEALED: dict[str, Any] = {
    "enable_external_access": False,
    "autoload_known_extensions": False,
    "temp_directory": "",
    "memory_limit": "8GB",
}
NAMED = "split_part(video, '/', 2) as file"
NO_MATCH = "null::bigint as match, null::bigint as repeat_of"
COPIES = {
    "videos": "from videos",
    "rallies": "from rallies",
    "corrections": "from corrections",
    "listed_shots": f"""select s.*, {NAMED}, match, game, points_1, points_2, repeat_of, r.shots as rally_shots
        from shots s left join rallies r using (video, rally)""",
    "listed_dives": f"select *, 'diving' as sport, {NAMED}, {NO_MATCH} from dives",
    "listed_runs": f"select *, 'football' as sport, {NAMED}, {NO_MATCH}, null::varchar as corrected from runs",
}

Row = dict[str, Any]


class Mirror:
    def __init__(self, store: Store) -> None:
        self.store, self.log, self.lock = store, Log(store.root), threading.Lock()
        self.entries: dict[str, list[Correction]] = {}
        self.copied: dict[str, object] = {}  # The state of each video's key.
        self.version = 0
        self.connection = duckdb.connect(config={**SETTINGS, **SEALED})
        self._copy(set(), {}, "create table {} as from fresh")
        self.connection.execute(
            """create view shots as select * exclude (file, match, game, points_1, points_2, repeat_of, rally_shots)
            from listed_shots; create view dives as from listed_dives; create view runs as from listed_runs"""
        )
        for sql in (sql for name, sql in VIEWS.items() if name != "runs"):
            self.connection.execute(sql)
        self.connection.execute("set lock_configuration = true")
        self._footage = lru_cache(64)(self._open_footage)
        self._remembered = lru_cache(32)(lambda version, *query: self.rows(*query))
        self.refresh()

    def refresh(self) -> None:
        with self.lock:
            entries, stamps = self.log.standing(), self.store.stamps()
            made = {file_key(video): [entry.id for entry in each] for video, each in entries.items()}
            states: dict[str, object] = {key: (stamps.get(key), made.get(key)) for key in stamps | made}
            if changed := {key for key in states | self.copied if states.get(key) != self.copied.get(key)}:
                ours = {video: each for video, each in entries.items() if file_key(video) in changed}
                try:
                    self._copy(changed & stamps.keys(), ours, "insert into {} from fresh", changed & self.copied.keys())
                except ShotbookError:
                    if (stamps, entries) == (self.store.stamps(), self.log.standing()):
                        raise
                    return  # A video was replaced or corrected meanwhile. The next request tries again.
                self.entries, self.copied, self.version = entries, states, self.version + 1

    def _copy(
        self, keys: set[str], entries: dict[str, list[Correction]], sql: str, stale: Sequence[str] | set[str] = ()
    ) -> None:
        database = Database(self.store, keys, entries, brief=True)
        # Of `people`, which is large, only football's is read.
        football = database.sql("select video from videos where sport = 'football'")["video"].to_pylist()
        runs = Database(self.store, {*map(file_key, football)}, {})
        with self.connection.cursor() as cursor:
            cursor.begin()
            for name, source in COPIES.items():
                if stale:
                    cursor.execute(
                        f"delete from {name} where split_part(video, '/', 1) in (select unnest(?))", [[*stale]]
                    )
                cursor.register("fresh", (runs if name == "listed_runs" else database).sql(source))
                cursor.execute(sql.format(name))
            cursor.commit()

    def rows(self, sql: str, *values: object) -> list[Row]:
        with self.connection.cursor() as cursor:
            (alarm := threading.Timer(MAX_QUERY_S, cursor.interrupt)).start()
            try:
                if [statement.type for statement in cursor.extract_statements(sql)] != [duckdb.StatementType.SELECT]:
                    raise ShotbookError("the SQL must be one condition, such as speed_kmh > 250")
                found = cursor.execute("begin transaction read only").execute(sql, values).fetchall()
                return [dict(zip((column[0] for column in cursor.description), row)) for row in found]
            except duckdb.InterruptException:
                raise ShotbookError(f"the SQL took more than {MAX_QUERY_S} s") from None
            except duckdb.Error as error:
                raise ShotbookError(str(error).partition("\n\nLINE")[0]) from error
            finally:
                alarm.cancel()

    def remembered_rows(self, sql: str, *values: object) -> list[Row]:
        """For what every page asks."""
        return self._remembered(self.version, sql, *values)

    def footage(self, video: str) -> Footage:
        return self._footage(video, repr(self.copied.get(file_key(video))))

    def _open_footage(self, video: str, state: str) -> Footage:
        if not (records := self.rows("from videos where video = ? and status <> 'failed'", video)):
            raise ShotbookError("these results have no such video")
        return Footage(self.store, records[0], {video: self.entries.get(video, [])})
