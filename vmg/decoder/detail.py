"""The untrained decoder: real pixels take the place of decoded ones wherever the two show the same thing.

A reference goes through the VAE too. That tells how much the VAE loses around each pixel, and gives a picture that can
be compared with a decoded frame like for like. A reference is trusted as far as that comparison is small beside the
loss. So a correction is never much larger than the VAE's error, and what no reference shows stays as decoded.

Images are float32 [H, W, 3], RGB in 0..1.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field

import cv2
import numpy as np

from ..flow import optical_flow, telling_axis, warp
from ..media.colour import rgb_bytes
from .vae import Features

_COARSE = 4.0  # pixels; shading broader than this is judged apart, so that other lighting does not keep detail out
_MISMATCH, _LOSS = 1.6, 3.5  # pixels over which each is measured
_MOST_TRUST = 100.0
_STILL = 0.6  # the weight of a reference as it stands, beside its warped self: warping softens what did not move
_FADING = 0.4  # the power by which a reference counts for less with each frame of distance
_FLAT = 1e-6  # the least loss, as a squared error
_MEAN = np.full((1, 3), 1 / 3, np.float32)


@dataclass(frozen=True, eq=False)
class Reference:
    image: np.ndarray
    rebuilt: np.ndarray  # after a round trip through the VAE
    features: Features = field(default_factory=list)  # the encoder's, for the trained decoder


@dataclass(frozen=True, eq=False)
class Aligned:
    """A reference, bent to lie over a decoded frame."""

    reference: Reference
    nearness: float  # 1 at six frames
    flow: np.ndarray
    image: np.ndarray
    rebuilt: np.ndarray


def aligned(plain: np.ndarray, reference: Reference, distance: float) -> Aligned:
    """`distance` is in frames."""
    ours, theirs = rgb_bytes(plain), rgb_bytes(reference.rebuilt)
    axis = telling_axis(theirs)
    flow = optical_flow(cv2.transform(ours, axis), cv2.transform(theirs, axis), finest=0, stride=3, refine=8)
    image, rebuilt = (warp(each, flow, 1, cv2.INTER_CUBIC) for each in (reference.image, reference.rebuilt))
    return Aligned(reference, ((abs(distance) + 1) / 7) ** -_FADING, flow, image, rebuilt)


def restored(plain: np.ndarray, references: Sequence[Aligned]) -> np.ndarray:
    """In each band, a weighted mean of the decoded frame and of each reference, both warped and as it stands."""
    changes, weights = np.zeros((2, *plain.shape), np.float32), np.ones((2, *plain.shape[:2], 1), np.float32)
    limits: list[np.ndarray | float] = [0.4 * _energy(_bands(plain)[0], _LOSS) + 20 * _FLAT, np.inf]
    for each in references:
        for source, prior in ((each, each.nearness), (each.reference, _STILL * each.nearness)):
            bands = zip(_bands(source.image - source.rebuilt), _bands(source.rebuilt - plain), strict=True)
            for band, (lost, mismatch) in enumerate(bands):
                weight = prior * trust(lost, mismatch, limits[band])
                changes[band] += weight * (lost + mismatch)
                weights[band] += weight
    return (plain + (changes / weights).sum(0)).clip(0, 1)


def trust(lost: np.ndarray, mismatch: np.ndarray, limit: np.ndarray | float = np.inf) -> np.ndarray:
    """[H, W, 1]: the weight of a real pixel beside a decoded one.

    A mismatch above `limit`, a share of the frame's own detail, means another thing, however much of it was lost.
    """
    energy = _energy(mismatch, _MISMATCH)
    doubt = 0.55 * energy / (_energy(lost, _LOSS) + _FLAT)
    other = np.square(np.square(cv2.GaussianBlur(energy, (0, 0), _LOSS) / limit))
    return 1 / (doubt * np.sqrt(doubt) + other + 1 / _MOST_TRUST)[..., None]


def _bands(image: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    coarse = cv2.GaussianBlur(image, (0, 0), _COARSE)
    return image - coarse, coarse


def _energy(image: np.ndarray, sigma: float) -> np.ndarray:
    return cv2.GaussianBlur(cv2.transform(image * image, _MEAN), (0, 0), sigma)
