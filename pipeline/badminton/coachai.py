"""The CoachAI challenge's sheet: its columns and codes."""

import numpy as np
import pandas as pd

from shotbook.pipeline.badminton import court
from shotbook.pipeline.badminton.names import TYPES

LETTERS = dict(zip(court.SIDES, "AB"))
FLAG_COLUMNS = {"round_head": "RoundHead", "backhand": "Backhand", "above_net": "BallHeight"}  # 1 is yes, and 2 no.
PLACE_COLUMNS = {"landing": "Landing", "hitter": "HitterLocation", "defender": "DefenderLocation"}
NUMBER_COLUMNS = [
    *FLAG_COLUMNS.values(),
    *(name + axis for name in PLACE_COLUMNS.values() for axis in "XY"),
    "BallType",
]


def to_sheet(shots: pd.DataFrame) -> pd.DataFrame:
    """Rows of the `shots` table in the challenge's columns, from ShotSeq on. What is unknown is empty."""
    numbers = [shots[name].map({True: 1, False: 2}) for name in FLAG_COLUMNS]
    numbers += [shots[f"{name}_{axis}_px"].round() for name in PLACE_COLUMNS for axis in "xy"]
    numbers.append(shots["type"].map({name: code for code, name in enumerate(TYPES, 1)}))
    own, other = shots["hitter"].map(LETTERS), shots["hitter"].map(dict(zip(court.SIDES, "BA")))
    outcomes = [shots["outcome"].isin([name]) for name in ("winner", "error", "continued")]
    return pd.DataFrame(
        {
            "ShotSeq": shots["shot"],
            "HitFrame": shots["frame"],
            "Hitter": own,
            **{name: column.astype("Int64") for name, column in zip(NUMBER_COLUMNS, numbers)},
            "Winner": np.select(outcomes, [own, other, "X"], ""),
        }
    )
