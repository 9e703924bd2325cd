"""Train football's detector on crops in which people are from 18 to 150 px high."""

from typing import Any, ClassVar

import cv2
import numpy as np
import timm
import torch
from torch import nn
from torchvision.ops import generalized_box_iou_loss

from shotbook.models.device import Device
from shotbook.models.footballers import EDGES, HEATS, ROLES, STRIDE_PX, boxes_at
from shotbook.models.layers import BACKBONE, from_rgb
from shotbook.models.weights import Weights
from shotbook.pipeline.football import BALL
from shotbook.pipeline.football.detect import Detector
from shotbook.pipeline.football.pitch import grassy
from shotbook.pipeline.football.seen import FRESH_SCORE
from shotbook.pipeline.pictures import warp
from shotbook.tune.football.crowding import cut_sprites, far_edge_px, huddle
from shotbook.tune.football.decoys import draw_ball, paint_spot, stamp_logo
from shotbook.tune.football.labels import find_boxes
from shotbook.tune.football.typefaces import font_typefaces
from shotbook.tune.labels.pictures import Picture
from shotbook.tune.metrics import Counts, box_counts
from shotbook.tune.recipes.augment import recolour
from shotbook.tune.recipes.base import Batch, Recipe, Sources, balanced_chances
from shotbook.tune.space import Range, Space
from shotbook.tune.validation import Validation

CROP_PX = 160
CELLS = CROP_PX // STRIDE_PX
KEPT_PICTURES = 400  # Decoded, by each sampler.
MOST_SPRITES = 5000


class FootballersRecipe(Recipe):
    learns_from = "football pictures with boxes"
    metric, maximises = "f1", True
    samples_quickly = True
    steps = 9000
    batch_size = 16
    learning_rate = 2e-3
    space: ClassVar[Space] = {"huddle_share": Range(0.1, 0.7)}
    huddle_share = 0.55
    edge_share = 0.2
    logo_share, spot_share, ball_share = 0.35, 0.3, 0.35

    @staticmethod
    def find(sources: Sources) -> list[Picture]:
        return find_boxes(sources.roots)

    def __init__(self, items: list[Picture], sources: Sources) -> None:
        self.pictures, self.totals, self.decoded = items, balanced_chances(items).cumsum(), dict[int, np.ndarray]()
        self.faces, self.sprites = font_typefaces([]), list[tuple[np.ndarray, int]]()
        for index in np.random.default_rng(0).permutation(len(items)):
            if len(self.sprites) < MOST_SPRITES:
                self.sprites += cut_sprites(items[index].rgb(), items[index].boxes_px)

    def initialise(self, network: Any) -> None:
        """From the half of each of the backbone's layers that has the largest gains."""
        whole, reading = timm.create_model(BACKBONE, pretrained=True).get_submodule, torch.arange(3)
        kept = _inherit(network.stages[0][:2], (whole("conv1"), whole("bn1")), reading)
        for number, stage in enumerate(network.stages, 1):
            ours, theirs = stage[-1], whole(f"layer{number}.0")
            inner = _inherit((ours.conv1, ours.bn1), (theirs.conv1, theirs.bn1), kept)
            if ours.downsample:
                kept = _inherit(ours.downsample, theirs.downsample, kept)
            _inherit((ours.conv2, ours.bn2), (theirs.conv2, theirs.bn2), inner, kept)

    def sample(self, rng: np.random.Generator) -> dict[str, np.ndarray]:
        picture = self.pictures[index := self.draw(rng)]
        if (rgb := self.decoded.get(index)) is None:
            rgb = picture.rgb()
            self.decoded |= {index: rgb} if len(self.decoded) < KEPT_PICTURES else {}
        boxes, anchor = picture.boxes_px.copy(), None
        heights_px, balls = boxes[:, 3] - boxes[:, 1], boxes[:, 4] == BALL
        usual_px = np.median(heights_px[~balls]) if (~balls).any() else len(rgb) / 20
        scale = np.clip(np.exp(rng.normal(np.log(52), 0.42)), 18, 150) / usual_px
        centre_px, aim = rng.random(2) * rgb.shape[1::-1], rng.random()
        if len(aimed := np.flatnonzero(balls if aim < 0.2 else ~balls & (aim < 0.75))):
            centre_px = boxes[anchor := rng.choice(aimed), :4].reshape(2, 2).mean(0)
            centre_px = centre_px + rng.uniform(-0.35, 0.35, 2) * CROP_PX / scale
        if (edge_px := far_edge_px(rgb, rng) if rng.random() < self.edge_share else None) is not None:
            centre_px, anchor = edge_px + rng.uniform(-0.25, 0.25, 2) * CROP_PX / scale, None
        scales = scale * np.array([rng.choice([-1, 1]) * np.exp(rng.normal(0, 0.08)), 1])
        crop = warp(rgb, np.c_[np.diag(scales), CROP_PX / 2 - scales * (centre_px - 0.5) - 0.5], (CROP_PX, CROP_PX))
        corners = (boxes[:, :4].reshape(-1, 2, 2) - centre_px) * scales + CROP_PX / 2
        boxes[:, :4] = np.sort(corners, axis=1).reshape(-1, 4)
        boxes = self._with_decoys(crop, boxes, usual_px * scale, rng)
        if anchor is not None and not balls[anchor] and self.sprites and rng.random() < self.huddle_share:
            boxes = np.r_[boxes, huddle(crop, boxes[anchor], self.sprites, rng)]
        if edge_px is not None and self.sprites:
            feet_px = (edge_px - centre_px) * scales + CROP_PX / 2
            beside_px = np.tile(feet_px, 2) - (0, usual_px * scale * rng.uniform(1, 1.5), 0, 0)
            boxes = np.r_[boxes, huddle(crop, beside_px, self.sprites, rng)]
        if rng.random() < 0.15:  # As in a pan.
            crop = cv2.blur(crop, (int(rng.integers(1, 5)) * 2 + 1, 1))
        if rng.random() < 0.3:
            crop = cv2.addWeighted(crop, 2, cv2.GaussianBlur(crop, (0, 0), 1.5), -1, 0)
        return {"rgb": recolour(crop, rng, hue_share=0.1), **_targets(boxes)}

    def _with_decoys(
        self, crop: np.ndarray, boxes: np.ndarray, person_px: float, rng: np.random.Generator
    ) -> np.ndarray:
        """Draws on the crop. A logo goes only where it hides nobody."""
        spot_px, ball_px = rng.uniform(4, CROP_PX - 4, (2, 2))
        if rng.random() < self.spot_share and grassy(crop[*spot_px[::-1].astype(int)]):
            paint_spot(crop, spot_px, person_px, rng)
        if rng.random() < self.logo_share:
            clean = crop.copy()
            stamp_logo(crop, self.faces, rng)
            for left, top, right, bottom in boxes[:, :4].clip(0).astype(int):
                if (crop[top:bottom, left:right] != clean[top:bottom, left:right]).any():
                    crop[:] = clean
        if rng.random() < self.ball_share and (grassy(crop[*ball_px[::-1].astype(int)]) or rng.random() < 0.05):
            return np.r_[boxes, [np.r_[draw_ball(crop, ball_px, person_px, rng), BALL]]]
        return boxes

    def loss(self, network: Any, batch: Batch) -> torch.Tensor:
        output = network(from_rgb(batch["rgb"], batch["rgb"].device.type))
        logits, heats = output[:, HEATS], batch["heats"]
        peaks, chances = heats == 1, logits.sigmoid()
        missed = (1 - chances) ** 2 * nn.functional.softplus(-logits)
        false = (1 - heats) ** 4 * chances**2 * nn.functional.softplus(logits)
        index, y, x = batch["shares"].nonzero().T
        cells, boxes, shares = output[index, :, y, x], batch["boxes"][index, y, x], batch["shares"][index, y, x]
        misplaced = generalized_box_iou_loss(boxes_at(torch.stack([x, y], 1), cells[:, EDGES]), boxes[:, :4])
        misnamed = nn.functional.cross_entropy(cells[:, ROLES], boxes[:, 4].long(), ignore_index=BALL, reduction="none")
        total = torch.where(peaks, missed, false).sum() + (shares * (3 * misplaced + 0.5 * misnamed)).sum()
        return total / peaks.sum().clamp(min=1)

    def validate(self, weights: Weights, device: Device) -> Validation:
        find, counts = Detector(weights, device), Counts()
        for picture in self.pictures[:100]:
            people, boxes_px = find(picture.rgb())[0], picture.boxes_px
            counts += box_counts(people[people[:, 4] > FRESH_SCORE], boxes_px[boxes_px[:, 4] != BALL])
        return Validation(counts.figures())


