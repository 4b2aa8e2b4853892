"""The Wav2Lip engine (Prajwal et al., 2020), for those who have its checkpoint."""

from collections.abc import Callable, Generator, Iterator
from dataclasses import dataclass
from functools import partial
from itertools import islice

import cv2
import librosa
import numpy as np
import torch
from scipy.signal import lfilter

from ..hearing.spectrum import mono_blocks
from ..media.audio import Sound
from ..media.colour import Picture
from ..progress import Progress
from ..tracking import face_mesh
from ..tracking.face_networks import cut_out
from ..transitions.engine import Drawing
from . import graft
from .faces import Faces
from .heads import Heads, heads_of
from .wav2lip_network import SIDE

_RATE, _HOP, _WINDOW = 16000, 200, 16  # of the samples; of the mel columns; columns for one frame
_BATCH = 8
_BOX = np.array([[-0.85, -1.1, 0.45], [0.85, 0.98, 0.45]])  # as its face detector frames a head, in face sizes


@dataclass(frozen=True, eq=False)
class Wav2Lip:
    network: torch.nn.Module
    notes: tuple[str, ...] = ()

    def plan(
        self, faces: Faces, sound: Sound, strength: np.ndarray, progress: Progress
    ) -> Callable[[Iterator[Picture]], Generator[Drawing, None, None]]:
        starts = (faces.times * _RATE / _HOP + 1e-6).astype(int)
        samples = np.concatenate(list(mono_blocks(sound, _RATE, progress)))
        needed = (starts[-1] + _WINDOW + 4) * _HOP
        columns = mels(np.pad(samples[:needed], (0, max(needed - len(samples), 0))))
        return partial(self._drawings, faces, columns, starts, strength)

    def _drawings(
        self, faces: Faces, columns: np.ndarray, starts: np.ndarray, strength: np.ndarray, pictures: Iterator[Picture]
    ) -> Generator[Drawing, None, None]:
        heads, colour, numbered = heads_of(faces), faces.body.video.format.colour, enumerate(pictures)
        while batch := dict(islice(numbered, _BATCH)):
            regions = {row: _region(heads, row) for row in batch if strength[row]}
            crops = [colour.to_rgb(cut_out(batch[row], region, SIDE)) for row, region in regions.items()]
            heard = [columns[:, starts[row] : starts[row] + _WINDOW] for row in regions]
            painted = dict(zip(regions, map(colour.from_rgb, self._paint(crops, heard)), strict=True))
            for row, picture in batch.items():
                if row in painted:
                    yield partial(_pasted, picture, painted[row], regions[row], faces.meshes[row, :, :2], strength[row])
                else:
                    yield picture.view

    @torch.inference_mode()
    def _paint(self, crops: list[np.ndarray], heard: list[np.ndarray]) -> list[np.ndarray]:
        """RGB in and out. The network works in BGR, and sees each face twice: its upper half, and whole."""
        if not crops:
            return []
        like = next(self.network.parameters())
        whole = torch.from_numpy(np.stack(crops)).flip(3).permute(0, 3, 1, 2).to(like) / 255
        upper = whole.clone()
        upper[:, :, SIDE // 2 :] = 0
        painted = self.network(torch.from_numpy(np.stack(heard))[:, None].to(like), torch.cat([upper, whole], 1))
        return list((255 * painted.permute(0, 2, 3, 1).flip(3)).round().byte().contiguous().cpu().numpy())


def mels(samples: np.ndarray) -> np.ndarray:
    """[80, columns] in -4..4, with the settings that the published weights were trained on."""
    settings = {"n_fft": 4 * _HOP, "hop_length": _HOP, "n_mels": 80, "fmin": 55, "fmax": 7600, "pad_mode": "reflect"}
    emphasised = lfilter([1, -0.97], [1], samples).astype(np.float32)
    bands = librosa.feature.melspectrogram(y=emphasised, sr=_RATE, power=1, **settings)  # type: ignore[arg-type]
    decibels = 20 * np.log10(np.maximum(bands, 1e-5)) - 20
    return (0.08 * decibels + 4).clip(-4, 4)


def _region(heads: Heads, row: int) -> np.ndarray:
    """Upright with the head, and untouched by what the mouth does."""
    middle, (width, height, _) = heads.shown(row, _BOX.mean(0)[None])[0], heads.size[row] * (_BOX[1] - _BOX[0])
    x, y = heads.axes[row, 0, :2] / np.linalg.norm(heads.axes[row, 0, :2])
    sides = np.array([[x * width, -y * height], [y * width, x * height]])
    return np.column_stack([sides, middle - sides.sum(1) / 2])


def _pasted(picture: Picture, face: Picture, region: np.ndarray, points: np.ndarray, strength: float) -> Picture:
    """The painted lips may be open where the filmed ones are closed, so room is made below them."""
    result, points = picture.copy(), points.copy()
    room = 0.4 * (points[face_mesh.CHIN] - points[face_mesh.OUTER[15]])
    points[face_mesh.OUTER[11:]] += room
    points[face_mesh.MUZZLE[11:]] += room / 2
    area = graft.mouth_area(result, points)
    to_face = cv2.invertAffineTransform(region) * SIDE
    mouth = area.taken(face, area.nodes @ to_face[:, :2].T + to_face[:, 2] - area.nodes)
    graft.blend(area, mouth, points, strength)
    return result
