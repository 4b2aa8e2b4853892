"""How well a mouth keeps time with speech."""

from dataclasses import dataclass

import numpy as np
from scipy.ndimage import gaussian_filter1d

from ..errors import UserError
from ..hearing.spectrum import windows
from ..lipsync.articulation import agreement
from ..lipsync.faces import Faces
from ..lipsync.visemes import during, hear
from ..media.audio import Sound
from ..progress import Progress, silent
from ..speech.prosody import FPS, RATE
from ..tracking import face_mesh

_LAGS = np.arange(-50, 51) / 100  # seconds


@dataclass(frozen=True)
class LipScores:
    correlation: float  # with the opening that the speech's sounds call for, at the best lag
    lag: float  # seconds by which the lips are behind the sound. Real speakers are a little ahead
    with_loudness: float  # the plain correlation with loudness at that lag, which involves no model of ours


def lip_scores(faces: Faces, sound: Sound, progress: Progress = silent) -> LipScores:
    rows = np.flatnonzero(faces.clear & (faces.times < sound.duration))
    times, opening = faces.times[rows], face_mesh.opening(faces.meshes[rows])
    if len(rows) < faces.body.video.format.fps or np.ptp(opening) < 0.01:
        raise UserError("It needs a mouth that moves in view for a second or more.")
    found = agreement(hear(sound, progress), times, np.sqrt(opening), -_LAGS)
    lag = float(_LAGS[found.argmax()])
    return LipScores(float(found.max()), lag, float(np.corrcoef(opening, loudness(sound, times - lag))[0, 1]))


def loudness(sound: Sound, times: np.ndarray) -> np.ndarray:
    levels = np.concatenate([rows.std(1) for rows in windows(sound, RATE, 2 * RATE // FPS, RATE // FPS)])
    return during(gaussian_filter1d(levels, 1), times)
