"""From another tracker's people, frame by frame and with points missing, to whole tracks in 2D and 3D."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import islice

import numpy as np
import scipy
from scipy.ndimage import median_filter, percentile_filter, uniform_filter1d

from . import skeleton as s

_PATIENCE = 0.5  # seconds for which a track waits for its person
_TORSO = 0.5  # metres
_HANGING = [  # joints, their parents, and how far below those they hang if they are never seen, in torso lengths
    (s.EYES, (s.NOSE, s.NOSE), -0.05),
    (s.EARS, s.EYES, 0.03),
    ((1, 4), s.EYES, 0.0),
    ((3, 6), s.EYES, 0.0),
    (s.MOUTH, (s.NOSE, s.NOSE), 0.06),
    (s.ELBOWS, s.SHOULDERS, 0.55),
    (s.WRISTS, s.ELBOWS, 0.5),
    (s.HIPS, s.SHOULDERS, 1.0),
    (s.KNEES, s.HIPS, 0.85),
    (s.ANKLES, s.KNEES, 0.85),
    (s.HEELS, s.ANKLES, 0.08),
    (s.TOES, s.ANKLES, 0.15),
]
_LOWER = [*s.HIPS, *s.KNEES, *s.ANKLES]
_REACHING = [(s.ELBOWS, s.SHOULDERS, 1), (s.WRISTS, s.ELBOWS, 1), (s.KNEES, s.HIPS, 1), (s.ANKLES, s.KNEES, -1)]
_FINGERS = s.PINKIES, s.INDEXES, s.THUMBS


@dataclass(frozen=True, eq=False)
class Track:
    """One person in consecutive frames of a video."""

    first: int
    poses: np.ndarray  # [T, 33, 3]: x and y in picture heights; visibility, which is low where a point is guessed
    world: np.ndarray  # [T, 33, 3]: metres from the hips


def linked(people: Sequence[np.ndarray], frames: np.ndarray, fps: float) -> list[dict[int, np.ndarray]]:
    """Each person's points by row. `people` has [P, 33, 2] in any order for each of the video's `frames`."""
    everyone: list[dict[int, np.ndarray]] = []
    present: list[dict[int, np.ndarray]] = []
    for row, group in enumerate(people):
        present = [one for one in present if frames[row] - frames[next(reversed(one))] <= _PATIENCE * fps]
        expected = np.reshape([_expected(one, row) for one in present], (-1, s.COUNT, 2))
        steps = np.linalg.norm(group[:, None] - expected, axis=-1)
        sizes = np.linalg.norm(np.nanmax(group, axis=1) - np.nanmin(group, axis=1), axis=-1)
        apart = (np.nansum(steps, axis=-1) + 1e-3) / (np.isfinite(steps).sum(-1) + 1e-6) / (sizes[:, None] + 1e-6)
        pairs = scipy.optimize.linear_sum_assignment(apart)  # slow to import, so left to SciPy's lazy loading
        known = {new: old for new, old in zip(*pairs, strict=True) if apart[new, old] < 0.3}
        for index, pose in enumerate(group):
            if index in known:
                present[known[index]][row] = pose
            else:
                everyone.append({row: pose})
                present.append(everyone[-1])
    return everyone


def _expected(person: dict[int, np.ndarray], row: int) -> np.ndarray:
    """The last pose, carried on as the shoulders were moving, so that two who cross do not change places."""
    last, *_, earlier = 2 * list(islice(reversed(person), 4))
    then, now = (np.nanmean(person[at][list(s.SHOULDERS)], axis=0) for at in (earlier, last))
    return person[last] + (now - then) * (row - last) / max(last - earlier, 1)


def whole(person: dict[int, np.ndarray], frames: np.ndarray, fps: float) -> Track:
    """A pose for every frame from the person's first sighting to their last."""
    points, seen = np.array(list(person.values())), frames[list(person)]
    points[:, _LOWER] = np.where(np.isfinite(points[:, _LOWER]).mean(0) < 0.1, np.nan, points[:, _LOWER])  # strays
    visible = uniform_filter1d(np.isfinite(points[..., :1]).astype(float), 3, axis=0).clip(0.1)
    points = _completed(points)
    if len(seen) > 2 and np.median(np.diff(seen)) < fps / 15:  # left and right often change places for one frame
        points = median_filter(points, (3, 1, 1), mode="nearest")
    every, columns = np.arange(round(seen[0]), round(seen[-1]) + 1), np.dstack([points, visible]).reshape(len(seen), -1)
    poses = np.stack([np.interp(every, seen, column) for column in columns.T], axis=1).reshape(-1, s.COUNT, 3)
    return Track(int(every[0]), poses.astype(np.float32), _lifted(poses[..., :2], fps).astype(np.float32))


