"""The XML of MediaEval's sports task, which is TTStroke-21's."""

from pathlib import PurePath
from xml.etree.ElementTree import Element, SubElement, tostring

import pandas as pd

from shotbook.pipeline.table_tennis.names import TTSTROKE, subtype_of

CLASSIFICATION = "classification.xml"


def to_files(shots: pd.DataFrame, names: dict[str, str]) -> dict[str, bytes]:
    """The detection task's file for each video, and the classification task's for them all."""
    shots = shots.assign(move=shots["subtype"].map({subtype_of(name): name for name in TTSTROKE}))
    files, classes, shots_of = {}, Element("videos"), dict(list(shots.groupby("video")))
    for video, name in names.items():
        actions, rows = Element("video"), shots_of.get(video, shots[:0])
        for shot in rows.itertuples():
            move = {} if pd.isna(shot.move) else {"move": shot.move}
            SubElement(actions, "action", begin=f"{shot.start_frame:.0f}", end=f"{shot.end_frame:.0f}", **move)
        files[f"detection/{PurePath(name).stem}.xml"] = tostring(actions)
        if pd.notna(surest := rows["move"][rows["confidence"].idxmax()] if len(rows) else TTSTROKE[0]):
            SubElement(classes, "video", {"class": surest, "name": name})
    return files | ({CLASSIFICATION: tostring(classes)} if len(classes) else {})
