"""Fréchet Video Distance between two sets of videos, by StyleGAN-V's protocol: I3D's logits for clips of 16 frames."""

from collections.abc import Callable, Iterator, Sequence
from itertools import islice

import cv2
import numpy as np

from ..errors import UserError
from ..progress import Progress, silent
from .frames import Frames
from .networks import I3D, Networks
from .subject import Subject, cropped

CLIP_FRAMES = 16
FEWEST_CLIPS = 64
_SIDE = 224


def clip_count(videos: Sequence[Frames]) -> int:
    return sum(len(video) // CLIP_FRAMES for video in videos)


def fvd(
    real: Sequence[Frames],
    generated: Sequence[Frames],
    networks: Networks,
    subject_of: Callable[[Frames], Subject] | None = None,
    progress: Progress = silent,
) -> float:
    """Each video is cut into clips that do not overlap. With `subject_of`, each clip is cropped to its person's box."""
    counts = clip_count(real), clip_count(generated)
    if min(counts) < FEWEST_CLIPS:
        raise UserError(
            f"FVD needs at least {FEWEST_CLIPS} clips of {CLIP_FRAMES} frames on each side, and there are "
            f"{counts[0]} real and {counts[1]} generated. Give more or longer videos."
        )
    network, features = networks.load(I3D, progress), []  # type: ignore[var-annotated]
    import torch

    for video in (*real, *generated):
        for clip in _clips(video, subject_of(video) if subject_of else None):
            progress("Measuring FVD", len(features), sum(counts))
            with torch.no_grad():
                batch = torch.from_numpy(clip).to(networks.device).permute(3, 0, 1, 2)[None].contiguous()
                features.append(network(batch, rescale=False, resize=False, return_features=True)[0].cpu().numpy())
    return frechet_distance(*np.split(np.array(features, float), [counts[0]]))


def frechet_distance(first: np.ndarray, second: np.ndarray) -> float:
    """Between the Gaussians fitted to two sets of features, [N, D] and [M, D].

    With covariances AᵀA and BᵀB, the trace of their product's square root is the sum of the singular values of ABᵀ.
    That stays exact when there are fewer samples than features, where a matrix square root does not.
    """
    a, b = (np.linalg.qr(rows - rows.mean(axis=0), mode="r") / np.sqrt(len(rows) - 1) for rows in (first, second))
    spread = (a**2).sum() + (b**2).sum() - 2 * np.linalg.norm(a @ b.T, "nuc")
    return max(float(((first.mean(axis=0) - second.mean(axis=0)) ** 2).sum() + spread), 0.0)


def _clips(video: Frames, subject: Subject | None) -> Iterator[np.ndarray]:
    """float32 [16, 224, 224, 3] from -1 to 1, scaled bilinearly and without keeping the shape."""
    images = video.rgb(range(len(video)))
    for start in range(0, len(video) - CLIP_FRAMES + 1, CLIP_FRAMES):
        box = subject.box(start, start + CLIP_FRAMES) if subject else (0, 0, video.width, video.height)
        crops = (cropped(image, box).astype(np.float32) for image in islice(images, CLIP_FRAMES))
        yield np.stack([cv2.resize(crop, (_SIDE, _SIDE)) for crop in crops]) / np.float32(127.5) - 1
