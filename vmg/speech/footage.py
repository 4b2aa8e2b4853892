"""A library's own sound, in step with its frames."""

from dataclasses import dataclass
from functools import cache

import numpy as np

from ..actions.tags import source_times
from ..library.clip import Clip
from ..library.digests import remembered_digest
from ..library.library import Library
from ..library.stored import stored
from ..media.audio import Sound, sound_of
from ..media.video import Video
from ..progress import Progress
from .prosody import Prosody, prosody
from .words import Transcriber, Word


@dataclass(frozen=True, eq=False)
class Talk:
    """What the person says in one clip."""

    nodes: np.ndarray
    times: np.ndarray  # of those nodes, in seconds on the clock of the two below
    voice: Prosody
    words: list[Word]  # none unless they were asked for


def own_sound(clip: Clip) -> Sound | None:
    """What is heard during the frames that were analysed, from the first of them on; None if the clip is mute."""
    return sound_during(clip.video, range(clip.scan.first, clip.scan.first + len(clip.scan.poses)))


def sound_during(video: Video, frames: range) -> Sound | None:
    if (sound := sound_of(video.path)) is None:
        return None
    first, last = video.times[[frames[0], frames[-1]]]
    samples = sound.samples[:, round(first * sound.rate) : round((last + 1 / video.format.fps) * sound.rate)]
    return Sound(samples, sound.rate) if samples.size else None


def own_times(library: Library) -> np.ndarray:
    """Per node: seconds into the `own_sound` of its clip."""
    return source_times(library) - np.array([clip.video.times[clip.scan.first] for clip in library.clips])[library.clip]


def talks(library: Library, transcriber: Transcriber | None, progress: Progress) -> list[Talk]:
    """One for each clip in which someone speaks. Each is listened to once, and then comes from the cache."""
    times, found = own_times(library), []
    for index, clip in enumerate(library.clips):
        progress("Listening to the footage", index, len(library.clips))
        if heard := _heard(clip, transcriber, progress):
            nodes = np.flatnonzero(library.clip == index)
            found.append(Talk(nodes, times[nodes], *heard))
    return found


def _heard(clip: Clip, transcriber: Transcriber | None, progress: Progress) -> tuple[Prosody, list[Word]] | None:
    key = f"{remembered_digest(clip.video.path)[:32]}-{clip.scan.first}-{len(clip.scan.poses)}"
    sound = cache(lambda: own_sound(clip))

    def listen() -> list[list[float]] | None:
        voice = prosody(heard, progress) if (heard := sound()) else None
        return [voice.speaking.tolist(), voice.stress.round(3).tolist()] if voice and voice.is_speech else None

    if not (parts := stored(f"{key}-voice", listen)):
        return None
    voice = Prosody(np.array(parts[0]), np.array(parts[1]), is_speech=True)

    def transcribe() -> list[Word]:
        return transcriber.words(heard, voice) if transcriber and (heard := sound()) else []

    return voice, [Word(*word) for word in stored(f"{key}-words", transcribe)] if transcriber else []
