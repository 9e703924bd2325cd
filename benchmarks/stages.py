"""Where one core's time goes, in milliseconds a frame.

python benchmarks/stages.py SPORT CLIP...
"""

import cProfile
import pstats
import sys
from pathlib import Path

from shotbook.models.weights import choose_weights
from shotbook.pipeline.segments import perceive_video
from shotbook.pipeline.sports import Sport
from shotbook.pipeline.stages import use_one_thread
from shotbook.pipeline.video import probe

# Each is a file of `pipeline` and a function. None of them calls another.
STAGES = {
    "decoding": "segments.py:frames",
    "shuttle or ball": "spotting.py:__call__",
    "court": "badminton/calibrate.py:find_court",
    "people": "people.py:__call__",
    "poses": "poses.py:__call__",
    "hits, strokes and flights": "badminton/heads.py:plays",
    "scoreboard": "badminton/scores/following.py:_look",
    "footballers": "football/detect.py:__call__",
    "pitch": "football/calibrate.py:__call__",
    "numbers": "football/shirts.py:__call__",
    "camera": "football/camera.py:move_between",
    "judging": "diving/heads.py:__call__",
}


def profile(sport: Sport, clips: list[Path]) -> dict[str, float]:
    weights = choose_weights(sport.models(), [])
    perceiver, heads, frames = sport.perceiver(weights), sport.heads(weights), 0
    use_one_thread()

    def analyse(clip: Path) -> int:
        timeline, seen, _ = perceive_video(video := probe(clip), perceiver)
        heads(video, timeline, seen)
        return len(timeline.times_s)

    analyse(clips[0])
    with cProfile.Profile() as profiler:
        frames = sum(map(analyse, clips[1:]))
    stats, spent_s = pstats.Stats(profiler), dict.fromkeys(STAGES, 0.0)
    for (file, _, function), (*_, cumulative_s, _) in stats.stats.items():
        for stage in (stage for stage, place in STAGES.items() if f"{file}:{function}".endswith(f"pipeline/{place}")):
            spent_s[stage] += cumulative_s
    spent_s |= {"the rest": stats.total_tt - sum(spent_s.values()), "all": stats.total_tt}
    return {stage: 1000 * time_s / frames for stage, time_s in spent_s.items() if time_s}


if __name__ == "__main__":
    spent_ms = profile(Sport(sys.argv[1]), [Path(name) for name in sys.argv[2:]])
    print(", ".join(f"{stage} {time_ms:.1f}" for stage, time_ms in spent_ms.items()))
