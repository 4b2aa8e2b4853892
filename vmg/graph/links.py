"""Links: jumps that need no footage to spare on either side, so that one clip can follow another whole."""

from collections.abc import Iterable

import numpy as np
from scipy.spatial.distance import cdist

from ..library.library import Library
from ..progress import Progress, counted, silent
from .candidates import POSE_SCALE, features
from .jumps import Jumps
from .verify import Mismatch, Verifier

_SECONDS = 0.4  # that a link takes
_EDGE = 0.4  # seconds at each end of a shot in which to look for a better match than its very end
_PAIRS, _PARTNERS = 100, 3  # of shots to check in all, and for each at the least
_HARDEST = 5.0  # in tolerances


class Linker:
    """Remembers each pair that it has checked."""

    def __init__(self, library: Library, natural: Mismatch, tolerance: float, scene_limit: float) -> None:
        self._library, self._natural, self._scene_limit = library, natural, scene_limit
        self.tolerance = tolerance
        self._costs: dict[tuple[int, int], float] = {}

    def __call__(self, pairs: Iterable[tuple[int, int]], progress: Progress = silent) -> Jumps:
        """Those pairs of take-off and landing that can be joined at all."""
        wanted = list(dict.fromkeys((int(take_off), int(landing)) for take_off, landing in pairs))
        if unknown := [pair for pair in wanted if pair not in self._costs]:
            verify, traits = Verifier(self._library), features(self._library)
            for pair in counted(unknown, "Joining clips", len(unknown), progress):
                mismatch, distance = verify(*pair), np.linalg.norm(traits[pair[0]] - traits[pair[1]])
                cost = float(np.hypot(mismatch.cost(self._natural), distance / POSE_SCALE))
                self._costs[pair] = cost if mismatch.scene_cost(self._natural) <= self._scene_limit else np.inf
        take_off, landing = np.array(wanted, int).reshape(-1, 2).T
        costs, length = np.array([self._costs[pair] for pair in wanted]), max(round(_SECONDS * self._library.fps), 4)
        return Jumps(take_off, landing, np.full(len(wanted), length), costs)[costs <= _HARDEST * self.tolerance]

    def between_clips(self, progress: Progress) -> Jumps:
        """From the end of each shot to the beginnings most like it, and to each beginning from the ends."""
        library, traits, edge = self._library, features(self._library), round(_EDGE * self._library.fps)
        starts, stops = np.unique(library.shot_start), np.unique(library.shot_stop)
        apart = cdist(traits[stops - 1], traits[starts])
        near = np.minimum(apart.argsort(0).argsort(0), apart.argsort(1).argsort(1)) < max(
            _PAIRS // len(starts), _PARTNERS
        )
        pairs = []
        for one, other in np.argwhere(near):
            ending, beginning = np.arange(stops[one] - edge, stops[one]), np.arange(edge) + starts[other]
            row, column = divmod(cdist(traits[ending], traits[beginning]).argmin(), edge)
            pairs += [(ending[-1], beginning[0]), (ending[row], beginning[column])]
        return self(pairs, progress)
