"""From a whole video's perception to its rows."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from shotbook.models.device import best_device
from shotbook.models.weights import Weights
from shotbook.pipeline.rows import court_columns, player_columns
from shotbook.pipeline.sports import Findings, Seen, Timeline
from shotbook.pipeline.table_tennis import rows, table
from shotbook.pipeline.table_tennis.naming import Namer
from shotbook.pipeline.table_tennis.plays import Rally, join_rallies, played_rallies
from shotbook.pipeline.table_tennis.rallies import RallyFinder
from shotbook.pipeline.table_tennis.spans import SpanFinder
from shotbook.pipeline.video import Video
from shotbook.pipeline.views import join_views

NO_TABLE = "no table was found, so nothing is followed; --corners gives one"


class Heads:
    def __init__(self, weights: Mapping[str, Weights]) -> None:
        device = best_device().exact
        self.finder, self.namer = RallyFinder(weights["bounces"], device), Namer(weights["technique"], device)
        self.spans = SpanFinder(weights["ttstroke"], best_device()) if "ttstroke" in weights else None

    def __call__(self, video: Video, timeline: Timeline, seen: Seen) -> Findings:
        findings, to_source, parts = Findings(), video.to_source, list[Rally]()
        views = join_views(seen, video.working_size_px, table.GROUND)
        for view in views:
            rallies = played_rallies(view, self.finder)
            shown, size_m = (
                replace(view, to_pixels=table.as_shown(view.to_pixels)),
                table.size_as_shown_m(view.to_pixels),
            )
            findings.add("courts", court_columns(shown, size_m, timeline, to_source))
            findings.add("ball", rows.bouncing_ball_columns(view, rallies, timeline, to_source))
            for track in view.tracks:
                findings.add(
                    "people", player_columns(view, track, table.side_names(view.to_pixels), timeline, to_source)
                )
            parts += rallies
        if self.spans:
            findings.add("shots", rows.ttstroke_columns(*self.spans(video), timeline))
            return findings
        for number, rally in enumerate(join_rallies(parts), 1):
            findings.add("rallies", rows.rally_columns(rally, timeline) | {"rally": number})
            played = 0
            for part in rally:
                columns = rows.shot_columns(part, self.namer(video, part.swings, part.times_s), timeline, to_source)
                columns |= {"rally": number, "shot": played + 1 + np.arange(len(part.strokes))}
                findings.add("shots", columns)
                played += len(part.strokes)
        findings.notes += [] if views else [NO_TABLE]
        return findings
