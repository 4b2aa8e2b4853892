"""Sound in memory."""

import io
from dataclasses import dataclass
from pathlib import Path

import av
import numpy as np

from ..errors import UserError
from .container import open_media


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


def read_sound(path: Path) -> Sound:
    sound = sound_of(path)
    if sound is None:
        raise UserError(f"{path.name} has no sound that can be decoded. Choose an audio file, such as a WAV or MP3.")
    return sound


def sound_of(path: Path) -> Sound | None:
    """The file's first sound track that has a decoder, at its own rate and channels; None if the file is mute."""
    with open_media(path) as container:
        stream = next((stream for stream in container.streams.audio if stream.codec_context is not None), None)
        if stream is None:
            return None
        resampler, buffer, channels, rate = av.AudioResampler("flt"), io.BytesIO(), 0, 0
        for packet in container.demux(stream):
            try:
                frames = packet.decode()
            except av.InvalidDataError:  # such as a tag at the end of an MP3
                continue
            for frame in (converted for decoded in frames for converted in resampler.resample(decoded)):
                buffer.write(frame.to_ndarray().data)
                channels, rate = frame.layout.nb_channels, frame.sample_rate
    return Sound(np.frombuffer(buffer.getbuffer(), np.float32).reshape(-1, channels).T, rate) if channels else None
