"""Optical flow and warping. A field is float32 [height, width, 2], in pixels, x then y."""

import threading
from functools import lru_cache

import cv2
import numpy as np

_local = threading.local()


def optical_flow(
    first: np.ndarray, second: np.ndarray, finest: int = 1, stride: int = 4, refine: int = 0
) -> np.ndarray:
    """For each pixel of one grey image, where it is in the other, by dense inverse search.

    The search stops at 1/2**finest of the size, with patches `stride` apart; `refine` rounds smooth the result.
    """
    height, width = first.shape
    least = 32 << finest  # OpenCV overrides the settings for smaller images, or fails
    if min(height, width) < least:
        pad = 0, max(least - height, 0), 0, max(least - width, 0), cv2.BORDER_REPLICATE
        first, second = cv2.copyMakeBorder(first, *pad), cv2.copyMakeBorder(second, *pad)
    if not hasattr(_local, "search"):
        _local.search = cv2.DISOpticalFlow.create(cv2.DISOPTICAL_FLOW_PRESET_FAST)
    search = _local.search
    search.setFinestScale(finest)
    search.setPatchStride(stride)
    search.setVariationalRefinementIterations(refine)
    return search.calc(np.ascontiguousarray(first), np.ascontiguousarray(second), None)[:height, :width]


def grid(width: int, height: int) -> np.ndarray:
    """Each pixel's own position. Treat it as read-only."""
    return _grid(1 << (width - 1).bit_length(), 1 << (height - 1).bit_length())[:height, :width]


@lru_cache(maxsize=8)
def _grid(width: int, height: int) -> np.ndarray:
    return np.dstack(np.meshgrid(np.arange(width, dtype=np.float32), np.arange(height, dtype=np.float32)))


def sample(image: np.ndarray, points: np.ndarray, interpolation: int = cv2.INTER_LINEAR) -> np.ndarray:
    """The image at [rows, columns, 2] points."""
    return cv2.remap(image, points.astype(np.float32, copy=False), None, interpolation, None, cv2.BORDER_REPLICATE)  # type: ignore[call-overload]


def warp(
    image: np.ndarray, field: np.ndarray, amount: float = 1.0, interpolation: int = cv2.INTER_LINEAR
) -> np.ndarray:
    """Each pixel takes the value that lies `amount` of the field away from it."""
    return sample(image, cv2.scaleAdd(field, amount, grid(field.shape[1], field.shape[0])), interpolation)


def rescaled(field: np.ndarray, width: int, height: int) -> np.ndarray:
    """The same movement in a picture of another size."""
    if field.shape[:2] == (height, width):
        return field
    return cv2.resize(cv2.multiply(field, (width / field.shape[1], height / field.shape[0], 0, 0)), (width, height))  # type: ignore[call-overload]


def magnitude(field: np.ndarray) -> np.ndarray:
    return cv2.magnitude(*cv2.split(field))


def telling_axis(picture: np.ndarray) -> np.ndarray:
    """The map [1, 4] to the grey in which a picture's edges are strongest. Luma alone loses black on blue."""
    small = picture[:: len(picture) // 48 + 1, :: len(picture) // 48 + 1].astype(np.float32)
    edges = np.diff(small, axis=1).reshape(-1, 3)
    axis = np.linalg.eigh(edges.T @ edges)[1][:, -1]
    return np.r_[axis, 128 - 128 * axis.sum()][None]


def blurred(values: np.ndarray, sigma: float) -> np.ndarray:
    """By two box filters, which cost the same at any width."""
    side = 2 * max(round(1.22 * sigma), 1) + 1
    return cv2.blur(cv2.blur(values, (side, side)), (side, side))


def mixed(one: np.ndarray, other: np.ndarray, share: np.ndarray) -> np.ndarray:
    """Two maps or fields, with the other's `share` of each pixel."""
    return one + (other - one) * (cv2.merge([share] * one.shape[2]) if one.ndim == 3 else share)
