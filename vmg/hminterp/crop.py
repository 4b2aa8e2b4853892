"""The part of the picture that the model draws, and putting what it drew back at full resolution."""

from dataclasses import dataclass

import cv2
import numpy as np

from ..flow import blurred, mixed, optical_flow, rescaled, warp
from ..media.colour import Picture, luma
from ..media.decode import resized
from ..media.video import Format
from ..tracking import skeleton

_MARGIN = 0.25  # torso lengths around the person's box, and around the person, that are drawn too
_AGREEING = 6  # levels of difference up to which the morph's fine detail is trusted
_MOST_GAIN = 1.2


@dataclass(frozen=True, eq=False)
class Crop:
    format: Format
    box: tuple[int, int, int, int]  # left, top, right, bottom
    size: tuple[int, int]  # the width and height that the model sees it at
    torso: float

    @classmethod
    def around(cls, poses: np.ndarray, format: Format, side: int) -> "Crop":
        """It holds all of `poses` [..., 33, 2], and is seen with about as many pixels as a square of this side."""
        picture, torso = np.array([format.width, format.height]), skeleton.torso_length(poses)
        low, high = np.reshape(skeleton.person_box(poses, format.width, format.height), (2, 2))
        low, high = (low - _MARGIN * torso).clip(0), np.minimum(high + _MARGIN * torso, picture)
        step = 64 if side >= 384 else 8  # SD's UNet halves its latents three times
        size = ((high - low) * side / (high - low).prod() ** 0.5 / step).round().clip(1).astype(int) * step
        extent = np.minimum(np.ceil(size * ((high - low) / size).max()), picture)
        corner = np.clip((low + high - extent) // 2, 0, picture - extent)
        return cls(format, tuple(np.r_[corner, corner + extent].astype(int).tolist()), tuple(size.tolist()), torso)

    def rgb(self, picture: Picture) -> np.ndarray:
        return self.format.colour.to_rgb(_scaled(picture[self._window], *self.size))

    def place(self, poses: np.ndarray) -> np.ndarray:
        """Poses [..., 2] in the pixels of `rgb`."""
        return (poses - self.box[:2]) * self.size / self._extent

    def cover(self, masks: list[np.ndarray], poses: np.ndarray) -> np.ndarray:
        """From 0 to 1 over the box: near any of these masks of the whole picture, or any of these poses."""
        shrink = min(40 / self.torso, 1)
        width, height = (max(round(side * shrink), 1) for side in (self.format.width, self.format.height))
        person = np.max([cv2.resize(mask, (width, height)) for mask in masks], axis=0)
        bones = (poses[:, np.array(skeleton.BONES)] * shrink).reshape(-1, 2, 2).round().astype(np.int32)
        margin = max(round(_MARGIN * self.torso * shrink), 1)
        cv2.polylines(person, list(bones), False, (255,), margin)
        near = cv2.distanceTransform((person < 128).astype(np.uint8), cv2.DIST_L2, 3)
        cover = cv2.resize(np.clip(2 - 2 * near / margin, 0, 1), (self.format.width, self.format.height))[self._window]
        sides = self.format.width, self.format.height
        across, down = (self._fade(self.box[axis], self.box[axis + 2], sides[axis]) for axis in (0, 1))
        return cover * across * down[:, None]

    def pasted(self, plate: Picture, drawn: np.ndarray, cover: np.ndarray) -> Picture:
        """`plate` with the model's RGB bytes laid over it, in its colours and with its detail where the two agree."""
        under = plate[self._window]
        size = np.minimum(self.size, self._extent).tolist()
        small = _scaled(under, *size)
        new = _matched(_scaled(self.format.colour.from_rgb(drawn), *size), small)
        over = _scaled(new, *self._extent)
        if small.shape != under.shape:
            flow = optical_flow(luma(new.clip(0, 255).astype(np.uint8)), luma(small))
            error = blurred(np.abs(warp(small, flow) - new).max(2), 2)
            trust = cv2.resize(np.clip(2 - error / _AGREEING, 0, 1), self._extent)
            detail = under - _scaled(small.astype(np.float32), *self._extent)
            over += warp(detail, rescaled(flow, *self._extent), interpolation=cv2.INTER_NEAREST) * trust[..., None]
        picture = plate.copy()
        picture[self._window] = mixed(under.astype(np.float32), over, cover).round().clip(0, 255)
        return picture

    @property
    def _window(self) -> tuple[slice, slice]:
        return slice(*self.box[1::2]), slice(*self.box[::2])

    @property
    def _extent(self) -> tuple[int, int]:
        return self.box[2] - self.box[0], self.box[3] - self.box[1]

    def _fade(self, low: int, high: int, side: int) -> np.ndarray:
        """Down to nothing at the box's edges, except where they are the picture's."""
        places = np.arange(low, high)
        inside = np.minimum(places - (low or -np.inf), (np.inf if high == side else high - 1) - places)
        return np.clip(2 * inside / (_MARGIN * self.torso), 0, 1).astype(np.float32)


def _scaled(image: np.ndarray, width: int, height: int) -> np.ndarray:
    if width > image.shape[1]:
        return cv2.resize(image, (width, height), interpolation=cv2.INTER_CUBIC)
    return resized(image, width, height)


def _matched(picture: Picture, target: Picture) -> np.ndarray:
    """Floats with the target's level and contrast in each channel, judged coarsely so that sharpness does not count."""
    ours, theirs = (
        cv2.resize(each, (16, 16), interpolation=cv2.INTER_AREA).reshape(-1, 3) for each in (picture, target)
    )
    gain = np.clip((theirs.std(0) + 1) / (ours.std(0) + 1), 1 / _MOST_GAIN, _MOST_GAIN)
    return (picture * gain + np.median(theirs - ours * gain, axis=0)).astype(np.float32)
