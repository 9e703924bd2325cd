"""Model-label footage: boxes on a few frames, and poses followed from them."""

from itertools import islice
from pathlib import Path

import cv2
import numpy as np
from rich.progress import track

from shotbook.models.skeleton import box_around
from shotbook.pipeline.video import Video, read_frames
from shotbook.tune.labels.coco import CocoWriter
from shotbook.tune.labels.groups import group_of_file
from shotbook.tune.labels.videos import probe_labelled
from shotbook.tune.teachers import BoxTeacher, PoseTeacher

FOLLOWED_S = 0.5
FOLLOW_EVERY_S = 0.095
POSED_PER_PICTURE = 4
MIN_POSED_HEIGHT_PX = 55


def label_footage(files: list[Path], out: Path, blazepose: Path, pictures: int) -> int:
    box_teacher, pose_teacher = BoxTeacher(), PoseTeacher(blazepose)
    writer = CocoWriter(out, "Model-labelled by DETR and BlazePose")
    for position in track((np.arange(pictures) + 0.5) * len(files) / pictures, "Labelling"):
        path = files[int(position)]
        video = probe_labelled(path)
        start_s = position % 1 * max(0, video.duration_s - FOLLOWED_S)
        shown = _pictures(video, start_s)
        if not shown:
            continue
        people, rackets = box_teacher(shown[0])
        writer.add_picture(shown[0], group_of_file(path))
        for racket in rackets:
            writer.add_box(racket, racket=True)
        followed = []
        for rank, box in enumerate(_athletes_first(people, shown[0].shape[1])):
            worth_posing = rank < POSED_PER_PICTURE and box[3] - box[1] > MIN_POSED_HEIGHT_PX
            pose = pose_teacher.from_box(shown[0], box) if worth_posing else None
            if pose and _fills(pose[0], box):
                followed.append(pose[1])
                writer.add_box(box, keypoints=pose[0])
            else:
                writer.add_box(box)
        for rgb in shown[1:]:
            poses = [pose for anchors in followed if (pose := pose_teacher.follow(rgb, anchors))]
            followed = [anchors for _, anchors in poses]
            if poses:
                writer.add_picture(rgb, group_of_file(path), all_people_boxed=False)
            for points, _ in poses:
                writer.add_box(box_around(points), keypoints=points)
    writer.save()
    return len(writer.images)


def _pictures(video: Video, start_s: float) -> list[np.ndarray]:
    step = max(1, round(FOLLOW_EVERY_S * video.header_fps))
    frames = islice(read_frames(video, start_s, start_s + FOLLOWED_S), 0, None, step)
    # Enlarging a small source more than twice shows the teachers nothing new.
    scale = min(1.0, 2 * video.to_source[0])
    return [cv2.resize(frame.rgb(), None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA) for frame in frames]


def _athletes_first(boxes_px: np.ndarray, width_px: int) -> np.ndarray:
    """Tall people near the middle of the picture come first."""
    off_centre = np.abs((boxes_px[:, 0] + boxes_px[:, 2]) / width_px - 1)
    return boxes_px[np.argsort((boxes_px[:, 1] - boxes_px[:, 3]) * (1 - off_centre))]


def _fills(points_px: np.ndarray, box_px: np.ndarray) -> bool:
    """Whether a pose is that of the boxed person, not of a neighbour or half a body."""
    return bool(np.abs(box_around(points_px) - box_px).max() < 0.25 * (box_px[2:] - box_px[:2]).max())
