"""A library's own sound, in step with its frames."""

from dataclasses import dataclass
from functools import cache, lru_cache
from pathlib import Path

import numpy as np

from ..actions.tags import source_times
from ..files import digest
from ..library.clip import Clip
from ..library.library import Library
from ..media.audio import Sound, sound_of
from ..media.container import open_media
from ..progress import Progress
from .prosody import Prosody, prosody
from .stored import stored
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
    if (sound := sound_of(clip.video.path)) is None:
        return None
    with open_media(clip.video.path) as container:
        track = next(stream for stream in container.streams.audio if stream.codec_context is not None)
        picture, heard = (
            float((s.start_time or 0) * (s.time_base or 0)) for s in (container.streams[clip.video.stream], track)
        )
    span = clip.video.times[[clip.scan.first, clip.scan.first + len(clip.scan.poses) - 1]]
    first, stop = np.round((span + picture - heard) * sound.rate).astype(int)
    samples = sound.samples[:, max(first, 0) : max(stop, 0)]
    if not samples.size:
        return None
    return Sound(np.pad(samples, ((0, 0), (-first, 0))) if first < 0 else samples, sound.rate)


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
    key = f"{_digest(clip.video.path, clip.video.state)}-{clip.scan.first}-{len(clip.scan.poses)}"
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


@lru_cache(maxsize=256)
def _digest(path: Path, state: tuple[int, int]) -> str:
    return digest(path)[:32]
