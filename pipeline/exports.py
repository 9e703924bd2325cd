"""Write shots in other tools' formats."""

import pandas as pd

from shotbook import ShotbookError
from shotbook.pipeline.badminton.coachai import to_sheet
from shotbook.pipeline.spreadsheets import spreadsheet_text


def coachai(shots: pd.DataFrame, names: dict[str, str]) -> bytes:
    """The challenge's CSV. `names` has each video's file name."""
    shots = shots[shots["sport"] == "badminton"]
    file_names = shots["video"].map(names)
    shared = shots["video"].groupby(file_names).unique()
    if len(shared := shared[shared.map(len) > 1]):
        raise ShotbookError(
            f"{len(shared.iloc[0])} videos are called {shared.index[0]}, and the sheet knows a video by its name "
            f"alone; choose among them with --where, by their ids: {', '.join(shared.iloc[0])}"
        )
    sheet = to_sheet(shots)
    sheet.insert(0, "VideoName", file_names.map(spreadsheet_text))
    return (
        sheet.sort_values(["VideoName", "HitFrame"]).to_csv(index=False, lineterminator="\n").encode(errors="replace")
    )


FORMATS = {"coachai": coachai}
