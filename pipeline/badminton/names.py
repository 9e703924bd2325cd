"""The names of what a shot can be."""

import numpy as np

TYPES = ("short_serve", "long_serve", "clear", "drive", "smash", "net_shot", "drop", "lob", "push")
# ShuttleSet's strokes, each with the CoachAI type that it falls under.
SUBTYPES = {
    "short_serve": "short_serve",
    "long_serve": "long_serve",
    "clear": "clear",
    "drive": "drive",
    "back_court_drive": "drive",
    "defensive_drive": "drive",
    "driven_flight": "drive",
    "smash": "smash",
    "wrist_smash": "smash",
    "net_shot": "net_shot",
    "block": "net_shot",
    "cross_court_net_shot": "net_shot",
    "drop": "drop",
    "passive_drop": "drop",
    "lob": "lob",
    "defensive_lob": "lob",
    "push": "push",
    "rush": "push",
}
# In the order of SUBTYPES.
SHUTTLESET_NAMES = (
    "發短球", "發長球", "長球", "平球", "後場抽平球", "防守回抽", "小平球", "殺球", "點扣", "放小球", "擋小球", "勾球",
    "切球", "過度切球", "挑球", "防守回挑", "推球", "撲球",
)  # fmt: skip
SUBTYPE_IS = np.array([[kind == name for name in TYPES] for kind in SUBTYPES.values()])
IS_SERVE = np.array([name.endswith("serve") for name in SUBTYPES])
FLAGS = ("backhand", "round_head", "above_net")
PLACES = ("hitter", "defender", "landing")
ENDINGS = ("in", "out", "net")
