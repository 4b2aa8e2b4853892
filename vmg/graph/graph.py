"""The motion graph: every frame is a node that leads to the next, and verified jumps lead elsewhere."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from ..defaults import MIN_SHOT, STRICTNESS
from ..errors import UserError
from ..library.library import Library
from ..progress import Progress, silent
from .candidates import POSE_SCALE
from .checks import checks
from .jumps import NO_JUMPS, Jumps, Reach, reach
from .links import Linker
from .verify import Verifier

_SHORTEST, _LONGEST = 0.32, 0.64  # seconds that a transition takes
_DRIFT = 0.012  # picture heights in a second, by which a moving camera shows
_SAME_JUMP = 0.4  # seconds, at both ends, within which a ban on one jump covers another
_LENIENCE, _LAST_RESORT = 1.4, 2.5  # the hardest jumps that are admitted, and that are kept at all, in tolerances


@dataclass(frozen=True, eq=False)
class MotionGraph:
    library: Library
    jumps: Jumps  # those that keep the footage going
    extra: Jumps = NO_JUMPS  # for reaching a cue: clean ones into dead ends, and links from clip to clip
    hard: Jumps = NO_JUMPS  # for a cue that nothing else reaches
    linker: Linker | None = None  # checks further links on demand
    banned: np.ndarray | None = None  # per node
    banned_jumps: tuple[tuple[int, int], ...] = ()

    @cached_property
    def shot(self) -> np.ndarray:
        """The library's shots, with every banned frame cut off on both sides."""
        if self.banned is None:
            return self.library.shot
        return self.library.shot + np.cumsum(self.banned | np.r_[False, self.banned[:-1]])

    def permitted(self, jumps: Jumps) -> Jumps:
        """Those that show nothing banned."""
        if self.banned is None:
            return jumps
        library, before = self.library, np.r_[0, np.cumsum(self.banned)]
        stop = np.minimum(jumps.take_off + jumps.length + 1, library.shot_stop[jumps.take_off])
        start = np.maximum(jumps.landing - jumps.length, library.shot_start[jumps.landing])
        shown = before[stop] - before[jumps.take_off] + before[jumps.landing + 1] - before[start]
        return jumps[shown + sum(self.like(jumps, *pair) for pair in self.banned_jumps) == 0]

    def like(self, jumps: Jumps, take_off: int, landing: int) -> np.ndarray:
        """Which of them look much the same as this jump."""
        return np.maximum(abs(jumps.take_off - take_off), abs(jumps.landing - landing)) <= _SAME_JUMP * self.library.fps

    def without(self, nodes: np.ndarray, jumps: Sequence[tuple[int, int]]) -> "MotionGraph":
        """With these nodes (a mask) banned as well, and any jump much like these pairs of take-off and landing."""
        banned = nodes if self.banned is None else nodes | self.banned
        graph = replace(self, banned=banned, banned_jumps=(*self.banned_jumps, *jumps))
        kept, extra, hard = map(graph.permitted, (self.jumps, self.extra, self.hard))
        return replace(graph, jumps=kept, extra=extra, hard=hard)

    def reach(self, min_shot: float = MIN_SHOT) -> Reach:
        return reach(self.shot, self.jumps, hold_frames(self.library, min_shot))

    def check_endless(self, min_shot: float) -> None:
        """Refuse a graph in which no path goes on for ever."""
        if self.reach(min_shot).core.any():
            return
        if self.banned is not None:
            raise UserError("What the bans leave of the footage does not connect. Ban less, or lower the strictness.")
        if len(self.jumps):
            raise UserError(f"The footage does not connect with shots of {min_shot:g} s or more. Allow shorter shots.")
        raise UserError(_why_unconnected(self.library))

    def describe(self) -> str:
        if not len(self.jumps):
            return "The footage cannot go on endlessly. It can only play actions, or run between keyframes."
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
    for clip in library.clips:
        clip.scan.entry.restore(progress)
    shortest, longest = (max(round(time * library.fps / 2), 2) for time in (_SHORTEST, _LONGEST))
    found = checks(library, shortest + 1, progress)
    pairs, mismatches, natural = found.pairs, found.mismatches, found.natural
    costs = np.hypot([mismatch.cost(natural) for mismatch in mismatches], found.distances / POSE_SCALE)

    room = np.minimum(pairs - library.shot_start[pairs], library.shot_stop[pairs] - 1 - pairs).min(axis=1)
    wanted = np.interp(costs, (0.3, 0.9), (shortest, longest)).round().astype(int)
    half = np.minimum(wanted, room - 1)
    costs *= np.sqrt(wanted / half)
    leave, enter = np.r_[pairs, pairs[:, ::-1]].T
    half, costs = np.tile(half, 2), np.tile(costs, 2)
    checked, tolerance = Jumps(leave - half - 1, enter + half, 2 * half, costs), 2 ** (1 - 2 * strictness)
    same_scene = np.tile([mismatch.scene_cost(natural) for mismatch in mismatches], 2) <= _LAST_RESORT * tolerance

    linker = Linker(library, natural, tolerance, _LAST_RESORT * tolerance)
    links = linker.between_clips(progress) if len(library.clips) > 1 else NO_JUMPS
    jumps = _admitted(library, checked + links, tolerance)
    if not len(jumps):
        jumps = _admitted(library, links, _LAST_RESORT / _LENIENCE * tolerance)
    if not len(jumps) and _camera_moves(library):
        raise UserError(_why_unconnected(library))
    clean = costs <= tolerance
    hard = ~clean & same_scene & (costs <= _LAST_RESORT * tolerance)
    return MotionGraph(library, jumps, _besides(checked[clean] + links, jumps), _besides(checked[hard], jumps), linker)


