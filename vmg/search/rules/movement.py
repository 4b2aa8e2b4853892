"""Measures of the footage's movement, for the rules that follow a sound. Each has one value per node."""

import numpy as np
from scipy.ndimage import gaussian_filter1d

from ...library.library import Library
from ...tracking import skeleton


def smooth(library: Library, values: np.ndarray, seconds: float) -> np.ndarray:
    return np.concatenate([gaussian_filter1d(values[shot], seconds * library.fps) for shot in library.shots])


def ranks(values: np.ndarray) -> np.ndarray:
    """From 0 for the least to nearly 1."""
    return values.argsort().argsort() / len(values)


def gesture_speed(library: Library) -> np.ndarray:
    """Of the wrists, in torso lengths per second. As far as they are out of view, the whole person's stands in."""
    wrists = library.poses[:, skeleton.WRISTS]
    steps = np.concatenate([np.gradient(wrists[shot, :, :2], axis=0) for shot in library.shots])
    speeds, seen = np.linalg.norm(steps, axis=-1) * library.fps / library.torso, wrists[..., 2] > 0.5
    return np.where(seen, speeds, library.motion[:, None]).mean(axis=1)
