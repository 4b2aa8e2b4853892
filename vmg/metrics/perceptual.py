"""LPIPS, frame by frame."""

from collections.abc import Iterable

import numpy as np

from ..errors import UserError
from ..media.decode import resized
from ..progress import Progress, silent
from .networks import VGG, Networks
from .pixels import Pair
from .subject import cropped

_SMALLEST = 16  # VGG halves the picture four times


def lpips_distances(
    pairs: Iterable[Pair], networks: Networks, side: int = 0, progress: Progress = silent
) -> np.ndarray:
    """One distance for each frame of each pair. With `side`, pictures are first scaled to at most that many pixels."""
    network, distances = networks.load(VGG, progress), []
    import torch

    for pair in pairs:
        for real, generated, box in pair.images("Measuring LPIPS", progress):
            images = [_within(cropped(image, box), side) for image in (real, generated)]
            if min(images[0].shape[:2]) < _SMALLEST:
                raise UserError(f"LPIPS needs pictures of at least {_SMALLEST}×{_SMALLEST} pixels.")
            if np.array_equal(images[0], images[1]):  # exactly 0, and most frames of a gap test
                distances.append(0.0)
                continue
            with torch.no_grad():
                both = torch.from_numpy(np.stack(images)).to(networks.device).permute(0, 3, 1, 2) / 127.5 - 1
                distances.append(network(both[:1], both[1:]).item())
    return np.array(distances)


def _within(image: np.ndarray, side: int) -> np.ndarray:
    height, width = image.shape[:2]
    scale = min(side / max(height, width), 1) if side else 1
    return resized(image, max(round(width * scale), 1), max(round(height * scale), 1))
