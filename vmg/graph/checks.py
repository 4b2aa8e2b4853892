"""The candidate jumps of a library and what differs across each. They do not depend on strictness, and are cached."""

import hashlib
from dataclasses import astuple, dataclass
from functools import partial

import numpy as np

from ..library.library import Library
from ..library.stored import stored
from ..parallel import in_order, patiently
from ..progress import Progress
from .candidates import LONG, candidates
from .verify import Mismatch, Verifier

_VERSION = 1  # of how pairs are chosen and compared
_PAIRS_PER_SECOND, _FEWEST_PAIRS = 6, 250
_PAIRS_LATER = 2  # for each second beyond `LONG`, since long footage has closer matches


@dataclass(frozen=True, eq=False)
class Checks:
    pairs: np.ndarray  # [P, 2] nodes
    distances: np.ndarray  # between their poses, in torso lengths
    mismatches: list[Mismatch]
    natural: Mismatch


def checks(library: Library, margin: int, progress: Progress) -> Checks:
    """Of pairs that are `margin` frames inside their shots."""
    content = hashlib.sha256(repr([library.format, *(clip.scan.entry.path.name for clip in library.clips)]).encode())
    for rows in library.clip, library.shot, library.frame, library.poses:
        content.update(rows.tobytes())
    key = f"jumps-{content.hexdigest()[:32]}-{margin}-{_VERSION}"
    pairs, distances, (natural, *mismatches) = stored(key, partial(_compared, library, margin, progress))
    found = [Mismatch(*row) for row in mismatches]
    return Checks(np.array(pairs, int).reshape(-1, 2), np.array(distances, np.float32), found, Mismatch(*natural))


def _compared(library: Library, margin: int, progress: Progress) -> list[object]:
    seconds = len(library) / library.fps
    limit = max(round(_PAIRS_PER_SECOND * min(seconds, LONG) + _PAIRS_LATER * max(seconds - LONG, 0)), _FEWEST_PAIRS)
    pairs, distances = candidates(library, margin, limit, progress)
    order = np.lexsort((pairs[:, 1], pairs[:, 0] // 100))  # keeps the thumbnails in use few
    pairs, distances = pairs[order], distances[order]

    verify = Verifier(library)
    natural = patiently(verify.natural, partial(progress, "Checking jumps", 0, len(pairs)))
    batches = [pairs[start : start + 16].tolist() for start in range(0, len(pairs), 16)]
    mismatches: list[Mismatch] = []
    for found in in_order(partial(lambda batch: [verify(*pair) for pair in batch], batch) for batch in batches):
        mismatches += found
        progress("Checking jumps", len(mismatches), len(pairs))
    return [pairs.tolist(), distances.tolist(), np.array([*map(astuple, [natural, *mismatches])], float).tolist()]
