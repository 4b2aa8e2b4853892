"""Stick figures, which stand in for the frames of a motion file."""

import cv2
import numpy as np

from ..tracking import skeleton
from .track import TORSO, Track

_LEFT, _RIGHT, _MIDDLE = (40, 90, 220), (220, 60, 40), (60, 60, 60)  # RGB
_TILE = 0.5  # metres between the floor's lines
_PITCH, _YAW = 0.2, 0.5  # radians: from a little above, and a little to the side of the person's first heading


def stick_figures(track: Track, rows: np.ndarray, width: int, height: int) -> np.ndarray:
    """[N, height, width, 3] RGB. The view follows the hips over a ruled floor; the left limbs are blue."""
    points = track.points
    left = points[0, skeleton.SHOULDERS[0]] - points[0, skeleton.SHOULDERS[1]]
    angle = np.arctan2(left[2], left[0]) + _YAW
    cos, sin = np.cos(angle), np.sin(angle)
    view = np.array([[cos, 0, sin], [-sin * _PITCH, -1, cos * _PITCH]]).T * min(width, height) / (4.8 * TORSO)
    floor = np.percentile(points[..., 1].min(1), 10)
    ends = np.array([[(line, 0, -3), (line, 0, 3)] for line in range(-3, 4)]) * _TILE
    pictures = np.full((len(rows), height, width, 3), 245, np.uint8)
    for picture, pose in zip(pictures, points[rows], strict=True):
        hips = pose[skeleton.HIPS,].mean(0)
        middle = np.array([hips[0], max(floor + 2 * TORSO, hips[1] - 0.4 * TORSO), hips[2]])
        grid = np.vstack([ends, ends[..., ::-1]]) + (hips / _TILE).round() * (_TILE, 0, _TILE) + (0, floor, 0)
        lines, joints = ((16 * ((p - middle) @ view + (width / 2, height / 2))).astype(np.int32) for p in (grid, pose))
        cv2.polylines(picture, list(lines), False, (205, 205, 205), 1, cv2.LINE_AA, shift=4)
        thickness = max(min(width, height) // 64, 1)
        for bone in skeleton.BONES[1:]:
            colour = {0: _RIGHT, 1: _MIDDLE, 2: _LEFT}[bone[0] % 2 + bone[1] % 2]
            cv2.polylines(picture, [joints[bone,]], False, colour, thickness, cv2.LINE_AA, shift=4)
        head, neck = (joints[pair,].mean(0).astype(np.int32) for pair in (skeleton.EARS, skeleton.SHOULDERS))
        cv2.polylines(picture, [np.array([neck, head, joints[skeleton.NOSE]])], False, _MIDDLE, thickness, shift=4)
        cv2.circle(picture, head.tolist(), 16 * min(width, height) // 28, _MIDDLE, -1, cv2.LINE_AA, shift=4)
    return pictures