def _completed(points: np.ndarray) -> np.ndarray:
    """A point that is not seen keeps to its parent as it did before and afterwards. One shoulder is always known."""
    rows = np.arange(len(points))

    def fill(joint: int, parent: np.ndarray, default: np.ndarray) -> None:
        offsets = points[:, joint] - parent
        known = np.isfinite(offsets[:, 0])
        if known.any():
            default = np.column_stack([np.interp(rows, rows[known], axis) for axis in offsets[known].T])
        points[:, joint] = np.where(np.isnan(points[:, joint]), parent + default, points[:, joint])

    for one, other in (s.SHOULDERS, s.SHOULDERS[::-1]):
        fill(one, points[:, other], np.zeros(2))
    neck = points[:, s.SHOULDERS].mean(1)
    width, head = _length(points, *s.SHOULDERS), np.linalg.norm(points[:, s.NOSE] - neck, axis=-1)
    down = np.array([0, np.median(np.fmax(1.4 * width, 2 * head)) + 1e-3])
    fill(s.NOSE, neck, -0.4 * down)
    for joints, parents, drop in _HANGING:
        for joint, parent in zip(joints, parents, strict=True):
            fill(joint, points[:, parent], drop * down)
    for (wrist, *fingers), elbow in zip(s.HANDS, s.ELBOWS, strict=True):
        for finger in fingers:
            guess = points[:, wrist] + 0.3 * (points[:, wrist] - points[:, elbow])
            fill(finger, guess, np.zeros(2))
    return points


def _lifted(points: np.ndarray, fps: float) -> np.ndarray:
    """Depth from foreshortening: arms and thighs reach forwards, shins backwards, and the body turns with the nose."""
    hips, neck = points[:, s.HIPS].mean(1), points[:, s.SHOULDERS].mean(1)
    torso = percentile_filter(np.linalg.norm(neck - hips, axis=-1), 80, round(4 * fps) + 1, mode="nearest")
    flat = (points - hips[:, None]) * (_TORSO / (torso + 1e-6))[:, None, None]
    depth = np.zeros(flat.shape[:2])

    def hidden(one: int, other: int, least: float = 0.0) -> np.ndarray:
        length = _length(flat, one, other)
        return np.sqrt((max(0.9 * float(np.percentile(length, 90)), least) ** 2 - length**2).clip(0))

    turned = np.tanh((flat[:, s.NOSE, 0] - flat[:, s.EARS, 0].mean(1)) / 0.02)
    away = hidden(*s.SHOULDERS, least=0.5 * _TORSO) * turned
    depth[:, s.SHOULDERS], depth[:, s.HIPS] = away[:, None] * (0.5, -0.5), away[:, None] * (0.3, -0.3)
    facing = np.tanh((flat[:, s.SHOULDERS[0], 0] - flat[:, s.SHOULDERS[1], 0]) / 0.05)
    for joints, parents, direction in _REACHING:
        for joint, parent in zip(joints, parents, strict=True):
            depth[:, joint] = depth[:, parent] - direction * facing * hidden(joint, parent)
    depth[:, _FINGERS], depth[:, (s.HEELS, s.TOES)] = depth[:, None, s.WRISTS], depth[:, None, s.ANKLES]
    depth[:, s.HEAD] = -0.2 * _TORSO * facing[:, None]
    return np.dstack([flat, depth])


def _length(points: np.ndarray, one: int, other: int) -> np.ndarray:
    return np.linalg.norm(points[:, one] - points[:, other], axis=-1)
