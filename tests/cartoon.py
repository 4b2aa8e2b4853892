"""Drawn figures that our own tracker does not take for people, and their keypoints as other trackers give them."""

from fractions import Fraction

import cv2
import numpy as np

from vmg.media.encode import write_video
from vmg.media.video import Format

FORMAT = Format(400, 240, Fraction(25))
_LIMBS = [(2, 3), (3, 4), (5, 6), (6, 7), (8, 9), (9, 10), (11, 12), (12, 13)]


def body(frame, x=200, size=56):
    """OpenPose's 18 points of a figure that sways and waves, and does the same every 50 frames."""
    phase = 2 * np.pi * frame / 50
    neck, hips = np.array([0.25 * np.sin(phase), -0.6]), np.array([0.1 * np.sin(phase), 0.4])

    def arm(side, angle):
        shoulder = neck + np.array([0.35 * side, 0])
        elbow = shoulder + 0.5 * np.array([side * np.sin(angle), np.cos(angle)])
        return shoulder, elbow, elbow + 0.5 * np.array([side * np.sin(1.5 * angle), np.cos(1.5 * angle)])

    legs = [point for side in (-1, 1) for point in ((hips[0] + 0.2 * side, 0.4), (0.3 * side, 1.05), (0.3 * side, 1.7))]
    head = neck + np.array([(0, -0.5), (-0.15, -0.6), (0.15, -0.6), (-0.35, -0.55), (0.35, -0.55)])
    arms = *arm(-1, 1.1 + 0.7 * np.cos(phase)), *arm(1, 1.0 + 0.6 * np.sin(phase))
    return np.array([head[0], neck, *arms, *legs, *head[1:]]) * size + (x, 115)


def draw(canvas, points, colour, head):
    """A robot of boxes and rods, with no face."""
    at = points.round().astype(np.int32)
    cv2.fillConvexPoly(
        canvas, cv2.convexHull(np.vstack([at[[2, 5, 11, 8]], at[[11, 8]] + [(16, 8), (-16, 8)]])), colour
    )
    cv2.polylines(canvas, [at[list(limb)] for limb in [*_LIMBS, (0, 1)]], False, colour, 5)
    return cv2.rectangle(canvas, (at[16] - (10, 22)).tolist(), (at[17] + (10, 16)).tolist(), head, -1)


def outline(points):
    return draw(np.zeros((FORMAT.height, FORMAT.width), np.uint8), points, 255, 255) > 0


def film(path, scenes):
    """`scenes` has each frame's figures."""
    tiles = np.random.default_rng(0).integers((170, 100, 100), (230, 140, 140), (6, 10, 3), np.uint8)
    wall = cv2.resize(tiles, (FORMAT.width, FORMAT.height), interpolation=cv2.INTER_NEAREST)

    def picture(figures):
        canvas = wall.copy()
        for points, colour in zip(figures, [(70, 110, 210), (90, 200, 90)], strict=False):
            draw(canvas, points, colour, (40, *colour[1:]))
        return canvas

    write_video(path, FORMAT, map(picture, scenes))
    return path


def keypoints(scenes, scale=(1, 1), canvas=(FORMAT.width, FORMAT.height)):
    """As DWPose gives them: an unseen point, NaN here, is three zeros, and an unseen part is None."""

    def person(points):
        rows = np.where(np.isnan(points[:, :1]), 0, np.column_stack([points * scale, np.ones(len(points))]))
        absent = dict.fromkeys(f"{part}_keypoints_2d" for part in ("face", "hand_left", "hand_right"))
        return {"pose_keypoints_2d": rows.ravel().tolist()} | absent

    size = {"canvas_width": canvas[0], "canvas_height": canvas[1]}
    return [size | {"people": [person(points) for points in figures]} for figures in scenes]
