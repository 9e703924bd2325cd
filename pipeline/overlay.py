"""Draw a video's rows over its frames."""

from collections import defaultdict
from collections.abc import Iterator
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
from shotbook.pipeline.identity import fingerprint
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


def write_overlay(store: Store, record: Record, path: Path) -> None:
    """At the working size: a picture if `path` ends in .png, and otherwise a video."""
    video = probe(source_of(record))
    if video.file.entry().stamp != record["stamp"] and fingerprint(video.file) != record["fingerprint"]:
        raise VideoError("it has changed since it was analysed")
    rows: dict[tuple[str, int], list[dict[str, Any]]] = defaultdict(list)
    for table in ("courts", "people", "ball", "shots"):
        for row in store.dataset(table, [record]).to_table().to_pylist():
            rows[table, row["frame"]].append(row)

    def pixels(points_px: Any) -> np.ndarray:
        return (np.reshape(points_px, (-1, 2)) / video.to_source).round().astype(np.int32)

    def pictures() -> Iterator[tuple[float, np.ndarray]]:
        court = shot = None
        for index, frame in enumerate(read_frames(video)):
            rgb = frame.rgb()
            court, shot = next(iter(rows["courts", index]), court), next(iter(rows["shots", index]), shot)
            if court and index <= court["last_frame"]:
                lines_m = MARKINGS_M.get(record["sport"], OUTLINE * court["size_m"])
                lines = [*project(np.reshape(court["to_pixels"], (3, 3)), lines_m), court["net_px"]]
                cv2.polylines(rgb, [pixels(line) for line in lines if line is not None], False, CYAN, 1, cv2.LINE_AA)
            for person in rows["people", index]:
                points = pixels(np.array(person["keypoints"])[:, :2])
                cv2.polylines(rgb, [points[list(bone)] for bone in BONES], False, GREEN, 1, cv2.LINE_AA)
                box = pixels([person[f"{edge}_px"] for edge in ("left", "top", "right", "bottom")])
                hitting = shot and shot["hitter"] == person["side"] and frame.time_s - shot["time_s"] < CAPTION_S / 3
                cv2.rectangle(rgb, box[0], box[1], PINK if hitting else GREEN, 3 if hitting else 1)
            for age in range(TRAIL_FRAMES):
                for ball in rows["ball", index - age]:
                    centre = pixels([ball["x_px"], ball["y_px"]])[0]
                    cv2.circle(rgb, centre, 2 if age else 9, YELLOW if ball["observed"] else GREY, 2, cv2.LINE_AA)
            if shot and frame.time_s - shot["time_s"] < CAPTION_S:
                for name, colour in (("hitter", PINK), ("defender", GREEN), ("landing", YELLOW)):
                    if None not in (point_px := [shot[f"{name}_{axis}_px"] for axis in "xy"]):
                        cv2.drawMarker(rgb, pixels(point_px)[0], colour, cv2.MARKER_TILTED_CROSS, 14, 2)
                speed = shot["speed_kmh"] and f"{shot['speed_kmh']:.0f} km/h"
                words = filter(
                    None, (shot["hitter"], shot["backhand"] and "backhand", shot["subtype"] or shot["type"], speed)
                )
                numbers = ", ".join(f"{name} {shot[name]}" for name in ("rally", "shot") if shot[name])
                for colour, thickness in (((0, 0, 0), 5), (PINK, 2)):
                    cv2.putText(
                        rgb, f"{numbers}: {' '.join(words)}", (24, len(rgb) - 24), 0, 1, colour, thickness, cv2.LINE_AA
                    )
            yield frame.time_s, rgb

    if path.suffix == ".png":
        LocalPlace(path).write(cv2.imencode(".png", next(pictures())[1][..., ::-1])[1].tobytes())
    else:
        write_video(path, pictures(), video.header_fps)
