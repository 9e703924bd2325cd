"""Everything about the row that is being watched."""

import numpy as np

from shotbook.models.skeleton import BONES
from shotbook.viewer.charts import Ground
from shotbook.viewer.mirror import Mirror
from shotbook.viewer.subjects import SUBJECTS

POSES = 5


def card_of(mirror: Mirror, video: str, time_s: float, track: int | None) -> dict[str, object]:
    footage = mirror.footage(video)
    subject = SUBJECTS[sport := footage.record["sport"]]
    chosen = f"abs({subject.time} - ?) < 1e-4" + (f" and track = {track}" if track else "")
    row = next(iter(mirror.rows(f"from listed_{subject.table} where video = ? and {chosen}", video, time_s)), None)
    card = {"subject": subject, "sport": sport, "row": row, "record": footage.record}
    if not row:
        return card
    person = f"from people where track = {row.get('track') or 0} and time_s between {row['start_s']} and {row['end_s']}"
    if subject.table == "runs" and subject.ground_m:
        path = footage.database().sql(f"select x_m, y_m {person} and x_m is not null and frame % 5 = 0 order by frame")
        return card | {"ground": Ground.of(sport, subject.ground_m), "path": path.to_pylist()}
    if sport == "cricket" and row["track"]:
        poses = footage.database().sql(f"select keypoints {person} order by frame")["keypoints"].to_pylist()
        return card | {
            "poses": [_skeleton(poses[at]) for at in np.linspace(0, len(poses) - 1, min(POSES, len(poses))).astype(int)]
        }
    return card | {
        "rally": next(iter(mirror.rows("from rallies where video = ? and rally = ?", video, row.get("rally"))), None)
    }


def _skeleton(keypoints: list[list[float]]) -> str:
    """An SVG path in a square of 100."""
    points = np.array(keypoints)[:, :2]
    points = 50 + 90 * (points - (points.min(0) + points.max(0)) / 2) / max(1, np.ptp(points, axis=0).max())
    return "".join("M{:.1f} {:.1f}L{:.1f} {:.1f}".format(*points[list(bone)].ravel()) for bone in BONES)
