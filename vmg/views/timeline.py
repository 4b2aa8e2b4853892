"""A result over time: its report, with the sound, the beats and the tags of what it shows."""

import io
import wave
from collections.abc import Sequence

import numpy as np

from ..actions.labels import key
from ..actions.tags import frame_actions, named
from ..errors import UserError
from ..hearing.runs import runs
from ..media.audio import Sound
from ..search.path import MotionPath
from ..search.rules.rule import Rule
from .footage import frame_of
from .shelf import Data

_REPORTED = ("frames", "transitions", "cues", "notes", "loop")
_EXCERPT = 30  # seconds


def timeline_view(path: MotionPath, report: Data, rules: Sequence[Rule]) -> Data:
    """`peaks` has the sound's level in each frame, from 0 to 100. `tags` are like the report's `cues`."""
    view = frame_of(path.library) | {name: report[name] for name in _REPORTED}
    beats = next((rule.steps for rule in rules if hasattr(rule, "beats")), np.zeros(0))  # type: ignore[attr-defined]
    view |= {"peaks": _peaks(path), "beats": beats[beats < len(path) / path.library.fps].round(3).tolist()}
    try:
        return view | {"tags": _tags(path)}
    except UserError as error:  # a result that asks for no tags does not depend on them
        return view | {"tags": [], "notes": [*view["notes"], f"No tags are shown. {error}"]}


def excerpt(sound: Sound, start: float) -> bytes:
    """A mono WAV file of the next half minute."""
    first = int(np.clip(start, 0, sound.duration) * sound.rate)
    samples, file = sound.samples[:, first : first + _EXCERPT * sound.rate].mean(axis=0), io.BytesIO()
    with wave.open(file, "wb") as out:
        out.setparams((1, 2, sound.rate, 0, "NONE", ""))
        out.writeframes((samples.clip(-1, 1) * 32767).astype(np.int16).tobytes())
    return file.getvalue()


def _peaks(path: MotionPath) -> list[int]:
    if path.sound is None:
        return []
    edges = (np.arange(len(path) + 1) * path.sound.rate / path.library.fps).astype(int)
    samples = path.sound.samples[:, : edges[-1]]
    starts = edges[edges < samples.shape[1]]
    peaks = np.maximum(np.maximum.reduceat(samples, starts, 1), -np.minimum.reduceat(samples, starts, 1)).max(axis=0)
    return (100 * peaks / max(peaks.max(), 1e-3)).round().astype(int).tolist()


def _tags(path: MotionPath) -> list[Data]:
    """A lone clip's file name is a tag too, but says nothing."""
    library = path.library
    lone = key(library.clips[0].video.path.stem) if len(library.clips) == 1 else None
    actions = [action for action in named(library) if action.tags[0] != lone]
    real = np.isfinite(path.positions)
    shown = np.full(len(path), -1)
    shown[real] = frame_actions(actions, len(library))[0][path.positions[real].astype(int)]
    return [
        {"name": actions[shown[run.start]].tags[-1], "first": run.start, "last": run.stop - 1}
        for run in runs(shown)
        if shown[run.start] >= 0
    ]
