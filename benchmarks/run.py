"""Time everything from launch to exit, beside its baselines.

    python benchmarks/run.py FOLDER_OF_THE_SETS [--minutes 10] [--parts NAME...] [--sports NAME...]

Each sport's clips are repeated to fill the minutes.
"""

import argparse
import itertools
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path

import broadcast
import torch
from baselines import BASELINES
from footage import copied, join, playlist, resized
from measuring import SHOTBOOK, analyse, launch

import shotbook
import viewer
from shotbook.models.device import best_device
from shotbook.pipeline.cluster import WORKER_ENVIRONMENT
from shotbook.pipeline.exports.formats import FORMATS
from shotbook.pipeline.video import probe

HERE = Path(__file__).parent
CLIPS = {
    "badminton": "badminton/aicup_rallies/*.mp4",
    "table-tennis": "table_tennis/pro_rallies/videos/lebrun_fan*",
    "cricket": "cricket/shot_clips/*/*.mp4",
    "diving": "diving/unlv_dive/clips/*.mp4",
    "football": "football/tracking_clip/*.mp4",
}
SHORT_CLIP_S = 10
BASELINE_S = 30
TRAINING_STEPS = 200
PICTURES = 1000


class Benchmark:
    def __init__(self, data: Path, minutes: float, sports: list[str], scratch: Path) -> None:
        self.data, self.minutes, self.chosen, self.numbers, self.scratch = (
            data,
            minutes,
            sports,
            itertools.count(),
            scratch,
        )
        self.results: Path | None = None  # Of badminton.

    def _fresh(self, suffix: str = "") -> Path:
        return self.scratch / f"{next(self.numbers)}{suffix}"

    def _clips(self, sport: str) -> list[Path]:
        return list(playlist(sorted(self.data.glob(CLIPS[sport]), reverse=True), self.minutes))

    def _shortest(self, clips: list[Path]) -> Path:
        return min(clips, key=lambda clip: abs(probe(clip).duration_s - SHORT_CLIP_S))

    def _results(self) -> Path:
        if not self.results:
            self.results = self._fresh()
            analyse("badminton", copied(self._clips("badminton"), self._fresh()), self.results)
        return self.results

    def peers(self) -> None:
        """All of it is play, at 720p."""
        source, self.results = copied(clips := self._clips("badminton"), self._fresh()), self._fresh()
        fps = analyse("badminton", source, self.results)
        has_bf16 = torch.cuda.is_available() or best_device().dtype == torch.bfloat16  # Or else it is emulated.
        for name in (name for name in BASELINES if has_bf16 or "bf16" not in name):
            measured = launch(sys.executable, HERE / "baselines.py", name, source, BASELINE_S, **WORKER_ENVIRONMENT)
            frames, warm_s = map(float, measured.output.rpartition("warm:")[2].split()[:2])
            theirs = frames / warm_s
            print(f"  {name}: {frames:.0f} frames; {measured}; {theirs:.1f} fps once warm; ours is {fps / theirs:.2f}x")
        if best_device().dtype == torch.bfloat16:
            analyse("  ours with no bf16", source, self._fresh(), SHOTBOOK_PRECISION="int8")
        analyse("one clip", one := self._shortest(clips), self._fresh())
        call = "import shotbook, sys; shotbook.analyze(*sys.argv[1:])"
        print(f"  from Python: {launch(sys.executable, '-c', call, one, self._fresh())}")

    def workers(self) -> None:
        source = copied(self._clips("badminton"), self._fresh())
        one, two = (analyse(f"{count} on as many cores", source, self._fresh(), cores=count) for count in (1, 2))
        print(f"  two against one: {two / one:.2f}x")

    def sports(self) -> None:
        for sport, height_px in itertools.product(self.chosen, (720, 1080)):
            fps = probe((originals := self._clips(sport))[0]).header_fps
            made = {clip: resized(clip, height_px, fps, self._fresh(".mp4")) for clip in dict.fromkeys(originals)}
            clips = [made[clip] for clip in originals]
            cases = {"one": self._shortest(clips), "many": copied(clips, self._fresh())}
            for case, source in (cases | {"long": join(clips, self._fresh(".mp4"))}).items():
                analyse(f"{sport}, {height_px}p, {case}", source, self._fresh(), "--sport", sport)

    def pictures(self) -> None:
        files = itertools.islice(itertools.cycle(sorted(self.data.glob("cricket/shot_images/**/*.jpg"))), PICTURES)
        analyse("cricket's pictures", copied(list(files), self._fresh()), self._fresh(), "--sport", "cricket")

    def stages(self) -> None:
        for sport in self.chosen:
            clips = self._clips(sport)[: 2 if sport == "football" else 4]
            measured = launch(sys.executable, HERE / "stages.py", sport, *clips, **WORKER_ENVIRONMENT)
            print(f"{sport}, ms a frame: {measured.output.strip()}")

    def broadcast(self) -> None:
        others = [self.data / sport for sport in ("football", "table_tennis", "cricket")]
        broadcast.measure(self.data / "badminton/aicup_rallies", others, 3 * self.minutes)

    def commands(self) -> None:
        results, sql = self._results(), "select type, count(*) from shots group by 1"
        first = shotbook.query(results, "select video, player from player_shots order by all limit 1").to_pylist()[0]
        print(f"--help: {launch(*SHOTBOOK, '--help')}")
        print(f"query: {launch(*SHOTBOOK, 'query', results, sql)}")
        call = "import shotbook, sys; shotbook.query(*sys.argv[1:])"
        print(f"  from Python: {launch(sys.executable, '-c', call, results, sql)}")
        for name, format in ((name, format) for name, format in FORMATS.items() if format.sport != "table-tennis"):
            where = ["--where", f"video = '{first['video']}'"] * (format.suffix in ("", ".mp4"))
            to = self._fresh(".mp4" * (name == "reel"))
            measured = launch(*SHOTBOOK, "export", results, "--format", name, "--to", to, *where)
            print(f"export {name}, {measured.output.split()[0]} rows: {measured}")
        print(f"report: {launch(*SHOTBOOK, 'report', results, '--player', first['player'], '--to', self._fresh())}")

    def training(self) -> None:
        options = (
            "--data",
            self.data / "badminton/shuttle_other_views",
            "--steps",
            TRAINING_STEPS,
            "--validate-on",
            "none",
        )
        measured = launch(*SHOTBOOK, "train", "shuttle", *options, "--out", self._fresh())
        print(f"train shuttle, {TRAINING_STEPS} steps: {measured}")

    def viewer(self) -> None:
        viewer.measure(self._results())


def main() -> None:
    parts: dict[str, Callable] = {name: part for name, part in vars(Benchmark).items() if not name.startswith("_")}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--minutes", type=float, default=10)
    parser.add_argument("--parts", nargs="+", choices=parts, default=parts)
    parser.add_argument("--sports", nargs="+", choices=CLIPS, default=CLIPS)
    options = parser.parse_args()
    sys.stdout.reconfigure(line_buffering=True)
    print(best_device())
    with tempfile.TemporaryDirectory() as scratch:
        benchmark = Benchmark(options.data, options.minutes, options.sports, Path(scratch))
        for name in options.parts:
            parts[name](benchmark)


if __name__ == "__main__":
    main()
