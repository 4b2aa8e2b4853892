"""How one person shapes their mouth for speech, learned from their footage's own sound."""

import io
import zipfile
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.ndimage import gaussian_filter1d

from ..library.cache import cached
from ..media.audio import Sound
from ..progress import Progress
from ..speech.footage import sound_during
from ..speech.prosody import FPS, prosody
from ..tracking import face_mesh
from .faces import Faces
from .visemes import PAUSE, Speech, during, hear

_VERSION = 1
_LESSON = 180  # seconds of talking that are enough to learn from
_USUAL_LEAD = 0.04  # seconds by which lips are ahead of their sound
_NATURAL = (-0.045, 0.125)  # leads that viewers do not notice (ITU-R BT.1359). Beyond them, the recording is at fault
_RIDGE = 3000
_LIVELY = 0.9  # how much of the person's range of movement is used; a bare regression mumbles


@dataclass(frozen=True, eq=False)
class Articulation:
    """A shape is the square root of `face_mesh.opening`, and `face_mesh.width`."""

    mean: np.ndarray
    spread: np.ndarray
    rest: float  # the width of closed lips
    lead: float
    habits: np.ndarray | None  # [513, 2]: from speech features and a constant to how they differ from anybody
    notes: tuple[str, ...]

    def shapes(self, speech: Speech, times: np.ndarray) -> np.ndarray:
        shapes = _anybody(speech, times + self.lead)
        if self.habits is not None:
            shapes += _features(speech, times + self.lead) @ self.habits
        silence, pressed = speech.silent(times), speech.pressed(times + self.lead)
        if (talking := silence < 0.5).sum() > 1:
            shapes *= np.clip(_LIVELY / (shapes[talking].std(0) + 1e-6), 1, 1.5) * (1, 0.8)
        opening, width = (self.mean + self.spread * shapes).T
        opening = opening.clip(0) * (1 - np.maximum(silence, pressed))
        return np.column_stack([opening, width + silence * (self.rest - width)])


def shapes_of(meshes: np.ndarray) -> np.ndarray:
    return np.column_stack([np.sqrt(face_mesh.opening(meshes)), face_mesh.width(meshes)])


def learn(footage: Sequence[Faces], progress: Progress) -> Articulation:
    everything = np.concatenate([shapes_of(faces.meshes[faces.clear]) for faces in footage])
    rest = float(np.median(everything[everything[:, 0] <= np.percentile(everything[:, 0], 10), 1]))
    lessons, leads, notes, seconds = [], [], [], 0.0
    for faces in (faces for faces in footage if faces.clear.any() and seconds < _LESSON):
        if (found := _own_speech(faces, progress)) is None:
            continue
        (speech, times), name = found, faces.body.video.path.name
        rows = np.flatnonzero(faces.clear & (times >= 0) & (times < len(speech.speaking) / FPS))
        times, shapes = times[rows], shapes_of(faces.meshes[rows])
        if (lead := _lead(speech, times, shapes[:, 0])) is None:
            notes.append(f"The sound of {name} cannot be matched to its lips, so only its pictures are used.")
            continue
        if not (natural := _NATURAL[0] <= lead <= _NATURAL[1]):
            notes.append(f"The sound of {name} is {abs(lead):.2f} s {'late' if lead > 0 else 'early'}: corrected.")
        talking = speech.silent(times + lead) < 0.5
        times = times[talking] + lead
        lessons.append((shapes[talking], _anybody(speech, times), _features(speech, times)))
        leads.append(lead if natural else _USUAL_LEAD)
        seconds += len(times) / float(faces.body.video.format.fps)
    if not lessons:
        notes.append("The footage has no speech of its own to learn from, so the mouth follows the sounds alone.")
        low, high = np.percentile(everything, (1, 99), axis=0)  # it may be closed for most of the time
        mean = np.array([0.55 * low[0] + 0.45 * high[0], np.median(everything[:, 1])])
        return Articulation(mean, (high - low) / 4.5, rest, _USUAL_LEAD, None, tuple(notes))
    shapes, anybody, features = map(np.concatenate, zip(*lessons, strict=True))
    mean, spread = shapes.mean(0), shapes.std(0) + 1e-6
    habits = _ridge(features, (shapes - mean) / spread - anybody)
    return Articulation(mean, spread, rest, float(np.median(leads)), habits, tuple(notes))


