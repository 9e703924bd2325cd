"""Play a match's points out as a broadcast: a warm-up, the scoreboard, changes of ends, cutaways and replays."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import cv2
import numpy as np

from shotbook.pipeline.badminton.scores.rules import DECIDING_GAME, SYSTEMS, Points, System, plus
from shotbook.pipeline.badminton.simulator.boards import Layout, draw_board, put_board
from shotbook.pipeline.badminton.simulator.match import Match, Plan, script_match
from shotbook.pipeline.badminton.simulator.render import Renderer

PAUSE_S, INTERVAL_S, BETWEEN_GAMES_S = 8, 60, 120
CUTAWAY_STEP_S = 0.5


@dataclass(frozen=True)
class Point:
    winner: int | None  # The scoreboard's row. None is a let.
    shots: int
    shown: bool = True


@dataclass(frozen=True)
class Scene:
    """One showing of a rally, and the truth about it."""

    start_s: float
    play: Match
    kind: str  # A "rally", a "replay" or a "warm-up".
    games: tuple[Points, ...]
    games_after: tuple[Points, ...]
    server: int
    winner: int | None
    far: int  # The row of the player at the far end.

    @property
    def end_s(self) -> float:
        return self.start_s + len(self.play.shuttle_m) / self.play.fps


def script_broadcast(
    rng: np.random.Generator,
    points: Sequence[Point],
    fps: float,
    system: System = SYSTEMS[0],
    *,
    warm_ups: int = 0,
    replay_share: float = 0,
    games: tuple[Points, ...] = ((0, 0),),
    start_s: float = 0,
) -> list[Scene]:
    scenes, now_s, (server, far) = [], start_s, map(int, rng.integers(2, size=2))
    for _ in range(warm_ups):
        scenes.append(Scene(now_s, script_match(rng, 1, fps), "warm-up", games, games, server, None, far))
        now_s = scenes[-1].end_s + PAUSE_S
    for point in points:
        before = games[-1]
        after = before if point.winner is None else plus(before, point.winner)
        if point.shown:
            ending = "in" if server ^ (1 - point.shots % 2) == point.winner else str(rng.choice(["out", "net"]))
            play = script_match(rng, 1, fps, plan=Plan(server ^ far, bool(before[server] % 2), point.shots, ending))
            scenes.append(Scene(now_s, play, "rally", games, (*games[:-1], after), server, point.winner, far))
            if point.shots > 4 and rng.random() < replay_share:
                scenes.append(replace(scenes[-1], start_s=scenes[-1].end_s + 2, kind="replay"))
            now_s = scenes[-1].end_s + PAUSE_S
        games, server = (*games[:-1], after), server if point.winner is None else point.winner
        if system.is_over(after):
            games, far, now_s = (*games, (0, 0)), 1 - far, now_s + BETWEEN_GAMES_S
        elif max(before) < system.interval == max(after):
            far, now_s = far ^ (len(games) == DECIDING_GAME), now_s + INTERVAL_S
    return scenes


def broadcast_frames(
    scenes: Sequence[Scene], renderer: Renderer, names: Sequence[str], layout: Layout | None
) -> Iterator[tuple[float, np.ndarray]]:
    """Times and pictures. The renderer's kits are those of the scoreboard's rows."""
    kits, crowd = renderer.kits, cv2.resize(renderer.hall[:90, :160], renderer.camera.size_px)
    for scene, next_s in zip(scenes, [*(scene.start_s for scene in scenes[1:]), scenes[-1].end_s + PAUSE_S]):
        renderer.kits = [kits[scene.far], kits[1 - scene.far]]
        boarded = layout if scene.kind == "rally" else None
        playing = enumerate(renderer.frames(scene.play))
        pictures = ((scene.start_s + index / scene.play.fps, rgb) for index, rgb in playing)
        cutaway = ((time_s, crowd.copy()) for time_s in np.arange(scene.end_s, next_s - 0.1, CUTAWAY_STEP_S))
        for shown, games, server in ((pictures, scene.games, scene.server), (cutaway, scene.games_after, scene.winner)):
            board = draw_board(boarded, names, games, server) if boarded else np.zeros(0)
            yield from ((time_s, put_board(rgb, board, boarded) if boarded else rgb) for time_s, rgb in shown)
    renderer.kits = kits
