"""Rallies that another video has too: highlights, or a second copy of the match."""

from collections import Counter
from collections.abc import Sequence
from typing import Any

import numpy as np

from shotbook.pipeline.badminton.scores.repeats import likenesses

SURE_HITS = 8  # So many shared hits are no chance, even among a million shots.
MIN_COPIED = 3
SCORE = ("player_1", "player_2", "game", "points_1", "points_2")


def originals_of(rallies: Sequence[dict[str, Any]], hits: Sequence[np.ndarray]) -> dict[int, int]:
    """By index. An original is in the video with the most rallies, such as the match beside its highlights."""
    videos, matches = [row["video"] for row in rallies], [(row["video"], row["match"]) for row in rallies]
    scores = [None if row["points_1"] is None else tuple(row[name] for name in SCORE) for row in rallies]
    sizes, firsts = Counter(videos), [at for at, row in enumerate(rallies) if not row["replay_of"]]
    alike = []
    for first, second, shared in likenesses([hits[at] for at in firsts]):
        original, copy = sorted((firsts[first], firsts[second]), key=lambda at: (-sizes[videos[at]], videos[at]))
        alike += [(original, copy, shared)] * (videos[original] != videos[copy])
    together = Counter((videos[original], videos[copy]) for original, copy, _ in alike)
    originals = {
        copy: original
        for original, copy, shared in alike
        if shared >= SURE_HITS
        or together[videos[original], videos[copy]] >= max(MIN_COPIED, sizes[videos[copy]] / 2)
        or (scores[copy] and scores[copy] == scores[original])
    }
    # A rally too short to have a rhythm is known by its score, in a match that is otherwise a copy.
    copied = Counter((matches[copy], matches[original]) for copy, original in originals.items())
    sources = {copy: source for (copy, source), count in copied.items() if count >= MIN_COPIED}
    by_score = {(matches[at], scores[at]): at for at in firsts if scores[at]}
    by_number = {(row["video"], row["rally"]): at for at, row in enumerate(rallies)}
    for at, row in enumerate(rallies):
        if row["replay_of"]:
            originals[at] = by_number[row["video"], row["replay_of"]]
        elif matches[at] in sources and (same := by_score.get((sources[matches[at]], scores[at]))) is not None:
            originals.setdefault(at, same)
    for copy in originals:
        while originals[copy] in originals:
            originals[copy] = originals[originals[copy]]
    return originals
