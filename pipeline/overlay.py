"""Draw a video's rows over its frames."""

import math
from collections import defaultdict, deque
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import cv2
import numpy as np

from shotbook.models.skeleton import BONES
from shotbook.pipeline.archive import source_of
from shotbook.pipeline.badminton.court import LINES_M
from shotbook.pipeline.containers import VideoError
from shotbook.pipeline.encode import write_video
from shotbook.pipeline.geometry import project
from shotbook.pipeline.identity import has_changed
from shotbook.pipeline.places import LocalPlace
from shotbook.pipeline.store import Record, Store
from shotbook.pipeline.video import probe, read_frames

MARKINGS_M = {"badminton": LINES_M}
OUTLINE = np.array([[(0, 0), (1, 0), (1, 1), (0, 1), (0, 0)]])
TRAIL_FRAMES = 8
CAPTION_S = 0.6
CYAN, YELLOW, GREY, PINK, GREEN = (
    (0, 230, 255),
    (255, 230, 0),
    (150, 150, 150),
    (255, 90, 200),
    (120, 255, 120),
)


Row = dict[str, Any]


@dataclass(frozen=True)
class Sheet:
    rgb: np.ndarray
    to_source: np.ndarray

    def _pixels(self, points_px: Any) -> np.ndarray:
        return (np.reshape(points_px, (-1, 2)) / self.to_source).round().astype(np.int32)

    def court(self, court: Row, lines_m: np.ndarray) -> None:
        lines = [*project(np.reshape(court["to_pixels"], (3, 3)), lines_m), court["net_px"]]
        cv2.polylines(self.rgb, [self._pixels(line) for line in lines if line is not None], False, CYAN, 1, cv2.LINE_AA)

    def person(self, person: Row, hitting: bool) -> None:
        points = self._pixels(np.array(person["keypoints"])[:, :2])
        box = self._pixels([person[f"{edge}_px"] for edge in ("left", "top", "right", "bottom")])
        thickness = 1 + int(box[1, 1] - box[0, 1]) // 300
        cv2.polylines(self.rgb, [points[list(bone)] for bone in BONES], False, GREEN, thickness, cv2.LINE_AA)
        cv2.rectangle(self.rgb, box[0], box[1], PINK if hitting else GREEN, 3 if hitting else 1)

    def ball(self, ball: Row, age: int) -> None:
        if ball["x_px"] is not None:
            colour = PINK if ball["bounce"] else YELLOW if ball["observed"] else GREY
            cv2.circle(self.rgb, self._pixels([ball["x_px"], ball["y_px"]])[0], 2 if age else 9, colour, 2, cv2.LINE_AA)

    def shot(self, shot: Row) -> None:
        for name, colour in (("hitter", PINK), ("defender", GREEN), ("landing", YELLOW)):
            if None not in (point_px := [shot[f"{name}_{axis}_px"] for axis in "xy"]):
                cv2.drawMarker(self.rgb, self._pixels(point_px)[0], colour, cv2.MARKER_TILTED_CROSS, 14, 2)
        speed = shot["speed_kmh"] and f"{shot['speed_kmh']:.0f} km/h"
        words = filter(None, (shot["hitter"], shot["backhand"] and "backhand", shot["subtype"] or shot["type"], speed))
        numbers = ", ".join(f"{name} {shot[name]}" for name in ("rally", "shot") if shot[name])
        caption = f"{numbers}: {' '.join(words)}" if numbers else " ".join(words)
        (width_px, _), _ = cv2.getTextSize(caption, cv2.FONT_HERSHEY_SIMPLEX, 1, 2)
        self.rgb[-60:-10, 14 : 34 + width_px] //= 4
        cv2.putText(self.rgb, caption, (24, len(self.rgb) - 24), cv2.FONT_HERSHEY_SIMPLEX, 1, PINK, 2, cv2.LINE_AA)


def write_overlay(store: Store, record: Record, path: Path) -> None:
    """At the working size: a picture if `path` ends in .png, and otherwise a video."""
    video = probe(source_of(record))
    if has_changed(video.file, record["stamp"], record["fingerprint"]):
        raise VideoError("it has changed since it was analysed")
    rows: dict[tuple[str, float], list[Row]] = defaultdict(list)  # By time, as damage leaves gaps in the frames.
    for table in ("courts", "people", "ball", "shots"):
        for row in store.dataset(table, [record]).to_table().to_pylist():
            rows[table, round(row["time_s"], 4)].append(row)

    def pictures() -> Iterator[tuple[float, np.ndarray]]:
        court, shot, court_frames, trail = None, None, 0, deque[list[Row]](maxlen=TRAIL_FRAMES)
        for frame in read_frames(video):
            sheet, at = Sheet(frame.rgb(), video.to_source), round(frame.time_s, 4)
            for court in rows.get(("courts", at), ()):
                court_frames = court["last_frame"] - court["frame"] + 1
            if court and (court_frames := court_frames - 1) >= 0:
                sheet.court(court, MARKINGS_M.get(record["sport"], OUTLINE * court["size_m"]))
            shot = next(iter(rows.get(("shots", at), ())), shot)
            since_s = frame.time_s - shot["time_s"] if shot else math.inf
            for person in rows.get(("people", at), ()):
                sheet.person(
                    person, hitting=bool(shot and shot["track"] == person["track"] and since_s < CAPTION_S / 3)
                )
            trail.appendleft(rows.get(("ball", at), []))
            for age, balls in enumerate(trail):
                for ball in balls:
                    sheet.ball(ball, age)
            if shot and since_s < CAPTION_S:
                sheet.shot(shot)
            yield frame.time_s, sheet.rgb

    if path.suffix == ".png":
        LocalPlace(path).write(cv2.imencode(".png", next(pictures())[1][..., ::-1])[1].tobytes())
    else:
        write_video(path, pictures(), video.header_fps)
