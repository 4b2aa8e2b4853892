"""Bending two pictures and mixing them at full size, without softening them."""

import cv2
import numpy as np

from ..compiled import kernel
from ..flow import sample
from ..media.colour import Picture, luma
from ..media.decode import resized

Window = tuple[slice, slice]  # rows and columns, starting and ending on even numbers
Planes = tuple[np.ndarray, np.ndarray]  # full-size luma, and the whole picture at half size for its chroma
_CELL = 16  # pixels over which detail is measured
_FINE = 0.6  # the share of a gradient that lies in the fine detail, which alone is strengthened
_MOST_GAIN = 1.4  # two unrelated textures, mixed evenly, lose about this much


def bend(picture: Picture, field: np.ndarray) -> Planes:
    """Each pixel takes the value that `field`, of any size, points to."""
    height, width = picture.shape[:2]
    half = cv2.resize(picture, (width // 2, height // 2), interpolation=cv2.INTER_NEAREST)
    sharp = sample(luma(picture), _sources(field, width, height), cv2.INTER_CUBIC)
    return sharp, sample(half, _sources(field, width // 2, height // 2))


def joined(planes: Planes) -> Picture:
    picture = cv2.resize(planes[1], planes[0].shape[::-1], interpolation=cv2.INTER_NEAREST)
    return cv2.insertChannel(planes[0], picture, 0)


def mix(one: Planes, other: Planes, share: np.ndarray | float, keep_detail: bool = True) -> Planes:
    """`share` is the other's: a number, or a float32 map of any size. Fine detail keeps the energy that it had."""
    if isinstance(share, np.ndarray):
        shares = [cv2.resize(share, plane.shape[1::-1]) for plane in one]
        sharp, half = (cv2.blendLinear(a, b, 1 - s, s) for a, b, s in zip(one, other, shares, strict=True))
    else:
        shares = [np.broadcast_to(np.float32(share), one[0].shape)]
        sharp, half = (cv2.addWeighted(a, 1 - share, b, share, 0) for a, b in zip(one, other, strict=True))
    if not keep_detail:
        return sharp, half
    gain = cv2.resize(cv2.blur(_lost_detail(one[0], other[0], shares[0]), (3, 3)), sharp.shape[::-1])
    _sharpen(sharp.ravel(), cv2.blur(sharp, (5, 5)).ravel(), gain.ravel())
    return sharp, half


def changed_window(first: Picture, second: Picture, levels: float) -> Window | None:
    """With a margin, the part outside which no patch differs by more than `levels`."""
    height, width = first.shape[:2]
    cell = 2 * max(min(height, width) // 240, 2)
    small = [resized(picture, max(width // cell, 1), max(height // cell, 1)) for picture in (first, second)]
    same = cv2.inRange(cv2.absdiff(*small), np.zeros(3), np.full(3, float(levels)))
    left, top, columns, rows = cv2.boundingRect(cv2.bitwise_not(same))
    if not columns:
        return None
    return (
        slice(max(top - 4, 0) * cell, min((top + rows + 4) * cell, height)),
        slice(max(left - 4, 0) * cell, min((left + columns + 4) * cell, width)),
    )


def _sources(field: np.ndarray, width: int, height: int) -> np.ndarray:
    """Where each pixel of a picture of this size comes from. Only the last step has the picture's size."""
    scale = np.array([width / field.shape[1], height / len(field)], np.float32)
    rows = cv2.resize(cv2.transform(field, np.diag(scale)), (width, len(field)))
    return _stretched(rows.reshape(len(rows), -1), height).reshape(height, width, 2)


@kernel
def _stretched(rows: np.ndarray, height: int) -> np.ndarray:
    """Rows of a field, x and y by turns, scaled to `height` and with each pixel's own position added."""
    count, length = rows.shape
    places = np.empty((height, length), np.float32)
    across, down = np.zeros(length, np.float32), np.zeros(length, np.float32)
    across[::2], down[1::2] = np.arange(length // 2), 1
    for y in range(height):
        at = min(max((y + 0.5) * count / height - 0.5, 0), count - 1)
        above, below, share, row = rows[int(at)], rows[min(int(at) + 1, count - 1)], np.float32(at % 1), places[y]
        for x in range(length):
            row[x] = above[x] + share * (below[x] - above[x]) + across[x] + np.float32(y) * down[x]
    return places


@kernel
def _lost_detail(one: np.ndarray, other: np.ndarray, share: np.ndarray) -> np.ndarray:
    """Per cell, how much of its fine detail must be added to the mix. Every third pixel is enough to tell."""
    height, width = share.shape
    had = np.full((height // _CELL + 1, width // _CELL + 1), np.float32(10))
    left = had.copy()
    for y in range(0, height - 2, 3):
        for x in range(0, width - 2, 3):
            for down, across in ((2, 0), (0, 2)):
                a = np.float32(one[y + down, x + across]) - np.float32(one[y, x])
                b = np.float32(other[y + down, x + across]) - np.float32(other[y, x])
                had[y // _CELL, x // _CELL] += a * a + share[y, x] * (b * b - a * a)
                left[y // _CELL, x // _CELL] += (a + share[y, x] * (b - a)) ** 2
    return (np.minimum(np.sqrt(had / left), np.float32(_MOST_GAIN)) - np.float32(1)) / np.float32(_FINE)


@kernel
def _sharpen(values: np.ndarray, blurred: np.ndarray, gain: np.ndarray) -> None:
    for index in range(len(values)):
        value = np.float32(values[index])
        value += gain[index] * (value - np.float32(blurred[index])) + np.float32(0.5)
        values[index] = np.int32(min(max(value, np.float32(0)), np.float32(255)))
