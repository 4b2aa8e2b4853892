"""Seeded graphs without footage, for testing and timing the search."""

from fractions import Fraction

import numpy as np
from scipy.ndimage import gaussian_filter1d

from vmg.graph.graph import MotionGraph
from vmg.graph.jumps import Jumps
from vmg.library.library import Library
from vmg.media.video import Format


def synthetic_graph(seed: int, seconds: float, jumps: int, shots: int = 1, fps: int = 30) -> MotionGraph:
    """Smooth random poses and speeds, and jumps of random difficulty between random frames."""
    random, count = np.random.default_rng(seed), round(seconds * fps)
    shot = np.searchsorted(
        np.sort(random.choice(np.arange(1, count), shots - 1, replace=False)), np.arange(count), "right"
    )
    world = gaussian_filter1d(random.normal(size=(count, 33, 3)).astype(np.float32), fps / 5, axis=0)
    poses = np.dstack([250 + 200 * world[..., :2], np.ones((count, 33, 1), np.float32)])
    quick, slow = (gaussian_filter1d(random.normal(size=count), fps * sigma) for sigma in (0.1, 2))
    motion = 0.3 * np.exp(0.6 * quick / quick.std() + 0.6 * slow / slow.std())
    frames = np.arange(count, dtype=float)
    library = Library((), Format(500, 500, Fraction(fps)), 0 * shot, shot, frames, poses, world, motion, ())
    take_off, landing = random.integers(count, size=(2, jumps))
    length = 2 * random.integers(round(0.16 * fps), round(0.32 * fps) + 1, jumps)
    return MotionGraph(library, Jumps(take_off, landing, length, random.uniform(0.3, 1, jumps)))
