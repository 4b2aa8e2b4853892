"""What draws a transition."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from typing import Protocol

import cv2
import numpy as np

from ..media.colour import Picture

Drawing = Callable[[], Picture]
"""A frame that is yet to be drawn. The renderer calls several at once, on threads."""


@dataclass(frozen=True, eq=False)
class Streams:
    """The footage under a transition of K frames: what would have followed, and what led up to the landing."""

    pictures: Iterator[tuple[Picture, Picture]]  # K pairs, outgoing then incoming; read them in order
    outgoing: np.ndarray  # [K, 33, 2] poses, in these pictures' pixels
    incoming: np.ndarray
    guide: np.ndarray  # the poses to show


class Engine(Protocol):
    def __call__(self, streams: Streams) -> Iterator[Drawing]: ...


def easing(length: int) -> np.ndarray:
    """The incoming stream's share of each frame. Its own speed starts and ends at nothing."""
    phase = np.arange(1, length + 1) / (length + 1)
    return phase * phase * (3 - 2 * phase)


def cross_fade(streams: Streams) -> Iterator[Drawing]:
    for share, (one, other) in zip(easing(len(streams.guide)), streams.pictures, strict=True):
        yield partial(cv2.addWeighted, one, 1 - share, other, share, 0)


def hard_cut(streams: Streams) -> Iterator[Drawing]:
    for share, pair in zip(easing(len(streams.guide)), streams.pictures, strict=True):
        yield pair[int(share > 0.5)].copy
