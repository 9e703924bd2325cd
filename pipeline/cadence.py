"""When frames were filmed, in footage that was stored at a higher rate by repeating some of them."""

import numpy as np
from scipy.ndimage import binary_opening
from scipy.signal import savgol_filter

MAX_PERIOD_FRAMES = 12  # 25 fps stored at 60.
SMOOTHED_FRAMES = 15


def filmed_s(times_s: np.ndarray, repeats: np.ndarray) -> np.ndarray:
    """Each frame's true time, and NaN for a repeat. At 25 fps stored as 30, stamps are up to 13 ms out."""
    brief = repeats & ~binary_opening(repeats, np.ones(4))  # A longer run is a still scene.
    if len(times_s) < 4 * SMOOTHED_FRAMES or brief.mean() < 0.08:
        return np.where(repeats, np.nan, times_s)
    # The repeats come in a pattern, which tells where one was missed or imagined.
    period = max(range(2, MAX_PERIOD_FRAMES + 1), key=lambda lag: (brief[lag:] & brief[:-lag]).sum())
    comb = np.arange(8 * period + 1) % period == 0
    votes, voters = (np.convolve(flags, comb * 1.0)[4 * period : -4 * period] for flags in (brief, np.ones(len(brief))))
    distinct = votes <= 0.4 * voters
    result = np.full(len(times_s), np.nan)
    stamps_s = times_s[distinct]
    smooth_s = savgol_filter(stamps_s, min(SMOOTHED_FRAMES, len(stamps_s)), 1)
    result[distinct] = np.where(np.abs(smooth_s - stamps_s) < np.median(np.diff(stamps_s)), smooth_s, stamps_s)
    return result
