"""Score who played each shot, and at what score: on real rally clips, and on ShuttleSet's matches as simulated video.

    python benchmarks/matches.py real FOLDER_OF_RALLY_CLIPS FOLDER_OF_SHUTTLESET
    python benchmarks/matches.py simulated FOLDER_OF_SHUTTLESET [--matches 5] [--seed 0]

Each simulated match has the real one's points, rally lengths up to MOST_SHOTS, and unshown rallies. They take the
scoreboards in turn, and then none. Every other one is played in identical kits.
"""

import argparse
import tempfile
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd

import shotbook
from shotbook.pipeline.badminton.court import SIDES
from shotbook.pipeline.badminton.scores.rules import SYSTEMS
from shotbook.pipeline.badminton.scores.spelling import key_of, shortens
from shotbook.pipeline.badminton.simulator.boards import LAYOUTS
from shotbook.pipeline.badminton.simulator.broadcast import Point, Scene, broadcast_frames, script_broadcast
from shotbook.pipeline.badminton.simulator.camera import random_end_camera
from shotbook.pipeline.badminton.simulator.render import Renderer
from shotbook.pipeline.encode import write_video

FPS = 25
MOST_SHOTS = 6


def read_shuttleset(folder: Path) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Each match's names; and each rally's winner and the score after it. A is the match's winner."""
    strokes = pd.read_csv(folder / "shuttleset22_strokes.csv.gz", low_memory=False)
    far = strokes["player_location_y"] < strokes["opponent_location_y"]
    strokes["a_far"] = (far == (strokes["player"] == "A")).where(strokes["player_location_y"].notna()).astype(float)
    rallies = strokes.groupby(["video", "set", "rally"]).agg(
        a=("roundscore_A", "last"),
        b=("roundscore_B", "last"),
        won=("getpoint_player", "last"),
        shots=("player", "size"),
        a_far=("a_far", "mean"),
    )
    return pd.read_csv(folder / "shuttleset22_match.csv", index_col="video")[["winner", "loser"]], rallies


def points_of(rallies: pd.DataFrame) -> Iterator[Point]:
    for _, game in rallies.groupby("set"):
        score = np.zeros(2, int)
        for rally in game.itertuples():
            gained = np.array([rally.a, rally.b], int) - score
            if gained.min() >= 0 and gained.any():
                *unshown, winner = sorted(np.repeat([0, 1], gained).tolist(), key=lambda row: "AB"[row] == rally.won)
                yield from (Point(row, 0, shown=False) for row in unshown)
                yield Point(winner, min(rally.shots, MOST_SHOTS - rally.shots % 2))
                score += gained
        while not SYSTEMS[0].is_over(tuple(score)):
            yield Point(int(score.argmax()), 0, shown=False)
            score[score.argmax()] += 1


def render(folder: Path, shuttleset: Path, matches: int, seed: int) -> dict[str, tuple[list[Scene], list[str] | None]]:
    """Each file's scenes, and its names if it shows them."""
    (names, rallies), truths = read_shuttleset(shuttleset), {}
    chosen = np.random.default_rng(seed).permutation(rallies.index.levels[0])[:matches]
    for number, video in enumerate(chosen):
        rng, style = np.random.default_rng([seed, number]), [*LAYOUTS, "none"][number % (len(LAYOUTS) + 1)]
        scenes = script_broadcast(rng, list(points_of(rallies.loc[video])), FPS, warm_ups=2, replay_share=0.06)
        renderer, pair = Renderer(random_end_camera(rng), rng), list(names.loc[video])
        renderer.kits = renderer.kits[:1] * 2 if number % 2 else renderer.kits
        if not (path := folder / f"{seed}-{number}-{style}.mp4").exists():
            write_video(path, broadcast_frames(scenes, renderer, pair, LAYOUTS.get(style)), FPS, preset="ultrafast")
        truths[path.name] = scenes, pair if style in LAYOUTS else None
    return truths


