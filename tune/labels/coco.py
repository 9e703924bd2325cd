"""Read and write COCO sets of pictures with boxes and keypoints."""

import json
from collections import defaultdict
from collections.abc import Iterator
from os.path import commonpath
from pathlib import Path
from typing import Any

import cv2
import numpy as np

from shotbook import ShotbookError
from shotbook.models.detector import PERSON
from shotbook.models.skeleton import COCO_POINTS, KEYPOINTS
from shotbook.tune.labels.groups import group_of_file
from shotbook.tune.labels.pictures import Picture, kind_of

NAME_WORDS = ("annotation", "coco", "keypoints", "instances")  # A JSON file with one in its name or folder's is a set.


def find_coco(files: list[Path]) -> Iterator[Picture]:
    named = defaultdict(list)
    for path in files:
        named[path.name].append(path)
    for path in files:
        if path.suffix.lower() == ".json" and any(
            word in f"{path.parent.name}/{path.name}".lower() for word in NAME_WORDS
        ):
            yield from _read_set(path, named)


def _read_set(path: Path, named: dict[str, list[Path]]) -> Iterator[Picture]:
    place = "not COCO annotations"
    try:
        content = json.loads(path.read_bytes())
        images, categories = ({row["id"]: row for row in content[name]} for name in ("images", "categories"))
        if PERSON not in (kind_of(category["name"]) for category in categories.values()):
            return
        boxes, poses, crowded = defaultdict(list), defaultdict(list), set()
        for number, row in enumerate(content["annotations"], 1):
            place = f"annotation {number}"
            if row["image_id"] not in images or row["category_id"] not in categories:
                raise ValueError("its image_id or category_id is not in the file's lists")
            if (kind := kind_of((category := categories[row["category_id"]])["name"])) is None:
                continue
            if (box := np.array(row["bbox"], float)).shape != (4,) or not np.isfinite(box).all() or min(box[2:]) < 0:
                raise ValueError("bbox must be left, top, width and height")
            boxes[row["image_id"]].append(corners := np.r_[box[:2], box[:2] + box[2:], kind])
            if kind == PERSON and any(row.get("keypoints") or []):
                poses[row["image_id"]].append((corners[:4], _points(row["keypoints"], category.get("keypoints"))))
            crowded.update([row["image_id"]] if row.get("iscrowd") else [])
        for number, (key, image) in enumerate(images.items(), 1):
            place = f"image {number}"
            picture = _nearest(path, image["file_name"], named)
            yield Picture(
                picture,
                image.get("group") or group_of_file(picture),
                np.reshape(boxes[key], (-1, 5)),
                poses[key],
                image.get("all_people_boxed", True) and key not in crowded,
                str(content.get("info", {}).get("description")).startswith("Model-labelled"),
            )
    except (ValueError, KeyError, TypeError, AttributeError) as error:
        raise ShotbookError(
            f"{path}, {place}: {f'it lacks {error}' if isinstance(error, KeyError) else error}"
        ) from error


def _nearest(path: Path, file_name: str, named: dict[str, list[Path]]) -> Path:
    """Tools put the pictures beside the file, in `images/`, or in a folder beside its own."""
    parts = file_name.replace("\\", "/").split("/")

    def closeness(picture: Path) -> tuple[int, ...]:
        shared_end = sum(picture.parts[-count:] == tuple(parts[-count:]) for count in range(1, len(parts) + 1))
        return len(Path(commonpath([path, picture])).parts), shared_end, picture.parent.name in path.stem

    found = sorted((picture for picture in named[parts[-1]] if path.parent.parent in picture.parents), key=closeness)
    if not found or (len(found) > 1 and closeness(found[-1]) == closeness(found[-2])):
        raise ValueError(f"{'several pictures are' if found else 'no picture is'} called {file_name}")
    return found[-1]


def _points(numbers: list[float], names: list[str] | None) -> np.ndarray:
    """By their names, where those are ours, as tools number the points in the order that they were drawn."""
    if len(numbers) % 3:
        raise ValueError("keypoints must be x, y and visibility for each point")
    given, points = np.array(numbers, float).reshape(-1, 3), np.full((len(KEYPOINTS), 2), np.nan)
    spelt = [str(name).casefold().replace(" ", "_").replace("-", "_") for name in names or []]
    if not set(spelt) & set(KEYPOINTS[1:]):
        spelt = list(KEYPOINTS[: len(given)]) if len(given) in (COCO_POINTS, len(KEYPOINTS)) else []
    if len(given) not in (len(spelt), min(len(spelt), COCO_POINTS)):
        raise ValueError(f"it has {len(given)} keypoints; they must be COCO's 17, or have its names in the category")
    for name, (x, y, visibility) in zip(spelt, given):
        if name in KEYPOINTS and visibility > 0:
            points[KEYPOINTS.index(name)] = x, y
    return points


class CocoWriter:
    """Collects `images/` and `annotations.json`. Each image also records its `group`, for hold-outs."""

    def __init__(self, folder: Path, description: str) -> None:
        (folder / "images").mkdir(parents=True, exist_ok=True)
        self.folder = folder
        self.description = description
        self.images: list[dict[str, Any]] = []
        self.annotations: list[dict[str, Any]] = []

    def add_picture(self, rgb: np.ndarray, group: str, *, all_people_boxed: bool = True) -> None:
        name = f"{len(self.images):06d}.jpg"
        cv2.imwrite(str(self.folder / "images" / name), rgb[..., ::-1], [cv2.IMWRITE_JPEG_QUALITY, 92])
        self.images.append(
            {"id": len(self.images), "file_name": name, "width": rgb.shape[1], "height": rgb.shape[0]}
            | {"group": group, "all_people_boxed": all_people_boxed}
        )

    def add_box(self, box_px: np.ndarray, *, racket: bool = False, keypoints: np.ndarray | None = None) -> None:
        """Add to the last picture. The box is left, top, right, bottom; unknown keypoints are NaN."""
        row = {
            "id": len(self.annotations),
            "image_id": len(self.images) - 1,
            "category_id": 2 if racket else 1,
            "bbox": np.r_[box_px[:2], box_px[2:] - box_px[:2]].astype(float).round(1).tolist(),
        }
        if keypoints is not None:
            flagged = np.c_[np.nan_to_num(keypoints), 2 * np.isfinite(keypoints[:, 0])]
            row["keypoints"] = flagged.astype(float).round(1).ravel().tolist()
        self.annotations.append(row)

    def save(self) -> None:
        categories = [{"id": 1, "name": "person", "keypoints": KEYPOINTS}, {"id": 2, "name": "racket"}]
        content = {"info": {"description": self.description}, "categories": categories}
        content_with_rows = content | {"images": self.images, "annotations": self.annotations}
        (self.folder / "annotations.json").write_text(json.dumps(content_with_rows))
