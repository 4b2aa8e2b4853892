"""From a video and speech to a video whose lips say it."""

from collections.abc import Callable, Generator, Iterator, Sequence
from pathlib import Path
from typing import Protocol

import numpy as np
from scipy.ndimage import distance_transform_edt

from ..errors import FootageError
from ..library.clip import Clip
from ..media.audio import Sound
from ..media.colour import Picture
from ..media.decode import Reader
from ..progress import Progress, silent
from ..transitions.engine import Drawing
from ..transitions.render import write_drawings
from .faces import Body, Faces, track_faces
from .graft import smoothstep
from .mouths import mouths_of
from .own import OwnMouths

_ENOUGH = 300  # seconds of footage that hold every mouth that speech needs
_EASE = 0.16  # seconds over which the new mouth gives way to the filmed one


class Engine(Protocol):
    @property
    def notes(self) -> tuple[str, ...]: ...

    def plan(
        self, faces: Faces, sound: Sound, strength: np.ndarray, progress: Progress
    ) -> Callable[[Iterator[Picture]], Generator[Drawing, None, None]]:
        """`strength` is the new mouth's share of each frame."""


def own_mouths(clips: Sequence[Clip], progress: Progress = silent) -> Engine:
    """Every clip has its share of the mouths. What short ones leave goes to the longer."""
    bodies, left = [], float(_ENOUGH)
    for done, clip in enumerate(sorted(clips, key=lambda clip: len(clip.frames))):
        bodies.append(Body.of(clip, max(left / (len(clips) - done), 1)))
        left -= len(bodies[-1].frames) / float(clip.video.format.fps)
    return OwnMouths(mouths_of([track_faces(body, progress) for body in bodies], progress))


def lip_sync(body: Body, sound: Sound, engine: Engine, output: Path, progress: Progress = silent) -> list[str]:
    """Keeps every frame, its time, and all the sound. Gives what the user should know about the result."""
    faces, video = track_faces(body, progress), body.video
    fps = float(video.format.fps)
    strength = _strength(faces.clear, fps)
    if not strength.any():
        raise FootageError(f"No mouth can be seen in {video.path.name}. Film the face from the front, and closer.")
    draw = engine.plan(faces, sound, strength, progress)
    even = np.abs(faces.times * fps - np.arange(len(faces))).max() < 0.25
    with Reader(video) as reader:
        drawings, times = draw(map(reader.__getitem__, body.frames)), None if even else faces.times
        write_drawings(drawings, len(faces), output, video.format, sound, progress, times, whole_sound=True)
    return [*engine.notes, *_remarks(faces, sound.duration - faces.times[-1] - 1 / fps, fps)]


def _strength(clear: np.ndarray, fps: float) -> np.ndarray:
    if clear.all():
        return np.ones(len(clear))
    return smoothstep((distance_transform_edt(clear) / (_EASE * fps + 1)).clip(0, 1))


def _remarks(faces: Faces, longer: float, fps: float) -> Iterator[str]:
    if hidden := int((~faces.clear).sum()):
        yield f"{hidden} frame(s) are left as filmed: the mouth is covered, in profile or out of view."
    if longer > 1.5 / fps:
        yield (
            f"The speech is {longer:.1f} s longer than the video. All of it is kept, and the picture ends first. "
            "Speech-driven search makes a video as long as the speech."
        )
    elif longer < -1.5 / fps:
        yield f"The speech is {-longer:.1f} s shorter than the video. The mouth rests after it."
