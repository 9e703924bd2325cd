"""`shotbook query`."""

import logging

import pyarrow as pa

from shotbook.pipeline.database import Database, open_results, read_results
from shotbook.pipeline.inputs import StrPath


def query(results: StrPath, sql: str) -> pa.Table:
    """Run DuckDB SQL on the tables in `results`, with corrections applied. `.to_pandas()` gives a data frame."""

    def run(database: Database) -> pa.Table:
        answer = database.sql(sql)
        warn_of_unmatched(database)
        return answer

    return read_results(open_results(results), run)


def warn_of_unmatched(database: Database) -> None:
    if count := sum(entry["problem"] is not None for entry in database.corrections()):
        logging.getLogger("shotbook").warning(
            "%d corrections match nothing now; `select * from corrections where problem is not null` lists them", count
        )
