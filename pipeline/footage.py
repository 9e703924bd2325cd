"""From a video's rows back to its pictures."""

import math
from collections import defaultdict, deque
from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property
from itertools import chain, groupby
from pathlib import Path
from typing import Any

import cv2
import numpy as np

from shotbook import ShotbookError
from shotbook.pipeline.containers import VideoError, naming
from shotbook.pipeline.corrections.log import Correction
from shotbook.pipeline.database import Database
from shotbook.pipeline.encode import write_video
from shotbook.pipeline.identity import file_key, has_changed
from shotbook.pipeline.inputs import place_at
from shotbook.pipeline.markings import markings_m
from shotbook.pipeline.overlay import Row, Sheet
from shotbook.pipeline.places import cause_of
from shotbook.pipeline.store import Record, Store
from shotbook.pipeline.video import Frame, Video, probe, read_frames

BEFORE_S, AFTER_S = 0.8, 2.0  # Round a row that is one moment.
MARGIN_S = 0.7  # Round a row that is a span.
WINDOW_S = 5  # The rows of this much video are held at once.
TRAIL_FRAMES = 8
CAPTION_S = 0.8
SAME_S = 1e-4

Pictures = Iterable[tuple[float, np.ndarray]]


def span_of(row: Mapping[str, Any]) -> tuple[float, float]:
    """What a row's clip shows."""
    if row.get("start_s") is None:
        return max(0, row["time_s"] - BEFORE_S), row["time_s"] + AFTER_S
    return max(0, row["start_s"] - MARGIN_S), row["end_s"] + MARGIN_S


class Footage:
    def __init__(self, store: Store, record: Record, entries: Mapping[str, Sequence[Correction]]) -> None:
        self.store, self.record, self.entries = store, record, entries
        self.source, self.still = place_at(record["source"]), record["frames"] == 1

    @cached_property
    def video(self) -> Video:
        try:
            if has_changed(self.source, self.record["stamp"], self.record["fingerprint"]):
                raise VideoError("it has changed since it was analysed")
            return probe(self.source)
        except (OSError, VideoError) as error:
            raise ShotbookError(f"{self.source}: {cause_of(error) if isinstance(error, OSError) else error}") from error

    def database(self) -> Database:
        return Database(self.store, [file_key(self.record["video"])], self.entries)

    def pictures(
        self, start_s: float = 0, end_s: float = math.inf, drawn: bool = True, track: int | None = None
    ) -> Pictures:
        """At the working size. `track` is somebody to pick out."""
        frames = read_frames(self.video, start_s, end_s)
        return self._drawn(frames, start_s, track) if drawn else ((frame.time_s, frame.rgb()) for frame in frames)

    def _drawn(self, frames: Iterable[Frame], start_s: float, track: int | None) -> Pictures:
        database, trail = self.database(), deque[list[Row]](maxlen=TRAIL_FRAMES)
        for number, window in groupby(frames, lambda frame: (frame.time_s - start_s) // WINDOW_S):
            first_s, last_s = start_s + number * WINDOW_S - SAME_S, start_s + (number + 1) * WINDOW_S + SAME_S
            within = f"time_s between {first_s} and {last_s}"
            people, balls = (
                _by_time(database.sql(f"from {name} where {within}").to_pylist()) for name in ("people", "ball")
            )
            shots, dives, courts = (
                database.sql(sql).to_pylist()
                for sql in (
                    f"from shots where time_s between {first_s - CAPTION_S} and {last_s} order by time_s",
                    f"from dives where start_s < {last_s} and end_s > {first_s}",
                    f"""from courts where time_s < {last_s} and time_s >=
                    (select coalesce(max(time_s), 0) from courts where time_s < {first_s}) order by time_s""",
                )
            )
            for frame in window:
                sheet, now_s = Sheet(frame.rgb(), self.video.to_source), frame.time_s + SAME_S
                shown = people[round(frame.time_s, 4)]
                for court in [court for court in courts if court["time_s"] <= now_s][-1:]:
                    if now_s - court["time_s"] < (court["last_frame"] - court["frame"] + 0.5) / self.video.header_fps:
                        sheet.court(court, pieces_m := markings_m(self.record["sport"], court["size_m"]))
                        if shown and not shown[0]["keypoints"]:
                            sheet.plan(shown, pieces_m)
                recent = [shot for shot in shots if 0 <= now_s - shot["time_s"] < CAPTION_S][-1:]
                chosen = [track, *(shot["track"] for shot in recent if now_s - shot["time_s"] < CAPTION_S / 4)]
                for person in shown:
                    sheet.person(person, person["track"] in chosen)
                trail.appendleft(balls[round(frame.time_s, 4)])
                for age, seen in enumerate(trail):
                    for ball in seen:
                        sheet.ball(ball, age)
                for shot in recent:
                    sheet.shot(shot)
                for dive in (dive for dive in dives if dive["start_s"] <= now_s <= dive["end_s"]):
                    sheet.dive(dive)
                yield frame.time_s, sheet.rgb

    @property
    def suffix(self) -> str:
        return ".png" if self.still else ".mp4"

    def write(self, path: Path, start_s: float = 0, end_s: float = math.inf, drawn: bool = True) -> None:
        pictures = iter(self.pictures(start_s, end_s, drawn))
        with naming(self.source):
            if (first := next(pictures, None)) is None:
                raise VideoError(f"it has no picture at {start_s:.1f} s")
            if self.still:
                path.write_bytes(cv2.imencode(".png", first[1][..., ::-1])[1].tobytes())
            else:
                write_video(
                    path, ((time_s - first[0], rgb) for time_s, rgb in chain([first], pictures)), self.video.header_fps
                )


def _by_time(rows: list[Row]) -> dict[float, list[Row]]:
    """Not by frame, as damage leaves gaps in the frames' numbers."""
    found = defaultdict(list)
    for row in rows:
        found[round(row["time_s"], 4)].append(row)
    return found