def agreement(speech: Speech, times: np.ndarray, opening: np.ndarray, leads: np.ndarray) -> np.ndarray:
    """For each lead, the correlation of the root of the opening with the speech: by syllable, and not in pauses."""
    fps = 1 / np.median(np.diff(times))
    seen, usual = opening - gaussian_filter1d(opening, 0.25 * fps), speech.shapes[:, 0]
    usual, spoken = usual - gaussian_filter1d(usual, 0.25 * FPS), 1.001 - gaussian_filter1d(speech.visemes[:, PAUSE], 2)
    matrices = np.array([np.cov(during(usual, times + t), seen, aweights=during(spoken, times + t)) for t in leads])
    return matrices[:, 0, 1] / np.sqrt(matrices[:, 0, 0] * matrices[:, 1, 1] + 1e-18)


def _lead(speech: Speech, times: np.ndarray, opening: np.ndarray) -> float | None:
    """None if the two agree no better than they would by chance, as when the footage is dubbed."""
    seconds = during(1 - speech.visemes[:, PAUSE], times).sum() * np.median(np.diff(times)) if len(times) > 1 else 0
    if seconds < 2:
        return None
    leads = np.arange(-60, 61) / 100
    found = agreement(speech, times, opening, leads)
    return float(leads[found.argmax()]) if found.max() > max(0.2, 1.05 / np.sqrt(seconds)) else None


def _anybody(speech: Speech, times: np.ndarray) -> np.ndarray:
    """In standard deviations of a talking mouth, shrunk to as much as it foretells."""
    return (during(speech.shapes, times) - (0.5, 0.1)) / (0.26, 0.45)


def _features(speech: Speech, times: np.ndarray) -> np.ndarray:
    rows = during(gaussian_filter1d(speech.features.astype(np.float32), 2, axis=0), times)
    return np.pad(rows, ((0, 0), (0, 1)), constant_values=1)


def _ridge(features: np.ndarray, wanted: np.ndarray) -> np.ndarray:
    mean, spread = features.mean(0), features.std(0) + 0.05
    scaled = ((features - mean) / spread).astype(float)
    weights = np.linalg.solve(scaled.T @ scaled + _RIDGE * np.eye(len(mean)), scaled.T @ wanted) / spread[:, None]
    weights[-1] = wanted.mean(0) - mean @ weights
    return weights


def _own_speech(faces: Faces, progress: Progress) -> tuple[Speech, np.ndarray] | None:
    """The first few minutes of it, and each frame's time on its clock. None if nobody speaks."""

    def write(archive: zipfile.ZipFile) -> None:
        sound = sound_during(faces.body.video, faces.body.frames)
        if sound and (voice := prosody(sound, progress)).speaking.any():
            start = max(int(voice.speaking.argmax()) // FPS - 1, 0)
            part = Sound(sound.samples[:, start * sound.rate : (start + _LESSON) * sound.rate], sound.rate)
            speech = hear(part, progress)
            with archive.open("speech.npz", "w") as file:
                np.savez(file, features=speech.features, speaking=speech.speaking, start=start)

    def read(archive: zipfile.ZipFile) -> tuple[Speech, np.ndarray] | None:
        if not archive.namelist():
            return None
        with np.load(io.BytesIO(archive.read("speech.npz"))) as stored:
            return Speech(stored["features"], stored["speaking"]), faces.times - stored["start"]

    return cached(f"{faces.key}-speech-v{_VERSION}", write, read)
