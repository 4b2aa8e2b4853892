"""How much the hands and the face look like two pictures laid over each other.

A ghost shows two signs at once. Its edges are fainter than they were just before and will be just after, and it
*dissolves*: it changes in one steady direction that no movement explains. Motion blur has only the first sign, and a
head that turns only the second. A frame's score is the geometric mean of the two, for the worst of the three parts.
"""

from collections import deque
from collections.abc import Sequence

import cv2
import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from ..flow import optical_flow, warp
from ..media.decode import resized
from ..progress import Progress, silent
from ..tracking import skeleton
from .subject import Subject

_PARTS = (skeleton.HEAD, *skeleton.HANDS)
_PATCH, _PATCH_TORSOS = 48, 0.55  # the side of the square that follows a part: as measured, and as cut out
_STEP, _REACH = 0.08, 0.32  # seconds to the frames that show the dissolve; to those whose edges are compared
_NOISE = 2.0  # grey levels


def ghosting(subject: Subject, progress: Progress = silent) -> np.ndarray:
    """[T], near 0 for real footage. NaN where neither hands nor face are seen."""
    frames, poses = subject.frames, subject.poses
    side = max(round(_PATCH_TORSOS * skeleton.torso_length(poses[..., :2])), 2)
    step, reach = (max(round(seconds * frames.fps), 1) for seconds in (_STEP, _REACH))
    parts = np.stack([poses[:, part].mean(axis=1) for part in _PARTS], axis=1)
    inside = ((parts[..., :2] >= 0) & (parts[..., :2] < (frames.width, frames.height))).all(axis=-1)
    seen = inside & (parts[..., 2] > 0.5)
    edges, dissolve = np.zeros((2, *seen.shape))
    recent: deque[dict[int, np.ndarray]] = deque(maxlen=2 * step + 1)
    for frame, grey in enumerate(frames.grey(range(len(frames)))):
        progress(f"Looking for ghosts in {frames.name}", frame, len(frames))
        recent.append({part: _patch(grey, parts[frame, part], side) for part in np.flatnonzero(seen[frame]).tolist()})
        for part, patch in recent[-1].items():
            edges[frame, part] = _edges(patch)
            if len(recent) == recent.maxlen and part in recent[0] and part in recent[step]:
                dissolve[frame - step, part] = _dissolve(recent[0][part], recent[step][part], patch)
    strongest = sliding_window_view(np.pad(edges, ((reach, reach), (0, 0))), reach + 1, axis=0).max(axis=-1)
    faintness = 1 - edges / (np.minimum(strongest[:-reach], strongest[reach:]) + 1e-6)
    return np.where(seen.any(axis=1), np.sqrt(faintness * dissolve).max(axis=1), np.nan)


def worst(scores: np.ndarray, windows: Sequence[range]) -> np.ndarray:
    """The highest score in each window; NaN if it has none."""
    return np.array([np.fmax.reduce(scores[window.start : window.stop]) for window in windows])


def _patch(grey: np.ndarray, centre: np.ndarray, side: int) -> np.ndarray:
    return resized(cv2.getRectSubPix(grey, (side, side), centre[:2].tolist()), _PATCH, _PATCH)


def _smooth(patch: np.ndarray) -> np.ndarray:
    return cv2.GaussianBlur(patch.astype(np.float32), (0, 0), 1)


def _edges(patch: np.ndarray) -> float:
    """The gradient's 4-norm: two edges of half the strength count for less than one."""
    smooth = _smooth(patch)
    energy = cv2.Sobel(smooth, -1, 1, 0) ** 2 + cv2.Sobel(smooth, -1, 0, 1) ** 2
    return float((energy**2).mean() ** 0.25)


def _dissolve(before: np.ndarray, patch: np.ndarray, after: np.ndarray) -> float:
    """The change that the steps to and from the patch share once flow is taken out, relative to its contrast."""
    now = _smooth(patch)
    earlier, later = (warp(_smooth(other), optical_flow(patch, other, finest=0, refine=2)) for other in (before, after))
    shared = np.cov((now - earlier).ravel(), (later - now).ravel())[0, 1]
    return float(np.sqrt(max(shared, 0)) / (now.std() + _NOISE))
