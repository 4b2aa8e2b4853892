"""Sound in memory."""

import io
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from itertools import chain, groupby
from pathlib import Path

import av
import numpy as np
from av.audio.stream import AudioStream
from av.container import InputContainer

from .. import limits
from ..errors import FootageError, UserError
from ..progress import Progress, silent
from .container import open_media, packets_of, picture_streams, stated_seconds

_ROUNDING, _GAP = 0.002, 0.03  # seconds off its time that a sound may be at its beginning, and later on


@dataclass(frozen=True, eq=False)
class Sound:
    samples: np.ndarray  # float32 [channels, length]
    rate: int

    def __post_init__(self) -> None:
        if not self.samples.size:
            raise UserError("The audio is empty. Choose another file, or check its trim.")
        if not np.isfinite(self.samples.sum(dtype=np.float64)):
            raise UserError("The audio has samples that are not numbers (NaN). Check the step that made it.")

    @property
    def duration(self) -> float:
        return self.samples.shape[1] / self.rate


def read_sound(path: Path, progress: Progress = silent) -> Sound:
    sound = sound_of(path, progress)
    if sound is None:
        raise UserError(f"{path.name} has no sound that can be decoded. Choose an audio file, such as a WAV or MP3.")
    return sound


def sound_of(path: Path, progress: Progress = silent) -> Sound | None:
    """The file's first sound track that has a decoder, at its own rate and channels; None if the file is mute.

    In a video it begins with the first picture, and stays in step with the pictures across any gap.
    """
    with open_media(path) as container:
        stream = next((stream for stream in container.streams.audio if stream.codec_context is not None), None)
        if stream is None:
            return None
        _check_length(path, stated_seconds(container), stream.codec_context.rate or 0, stream.codec_context.channels)
        starts = (
            p.start_time * p.time_base for p in picture_streams(container) if p.start_time is not None and p.time_base
        )
        start, buffer, channels, rate, length = next(starts, None), io.BytesIO(), 0, 0, 0
        for frame in _uniform(_decoded(container, stream, path, progress)):
            channels, rate, samples = frame.layout.nb_channels, frame.sample_rate, frame.to_ndarray()[0]
            late = 0 if start is None or frame.time is None else round((frame.time - start) * rate) - length
            late *= abs(late) > (_GAP if length else _ROUNDING) * rate
            samples = samples[max(-late, 0) * channels :]
            length += max(late, 0) + len(samples) // channels
            _check_length(path, length / rate, rate, channels)
            buffer.seek(4 * (length * channels - len(samples)))  # which fills a gap with zeros
            buffer.write(samples.data)
    return Sound(np.frombuffer(buffer.getbuffer(), np.float32).reshape(-1, channels).T, rate) if length else None


def _decoded(container: InputContainer, stream: AudioStream, path: Path, progress: Progress) -> Iterator[av.AudioFrame]:
    try:
        for count, packet in enumerate(packets_of(container, stream), 1):
            if count % 2000 == 0:
                progress(f"Reading the sound of {path.name}", packet.pos or 0, container.size or 1)
            with suppress(av.InvalidDataError):  # such as a tag at the end of an MP3
                yield from packet.decode()
    except av.FFmpegError as error:
        raise FootageError(f"The sound of {path.name} is damaged ({error.strerror}). Export it again.") from error


def _uniform(frames: Iterator[av.AudioFrame]) -> Iterator[av.AudioFrame]:
    """As floats, at the first one's rate and channels. Files that were joined end to end change theirs."""
    first = None
    for _, alike in groupby(frames, lambda frame: (frame.format.name, frame.layout.name, frame.sample_rate)):
        frame = next(alike)
        first = first or frame
        resampler = av.AudioResampler("flt", first.layout, first.sample_rate)
        for each in chain([frame], alike, [None]):
            yield from resampler.resample(each)


def _check_length(path: Path, seconds: float, rate: int, channels: int) -> None:
    if seconds > limits.SOUND_HOURS * 3600 or seconds * rate * channels > limits.SAMPLES:
        raise FootageError(
            f"The sound of {path.name} is too long: the limit is {limits.SOUND_HOURS} hours, "
            "or less above 48 kHz stereo. Split it up."
        )
