"""A figure's outline from its skeleton and its colours, even where no network takes it for a person."""

import cv2
import numpy as np

from ..media.colour import Picture
from . import skeleton as s

_TRUNK = [*s.SHOULDERS, *s.HIPS[::-1]]
_THIN, _WIDE = 0.015, 0.35  # torso lengths from the bones: surely the figure, and surely not
_BINS = 12, 32, 32


def figure(pose: np.ndarray, width: int, height: int, thickness: float) -> np.ndarray:
    """uint8: the trunk, the middle of the head, and lines this thick along the bones in view. `pose` is [33, 3]."""
    canvas, points = np.zeros((height, width), np.uint8), pose[:, :2].round().clip(-9999, 9999).astype(np.int32)
    bones = [points[list(bone)] for bone in s.BONES if pose[bone, 2].min() > 0.5]
    neck = np.array([points[s.NOSE], points[list(s.SHOULDERS)].mean(0)], np.int32)
    cv2.polylines(canvas, [*bones, neck], False, 255, max(round(thickness), 1))
    for part in (_TRUNK, list(s.HEAD)):
        cv2.fillConvexPoly(canvas, cv2.convexHull(points[part]), 255)
    return canvas


def silhouette(picture: Picture, pose: np.ndarray, prior: np.ndarray | None = None) -> np.ndarray:
    """Logits. Near the bones, a pixel belongs to the figure if its colour is commoner on them than further away.

    `prior`, a network's logits, says what is near in place of the distance.
    """
    height, width = picture.shape[:2]
    torso = s.torso_length(pose[:, :2])
    core = figure(pose, width, height, 2 * _THIN * torso)
    head = pose[list(s.HEAD), :2].mean(0)
    crown = np.linalg.norm(head - pose[list(s.SHOULDERS), :2].mean(0))
    body = figure(np.maximum(pose, (-np.inf, -np.inf, 1)), width, height, 1)
    cv2.circle(body, head.round().astype(int).tolist(), round(crown / 2), 255, -1)
    away = cv2.distanceTransform(cv2.bitwise_not(body), cv2.DIST_L2, 3) / (_WIDE * torso + 1e-6)
    nearness = 1 - 2 * away - 20 * (away - 1).clip(0) if prior is None else prior.clip(None, 3)
    around = (away > 1) & (away < 3) & (nearness < 0)
    inside, near, outside = (likelihood(picture, where) for where in (core, away < 1, around))
    logits = np.log(inside / (outside + 0.3 * near)).clip(-4, 3) + nearness  # the room may have other colours close by
    logits = np.where(core > 0, 6, logits)
    labels = cv2.connectedComponents((logits > 0).astype(np.uint8))[1]
    return (
        np.where(np.isin(labels, np.unique(labels[core > 0])), logits, -np.abs(logits)).clip(-9, 9).astype(np.float32)
    )


def likelihood(picture: Picture, where: np.ndarray) -> np.ndarray:
    """How common each pixel's colour is under the mask `where`."""
    counts = cv2.calcHist([picture], [0, 1, 2], where.astype(np.uint8), _BINS, [0, 256] * 3)
    bins = picture.astype(np.int32) * _BINS >> 8
    return (counts / (counts.sum() + 1) + 1e-3)[bins[..., 0], bins[..., 1], bins[..., 2]]
