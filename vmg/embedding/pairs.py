"""Movement beside its own sound or tags: what the embedding learns from."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from ..actions.body import tracked_body
from ..actions.meaning import Encoder
from ..actions.tags import tagged
from ..errors import UserError
from ..hearing.spectrum import SILENCE
from ..library.library import Library
from ..progress import Progress, silent
from ..speech.footage import own_sound, own_times
from .defaults import Partner
from .features import FPS, hearing, movement, sampled

_PIECE = 7 * FPS  # frames that training and validation each get whole


@dataclass(frozen=True, eq=False)
class Pair:
    movement: np.ndarray  # [T, inputs]
    other: np.ndarray  # [T, inputs]: the sound, or in every row the tag's sentence embedding
    tag: str = ""


def shot_movements(library: Library) -> list[np.ndarray]:
    return [movement(tracked_body(library, shot), library.motion[shot]) for shot in library.shots]


def pairs_of(libraries: Iterable[Library], partner: Partner, progress: Progress = silent) -> list[Pair]:
    if partner is Partner.SOUND:
        return [pair for library in libraries for pair in _with_sound(library, progress)]
    return with_tags([action for library in libraries for action in _actions(library)], progress)


def with_tags(actions: Sequence[tuple[str, np.ndarray]], progress: Progress = silent) -> list[Pair]:
    """From tags and their movement. A tag with one long performance is cut up, so that some can be held out."""
    counts = Counter(tag for tag, _ in actions)
    if len(counts) < 2:
        raise UserError("Learning from tags needs at least two different ones. Name the actions, or learn from sound.")
    meanings = dict(zip(counts, Encoder(progress)(list(counts)), strict=True))
    return [
        Pair(piece, np.broadcast_to(meanings[tag], (len(piece), len(meanings[tag]))), tag)
        for tag, rows in actions
        for piece in (_pieces(rows) if counts[tag] == 1 else [rows])
    ]


def _with_sound(library: Library, progress: Progress) -> list[Pair]:
    pairs: list[Pair] = []
    times, shots = own_times(library), list(zip(library.shots, shot_movements(library), strict=True))
    for index, clip in enumerate(library.clips):
        if (sound := own_sound(clip)) and sound.samples.max() > SILENCE:
            heard = hearing(sound, progress)
            for shot, moves in (each for each in shots if library.clip[each[0].start] == index):
                during = sampled(times[shot], library.fps, np.arange(len(moves)) / FPS)
                pairs += map(Pair, _pieces(moves), _pieces(sampled(heard, FPS, during)))
    return pairs


def _actions(library: Library) -> list[tuple[str, np.ndarray]]:
    """A run with several tags, such as "wave 2" and "wave", keeps the one that most runs share."""
    by_rarity = sorted(tagged(library).items(), key=lambda item: (len(item[1]), -len(item[0])))
    tags, shots = {run: tag for tag, runs in by_rarity for run in runs}, shot_movements(library)
    actions = []
    for run, tag in tags.items():
        times = (
            np.arange(0, len(run) / library.fps, 1 / FPS) + (run.start - library.shot_start[run.start]) / library.fps
        )
        actions.append((tag, sampled(shots[library.shot[run.start]], FPS, times)))
    return actions


def _pieces(rows: np.ndarray) -> list[np.ndarray]:
    return np.array_split(rows, max(round(len(rows) / _PIECE), 1))
