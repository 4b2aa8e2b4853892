"""The motion graph: every frame is a node that leads to the next, and verified jumps lead elsewhere."""

from dataclasses import dataclass
from functools import partial

import numpy as np

from ..defaults import MIN_SHOT, STRICTNESS
from ..errors import UserError
from ..library.library import Library
from ..parallel import in_order
from ..progress import Progress, silent
from .candidates import candidates
from .jumps import Jumps, Reach, reach
from .verify import Mismatch, Verifier

_SHORTEST, _LONGEST = 0.32, 0.64  # seconds that a transition takes
_PAIRS_PER_SECOND, _FEWEST_PAIRS = 6, 250
_POSE_SCALE = 0.25  # the distance between poses, in torso lengths, that costs 1


@dataclass(frozen=True, eq=False)
class MotionGraph:
    library: Library
    jumps: Jumps

    def reach(self, min_shot: float = MIN_SHOT) -> Reach:
        return reach(self.library.shot, self.jumps, hold_frames(self.library, min_shot))

    def describe(self) -> str:
        library, shown = self.library, self.reach().shown
        share = shown.mean()
        verdict = "well" if share > 0.7 and len(self.jumps) >= 20 else "fairly" if share > 0.4 else "poorly"
        lines = [
            f"The footage connects {verdict}: {len(self.jumps)} jumps keep {shown.sum() / library.fps:.1f} s "
            f"of {len(library) / library.fps:.1f} s ({share:.0%}) in play."
        ]
        apart = [clip.video.path.name for i, clip in enumerate(library.clips) if not shown[library.clip == i].any()]
        if apart:
            lines.append(f"No way leads both to and from: {', '.join(apart)}.")
        if verdict != "well" or apart:
            lines.append("To connect it better, return to one pose on one spot now and then, or lower the strictness.")
        return "\n".join(lines)


def hold_frames(library: Library, min_shot: float) -> int:
    """Steps from a landing to the earliest take-off."""
    return max(int(np.ceil(min_shot * library.fps - 1e-6)) - 1, 1)


def build_graph(library: Library, strictness: float = STRICTNESS, progress: Progress = silent) -> MotionGraph:
    """`strictness` runs from 0, for the most freedom, to 1, for the cleanest seams."""
    check_strictness(strictness)
    shortest, longest = (max(round(seconds * library.fps / 2), 2) for seconds in (_SHORTEST, _LONGEST))
    limit = max(round(_PAIRS_PER_SECOND * len(library) / library.fps), _FEWEST_PAIRS)
    pairs, distances = candidates(library, shortest + 1, limit, progress)
    order = np.lexsort((pairs[:, 1], pairs[:, 0] // 100))  # keeps the thumbnails in use few
    pairs, distances = pairs[order], distances[order]

    verify = Verifier(library)
    batches = [pairs[start : start + 16].tolist() for start in range(0, len(pairs), 16)]
    mismatches: list[Mismatch] = []
    for found in in_order(partial(lambda batch: [verify(*pair) for pair in batch], batch) for batch in batches):
        mismatches += found
        progress("Checking jumps", len(mismatches), len(pairs))
    natural = verify.natural()
    costs = np.hypot([mismatch.cost(natural) for mismatch in mismatches], distances / _POSE_SCALE)

    room = np.minimum(pairs - library.shot_start[pairs], library.shot_stop[pairs] - 1 - pairs).min(axis=1)
    wanted = np.interp(costs, (0.3, 0.9), (shortest, longest)).round().astype(int)
    half = np.minimum(wanted, room - 1)
    costs *= np.sqrt(wanted / half)
    leave, enter = np.r_[pairs, pairs[:, ::-1]].T
    half, costs = np.tile(half, 2), np.tile(costs, 2)
    jumps = _admitted(library, Jumps(leave - half - 1, enter + half, 2 * half, costs), strictness)
    if not len(jumps):
        raise UserError(_why_unconnected(library))
    return MotionGraph(library, jumps)


def check_strictness(strictness: float) -> None:
    if not 0 <= strictness <= 1:
        raise UserError("The strictness must be between 0 and 1.")


def _admitted(library: Library, jumps: Jumps, strictness: float) -> Jumps:
    """Every clean jump, and harder ones only as far as they bring much more of the footage into play."""
    hold, tolerance = hold_frames(library, MIN_SHOT), 2 ** (1 - 2 * strictness)
    best, most = jumps[np.zeros(0, int)], 0.0
    for threshold in tolerance * np.linspace(1, 1.4, 9):
        kept = jumps[jumps.cost <= threshold]
        found = reach(library.shot, kept, hold)
        choices = np.count_nonzero(found.usable & found.core[kept.take_off])
        worth = min(found.shown.mean(), 0.9) * min(choices / 16, 1) ** 0.3 / (threshold / tolerance) ** 0.7
        if worth > most:
            best, most = kept[found.usable], worth
    return best


def _why_unconnected(library: Library) -> str:
    second = round(library.fps)
    drift = [np.linalg.norm(clip.camera[second:] - clip.camera[:-second], axis=1) for clip in library.clips]
    drifts = np.concatenate(drift)
    if (drifts > 0.012).sum() > (drifts <= 0.012).sum():
        return "The camera moves, so no two moments can be joined. Film with the camera on a tripod or a shelf."
    if len(library) < 4 * library.fps:
        return "The footage is too short to find two moments that match. Film at least 10 seconds of movement."
    return (
        "No two moments of the footage look alike enough to be joined. Film the person returning to the same pose "
        "on the same spot a few times, in steady light and before a still background, or lower the strictness."
    )
