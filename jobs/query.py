"""`shotbook query`."""

import duckdb
import pyarrow as pa

from shotbook import ShotbookError
from shotbook.pipeline.inputs import StrPath, local_path
from shotbook.pipeline.store import Store
from shotbook.pipeline.tables import SCHEMAS


def query(results: StrPath, sql: str) -> pa.Table:
    """Run DuckDB SQL on the tables in `results`. Only videos that are committed whole are seen."""
    store = Store(local_path(results))
    if not (store.root / "videos").is_dir():
        raise ShotbookError(f"{store.root}: no shotbook results here; give the --out of `shotbook analyze`")
    records = store.records()
    try:
        with duckdb.connect(config={"autoinstall_known_extensions": False}) as connection:
            for table in SCHEMAS:
                connection.register(table, store.dataset(table, records))
            relation = connection.sql(sql)
            return pa.table({}) if relation is None else relation.to_arrow_table()
    except (duckdb.Error, OSError) as error:
        raise ShotbookError(f"the query on {store.root} failed: {error}") from error
