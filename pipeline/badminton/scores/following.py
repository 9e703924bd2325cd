"""Follow a video's rallies through its matches."""

from collections.abc import Sequence

import cv2
import numpy as np

from shotbook.pipeline.badminton.plays import Play
from shotbook.pipeline.badminton.scores.ends import place_players
from shotbook.pipeline.badminton.scores.rally import Rally
from shotbook.pipeline.badminton.scores.repeats import likenesses
from shotbook.pipeline.badminton.scores.rules import could_be_over, plus
from shotbook.pipeline.badminton.scores.tally import score_match, split_matches
from shotbook.pipeline.badminton.scores.watching import BoardWatcher
from shotbook.pipeline.ocr import Reader
from shotbook.pipeline.video import Video, read_again

AFTER_S = (1.5, 4.0)  # When the board is read again, after a rally that may have ended a game.
BEFORE_SERVE_S = 0.4
MIN_DIAGONAL_M = 0.3  # Between the server and the receiver, across the court.
LONG_ENOUGH_HITS = 5  # For a likeness to need nothing else.
MAX_REPLAY_S = 90
TORSO, THIGHS = [5, 6, 12, 11], [11, 12, 14, 13]


class Follower:
    def __init__(self) -> None:
        self.reader = Reader()

    def __call__(self, video: Video, played: Sequence[list[Play]]) -> list[Rally]:
        rallies = [rally_of(plays) for plays in played]
        if rallies:
            self._look(video, played, rallies)
        follow(rallies)
        return rallies

    def _look(self, video: Video, played: Sequence[list[Play]], rallies: list[Rally]) -> None:
        """At the last hit the board has caught up with the last rally, and cannot yet show this one."""
        watch, first_known = BoardWatcher(self.reader), None
        for plays, rally in zip(played, rallies):
            if (rgb := _picture(video, plays[-1].times_s[-1])) is not None:
                rally.board, rally.kits = watch(rgb), _kits(rgb, plays[-1])
            first_known = first_known or watch.known
        watch.known = first_known
        for rally, following in zip(rallies, [*rallies[1:], None]) if first_known else ():
            if not rally.board and (rgb := _picture(video, rally.start_s - BEFORE_SERVE_S)) is not None:
                rally.board = watch(rgb, may_search=False)
            if board := rally.board:
                watch.known = board
                closing = any(could_be_over(plus(column, row)) for column in board.columns for row in range(2))
                went_on = following and following.board and max(following.board.columns[-1]) >= max(board.columns[-1])
                for time_s in rally.end_s + np.array(AFTER_S) if not following or (closing and not went_on) else ():
                    if time_s < (following.start_s if following else video.duration_s):
                        after = None if (rgb := _picture(video, time_s)) is None else watch(rgb, may_search=False)
                        if after and after.columns != board.columns:
                            rally.board_after = after
                            break


def _picture(video: Video, time_s: float) -> np.ndarray | None:
    if not video.duration_s and time_s > MAX_REPLAY_S:  # It cannot be sought in, and would be decoded from its start.
        return None
    return next((frame.rgb() for frame in read_again(video, max(0, time_s), time_s + 1)), None)


def _kits(rgb: np.ndarray, play: Play) -> np.ndarray | None:
    if not play.tracks[-1].all():
        return None
    colours = []
    for rows in (play.view.tracks[track] for track in play.tracks[-1]):
        points_px = rows["keypoints"][np.abs(rows["time_s"] - play.times_s[-1]).argmin(), :, :2]
        for corners, downs in ((TORSO, (0.25, 0.5, 0.75)), (THIGHS, (0.15, 0.3))):
            shares = [[(1 - x) * (1 - y), x * (1 - y), x * y, (1 - x) * y] for x in (0.15, 0.5, 0.85) for y in downs]
            x, y = (shares @ points_px[corners]).clip(0, np.subtract(rgb.shape[1::-1], 1)).astype(int).T
            colours.append(np.median(cv2.cvtColor(rgb[None, y, x], cv2.COLOR_RGB2LAB)[0], 0) * (0.4, 1, 1))
    return np.reshape(colours, (2, 6))


def rally_of(plays: list[Play]) -> Rally:
    first, last = plays[0], plays[-1]
    places_m = [np.full((len(play.sides), 2), np.nan) if play.reason else play.places_m[:, 0] for play in plays]
    hits = np.concatenate([np.c_[play.times_s, play.sides, at_m] for play, at_m in zip(plays, places_m)])
    rally = Rally(hits, max(last.end_s, hits[-1, 0]), tracks=frozenset(np.r_[first.tracks[0], last.tracks[-1]]) - {0})
    if first.served:
        rally.server_side = int(first.sides[0])
        if not first.reason and abs(across_m := first.places_m[0, 0, 0] - first.places_m[0, 1, 0]) > MIN_DIAGONAL_M:
            rally.odd_court = bool(across_m > 0) == (rally.server_side == 0)
    if last.landed and not last.reason:
        rally.far_won = float(abs(last.sides[-1] - last.chances["ending"][0, 0]))
    return rally


def follow(rallies: list[Rally]) -> None:
    """Everything that needs no pictures."""
    _mark_repeats(rallies)
    for number, match in enumerate(split_matches([rally for rally in rallies if not rally.original]), 1):
        match, systems = score_match(match)
        place_players(match, systems)
        for rally in match:
            rally.match = number
    for rally in rallies:
        if original := rally.original:
            rally.warm_up = original.warm_up
            for name in ("match", "names", "game", "points", "let", "server_row", "winner_row", "first_far"):
                setattr(rally, name, getattr(original, name))


def _mark_repeats(rallies: list[Rally]) -> None:
    """The original is the one in its place in the score; or else the fuller, or the first."""

    def total(index: int) -> float:
        board = rallies[index].board if 0 <= index < len(rallies) else None
        return sum(map(sum, board.columns)) if board else np.nan

    def rank(index: int) -> tuple[bool, int, int]:
        in_place = total(index - 1) + 1 == total(index) or total(index) + 1 == total(index + 1)
        return not in_place, -len(rallies[index].hits) // 3, index

    for *pair, shared in likenesses([rally.hits for rally in rallies]):
        original, repeat = (rallies[index] for index in sorted(pair, key=rank))
        soon = abs(repeat.start_s - original.end_s) < MAX_REPLAY_S and not (original.board and repeat.board)
        if shared >= LONG_ENOUGH_HITS or soon or total(pair[0]) == total(pair[1]):
            repeat.original = original
    for rally in rallies:
        while rally.original and rally.original.original:
            rally.original = rally.original.original
