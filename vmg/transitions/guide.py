"""The skeleton that each transition follows."""

from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np

from ..defaults import GuideMethod
from ..library.library import Library, at
from ..progress import Progress, counted, silent
from ..search.path import MotionPath, Transition
from . import inbetween
from .engine import easing

_CONTEXT = 1.0  # seconds of real poses on each side of a gap


def with_guides(
    path: MotionPath,
    method: GuideMethod = GuideMethod.FOOTAGE,
    weights: Path | None = None,
    progress: Progress = silent,
) -> MotionPath:
    """`weights` replace the diffusion model's own. A transition that is already drawn keeps its guide."""
    guide = _from_footage if method is GuideMethod.FOOTAGE else partial(_across_gap, _inbetweener(method, weights))
    transitions = counted(path.transitions, "Posing transitions", len(path.transitions), progress)
    guided = (t if t.frames else replace(t, guide=guide(path.library, t)) for t in transitions)
    return replace(path, transitions=tuple(guided))


def guide_of(library: Library, transition: Transition) -> np.ndarray:
    return _from_footage(library, transition) if transition.guide is None else transition.guide[-transition.length :]


def guided_poses(library: Library, transition: Transition) -> np.ndarray:
    """[length, 33, 3]: its guide, with visibility."""
    visibility = np.minimum(library.poses[transition.outgoing, :, 2:], library.poses[transition.incoming, :, 2:])
    return np.dstack([guide_of(library, transition), visibility])


def pose_track(path: MotionPath) -> np.ndarray:
    """[frames, 33, 3]: the pose in every output frame, in pixels, with visibility."""
    library = path.library
    track = at(library.poses, np.nan_to_num(path.positions))
    for transition in path.transitions:
        frames = track[transition.start : transition.start + transition.length]
        frames[:] = guided_poses(library, transition)[: len(frames)]
    return track


def _from_footage(library: Library, transition: Transition) -> np.ndarray:
    share = easing(transition.length)[:, None, None]
    return (1 - share) * library.poses[transition.outgoing, :, :2] + share * library.poses[transition.incoming, :, :2]


def _across_gap(fill: inbetween.Inbetweener, library: Library, transition: Transition) -> np.ndarray:
    first, last, context = transition.take_off, transition.landing, round(_CONTEXT * library.fps)
    before = library.poses[max(first - context, library.shot_start[first]) : first + 1]
    after = library.poses[last : min(last + context + 1, library.shot_stop[last])]
    return fill(inbetween.Gap(before, after, transition.length, library.fps))


def _inbetweener(method: GuideMethod, weights: Path | None) -> inbetween.Inbetweener:
    if method is GuideMethod.DIFFUSION:
        from ..mdm.sampling import MotionDiffusion

        return MotionDiffusion(weights) if weights else MotionDiffusion()
    return inbetween.linear if method is GuideMethod.LINEAR else inbetween.cubic