@torch.no_grad()
def _inherit(ours: Any, theirs: Any, inputs: torch.Tensor, outputs: torch.Tensor | None = None) -> torch.Tensor:
    """Copy some channels of a convolution and its batch norm, and return which."""
    (layer, norm), (their_layer, their_norm) = ours, theirs
    outputs = their_norm.weight.abs().topk(layer.out_channels).indices if outputs is None else outputs
    # The norm undoes any scale, and at the backbone's own the filters would move too slowly to make up for the rest.
    layer.weight.copy_(nn.functional.normalize(their_layer.weight[outputs][:, inputs], dim=(1, 2, 3)))
    norm.weight.copy_(their_norm.weight[outputs])
    norm.bias.copy_(their_norm.bias[outputs])
    return outputs


def _targets(boxes: np.ndarray) -> dict[str, np.ndarray]:
    """A heatmap for people and one for the ball; and for each cell near a peak, its box and its share of the box."""
    heats, shares = np.zeros((2, CELLS, CELLS), "f4"), np.zeros((CELLS, CELLS), "f4")
    owners, nearest = np.zeros((CELLS, CELLS, 5), "f4"), np.full((CELLS, CELLS), 0.2)
    inside = boxes[:, :4].clip(0, CROP_PX)
    sizes_px = inside[:, 2:] - inside[:, :2]
    kept = sizes_px.prod(1) > 0.3 * (boxes[:, 2:4] - boxes[:, :2]).prod(1)
    for box_px, size_px, kind in zip(inside[kept], sizes_px[kept], boxes[kept, 4]):
        peak, spread = (box_px[:2] + box_px[2:]) / 2 // STRIDE_PX, (size_px / STRIDE_PX * (0.16, 0.1)).clip(0.6)
        across, down = np.exp(-0.5 * ((np.arange(CELLS)[:, None] - peak) / spread) ** 2).T
        heat = np.outer(down, across)
        np.maximum(heats[int(kind == BALL)], heat, out=heats[int(kind == BALL)])
        own = heat > nearest
        owners[own], shares[own], nearest[own] = (*box_px, kind), heat[own] / heat[heat > 0.2].sum(), heat[own]
    return {"heats": heats, "boxes": owners, "shares": shares}
