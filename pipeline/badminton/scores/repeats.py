"""Rallies that are shown again have the same rhythm of hits, played from the same places."""

from collections import Counter
from collections.abc import Iterator, Sequence

import numpy as np
from scipy.spatial import KDTree

SAME_S = 0.09
SAME_M = np.array([0.25, 0.45])  # Across and along the court.
RUN = 3  # Hits in a row, by which a likeness is noticed.
MIN_SHARE = 0.75  # Of the shorter rally's hits.


def likenesses(rallies: Sequence[np.ndarray]) -> Iterator[tuple[int, int, int]]:
    """From each rally's rows of time, side, x and y: two rallies' indices, and how many hits they share."""
    owners = np.repeat(np.arange(len(rallies)), [len(hits) for hits in rallies])
    hits = np.concatenate([np.zeros((0, 4)), *rallies])
    runs = np.arange(len(hits) - RUN + 1)[:, None] + np.arange(RUN)
    runs = runs[(owners[runs[:, 0]] == owners[runs[:, -1]]) & np.isfinite(hits[runs]).all((1, 2))]
    marks = np.c_[np.diff(hits[runs, 0]) / SAME_S, (hits[runs, 2:] / SAME_M).reshape(-1, 2 * RUN)]
    pairs = runs[KDTree(marks, balanced_tree=False).query_pairs(1, np.inf, output_type="ndarray"), 0]
    votes, lags_s = Counter(map(tuple, owners[pairs].tolist())), {}
    for (first, second), lag_s in zip(owners[pairs].tolist(), np.diff(hits[pairs, 0])[:, 0]):
        lags_s[first, second] = lag_s
    for (first, second), lag_s in lags_s.items():
        ours, theirs = rallies[first], rallies[second]
        shorter = min(len(ours), len(theirs))
        if first != second and votes[first, second] >= (shorter - RUN) / 4:
            close = (np.abs(theirs[:, 0] - ours[:, None, 0] - lag_s) < SAME_S) & (theirs[:, 1] == ours[:, None, 1])
            close &= ~(np.abs(theirs[:, 2:] - ours[:, None, 2:]) > 2 * SAME_M).any(2)
            if (shared := int(close.any(1).sum())) >= MIN_SHARE * shorter:
                yield first, second, shared
