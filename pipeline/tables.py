"""The tables' schemas, which are the same for every sport."""

from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
import pyarrow as pa

FORMAT_VERSION = 1
VERSION_KEY = b"shotbook.format"

_TEXT, _FLAG, _COUNT, _REAL, _SHORT_REAL = pa.string(), pa.bool_(), pa.int64(), pa.float64(), pa.float32()
_MOMENT = {"frame": _COUNT, "time_s": _REAL}
FLIGHT_COLUMNS = ("speed_kmh", "speed_low_kmh", "speed_high_kmh", "contact_height_m", "apex_m", "net_clearance_m")


def _classes(kind: pa.DataType, *names: str) -> dict[str, pa.DataType]:
    return {column: of for name in names for column, of in ((name, kind), (f"{name}_confidence", _SHORT_REAL))}


_COLUMNS: dict[str, dict[str, pa.DataType]] = {
    "videos": {
        **dict.fromkeys(("source", "fingerprint", "sport", "status", "message"), _TEXT),
        "frames": _COUNT,
        "duration_s": _REAL,
        **dict.fromkeys(("width_px", "height_px", "missed_rallies"), _COUNT),
        **dict.fromkeys(("discipline", "weights", "weights_from", "settings", "given", "version"), _TEXT),
        "corners_px": pa.list_(_REAL),
        "size_bytes": _COUNT,
        "stamp": _TEXT,
    },
    "rallies": {
        "rally": _COUNT,
        "start_s": _REAL,
        "end_s": _REAL,
        "shots": _COUNT,
        **_classes(_TEXT, "winner", "ending"),
        "complete": _FLAG,
        **dict.fromkeys(("discipline", "reason"), _TEXT),
        **dict.fromkeys(("match", "game"), _COUNT),
        **dict.fromkeys(("player_1", "player_2"), _TEXT),
        **dict.fromkeys(("points_1", "points_2"), _COUNT),
        **dict.fromkeys(("server", "winning_player", "end_1", "event", "round"), _TEXT),
        "date": pa.date32(),
        "repeat_of": _COUNT,
        **dict.fromkeys(("repeat_of_video", "board_1", "board_2"), _TEXT),
        **dict.fromkeys(("server_row", "winner_row", "replay_of", "missed_after"), _COUNT),
    },
    "shots": {
        "sport": _TEXT,
        **dict.fromkeys(("rally", "shot"), _COUNT),
        **_MOMENT,
        **dict.fromkeys(("start_s", "end_s"), _REAL),
        **dict.fromkeys(("start_frame", "end_frame"), _COUNT),
        **dict.fromkeys(("hitter", "player"), _TEXT),
        "track": _COUNT,
        "confidence": _REAL,
        **_classes(_TEXT, "type", "subtype"),
        **_classes(_FLAG, "backhand", "round_head", "above_net", "landed"),
        **_classes(_TEXT, "outcome", "direction", "hitter_zone", "landing_zone", "racket_hand"),
        **{
            f"{place}_{axis}_{unit}": _SHORT_REAL
            for place in ("hitter", "defender", "landing")
            for unit in ("px", "m")
            for axis in "xy"
        },
        **dict.fromkeys(FLIGHT_COLUMNS, _SHORT_REAL),
        "reason": _TEXT,
        "corrected": _TEXT,
    },
    "ball": {
        **_MOMENT,
        **dict.fromkeys(("x_px", "y_px"), _SHORT_REAL),
        **dict.fromkeys(("observed", "bounce"), _FLAG),
        **dict.fromkeys(("x_m", "y_m"), _SHORT_REAL),
    },
    "people": {
        **_MOMENT,
        "track": _COUNT,
        **dict.fromkeys(("role", "side"), _TEXT),
        **dict.fromkeys(("left_px", "top_px", "right_px", "bottom_px"), _SHORT_REAL),
        "keypoints": pa.list_(pa.list_(_SHORT_REAL)),
        "racket_px": pa.list_(_SHORT_REAL),
        **dict.fromkeys(("racket_hand", "team"), _TEXT),
        "number": _COUNT,
        **dict.fromkeys(("x_m", "y_m"), _SHORT_REAL),
    },
    "courts": {
        **_MOMENT,
        "last_frame": _COUNT,
        "to_pixels": pa.list_(_REAL),
        "size_m": pa.list_(_REAL),
        "net_px": pa.list_(_SHORT_REAL),
    },
    "dives": {
        "dive": _COUNT,
        **dict.fromkeys(("start_s", "end_s", "take_off_s", "entry_s", "confidence"), _REAL),
        **dict.fromkeys(("start_frame", "end_frame"), _COUNT),
        **_classes(_TEXT, "code"),
        **dict.fromkeys(("announced", "armstand"), _FLAG),
        **dict.fromkeys(("position", "direction"), _TEXT),
        **dict.fromkeys(("somersaults", "twists", "difficulty"), _REAL),
        **{f"{name}{end}": _REAL for name in ("execution", "score") for end in ("", "_low", "_high")},
        **dict.fromkeys(("caption", "reason", "corrected"), _TEXT),
    },
}
SCHEMAS = {
    name: pa.schema({"video": _TEXT, **columns}, {VERSION_KEY: str(FORMAT_VERSION)})
    for name, columns in _COLUMNS.items()
}


def build_table(name: str, batches: Iterable[Mapping[str, Any]], shared: Mapping[str, Any]) -> pa.Table:
    """A single value stands for a whole column. NaN and absent columns become null."""
    schema = SCHEMAS[name]
    parts = []
    for batch in batches:
        assert set(batch) <= set(schema.names), f"{name} has no column {set(batch) - set(schema.names)}"
        length = next((len(values) for values in batch.values() if np.ndim(values)), 1)
        columns = {**shared, **batch}
        parts.append(pa.record_batch([_column(columns.get(f.name), f.type, length) for f in schema], schema=schema))
    table = pa.Table.from_batches(parts, schema)
    return table.sort_by("frame") if "frame" in schema.names else table


def record_table(record: Mapping[str, Any]) -> pa.Table:
    return pa.Table.from_pylist([record], SCHEMAS["videos"])


def _column(values: Any, kind: pa.DataType, length: int) -> pa.Array:
    if np.ndim(values) == 0:
        return pa.repeat(pa.scalar(values, kind), length)
    if not pa.types.is_list(kind):
        return pa.array(values, kind, from_pandas=True)
    width = values.shape[1]
    items = _column(values.reshape(length * width, *values.shape[2:]), kind.value_type, length * width)
    unknown = np.isnan(values).all(axis=tuple(range(1, values.ndim)))
    return pa.FixedSizeListArray.from_arrays(items, width, mask=pa.array(unknown)).cast(kind)
