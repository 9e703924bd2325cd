"""Tracks as tracking tools read them: one file for each video."""

import numpy as np
import pandas as pd

from shotbook.pipeline.columns import EDGES
from shotbook.pipeline.exports.selection import Files, Selection, Writer


def mot(chosen: Selection) -> Files:
    """MOTChallenge counts frames, ids and pixels from 1."""

    def writer(people: pd.DataFrame) -> Writer:
        left, top, right, bottom = people[EDGES].to_numpy().T
        boxes = np.c_[people["frame"] + 1, people["track"], left + 1, top + 1, right - left, bottom - top]
        return lambda path: np.savetxt(path, boxes, "%d,%d,%.2f,%.2f,%.2f,%.2f,1,-1,-1,-1")

    return {f"{chosen.stems[video]}.txt": writer(people) for video, people in chosen.by_video()}


def tracknet(chosen: Selection) -> Files:
    """A row for every frame. A position that was only filled in is not visible."""

    def writer(ball: pd.DataFrame, frames: int) -> Writer:
        seen = ball[ball["observed"].astype(bool) & ball["x_px"].notna()]
        rows = np.zeros((max(frames, int(np.max(ball["frame"].to_numpy(), initial=-1)) + 1), 4), int)
        rows[:, 0] = np.arange(len(rows))
        rows[seen["frame"], 1:] = np.c_[np.ones(len(seen)), seen[["x_px", "y_px"]].round()]
        return lambda path: np.savetxt(path, rows, "%d", ",", header="Frame,Visibility,X,Y", comments="")

    return {
        f"{chosen.stems[video]}_ball.csv": writer(ball, chosen.footage[video].record["frames"])
        for video, ball in chosen.by_video()
    }
