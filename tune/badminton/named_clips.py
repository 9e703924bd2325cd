"""Clips of one stroke each, in a folder for each class, as rallies whose hits are our own."""

from collections.abc import Iterator

import numpy as np

from shotbook.models.device import best_device
from shotbook.models.weights import choose_weights
from shotbook.pipeline.badminton.finding import Finder
from shotbook.pipeline.badminton.motion import lineup_of
from shotbook.pipeline.badminton.names import FLAGS, SUBTYPES, TYPES
from shotbook.pipeline.tracks import RATE_HZ
from shotbook.tune.badminton.shots import STROKE
from shotbook.tune.badminton.tracks import TrackedRally
from shotbook.tune.labels.classes import Classed
from shotbook.tune.labels.groups import refuse_leak
from shotbook.tune.perceived import perceive_views
from shotbook.tune.recipes.base import Sources

HANDS = ("forehand", "backhand")
CLASS_FOLDERS = (*dict.fromkeys([*TYPES, *SUBTYPES]), *HANDS)


def named_rallies(clips: list[Classed], sources: Sources) -> Iterator[TrackedRally]:
    """The class goes to the hit nearest the clip's middle. A clip in which none is found gives nothing."""
    if not clips:
        return
    refuse_leak(weights := choose_weights(("hits",), sources.weights)["hits"], sources.hold_out)
    finder = Finder(weights, best_device().exact)
    for (times_s, views), clip in zip(perceive_views([clip.video for clip in clips], sources), clips):
        middle_s = times_s[-1] / 2
        for view in views:
            lineup = lineup_of(view)
            plays = [play for play in finder(view, lineup)[0] if not play.reason]
            if plays and view.times_s[0] <= middle_s <= view.times_s[-1]:
                hits_s, sides = np.concatenate([[play.times_s, play.sides] for play in plays], 1)
                strokes, named = np.full(len(sides), np.nan).astype(STROKE), np.abs(hits_s - middle_s).argmin()
                if clip.name in HANDS:
                    strokes["flags"][named, FLAGS.index("backhand")] = HANDS.index(clip.name)
                else:
                    strokes["subtypes"][named] = [clip.name in pair for pair in SUBTYPES.items()]
                hits = np.c_[(hits_s - view.times_s[0]) * RATE_HZ, sides]
                yield TrackedRally(clip.group, lineup.motion(), hits, strokes, None)
