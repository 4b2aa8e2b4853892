"""A library of any length, made from one real clip without repeating it.

Each take plays the clip from another moment at a wandering speed, while the picture and its landmarks
lean, stretch and drift together. So poses and pictures agree, and no two takes match exactly.
"""

from dataclasses import dataclass, field, replace
from fractions import Fraction

import cv2
import numpy as np
from scipy.ndimage import gaussian_filter1d

from vmg.library.library import Library, at


@dataclass(frozen=True, eq=False)
class _Warped(Library):
    warps: np.ndarray = field(kw_only=True)  # [N, 2, 3], in picture heights

    def thumbnail(self, node: int) -> np.ndarray:
        return self._warped(super().thumbnail(node), node)

    def mask(self, node: int) -> np.ndarray:
        return self._warped(super().mask(node), node)

    def _warped(self, image: np.ndarray, node: int) -> np.ndarray:
        warp = self.warps[node] * (1, 1, len(image))
        return cv2.warpAffine(image, warp, image.shape[1::-1], flags=cv2.INTER_NEAREST, borderMode=cv2.BORDER_REPLICATE)


def long_library(real: Library, frames: int, fps: int = 30, seed: int = 0) -> Library:
    """`real` has one shot, before a plain backdrop."""
    random, (width, height) = np.random.default_rng(seed), (real.format.width, real.format.height)

    def wandering(spread: float) -> np.ndarray:
        noise = gaussian_filter1d(random.normal(size=frames), 3 * fps)
        return spread * noise / noise.std()

    steps, positions, shot = np.exp(wandering(0.15)) * real.fps / fps, np.zeros(0), np.zeros(0, int)
    while len(positions) < frames:
        take = random.uniform(0, len(real) / 3) + steps[len(positions) :].cumsum()
        take = take[take < len(real) - 1]
        positions, shot = np.r_[positions, take], np.r_[shot, np.full(len(take), shot.max(initial=-1) + 1)]
    linear = np.zeros((frames, 2, 2))
    linear[:, 0, 0] = np.exp(wandering(0.04))
    linear[:, 0, 1], linear[:, 1, 1] = wandering(0.03), np.exp(wandering(0.015))
    feet = np.array([width / height / 2, 1])
    shift = feet - linear @ feet + np.column_stack([wandering(0.015), np.zeros(frames)])

    poses, world = at(real.poses, positions), at(real.world, positions)
    poses[..., :2] = poses[..., :2] @ linear.swapaxes(1, 2).astype("f4") + height * shift[:, None].astype("f4")
    format, motion = replace(real.format, fps=Fraction(fps)), at(real.motion, positions) * steps * fps / real.fps
    rows = 0 * shot, shot, at(real.frame, positions), poses, world, motion.astype("f4")
    return _Warped(real.clips, format, *rows, (), warps=np.dstack([linear, shift]))