def _besides(jumps: Jumps, known: Jumps) -> Jumps:
    return jumps[~np.isin(jumps.take_off + 1j * jumps.landing, known.take_off + 1j * known.landing)]


def check_strictness(strictness: float) -> None:
    if not 0 <= strictness <= 1:
        raise UserError("The strictness must be between 0 and 1.")


def _admitted(library: Library, jumps: Jumps, tolerance: float) -> Jumps:
    """Every clean jump, and harder ones only as far as they bring much more of the footage into play."""
    hold, best, most = hold_frames(library, MIN_SHOT), NO_JUMPS, 0.0
    for threshold in tolerance * np.linspace(1, _LENIENCE, 9):
        kept = jumps[jumps.cost <= threshold]
        found = reach(library.shot, kept, hold)
        choices = np.count_nonzero(found.usable & found.core[kept.take_off])
        worth = min(found.shown.mean(), 0.9) * min(choices / 16, 1) ** 0.3 / (threshold / tolerance) ** 0.7
        if worth > most:
            best, most = kept[found.usable], worth
    return best


def _camera_moves(library: Library) -> bool:
    second = round(library.fps)
    drift = [np.linalg.norm(clip.camera[second:] - clip.camera[:-second], axis=1) for clip in library.clips]
    drifts = np.concatenate(drift)
    if (drifts > _DRIFT).sum() <= (drifts <= _DRIFT).sum():
        return False
    # On a plain wall the flow follows the person, so the background must be seen to change as well.
    verify, nodes = Verifier(library), np.linspace(0, len(library) - 1, 11).astype(int)[:-2]
    later = np.minimum(nodes + second, library.shot_stop[nodes] - 1)
    return bool(np.median([verify(*pair).shift for pair in zip(nodes, later, strict=True)]) > _DRIFT / 2)


def _why_unconnected(library: Library) -> str:
    if _camera_moves(library):
        return "The camera moves, so no two moments can be joined. Film with the camera on a tripod or a shelf."
    if len(library) < 4 * library.fps:
        return "The footage is too short to find two moments that match. Film at least 10 seconds of movement."
    return (
        "No two moments of the footage look alike enough to be joined. Film the person returning to the same pose "
        "on the same spot a few times, in steady light and before a still background, or lower the strictness."
    )
