"""The default engine: the person's own mouths, from other moments."""

from collections.abc import Generator, Iterator
from dataclasses import dataclass
from functools import partial

import numpy as np
from scipy.ndimage import gaussian_filter1d

from ..hearing.runs import runs
from ..media.audio import Sound
from ..media.colour import Picture
from ..progress import Progress
from ..tracking import face_mesh
from ..tracking.face_mesh import CHIN, JAW, MUZZLE
from ..transitions.engine import Drawing
from . import graft
from .faces import Faces
from .heads import heads_of
from .mouths import Mouths
from .visemes import hear

_WIDER = 0.02  # face sizes by which a real mouth may be warped further open
_TOUCHING = 0.025  # lips that are pushed any closer fold over each other
_PRESS = 0.2  # so what is left of a gap is closed by flattening the whole mouth this much
_WITH_JAW = np.zeros(face_mesh.COUNT)  # the share of the chin's movement that other points make
_WITH_JAW[JAW] = np.sin(np.linspace(0, np.pi, len(JAW))) ** 2
_WITH_JAW[MUZZLE] = np.interp(np.arange(len(MUZZLE)), (-1, 2, 8, 11, 13, 15, 17, 20), (0.6, 0, 0, 0.6, 1, 1, 0.6, 0))
_LIPS = np.r_[face_mesh.OUTER, face_mesh.INNER]


@dataclass(frozen=True, eq=False)
class OwnMouths:
    mouths: Mouths

    @property
    def notes(self) -> tuple[str, ...]:
        return self.mouths.articulation.notes

    def plan(self, faces: Faces, sound: Sound, strength: np.ndarray, progress: Progress) -> "Performance":
        wanted = self.mouths.articulation.shapes(hear(sound, progress), faces.times)
        return Performance(self.mouths, faces, wanted, strength, progress)


class Performance:
    """A real mouth for each frame, and the points to which it and the jaw are moved."""

    def __init__(
        self, mouths: Mouths, faces: Faces, wanted: np.ndarray, strength: np.ndarray, progress: Progress
    ) -> None:
        self._mouths, self._faces, self._strength = mouths, faces, strength
        self._heads = heads = heads_of(faces)
        rows = np.flatnonzero(strength)
        self._chosen = np.zeros(len(faces), int)
        self._chosen[rows] = mouths.choose(wanted[rows], heads, rows, progress)
        real = mouths.shapes[self._chosen, 0] ** 2
        expressions, opening = mouths.expressions[self._chosen], real.copy()
        self._drop = (heads.shapes[:, CHIN] - mouths.usual(heads.facing)[:, CHIN])[:, 1]  # of the chin, as filmed
        sigma = 0.03 * float(faces.body.video.format.fps)
        for run in (run for run in runs(strength > 0) if strength[run.start]):
            for values in (expressions, opening):
                values[run] = gaussian_filter1d(values[run], sigma, 0, mode="nearest")
            self._drop[run] = gaussian_filter1d(self._drop[run], sigma / 2, mode="nearest")
        narrowest = np.maximum(0.6 * real, np.minimum(real, _TOUCHING))
        widest = real + _WIDER * (real / 0.05).clip(0, 1)  # closed lips have nothing between them to show
        change = (wanted[:, 0] ** 2).clip(narrowest, widest) - opening
        expressions += change[:, None, None] * mouths.modes[3]
        self._expressions = expressions
        self._press = _PRESS * ((narrowest - wanted[:, 0] ** 2) / _TOUCHING).clip(0, 1)

    def __call__(self, pictures: Iterator[Picture]) -> Generator[Drawing, None, None]:
        for row, picture in enumerate(pictures):
            yield partial(self._draw, picture, row) if self._strength[row] else picture.view

    def _draw(self, picture: Picture, row: int) -> Picture:
        mouths, heads, chosen, strength = self._mouths, self._heads, self._chosen[row], self._strength[row]
        expression, shape = self._expressions[row], heads.shapes[row].copy()
        shape[:, 1] += _WITH_JAW * (expression[CHIN, 1] - self._drop[row])
        shape[_LIPS] = (mouths.usual(heads.facing[row]) + expression)[_LIPS]
        shape[_LIPS, 1] += self._press[row] * (shape[face_mesh.INNER, 1].mean() - shape[_LIPS, 1])
        now = self._faces.meshes[row, :, :2]
        wanted = now + strength * (heads.shown(row, shape) - now)
        donor = mouths.footage[mouths.clip[chosen]]
        mouth, corner = donor.lower_face(mouths.row[chosen])
        mouth = self._faces.body.video.format.colour.converted(mouth, donor.body.video.format.colour)
        result = graft.with_jaw(picture, now, wanted)
        area = graft.mouth_area(result, wanted)
        mouth = graft.fitted(area, mouth, donor.meshes[mouths.row[chosen], :, :2] - corner, wanted)
        graft.blend(area, mouth, wanted, strength)
        return result
