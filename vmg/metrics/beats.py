"""How well the person's movement keeps to the music's beats."""

from dataclasses import dataclass

import cv2
import numpy as np
from scipy.ndimage import gaussian_filter1d
from scipy.signal import find_peaks

from ..flow import magnitude
from ..progress import Progress, silent
from .subject import Subject

_TOLERANCE = 0.05  # seconds
_SMOOTHING = 1 / 12


@dataclass(frozen=True)
class BeatScores:
    """Each is from 0 to 1."""

    score: float  # music beats that have a minimum of the masked flow near them
    off_beat: float  # the same for the midpoints between beats: what chance and jitter give
    music_to_joints: float  # music beats that have a minimum of joint speed near them
    joints_to_music: float  # minima of joint speed that have a music beat near them


def beat_scores(
    subject: Subject, beats: np.ndarray, progress: Progress = silent, speeds: np.ndarray | None = None
) -> BeatScores:
    """`beats` are the music's, in seconds; those after the video's end are left out. Pass `flow_speeds` if at hand."""
    times, fps = subject.frames.times, subject.frames.fps
    beats = beats[beats <= times[-1]]
    flow = motion_beats(flow_speeds(subject, progress) if speeds is None else speeds, times, fps)
    joints = motion_beats(joint_speeds(subject.poses), times, fps)
    midpoints = (beats[1:] + beats[:-1]) / 2
    return BeatScores(
        alignment(beats, flow), alignment(midpoints, flow), alignment(beats, joints), alignment(joints, beats)
    )


def alignment(times: np.ndarray, targets: np.ndarray) -> float:
    """The mean over `times` of exp(-d²/2σ²), with d the distance to the nearest of the sorted targets; 0 if none."""
    if not len(times) or not len(targets):
        return 0.0
    nearest = targets[np.searchsorted((targets[1:] + targets[:-1]) / 2, times)]
    return float(np.exp(-((times - nearest) ** 2) / (2 * _TOLERANCE**2)).mean())


def motion_beats(speeds: np.ndarray, times: np.ndarray, fps: float) -> np.ndarray:
    """The local minima, in seconds, of the speeds from each frame to the next. A speed belongs midway between them."""
    known = np.flatnonzero(~np.isnan(speeds))
    if not len(known):
        return np.zeros(0)
    filled = np.interp(np.arange(len(speeds)), known, speeds[known])
    steps = find_peaks(-gaussian_filter1d(filled, _SMOOTHING * fps))[0]
    return (times[steps] + times[steps + 1]) / 2


def flow_speeds(subject: Subject, progress: Progress = silent) -> np.ndarray:
    """[T - 1]: the mean optical flow inside the person's mask."""
    count, speeds = len(subject.frames), []
    for frame, (_, flow) in enumerate(subject.moving(range(count))):
        progress("Finding the movement's beats", frame, count)
        if flow is not None:
            speeds.append(cv2.mean(magnitude(flow), subject.mask(frame - 1))[0])
    return np.array(speeds)


def joint_speeds(poses: np.ndarray) -> np.ndarray:
    """[T - 1]: the mean step of the landmarks, each counting as much as it is visible."""
    steps = np.linalg.norm(np.diff(poses[..., :2], axis=0), axis=-1)
    weights = np.minimum(poses[1:, :, 2], poses[:-1, :, 2]) + 1e-6
    return (steps * weights).sum(axis=1) / weights.sum(axis=1)
