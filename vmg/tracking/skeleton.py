"""The 33 body landmarks, in MediaPipe's order. Left and right are the person's own.

A 2D pose is an array [..., 33, 2] of x (rightwards) and y (downwards), both in the same unit.
"""

import numpy as np

COUNT = 33
NOSE = 0
EYES = (2, 5)  # each pair is (left, right)
EARS = (7, 8)
MOUTH = (9, 10)
SHOULDERS = (11, 12)
ELBOWS = (13, 14)
WRISTS = (15, 16)
PINKIES = (17, 18)
INDEXES = (19, 20)
THUMBS = (21, 22)
HIPS = (23, 24)
KNEES = (25, 26)
ANKLES = (27, 28)
HEELS = (29, 30)
TOES = (31, 32)

HEAD = tuple(range(11))
HANDS = tuple(zip(WRISTS, PINKIES, INDEXES, THUMBS, strict=True))

BONES = (
    EARS,
    SHOULDERS,
    HIPS,
    *(
        bone
        for start, end in [
            (SHOULDERS, HIPS),
            (HIPS, KNEES),
            (KNEES, ANKLES),
            (ANKLES, TOES),
            (SHOULDERS, ELBOWS),
            (ELBOWS, WRISTS),
            (WRISTS, INDEXES),
        ]
        for bone in zip(start, end, strict=True)
    ),
)


def torso_length(poses: np.ndarray) -> float:
    """The median distance from the middle of the shoulders to the middle of the hips."""
    spine = poses[..., SHOULDERS, :].mean(-2) - poses[..., HIPS, :].mean(-2)
    return float(np.nanmedian(np.linalg.norm(spine, axis=-1)))


def person_box(poses: np.ndarray, width: int, height: int) -> tuple[int, int, int, int]:
    """(left, top, right, bottom) around all these poses plus 0.3 torso lengths, in pixels and inside the picture."""
    points = poses.reshape(-1, 2)
    margin = 0.3 * torso_length(poses)
    left, top = np.clip(np.nanmin(points, axis=0) - margin, 0, (width - 1, height - 1))
    right, bottom = np.clip(np.nanmax(points, axis=0) + margin, (left + 1, top + 1), (width, height))
    return int(left), int(top), int(np.ceil(right)), int(np.ceil(bottom))
