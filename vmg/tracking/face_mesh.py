"""The face landmarks that we keep, of MediaPipe's 468. A mesh is [..., COUNT, 3]: x rightwards, y down, z away."""

import numpy as np

_PARTS = {
    # What talking does not move. The outer eye corners, the top of the forehead and the nose's tip come first.
    "skull": (33, 263, 10, 4, 133, 362, 168, 6, 197, 195, 5, 151, 67, 297, 21, 251, 127, 356, 116, 345, 117, 346),
    # Rings start at the left of the picture and go clockwise.
    "outer": (61, 185, 40, 39, 37, 0, 267, 269, 270, 409, 291, 375, 321, 405, 314, 17, 84, 181, 91, 146),
    "inner": (78, 191, 80, 81, 82, 13, 312, 311, 310, 415, 308, 324, 318, 402, 317, 14, 87, 178, 88, 95),
    "muzzle": (214, 207, 205, 203, 98, 2, 327, 423, 425, 427, 434, 430, 431, 428, 199, 208, 211, 210),
    "jaw": (132, 58, 172, 136, 150, 149, 176, 148, 152, 377, 400, 378, 379, 365, 397, 288, 361),
}
KEPT = [index for part in _PARTS.values() for index in part]
COUNT = len(KEPT)
SKULL, OUTER, INNER, MUZZLE, JAW = np.split(np.arange(COUNT), np.cumsum([len(p) for p in _PARTS.values()])[:-1])
EYES, FOREHEAD, NOSE, CHIN = SKULL[:2], SKULL[2], SKULL[3], JAW[8]
UNDER_NOSE = MUZZLE[3:8]
UPPER_LIP, LOWER_LIP = INNER[1:10], INNER[:10:-1]  # facing each other


def size(mesh: np.ndarray) -> np.ndarray:
    """From one outer eye corner to the other: about 9 cm, and the unit of a mouth's shape."""
    return _apart(mesh, *EYES)


def opening(mesh: np.ndarray) -> np.ndarray:
    """The gap between the lips, in the middle."""
    return _apart(mesh, UPPER_LIP[3:6], LOWER_LIP[3:6]).mean(-1) / size(mesh)


def width(mesh: np.ndarray) -> np.ndarray:
    return _apart(mesh, OUTER[0], OUTER[10]) / size(mesh)


def axes(mesh: np.ndarray) -> np.ndarray:
    """[..., 3, 3]: as rows, the head's own right, down and back. The identity for a face that looks at the camera."""
    right = mesh[..., EYES[1], :] - mesh[..., EYES[0], :]
    back = np.cross(right, mesh[..., UNDER_NOSE, :].mean(-2) - mesh[..., FOREHEAD, :])
    rows = np.stack([right, np.cross(back, right), back], -2)
    return rows / np.linalg.norm(rows, axis=-1, keepdims=True)


def _apart(mesh: np.ndarray, one: np.ndarray | int, other: np.ndarray | int) -> np.ndarray:
    return np.linalg.norm(mesh[..., one, :] - mesh[..., other, :], axis=-1)
