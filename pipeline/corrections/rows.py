"""One video's rows of a table, as they are being corrected."""

from typing import Any

import pyarrow as pa


class Rows:
    """Only the columns that are asked for become Python lists. Rows keep their indices until `table` is called."""

    def __init__(self, stored: pa.Table) -> None:
        self.stored, self.columns = stored, dict[str, list[Any]]()
        self.count, self.dropped = len(stored), set[int]()

    def __getitem__(self, name: str) -> list[Any]:
        if name not in self.columns:
            self.columns[name] = self.stored[name].to_pylist() + [None] * (self.count - len(self.stored))
        return self.columns[name]

    def indices(self, **equal: Any) -> list[int]:
        found = [index for index in range(self.count) if index not in self.dropped]
        for name, value in equal.items():
            column = self[name]
            found = [index for index in found if column[index] == value]
        return found

    def set(self, index: int, **values: Any) -> None:
        for name, value in values.items():
            self[name][index] = value

    def forget(self, index: int, *starts: str) -> None:
        """Null every column whose name has one of these starts."""
        self.set(index, **{name: None for name in self.stored.column_names if name.startswith(starts)})

    def add(self, **values: Any) -> int:
        for column in self.columns.values():
            column.append(None)
        self.count += 1
        self.set(self.count - 1, **values)
        return self.count - 1

    def table(self, order: str) -> pa.Table:
        added = self.count - len(self.stored)
        arrays = [
            pa.array(self.columns[field.name], field.type)
            if field.name in self.columns
            else pa.chunked_array([*self.stored[field.name].chunks, pa.nulls(added, field.type)])
            for field in self.stored.schema
        ]
        keys = self[order]
        kept = pa.array(sorted(self.indices(), key=lambda index: keys[index] or 0), pa.int64())
        return pa.table(arrays, schema=self.stored.schema).take(kept)
