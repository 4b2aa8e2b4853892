"""The morph where there is no footage under the transition: only the frames on each side of it."""

from collections.abc import Iterator, Sequence
from functools import partial
from itertools import product

import numpy as np
from scipy.special import softmax

from ..flow import blurred, warp
from ..media.colour import Picture
from .blend import mix
from .engine import Drawing
from .matching import View, match, meet, near_flow, settled
from .stage import Stage

CONTEXT = 3  # frames on each side that are of use
_STYLES = list(product((3, 8, 20), (3e-4, 1e-2, 1e-1)))  # of movement: frames over which it is smooth, and its jitter


def fill(
    before: Sequence[Picture], after: Sequence[Picture], poses: np.ndarray | None, count: int
) -> Iterator[Drawing]:
    """`count` frames between two runs of consecutive ones. `poses` [2, 33, 2] are those in the two nearest frames."""
    stage, steps = Stage(before[-1], after[0], poses), count + 1
    runs = before[::-1][:CONTEXT], after[:CONTEXT]
    views = [stage.view(run[0], None if poses is None else poses[side]) for side, run in enumerate(runs)]
    trails = [_trail(stage, view, run[1:]) for view, run in zip(views, runs, strict=True)]
    matches = [settled(a, b, match(a, b, stage.torso).flow) for a, b in (views, views[::-1])]
    courses = [_Course(trails[side], matches[side].flow, trails[1 - side], steps, stage.torso) for side in (0, 1)]

    def frame(step: int) -> Picture:
        share = step / steps
        fields = meet(matches[0], matches[1], courses[0](step), courses[1](steps - step), share)
        one, other = stage.balanced(before[-1], after[0], share)
        staged = mix(stage.bend(one, fields[0]), stage.bend(other, fields[1]), np.full((2, 2), share, np.float32))
        return stage.compose(one, other, share, staged)

    return (partial(frame, step) for step in range(1, steps))


def _trail(stage: Stage, view: View, further: Sequence[Picture]) -> list[np.ndarray]:
    """The flow from a view to each of the frames that lie ever further from the gap."""
    flows: list[np.ndarray] = []
    for picture in further:
        other = stage.view(picture)
        guess = flows[-1] * np.float32(1 + 1 / len(flows)) if flows else np.zeros((*view.grey.shape, 2), np.float32)
        rest = near_flow(view.grey, warp(other.grey, guess))
        flows.append(settled(view, other, rest + warp(guess, rest)).flow)
    return flows


class _Course:
    """Where each pixel of one view is during the gap, by Gaussian-process regression on where it is outside it.

    Each neighbourhood weighs several styles of movement by how well they explain it: a sweeping arm keeps its
    momentum, and a fidgeting finger does not.
    """

    def __init__(
        self, own: list[np.ndarray], across: np.ndarray, far: list[np.ndarray], steps: int, torso: float
    ) -> None:
        self._known = np.stack([*own, across, *(across + warp(flow, across) for flow in far)], axis=-1)
        self._times = np.r_[-1 - np.arange(len(own)), steps + np.arange(len(far) + 1)]
        self._inverses = [np.linalg.inv(_covariance(self._times, self._times, *style)) for style in _STYLES]
        flat, evidence = self._known.reshape(-1, len(self._times)), []
        for inverse in self._inverses:
            whitened = (flat @ np.linalg.cholesky(inverse).astype(np.float32)).reshape(*across.shape[:2], -1)
            surprise = blurred(np.einsum("ijk,ijk->ij", whitened, whitened), 0.1 * torso) + np.float32(1e-2)
            evidence.append(np.linalg.slogdet(inverse)[1] - len(self._times) * np.log(surprise))
        self._weights = softmax(0.7 * np.stack(evidence, axis=-1), axis=-1).astype(np.float32)

    def __call__(self, step: int) -> np.ndarray:
        rows = [
            _covariance(np.array([step]), self._times, *s)[0] @ i for s, i in zip(_STYLES, self._inverses, strict=True)
        ]
        return np.einsum("ijck,ijk->ijc", self._known, self._weights @ np.array(rows, np.float32))


def _covariance(first: np.ndarray, second: np.ndarray, smoothness: float, jitter: float) -> np.ndarray:
    """Of the movement since time 0, under a Matérn 5/2 process plus white noise."""

    def matern(lag: np.ndarray) -> np.ndarray:
        scaled = 5**0.5 * np.abs(lag) / smoothness
        return (1 + scaled + scaled**2 / 3) * np.exp(-scaled) + jitter * (lag == 0)

    return matern(first[:, None] - second) - matern(first)[:, None] - matern(second) + 1 + jitter