def judge(scenes: list[Scene], names: list[str] | None, rallies: pd.DataFrame, shots: pd.DataFrame) -> Counter[str]:
    counts, starts_s = Counter[str](), [scene.start_s for scene in scenes]
    if not (boarded := names is not None):
        names = ["player 1", "player 2"][:: 1 - 2 * scenes[0].far]
    rallies = rallies.assign(scene=np.searchsorted(starts_s, rallies["start_s"] + 0.01) - 1)
    for index, scene in enumerate(scenes):
        found = rallies[rallies["scene"] == index]
        row = found.iloc[-1] if len(found) else pd.Series(None, rallies.columns, object)
        counts[f"{scene.kind}: all"] += 1
        if scene.kind == "rally":
            counts["rally: found once"] += len(found) == 1 and pd.isna(row["repeat_of"])
            counts["rally: winner"] += row["winner"] == SIDES[scene.winner ^ scene.far]
            read = [row[name] for name in ("player_1", "player_2", "points_1", "points_2")]
            counts["rally: names and points"] += boarded and read == [*names, *scene.games[-1]]
            counts["rally: game"] += row["game"] == len(scene.games)
            counts["rally: server"] += key_of(str(row["server"])) == key_of(names[scene.server])
        else:
            counts[f"{scene.kind}: counted as a rally"] += int(found["repeat_of"].isna().any())
    hits = [(scene.start_s + hit.time_s, hit.side ^ scene.far) for scene in scenes for hit in scene.play.hits]
    times_s, rows = np.transpose(hits)
    for shot in shots.itertuples():
        counts["shot: all"] += 1
        if pd.notna(shot.player):
            counts["shot: has a player"] += 1
            true_name = names[int(rows[np.abs(times_s - shot.time_s).argmin()])]
            counts["shot: player right"] += key_of(shot.player) == key_of(true_name)
    return counts


def simulated(shuttleset: Path, matches: int, seed: int, folder: Path) -> None:
    truths, total = render(folder, shuttleset, matches, seed), Counter[str]()
    shotbook.analyze([folder / name for name in truths], out := folder / "out")
    for name, truth in truths.items():
        tables = (f"select * from {table} where video like '%/{name}'" for table in ("rallies", "shots"))
        total.update(counts := judge(*truth, *(shotbook.query(out, sql).to_pandas() for sql in tables)))
        print(name, {name: int(count) for name, count in counts.items()})
    print("all", {name: int(count) for name, count in total.items()})


def real(clips: Path, shuttleset: Path, folder: Path) -> None:
    shotbook.analyze(clips, folder)
    found, (names, rallies) = shotbook.query(folder, "select * from rallies").to_pandas(), read_shuttleset(shuttleset)
    found = found.set_index(found["video"].map(lambda video: Path(video).stem)).groupby(level=0).first()
    known, counts = (
        pd.read_csv(clips / "clips.csv", index_col="clip").dropna(subset="shuttleset22_video"),
        Counter[str](),
    )
    for clip, (video, game, number) in known[["shuttleset22_video", "set", "rally"]].iterrows():
        rally, row, (a, b) = rallies.loc[video, game, number], found.loc[clip], names.loc[video]
        true = (a, rally["a"] - (rally["won"] == "A")), (b, rally["b"] - (rally["won"] == "B"))
        read = [(row[f"player_{side}"], row[f"points_{side}"]) for side in (1, 2)]
        same = all(any(shortens(ours, name) and shown == points for ours, shown in read) for name, points in true)
        counts["names, game and points right"] += bool(same and row["game"] == game)
        if row["end_1"] in SIDES:
            counts["players given ends"] += 1
            counts["ends right"] += shortens(read[row["end_1"] != "far"][0], a if rally["a_far"] > 0.5 else b)
    print(f"Of {len(known)} clips that ShuttleSet22 has: {dict(counts)}")
    print(f"A scoreboard was read in {found['points_1'].notna().sum()} of all {len(found)}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("kind", choices=["real", "simulated"])
    parser.add_argument("folders", type=Path, nargs="+")
    parser.add_argument("--matches", type=int, default=5)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--keep", type=Path, help="a folder for the videos and results, which a later run reuses")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        (folder := options.keep or Path(scratch)).mkdir(exist_ok=True)
        if options.kind == "real":
            real(*options.folders, folder)
        else:
            simulated(*options.folders, options.matches, options.seed, folder)


if __name__ == "__main__":
    main()
