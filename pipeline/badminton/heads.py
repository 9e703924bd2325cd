"""From a whole video's perception to its rows."""

from collections import Counter
from collections.abc import Mapping
from itertools import pairwise

import numpy as np

from shotbook.models.device import best_device
from shotbook.models.weights import Weights
from shotbook.pipeline.badminton import court, rows
from shotbook.pipeline.badminton.calls import ending_chances
from shotbook.pipeline.badminton.closeups import CLOSEUPS, look_closer
from shotbook.pipeline.badminton.finding import Finder
from shotbook.pipeline.badminton.motion import lineup_of
from shotbook.pipeline.badminton.plays import Play, join_plays
from shotbook.pipeline.badminton.reading import Reader
from shotbook.pipeline.badminton.scores.ends import far_won
from shotbook.pipeline.badminton.scores.following import Follower
from shotbook.pipeline.badminton.scores.rally import Rally
from shotbook.pipeline.badminton.scores.rows import match_columns, settle_winner
from shotbook.pipeline.badminton.sequence import Sequencer
from shotbook.pipeline.badminton.sharpening import fit_play
from shotbook.pipeline.badminton.support import NO_COURT, NO_HITS, discipline_of, limit_of
from shotbook.pipeline.rows import ball_columns, court_columns
from shotbook.pipeline.sports import Findings, Seen, Timeline
from shotbook.pipeline.video import Video
from shotbook.pipeline.views import View, join_views


class Heads:
    """Each optional head runs if its weights are among those given."""

    def __init__(self, weights: Mapping[str, Weights]) -> None:
        device = best_device().exact
        self.finder, self.reader = Finder(weights["hits"], device), Reader(weights["strokes"], device)
        self.sequencer = Sequencer(weights["sequence"], device) if "sequence" in weights else None
        self.closeups = [head(weights[name], device) for name, head in CLOSEUPS.items() if name in weights]
        self.follow = Follower()

    def __call__(self, video: Video, timeline: Timeline, seen: Seen) -> Findings:
        findings, to_source = Findings(), video.to_source
        views = join_views(seen, video.working_size_px, court.GROUND)
        plays: list[Play] = []
        hands: dict[int, float] = {}
        for view in views:
            found, view_hands = self.plays(view)
            look_closer(video, [play for play in found if not play.reason], self.closeups)
            plays += found
            hands |= view_hands
            findings.add("courts", court_columns(view, court.CORNERS_M[-1], timeline, to_source))
            findings.add("ball", ball_columns(view, timeline, to_source))
            for track in view.tracks:
                findings.add(
                    "people", rows.placed_player_columns(view, track, hands.get(track, np.nan), timeline, to_source)
                )
        played = join_plays(plays)
        _add_rallies(findings, list(zip(played, self.follow(video, played))), hands, timeline, to_source)

        reasons = [*map(limit_of, views), *(play.reason for play in plays)] if views else [NO_COURT]
        findings.notes += dict.fromkeys(reason for reason in reasons if reason)
        disciplines = [play.discipline for play in plays] or [discipline_of(view, 0, np.inf)[0] for view in views]
        findings.about["discipline"] = max(counts := Counter(disciplines), key=counts.__getitem__, default=None)
        return findings

    def plays(self, view: View) -> tuple[list[Play], dict[int, float]]:
        """All that the tracks tell: the plays, and each track's chance of being left-handed."""
        if limit_of(view) == NO_HITS:
            return [], {}
        lineup = lineup_of(view)
        motion, (plays, hands) = lineup.motion(), self.finder(view, lineup)
        for play in plays:
            if not play.reason:
                self.reader(motion, play, hands)
                fit_play(play)
                if play.landed:
                    play.chances["ending"] = ending_chances(play)[None]
                if self.sequencer:
                    self.sequencer(play)
        return plays, hands


def _add_rallies(
    findings: Findings,
    found: list[tuple[list[Play], Rally]],
    hands: dict[int, float],
    timeline: Timeline,
    to_source: np.ndarray,
) -> None:
    kept = [(plays, rally) for plays, rally in found if not rally.warm_up]
    numbers = {rally: number for number, (_, rally) in enumerate(kept, 1)}
    following = dict(pairwise(rally for rally in numbers if not rally.original))
    for plays, rally in kept:
        columns, played = rows.rally_columns(plays, timeline) | match_columns(rally) | {"rally": numbers[rally]}, 0
        for play in plays:
            shots = rows.shot_columns(play, hands, timeline, to_source)
            shots |= {"rally": numbers[rally], "shot": played + 1 + np.arange(len(play.sides))}
            findings.add("shots", shots)
            played += len(play.sides)
        original = rally.original or rally
        if columns["discipline"] != "drill":
            settle_winner(rally, far_won(original, following.get(original)), columns, shots)
        findings.add("rallies", columns | ({"replay_of": numbers[original]} if rally.original else {}))
    if any(rally.points for rally in numbers):
        findings.about["missed_rallies"] = sum(rally.missed_after for rally in numbers)
    if warm_ups := len(found) - len(kept):
        findings.notes.append(f"{warm_ups} exchanges before a match's first point were left out as a warm-up")
