"""Draw rows of the tables over a frame."""

from dataclasses import dataclass
from typing import Any

import cv2
import numpy as np

from shotbook.models.skeleton import BONES
from shotbook.pipeline.columns import EDGES

CYAN, YELLOW, GREY, PINK, GREEN = (0, 230, 255), (255, 230, 0), (150, 150, 150), (255, 90, 200), (120, 255, 120)
KIT_COLOURS = {"dark": (255, 70, 70), "light": (255, 255, 255), "referee": YELLOW}
MAP_SHARE = 0.2  # Of the picture's width.
FONT = cv2.FONT_HERSHEY_SIMPLEX

Row = dict[str, Any]


def _kit_colour(person: Row) -> tuple[int, int, int]:
    return KIT_COLOURS.get(person["team"] or person["role"], GREY)


@dataclass(frozen=True)
class Sheet:
    rgb: np.ndarray
    to_source: np.ndarray

    def _pixels(self, points_px: Any) -> np.ndarray:
        return (np.reshape(points_px, (-1, 2)) / self.to_source).clip(-30_000, 30_000).round().astype(np.int32)

    def court(self, court: Row, pieces_m: np.ndarray) -> None:
        mapped = np.dstack([pieces_m, np.ones(pieces_m.shape[:2])]) @ np.reshape(court["to_pixels"], (3, 3)).T
        before = mapped[(mapped[..., 2] > 0).all(1)]
        lines = [*self._pixels(before[..., :2] / before[..., 2:]).reshape(-1, 2, 2)]
        lines += [self._pixels(court["net_px"])] if court["net_px"] else []
        cv2.polylines(self.rgb, lines, False, CYAN, 1, cv2.LINE_AA)

    def person(self, person: Row, chosen: bool) -> None:
        box, colour = self._pixels([person[edge] for edge in EDGES]), _kit_colour(person)
        if person["keypoints"]:
            points, colour = self._pixels(np.array(person["keypoints"])[:, :2]), GREEN
            thickness = 1 + int(box[1, 1] - box[0, 1]) // 300
            cv2.polylines(self.rgb, [points[list(bone)] for bone in BONES], False, colour, thickness, cv2.LINE_AA)
        cv2.rectangle(self.rgb, box[0], box[1], PINK if chosen else colour, 3 if chosen else 1)
        if label := " ".join(filter(None, ("GK" * (person["role"] == "goalkeeper"), str(person["number"] or "")))):
            self._words(label, (box[0, 0], box[0, 1] - 5), 0.5, colour)

    def plan(self, people: list[Row], pieces_m: np.ndarray) -> None:
        """The ground from above, in the bottom right corner."""
        scale = MAP_SHARE * min(self.rgb.shape[1], 2 * len(self.rgb)) / (size_m := pieces_m.max((0, 1)))[0]
        left, top = corner_px = (self.rgb.shape[1::-1] - size_m * scale - 16).astype(int)
        self.rgb[top - 6 : -10, left - 6 : -10] //= 3
        cv2.polylines(self.rgb, list((pieces_m * scale + corner_px).astype(np.int32)), False, GREY, 1, cv2.LINE_AA)
        for person in (person for person in people if person["x_m"] is not None):
            place_px = np.clip([person["x_m"], person["y_m"]], -2, size_m + 2) * scale + corner_px
            cv2.circle(self.rgb, place_px.astype(int), 3, _kit_colour(person), -1, cv2.LINE_AA)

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
        self._caption(": ".join(filter(None, (numbers, " ".join(words).replace("_", " ")))))

    def dive(self, dive: Row) -> None:
        marks = [f"{name} {dive[name]:.1f}" for name in ("execution", "score") if dive[name] is not None]
        self._caption(", ".join([dive["code"] or f"dive {dive['dive']}", *marks]))

    def _caption(self, text: str) -> None:
        self._words(text, (24, len(self.rgb) - 24), 0.9, (255, 255, 255))

    def _words(self, text: str, start_px: tuple[int, int], scale: float, colour: tuple[int, int, int]) -> None:
        (width_px, height_px), _ = cv2.getTextSize(text, FONT, scale, 2)
        (x, y), margin = map(int, start_px), round(8 * scale)
        self.rgb[max(0, y - height_px - margin) : max(0, y + margin), max(0, x - margin) : x + width_px + margin] //= 4
        cv2.putText(self.rgb, text, (x, y), FONT, scale, colour, 2, cv2.LINE_AA)
