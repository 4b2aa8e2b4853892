"""Tone mapping of HLG and PQ video, both with BT.2020 primaries, to BT.709."""

from functools import cache

import cv2
import numpy as np

from ..compiled import kernel
from .colour import BT2020, Colour

PQ, HLG = 16, 18  # H.273 transfer codes
_WHITE, _PEAK = 203.0, 1000.0  # cd/m², after ITU-R BT.2408
_KNEE = 0.3  # light below this share of diffuse white is left alone
_TO_BT709 = np.array([[1.6605, -0.5876, -0.0728], [-0.1246, 1.1329, -0.0083], [-0.0182, -0.1006, 1.1187]], np.float32)
_STEPS = 4095


def tone_mapped(y: np.ndarray, cb: np.ndarray, cr: np.ndarray, full_range: bool, transfer: int) -> np.ndarray:
    """10-bit 4:2:0 planes in, uint8 RGB out."""
    signal = cv2.merge([y, *(cv2.resize(plane, y.shape[::-1], interpolation=cv2.INTER_NEAREST) for plane in (cb, cr))])
    decoding = np.linalg.inv(Colour(BT2020, full_range).encoding)[:3] * (1 / 4, 1 / 4, 1 / 4, 1) * (65535 / 255)
    return _tone_map(cv2.transform(signal, decoding), *_tables(transfer), _TO_BT709)


@cache
def _tables(transfer: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Light by signal, where 1 is the peak; gain by the root of luminance; 8-bit code by the root of light."""
    x = np.linspace(0, 1, _STEPS + 1)
    if transfer == HLG:
        light = np.where(x <= 0.5, x**2 / 3, (np.exp((x - 0.55991073) / 0.17883277) + 0.28466892) / 12)
        gain = x**0.4  # the system gamma of 1.2
    else:
        power = x ** (1 / 78.84375)
        nits = 10000 * (np.maximum(power - 0.8359375, 0) / (18.8515625 - 18.6875 * power)) ** (1 / 0.1593017578125)
        light, gain = np.minimum(nits / _PEAK, 1), np.ones_like(x)
    shown = x**2 * _PEAK / _WHITE
    over, span = np.maximum(shown - _KNEE, 0) / (1 - _KNEE), (_PEAK / _WHITE - _KNEE) / (1 - _KNEE)
    rolled = np.minimum(shown, _KNEE) + (1 - _KNEE) * over * (1 + over / span**2) / (1 + over)
    return light.astype(np.float32), gain.astype(np.float32), np.rint(255 * rolled ** (1 / 2.4)).astype(np.uint8)


@kernel
def _tone_map(signal: np.ndarray, light: np.ndarray, gain: np.ndarray, code: np.ndarray, mix: np.ndarray) -> np.ndarray:
    rgb = np.empty(signal.shape, np.uint8)
    for y in range(signal.shape[0]):
        for x in range(signal.shape[1]):
            r, g, b = light[signal[y, x, 0] >> 4], light[signal[y, x, 1] >> 4], light[signal[y, x, 2] >> 4]
            scale = gain[int(np.sqrt(min(0.2627 * r + 0.678 * g + 0.0593 * b, 1.0)) * _STEPS)]
            for c in range(3):
                value = scale * (mix[c, 0] * r + mix[c, 1] * g + mix[c, 2] * b)
                rgb[y, x, c] = code[int(np.sqrt(min(max(value, 0.0), 1.0)) * _STEPS)]
    return rgb
