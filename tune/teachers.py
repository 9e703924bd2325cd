"""Large models that label footage for our small ones. `analyze` never needs them."""

import sys
from pathlib import Path

import cv2
import numpy as np
import torch

from shotbook.models.device import best_device

DETR = "facebook/detr-resnet-50"
BLAZEPOSE_TO_OURS = [0, 2, 5, 7, 8, 11, 12, 13, 14, 15, 16, 23, 24, 25, 26, 27, 28, 29, 30, 31, 32]


class BoxTeacher:
    """DETR, for people and rackets."""

    def __init__(self) -> None:
        from transformers import DetrForObjectDetection

        self.device = best_device()
        self.network = DetrForObjectDetection.from_pretrained(DETR).eval().to(self.device.name)

    @torch.inference_mode()
    def __call__(self, rgb: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """People and rackets, each as rows of left, top, right, bottom, surest first."""
        pixels = (torch.from_numpy(rgb) / 255 - torch.tensor([0.485, 0.456, 0.406])) / 0.226
        with self.device.autocast():
            output = self.network(pixel_values=pixels.permute(2, 0, 1)[None].to(self.device.name))
            hidden = output.last_hidden_state
        # Box corners need more digits than half precision has.
        centres, sizes = self.network.bbox_predictor(hidden.float())[0].sigmoid().cpu().split(2, dim=1)
        boxes = torch.cat([centres - sizes / 2, centres + sizes / 2], 1) * torch.tensor(rgb.shape[1::-1] * 2)
        chances = output.logits[0].float().softmax(-1).cpu()

        def kept(name: str, threshold: float) -> np.ndarray:
            from torchvision.ops import nms

            scores = chances[:, self.network.config.label2id[name]]
            order = nms(boxes, scores, 0.55)
            return boxes[order[scores[order] > threshold]].numpy()

        return kept("person", 0.7), kept("tennis racket", 0.6)


class PoseTeacher:
    """BlazePose's landmark model. It sees a square centred on the hips, turned so that the trunk points up."""

    SIDE_PX = 256

    def __init__(self, tflite: Path) -> None:
        sys.modules["openvino_telemetry"] = None  # type: ignore[assignment]  # Or the import reports home.
        import openvino

        settings = {"INFERENCE_NUM_THREADS": torch.get_num_threads(), "INFERENCE_PRECISION_HINT": "f32"}
        self.network = openvino.Core().compile_model(str(tflite), "CPU", settings)

    def from_box(self, rgb: np.ndarray, box_px: np.ndarray) -> tuple[np.ndarray, np.ndarray] | None:
        centre = (box_px[:2] + box_px[2:]) / 2
        return self.follow(rgb, np.stack([centre, centre - [0, 0.55 * (box_px[2:] - box_px[:2]).max()]]))

    def follow(self, rgb: np.ndarray, anchors_px: np.ndarray) -> tuple[np.ndarray, np.ndarray] | None:
        """The 21 points and the next anchors (hips, and above the head), or None where two looks disagree."""
        looks = []
        for _ in range(3):
            points, anchors_px, presence = self._look(rgb, anchors_px)
            looks.append(points)
        size_px = np.ptp(points, axis=0).max()
        if presence < 0.9 or np.linalg.norm(looks[1] - looks[2], axis=1).mean() > 0.03 * size_px:
            return None
        points = (looks[1] + looks[2]) / 2
        points[((points < 0) | (points >= rgb.shape[1::-1])).any(axis=1)] = np.nan
        return (points, anchors_px) if np.isfinite(points).mean() > 0.5 else None

    def _look(self, rgb: np.ndarray, anchors_px: np.ndarray) -> tuple[np.ndarray, np.ndarray, float]:
        down = (anchors_px[0] - anchors_px[1]) * 2.5 / self.SIDE_PX
        axes = np.array([[down[1], down[0]], [-down[0], down[1]]])
        to_picture = np.c_[axes, anchors_px[0] - axes @ np.full(2, self.SIDE_PX / 2)]
        crop = cv2.warpAffine(rgb, to_picture, (self.SIDE_PX,) * 2, flags=cv2.WARP_INVERSE_MAP | cv2.INTER_LINEAR)
        outputs = {value.size: value for value in self.network(crop[None].astype(np.float32) / 255).values()}
        points = outputs[195].reshape(39, 5)[:, :2] @ axes.T + to_picture[:, 2]
        return points[BLAZEPOSE_TO_OURS], points[33:35], outputs[1].item()
