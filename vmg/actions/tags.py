"""Which parts of a library have which names."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from weakref import WeakKeyDictionary

import numpy as np
from scipy.ndimage import median_filter

from ..errors import UserError
from ..library.library import Library
from .body import Body, tracked_body
from .labels import Label, key, labels_beside, typed_labels
from .segment import segment

_TAKE_NUMBER = re.compile(r"(?<=[^\W\d])\s*(?:take\s*)?\(?\d+\)?$")  # as in "wave 02" or "wave (2)"


@dataclass(frozen=True)
class Action:
    """One performance, inside one shot."""

    tags: tuple[str, ...]  # as `key` spells them
    nodes: range


_segments: WeakKeyDictionary[Library, list[Action]] = WeakKeyDictionary()


def tagged(library: Library) -> dict[str, tuple[range, ...]]:
    """Each name that the user gave, as `key` spells it, with the runs of nodes that show it, best first."""
    return by_tag(named(library))


def by_tag(actions: Iterable[Action]) -> dict[str, tuple[range, ...]]:
    """The runs of the most usual length come first: the others are more often cut short or run together."""
    runs: dict[str, dict[range, None]] = {}
    for action in actions:
        for tag in action.tags:
            runs.setdefault(tag, {})[action.nodes] = None
    usual = {tag: np.median([len(run) for run in found]) for tag, found in runs.items()}
    return {tag: tuple(sorted(found, key=lambda run: abs(len(run) - usual[tag]))) for tag, found in runs.items()}


def segments(library: Library) -> list[Action]:
    """What is found without labels, less the rest at its ends. Each has its letter and its own tag: ("a", "a2")."""
    if library not in _segments:
        shots, seen, found = library.shots, Counter[str](), []
        for part in segment([tracked_body(library, shot) for shot in shots]):
            letter, start = part.letter.lower(), shots[part.take].start
            seen[letter] += 1
            nodes = _moving(library, range(start + part.frames.start, start + part.frames.stop))
            found.append(Action((letter, f"{letter}{seen[letter]}"), nodes))
        _segments[library] = found
    return _segments[library]


def named(library: Library) -> list[Action]:
    """From the text box and the tag files, which are read anew each time, or else from each clip's file name."""
    actions = [action for label in typed_labels(library.names) for action in _typed(library, label)]
    for index, clip in enumerate(library.clips):
        actions += [action for label in labels_beside(clip.video.path) for action in _placed(library, label, index)]
    covered = {library.clip[action.nodes.start] for action in actions}
    for index, clip in enumerate(library.clips):
        if index not in covered:
            name = key(clip.video.path.stem)
            tags = tuple(dict.fromkeys([name, _TAKE_NUMBER.sub("", name)]))
            actions += [
                Action(tags, _moving(library, run)) for run in _runs(library, np.flatnonzero(library.clip == index))
            ]
    return actions


def frame_actions(actions: Sequence[Action], count: int) -> tuple[np.ndarray, np.ndarray]:
    """Per node: the index of its action or -1, and its position in that from 0 to 1. The shortest action wins."""
    owner, position = np.full(count, -1), np.zeros(count)
    for index, action in sorted(enumerate(actions), key=lambda item: -len(item[1].nodes)):
        owner[action.nodes], position[action.nodes] = index, np.linspace(0, 1, len(action.nodes))
    return owner, position


def bodies(library: Library, actions: Iterable[Action]) -> list[Body]:
    shots = {shot.start: tracked_body(library, shot) for shot in library.shots}
    runs = ((library.shot_start[action.nodes.start], action.nodes) for action in actions)
    return [shots[first][range(nodes.start - first, nodes.stop - first)] for first, nodes in runs]


def source_times(library: Library) -> np.ndarray:
    """Per node: seconds into its clip."""
    times = np.zeros(len(library))
    for clip in range(len(library.clips)):
        own = library.clip == clip
        times[own] = _times(library, clip, own)
    return times


def _times(library: Library, clip: int, nodes: np.ndarray) -> np.ndarray:
    times = library.clips[clip].video.times
    return np.interp(library.frame[nodes], np.arange(len(times)), times)


def _typed(library: Library, label: Label) -> Iterator[Action]:
    if label.segment:
        return _placed(library, label, None)
    files = [clip.video.path for clip in library.clips]
    matches = [i for i, file in enumerate(files) if key(label.clip) in ("", key(file.name), key(file.stem))]
    if not matches:
        raise UserError(
            f"{label.origin}: “{label.clip}” is not a segment's letter, a range of times or one of the clips "
            f"({', '.join(file.name for file in files)}). Write it like A = wave, or 0:12-0:15 = bow."
        )
    return _placed(library, label, matches[0])


def _placed(library: Library, label: Label, clip: int | None) -> Iterator[Action]:
    if clip is None or label.segment:
        found = [action for action in segments(library) if clip in (None, library.clip[action.nodes.start])]
        runs = [action.nodes for action in found if label.segment in action.tags]
        if not runs:
            known = ", ".join(sorted(action.tags[1].upper() for action in found))
            raise UserError(f"{label.origin}: there is no segment {label.segment.upper()}. Choose from {known}.")
    else:
        video, own = library.clips[clip].video, np.flatnonzero(library.clip == clip)
        times = _times(library, clip, own) + 1e-4
        if label.start >= video.duration:
            raise UserError(
                f"{label.origin}: {label.start:g} s is after the end of {video.path.name}, "
                f"which lasts {video.duration:.1f} s. Give times in seconds."
            )
        runs = _runs(library, own[(times >= label.start) & (times < label.end)])
        runs = [_moving(library, run) for run in runs] if label.end == np.inf else runs
    return (Action((label.tag,), run) for run in runs)


def _runs(library: Library, nodes: np.ndarray) -> list[range]:
    """These nodes, shot by shot, without the scraps that a cut leaves."""
    pieces = np.split(nodes, np.flatnonzero(np.diff(library.shot[nodes])) + 1)
    return [range(piece[0], piece[-1] + 1) for piece in pieces if len(piece) >= max(2, max(map(len, pieces)) / 2)]


def _moving(library: Library, nodes: range) -> range:
    speed = median_filter(library.motion[nodes], round(0.06 * library.fps) * 2 + 1, mode="mirror")
    moving = np.flatnonzero(speed >= min(0.25 * np.percentile(speed, 90), 0.15))
    return nodes[moving[0] : moving[-1] + 1] if len(moving) > 1 else nodes
