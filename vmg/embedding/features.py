"""What the model sees and hears. Every array has `FPS` rows a second."""

import numpy as np
from scipy.ndimage import gaussian_filter1d

from ..actions.body import Body
from ..hearing import spectrum
from ..library.library import at
from ..media.audio import Sound
from ..progress import Progress, silent

FPS = 25
_BANDS = 16


def sampled(values: np.ndarray, rate: float, times: np.ndarray) -> np.ndarray:
    """Rows that come `rate` a second, at these times."""
    return at(values, (times * rate).clip(0, len(values) - 1)).astype(np.float32)


def movement(body: Body, speed: np.ndarray) -> np.ndarray:
    """The pose, and how fast each part of it moves. `speed` is the whole person's, in torso lengths per second."""
    joints = np.hstack([body.hands, body.elbows, body.feet, body.knees, body.head[:, None]])
    speeds = np.column_stack([np.linalg.norm(np.gradient(joints, axis=0), axis=-1) * body.fps, speed])
    pace = np.log(speeds + 0.05)
    rows = [
        joints.reshape(len(body), -1),
        body.lean,
        body.travel,
        body.turn,
        pace,
        np.gradient(pace, axis=0) * body.fps,
    ]
    return sampled(np.column_stack(rows), body.fps, np.arange(0, len(body) / body.fps, 1 / FPS))


def hearing(sound: Sound, progress: Progress = silent) -> np.ndarray:
    """Broad bands and their rises, whatever the recording's volume."""
    heard = spectrum.spectrum(sound, progress)
    bands = heard.bands.reshape(len(heard.bands), _BANDS, -1).mean(axis=2)
    rises = np.diff(bands, axis=0, prepend=bands[:1]).clip(0)
    rows = np.hstack([bands - np.percentile(bands, 95), gaussian_filter1d(rises, 1, axis=0)])
    return sampled(rows, spectrum.FPS, np.arange(0, sound.duration, 1 / FPS))
