"""Where each pixel is during a gap, by Gaussian-process regression on where it is outside it."""

from collections.abc import Sequence
from itertools import product

import cv2
import numpy as np
from scipy.special import softmax

from ..flow import blurred

_STYLES = list(product((2, 4, 8, 20), (1e-4, 1e-2, 0.3)))  # frames over which movement is smooth, and its jitter
_DECISIVENESS = 0.7
_SPAN = 9  # frames; the styles alone would cross a much longer gap in two hops, so there a steady drift joins them
_NOISE = np.float32(0.01)  # square pixels; keeps the evidence finite where nothing moves


class Course:
    """Each neighbourhood weighs several styles of movement by how well they explain it.

    So a sweeping arm keeps its momentum, and a fidgeting finger does not.
    """

    def __init__(self, flows: Sequence[np.ndarray], times: np.ndarray, neighbourhood: float) -> None:
        """`flows` lead from the picture at time 0 to those at `times`."""
        self._known, self._times = np.stack(flows, axis=-1), times
        drift = max(times[times > 0].min() - _SPAN, 0) / 200
        self._styles = [(*style, drift) for style in _STYLES]
        self._inverses = np.linalg.inv([_covariance(times, times, *style) for style in self._styles])
        sparse = self._known[::2, ::2]
        products = (sparse.swapaxes(2, 3) @ sparse).reshape(*sparse.shape[:2], -1)
        surprise = products @ self._inverses.reshape(len(_STYLES), -1).T.astype(np.float32)
        surprise = blurred(surprise, neighbourhood / 2).clip(0) + _NOISE
        evidence = np.linalg.slogdet(self._inverses)[1] - len(times) * np.log(surprise)
        self._weights = softmax(_DECISIVENESS * evidence, axis=-1).astype(np.float32)

    def __call__(self, time: float) -> np.ndarray:
        """The flow from time 0."""
        rows = np.array([_covariance(np.array([time]), self._times, *style) for style in self._styles]) @ self._inverses
        factors = cv2.resize(self._weights @ rows[:, 0].astype(np.float32), self._known.shape[1::-1])
        return np.einsum("ijck,ijk->ijc", self._known, np.atleast_3d(factors))


def _covariance(first: np.ndarray, second: np.ndarray, smoothness: float, jitter: float, drift: float) -> np.ndarray:
    """Of the movement since time 0, under a Matérn 5/2 process plus white noise and a steady drift."""

    def matern(lag: np.ndarray) -> np.ndarray:
        scaled = 5**0.5 * np.abs(lag) / smoothness
        return (1 + scaled + scaled**2 / 3) * np.exp(-scaled) + jitter * (lag == 0)

    wandering = matern(first[:, None] - second) - matern(first)[:, None] - matern(second) + 1 + jitter
    return wandering + drift**2 * np.outer(first, second)
