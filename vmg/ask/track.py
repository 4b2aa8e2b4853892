"""One person's 3D landmarks through a whole clip, at one rate, whatever they came from."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.interpolate import make_interp_spline
from scipy.ndimage import gaussian_filter1d

from ..library.clip import Clip
from ..mocap.bvh import Motion
from ..mocap.landmarks import body_landmarks, unit
from ..tracking import skeleton

FPS = 30
TORSO = 0.5  # metres: everyone is brought to this size
_LEGS = {skeleton.KNEES: 0.85, skeleton.ANKLES: 1.7, skeleton.HEELS: 1.8, skeleton.TOES: 1.85}  # torsos below the hips
_LENS = 1.0  # the focal length of a usual camera, in lengths of the picture's longer side
_BRIDGED = 0.7  # seconds without the person that still count as seen


@dataclass(frozen=True, eq=False)
class Track:
    """One row for each 1/30 s from the clip's start."""

    points: np.ndarray  # [T, 33, 3] in metres, right-handed with y upwards; a camera looks along -z
    seen: np.ndarray  # [T, 33]: whether a landmark is in view; the others are guesses
    breaks: np.ndarray  # the rows that follow a cut or an absence
    filmed: bool  # so depth is only an estimate

    def __len__(self) -> int:
        return len(self.points)

    @property
    def trusted(self) -> np.ndarray:
        """The points, without their depth if that is only an estimate."""
        return self.points[..., : 2 if self.filmed else 3]


def resampled(values: np.ndarray, times: np.ndarray, wanted: np.ndarray) -> np.ndarray:
    """Rows at other times. The first and last are held."""
    if len(times) == 1:
        return values.repeat(len(wanted), axis=0)
    return make_interp_spline(times, values, k=1)(wanted.clip(times[0], times[-1]))


def captured_track(points: np.ndarray, fps: float) -> Track:
    """From landmarks with y upwards, in any unit."""
    rows = np.arange(max(round(len(points) / fps * FPS), 2)) / FPS
    points = resampled(points * TORSO / skeleton.torso_length(points), np.arange(len(points)) / fps, rows)
    return Track(points, np.ones(points.shape[:2], bool), np.zeros(0, int), filmed=False)


def bvh_track(motion: Motion) -> Track:
    """Stood upright if the file has z upwards, and without the T-pose that many converters put first."""
    points = body_landmarks(motion)
    spine = unit((points[:, skeleton.SHOULDERS] - points[:, skeleton.HIPS]).mean(1))
    at_rest = np.einsum("tji,tj->i", motion.rotations[:, 0], spine)
    if spine.mean(0).argmax() == at_rest.argmax() == 2:  # a lying body in a y-up file has its spine along y at rest
        points = np.roll(points, -1, axis=-1)
    steps = np.linalg.norm(np.diff(points[:3], axis=0), axis=-1).mean(1)
    if len(steps) == 2 and steps[0] > 5 * steps[1] + 0.05 * skeleton.torso_length(points):
        points[0] = points[1]
    return captured_track(points, motion.fps)


def filmed_track(clips: Sequence[Clip], starts: Sequence[float], duration: float) -> Track | None:
    """These analysed videos one after another, each from its start on the common clock. None if nobody is in them."""
    rows = np.arange(max(round(duration * FPS), 2)) / FPS
    times, points, seen = [], [], []  # type: list[np.ndarray], list[np.ndarray], list[np.ndarray]
    for clip, start in zip(clips, starts, strict=True):
        for shot in (shot for shot in clip.shots if len(shot) > 2):
            placed, visible = _placed(clip, shot)
            if points:  # a cut moves the camera, not the person
                placed += (points[-1][-1] - placed[0])[skeleton.HIPS,].mean(0)
            times.append(start + clip.video.times[shot] - clip.video.times[clip.frames.start])
            points.append(placed)
            seen.append(visible)
    if not times:
        return None
    known = np.concatenate(times)
    after = np.searchsorted(known, rows)
    around = np.r_[known[0] - _BRIDGED / 2, known, known[-1] + _BRIDGED / 2]
    present = (np.diff(around)[after] <= _BRIDGED) & (rows > around[0]) & (rows < around[-1])
    visible = (resampled(np.vstack(seen).astype(float), known, rows) > 0.5) & present[:, None]
    breaks = np.searchsorted(rows, [shot[0] for shot in times[1:]])
    return Track(resampled(np.vstack(points), known, rows), visible, breaks, filmed=True)


def _placed(clip: Clip, shot: range) -> tuple[np.ndarray, np.ndarray]:
    """The picture's landmarks follow quick movement better than the 3D ones, which give only the scale and depth."""
    format, fps = clip.video.format, float(clip.video.format.fps)
    flat, world = clip.poses[shot, :, :2].astype(float), clip.world[shot].astype(float)
    size = np.array([format.width, format.height])
    seen = (np.abs(flat / size - 0.5) < 0.52).all(-1)
    for pair in (skeleton.ELBOWS, skeleton.WRISTS, *_LEGS):  # side on, the far limb is hidden but well guessed
        seen[:, pair] &= clip.poses[shot][:, pair, 2].max(1, keepdims=True) > 0.3
    world *= TORSO / skeleton.torso_length(world)

    weights = (seen + 1e-3)[..., None]
    spreads = [
        (weights * (values - (weights * values).sum(1, keepdims=True) / weights.sum(1, keepdims=True)) ** 2).sum((1, 2))
        for values in (world[..., :2], flat)
    ]
    metres = np.sqrt(np.divide(*gaussian_filter1d(spreads, 0.4 * fps, mode="nearest")))[:, None, None]  # per pixel
    hips = flat[:, skeleton.HIPS].mean(1, keepdims=True)
    place = metres * (hips - size / 2 - clip.camera[shot, None] * format.height)
    points = np.dstack([place + metres * (flat - hips), world[..., 2:] + metres * _LENS * size.max()]) * (1, -1, -1)
    if seen[:, skeleton.KNEES].mean() < 0.3:
        seen[:, skeleton.KNEES[0] :] = False
        for pair, below in _LEGS.items():
            points[:, pair] = points[:, skeleton.HIPS] - (0, below * TORSO, 0)
    return points, seen
