"""Results that are written by hand, on a video whose frame n has the grey level 2n."""

import numpy as np
from toy import write_ramp

import shotbook
from shotbook.pipeline.corrections.log import Correction, append
from shotbook.pipeline.identity import fingerprint
from shotbook.pipeline.places import LocalPlace
from shotbook.pipeline.store import Store, stage_tables
from shotbook.pipeline.tables import build_table, record_table

VIDEO = "a/final.mp4"
ANN, BEA = "Ann <b>LEE</b>", "=Bea O'NEIL"
RALLIES = {
    "rally": [1, 2], "start_s": [0.4, 3.0], "end_s": [1.8, 4.2], "shots": [3, 2], "winner": ["far", "near"],
    "ending": ["in", "in"], "complete": True, "discipline": "singles", "match": 1, "game": 1, "end_1": "far",
    "player_1": ANN, "player_2": BEA, "points_1": [18, 19], "points_2": [18, 18], "server": ANN,
    "winning_player": [ANN, BEA], "missed_after": [0, 2],
}  # fmt: skip
SHOTS = {
    "rally": [1, 1, 1, 2, 2], "shot": [1, 2, 3, 1, 2], "frame": [10, 25, 35, 75, 95],
    "time_s": [0.4, 1.0, 1.4, 3.0, 3.8], "hitter": ["far", "near", "far", "far", "near"],
    "player": [ANN, BEA, ANN, ANN, BEA], "type": ["short_serve", "lob", "smash", "long_serve", "smash"],
    "subtype": ["short_serve", "lob", "wrist_smash", "long_serve", "smash"], "confidence": 0.9,
    "type_confidence": [0.9, 0.8, 0.4, 0.7, 0.6], "outcome": ["continued"] * 2 + ["winner", "continued", "winner"],
    "hitter_zone": "rear_forehand", "direction": "cross", "speed_kmh": [40.0, 90, 300, 150, 250],
    "landing_x_m": [1.0, 2, 3, 4, 5], "landing_y_m": [9.0, 1, 11, 12, 3], "backhand": False,
}  # fmt: skip
PEOPLE = {
    "frame": [0, 1], "time_s": [0, 0.04], "track": 1, "role": "player", "x_m": 3.0, "y_m": 2.0,
    "left_px": 10.0, "top_px": 20.0, "right_px": 30.0, "bottom_px": 60.0,
}  # fmt: skip
BALL = {"frame": [1, 2], "time_s": [0.04, 0.08], "x_px": [50.4, 60], "y_px": [40.6, 50], "observed": [True, False]}
COURTS = {
    "frame": [0], "time_s": 0.0, "last_frame": 119, "size_m": np.array([[6.1, 13.4]]),
    "to_pixels": np.array([[10.0, 0, 50, 0, 5, 10, 0, 0, 1]]),
}  # fmt: skip
BADMINTON = {"rallies": RALLIES, "shots": SHOTS, "people": PEOPLE, "ball": BALL, "courts": COURTS}


def commit(folder, tables=BADMINTON, video=VIDEO, sport="badminton", **about):
    if not (path := folder / "footage" / video).exists():
        write_ramp(path, 120)
    source, store = LocalPlace(path), Store(LocalPlace(folder / "results"))
    record = {"video": video, "source": source.uri, "fingerprint": fingerprint(source), "sport": sport}
    record |= {"status": "done", "frames": 120, "duration_s": 4.8, "width_px": 160, "height_px": 96, **about}
    built = {name: build_table(name, [rows], {"video": video, "sport": sport}) for name, rows in tables.items()}
    stage_tables(store.work / "staged", built | {"videos": record_table(record)})
    store.commit(video, store.work / "staged")
    return store.root.path


def correct(results, time_s, kind, side=None, /, table="shots", video=VIDEO, **values):
    known = Store(root := LocalPlace(results)).record(video)["fingerprint"]
    return append(root, Correction(video, known, time_s, kind, values, table, side))


def rows(results, sql):
    return [tuple(row.values()) for row in shotbook.query(results, sql).to_pylist()]
