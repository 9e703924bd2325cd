"""Write pictures with boxes and keypoints as a COCO set."""

import json
from pathlib import Path
from typing import Any

import cv2
import numpy as np

from shotbook.models.skeleton import KEYPOINTS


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
