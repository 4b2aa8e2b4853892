"""What happens between the actions that were asked for."""

from collections.abc import Sequence

import numpy as np
from scipy.ndimage import uniform_filter1d
from scipy.signal import lfilter

from ..library.library import Library
from .tags import Action, frame_actions, named

IDLE = ("idle", "rest", "wait", "pause", "neutral")  # tags that mark footage to idle on
_STRAY = 6.0  # the cost per second of an action that was not asked for
_MOVING = 8.0  # and of the liveliest footage
_HORIZON = 6.0  # seconds of the footage to come that count as well
_LONGEST = 15.0  # seconds; a longer action that nobody asked for is material, like a whole dance


def idle_costs(library: Library, asked: Sequence[range], still: bool) -> np.ndarray:
    """Per node. An action is dearest in its middle, so that its ends remain as ways in and out."""
    actions = named(library)
    resting = [action for action in actions if set(action.tags) & set(IDLE)]
    avoided = [action for action in actions if action not in resting and len(action.nodes) < _LONGEST * library.fps]
    owner, position = frame_actions([*avoided, *(Action((), run) for run in asked)], len(library))
    costs = (owner >= 0) * _STRAY * np.minimum(0.3 + 4 * np.minimum(position, 1 - position), 1)
    if still:
        speed = _speed(library)
        costs += _MOVING * (np.minimum(speed / (np.percentile(speed, 80) + 1e-6), 1) + bool(resting))
        for action in resting:
            costs[action.nodes] = 0
        costs += _ahead(library, costs)
    return costs


def _ahead(library: Library, costs: np.ndarray) -> np.ndarray:
    """What playing on would cost. The search sees only seconds ahead, and would rest its way past the last jump."""
    fading = np.exp(-1 / (_HORIZON * library.fps))
    return np.concatenate([lfilter([1 - fading], [1, -fading], costs[shot][::-1])[::-1] for shot in library.shots])


def stillest(library: Library) -> tuple[range, ...]:
    """Up to five separate half seconds that move about as little as any."""
    speed, half = _speed(library), max(round(library.fps / 4), 1)
    found: list[range] = []
    nodes = np.arange(len(library))
    speed[(nodes - half < library.shot_start) | (nodes + half > library.shot_stop)] = np.inf
    limit = 2 * speed.min() + 0.02
    while len(found) < 5 and speed[middle := int(speed.argmin())] <= limit:
        found.append(range(middle - half, middle + half))
        speed[max(middle - 4 * half, 0) : middle + 4 * half] = np.inf
    return tuple(found)


def _speed(library: Library) -> np.ndarray:
    return np.concatenate([uniform_filter1d(library.motion[s], max(round(library.fps / 2), 1)) for s in library.shots])
