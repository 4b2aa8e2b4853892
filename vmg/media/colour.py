"""Pictures and their colours.

A picture is a uint8 array [height, width, 3] of Y, Cb and Cr. Footage stays in its own matrix and range from decoder
to encoder, so that real frames reach the output unchanged; `Colour` says which, and converts to and from RGB.
"""

from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import ArrayLike

Picture = np.ndarray

BT709, BT601, BT2020 = 1, 6, 9  # ITU-T H.273 matrix codes, as FFmpeg uses them
_LUMA_WEIGHTS = {BT709: (0.2126, 0.0722), BT601: (0.299, 0.114), BT2020: (0.2627, 0.0593)}


@dataclass(frozen=True)
class Colour:
    matrix: int = BT709
    full_range: bool = False
    primaries: int = 1  # H.273 codes again; these two are only handed on to the output's tags
    transfer: int = 1

    @property
    def encoding(self) -> np.ndarray:
        """The affine map [4, 4] from RGB in 0..255 to Y, Cb and Cr."""
        red, blue = _LUMA_WEIGHTS[self.matrix]
        luma = np.array([red, 1 - red - blue, blue])
        chroma = np.array([([0, 0, 1] - luma) / (2 - 2 * blue), ([1, 0, 0] - luma) / (2 - 2 * red)])
        affine = np.eye(4)
        affine[0, :3] = luma * (1 if self.full_range else 219 / 255)
        affine[1:3, :3] = chroma * (1 if self.full_range else 224 / 255)
        affine[:3, 3] = (0 if self.full_range else 16), 128, 128
        return affine

    def to_rgb(self, picture: Picture) -> np.ndarray:
        return cv2.transform(picture, np.linalg.inv(self.encoding)[:3])

    def from_rgb(self, rgb: np.ndarray) -> Picture:
        return cv2.transform(rgb, self.encoding[:3])

    def converted(self, picture: Picture, source: "Colour") -> Picture:
        """The same colours as `picture` has under `source`, in this matrix and range."""
        if (source.matrix, source.full_range) == (self.matrix, self.full_range):
            return picture
        return cv2.transform(picture, (self.encoding @ np.linalg.inv(source.encoding))[:3])


def rgb_bytes(image: ArrayLike) -> np.ndarray:
    """From an array or CPU tensor of bytes, or of floats in 0..1. A fourth channel is dropped."""
    rgb = np.asarray(image)[..., :3]
    if rgb.dtype != np.uint8:
        rgb = np.nan_to_num(rgb * np.float32(255)).round().clip(0, 255)
    return np.ascontiguousarray(rgb, np.uint8)


def luma(picture: Picture) -> np.ndarray:
    return cv2.extractChannel(picture, 0)


def matrix_shown(tag: int, width: int, height: int) -> int:
    """The matrix that players use for this tag. They take untagged video as BT.709 from HD up."""
    known = {1: BT709, 5: BT601, 6: BT601, 9: BT2020, 10: BT2020}
    return known.get(tag, BT709 if width >= 1280 or height > 576 else BT601)


def exposure_gain(picture: Picture, target: Picture) -> float:
    """The factor that makes most of a picture as bright as most of another view of the same scene."""
    step = len(picture) // 32 + 1
    ratios = np.sort((target[::step, ::step, 0] + 1.0) / (picture[::step, ::step, 0] + 1.0), axis=None)
    return float(ratios[len(ratios) // 4 : len(ratios) - len(ratios) // 4].mean())


def exposed(picture: Picture, gain: float) -> Picture:
    return cv2.transform(picture, np.column_stack([gain * np.eye(3), (0, 128 - 128 * gain, 128 - 128 * gain)]))
