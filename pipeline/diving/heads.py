"""From a video's take-offs and entries to its rows of `dives`."""

from collections.abc import Mapping

import numpy as np

from shotbook.models.device import best_device
from shotbook.models.weights import Weights
from shotbook.pipeline.columns import span_columns
from shotbook.pipeline.diving.announced import Line, pair_up
from shotbook.pipeline.diving.captions import caption_of
from shotbook.pipeline.diving.codes import dive_of, name_columns
from shotbook.pipeline.diving.finding import Finder
from shotbook.pipeline.diving.judging import DiveJudge, RoutineJudge
from shotbook.pipeline.diving.perceive import LOOK
from shotbook.pipeline.diving.reels import SPAN_FLIGHTS, SPLASH_SEEN_FLIGHTS, dive_reel, whole_reel
from shotbook.pipeline.sports import Columns, Findings, Seen, Timeline
from shotbook.pipeline.video import Video

NO_DIVE = "no dive was seen"
UNFAMILIAR = "the view is too unlike the footage that the judge was trained on"
NO_SPLASH = "the video ends or cuts away before the splash"
UNNAMED = "the dive could not be named; give it with --announced"
NO_DIFFICULTY = "this dive's difficulty is not known; give it with --announced"
MIN_DIVE_CHANCE = 0.3
COUNTED_MARKS = 3
MAX_ROUTINE_S = 600


class Heads:
    def __init__(self, weights: Mapping[str, Weights]) -> None:
        device = best_device()
        self.find, self.judge = Finder(weights["phases"], device), DiveJudge(weights["judge"], device)
        self.routine = RoutineJudge(weights["routine"], device) if "routine" in weights else None

    def __call__(self, video: Video, timeline: Timeline, seen: Seen) -> Findings:
        if self.routine:
            return self._whole(self.routine, video, timeline)
        findings, flights = Findings(), self.find(seen.get("looks", np.zeros(0, LOOK)))
        announced = pair_up(video.given, flights)
        for index, (take_off_s, entry_s, confidence) in enumerate(flights):
            span_s = take_off_s + (entry_s - take_off_s) * np.array([SPAN_FLIGHTS])
            row = {"dive": index + 1, "take_off_s": take_off_s, "entry_s": entry_s, "confidence": confidence}
            judged = self._judged(dive_reel(video, take_off_s, entry_s), announced.get(index))
            findings.add("dives", span_columns(span_s, timeline) | row | judged)
        findings.notes += [] if len(flights) else [NO_DIVE]
        if unused := len(video.given) - len(announced):
            findings.notes.append(
                f"{unused} of {len(video.given)} announced dives could not be paired with the {len(flights)} "
                "that were found, and were not used; give each its time_s"
            )
        return findings

    def _judged(self, reel: np.ndarray, announced: Line | None) -> Columns:
        verdict, row = self.judge(reel), dict[str, object](announced=bool(announced))
        dive = dive_of(announced["dive_code"]) if announced else None
        if not dive and verdict.familiar and verdict.dive_chance >= MIN_DIVE_CHANCE:
            dive, row["code_confidence"] = verdict.dive, verdict.dive_chance
        difficulty = (announced or {}).get("difficulty") or (self.judge.difficulty(dive) if dive else np.nan)
        unseen = UNFAMILIAR if not verdict.familiar else NO_SPLASH if reel["flights"][-1] < SPLASH_SEEN_FLIGHTS else ""
        executions = np.full(3, np.nan) if unseen else verdict.executions.astype(float).round(2)
        scores = (COUNTED_MARKS * executions * difficulty).round(4)
        return {
            **row,
            **name_columns(dive),
            "difficulty": [difficulty],
            **dict(zip(("execution_low", "execution", "execution_high"), executions[:, None])),
            **dict(zip(("score_low", "score", "score_high"), scores[:, None])),
            "caption": caption_of(dive, executions[1], verdict.remark_chances),
            "reason": unseen or (UNNAMED if not dive else NO_DIFFICULTY if np.isnan(difficulty) else None),
        }

    @staticmethod
    def _whole(judge: RoutineJudge, video: Video, timeline: Timeline) -> Findings:
        span_s = timeline.times_s[[0, -1]]
        if span_s[1] > MAX_ROUTINE_S:
            return Findings(notes=[f"the routine head scores clips of one performance, of up to {MAX_ROUTINE_S} s"])
        if len(reel := whole_reel(video, 0, np.inf)) < 2:
            return Findings(notes=["it shows no movement to score"])
        return Findings({"dives": [span_columns(span_s[None], timeline) | {"dive": 1, "score": judge(reel)}]})
