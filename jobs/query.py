"""`shotbook query`."""

import duckdb
import pyarrow as pa

from shotbook import ShotbookError
from shotbook.pipeline.inputs import StrPath, as_place
from shotbook.pipeline.places import cause_of
from shotbook.pipeline.store import Record, Store
from shotbook.pipeline.tables import SCHEMAS


def query(results: StrPath, sql: str) -> pa.Table:
    """Run DuckDB SQL on the tables in `results`. Only videos that are committed whole are seen."""
    store = Store(as_place(results))

    def run(records: list[Record]) -> pa.Table:
        try:
            with duckdb.connect(config={"autoinstall_known_extensions": False}) as connection:
                for table in SCHEMAS:
                    connection.register(table, store.dataset(table, records))
                relation = connection.sql(sql)
                return pa.table({}) if relation is None else relation.to_arrow_table()
        except (duckdb.Error, OSError) as error:
            raise ShotbookError(f"the query on {store.root} failed: {error}") from error

    try:
        if not ((store.root / "videos").exists() or store.work.exists()):
            raise ShotbookError(f"{store.root}: no shotbook results here; give the --out of `shotbook analyze`")
        return store.read_whole(run)
    except OSError as error:
        raise ShotbookError(f"{store.root}: cannot be read: {cause_of(error)}") from error
