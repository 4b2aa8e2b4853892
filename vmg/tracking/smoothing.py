"""Steady landmarks for every frame, from noisy ones at some frames and optical flow between all."""

import numpy as np
from scipy.linalg import solveh_banded


def smoothed(sightings: np.ndarray, steps: np.ndarray, trust: np.ndarray, stiffness: float) -> np.ndarray:
    """The least-squares track through [T, J, D] sightings, which are NaN where there is none. It has no lag.

    steps[t] is the movement from t - 1 to t according to the flow, and trust [T, J] its weight beside a sighting's.
    `stiffness` weighs acceleration.
    """
    count = len(sightings)
    seen = ~np.isnan(sightings[:, 0, 0])
    if count < 3:
        return np.repeat(np.nanmean(sightings, axis=0, keepdims=True), count, axis=0)
    bend = np.zeros((3, count))  # the upper bands of the normal equations
    bend[0, 2:] = stiffness
    bend[1, 1:] = -2 * stiffness * np.convolve(np.ones(count - 2), [1, 1])
    bend[2] = stiffness * np.convolve(np.ones(count - 2), [1, 4, 1]) + seen
    track = np.empty(sightings.shape, np.float32)
    for joint in range(sightings.shape[1]):
        weight = trust[1:, joint] + 1e-6
        bands, target = bend.copy(), np.nan_to_num(sightings[:, joint]).astype(float)
        bands[1, 1:] -= weight
        bands[2, 1:] += weight
        bands[2, :-1] += weight
        target[1:] += weight[:, None] * steps[1:, joint]
        target[:-1] -= weight[:, None] * steps[1:, joint]
        track[:, joint] = solveh_banded(bands, target)
    return track
