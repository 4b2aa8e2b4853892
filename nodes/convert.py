"""Between the host's VIDEO, AUDIO and IMAGE, and the library's values."""

import math
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import torch
from comfy.model_management import get_free_memory
from comfy_api.latest import Input, InputImpl

from ..vmg.errors import UserError
from ..vmg.library.clip import Source
from ..vmg.library.scratch import Scratch
from ..vmg.media.audio import Sound
from ..vmg.media.encode import write_images
from ..vmg.progress import Progress


def to_sound(audio: Mapping[str, Any] | None) -> Sound:
    if audio is None:
        raise UserError("The audio input is empty: its video is mute. Connect a song.")
    return Sound(audio["waveform"][0].detach().cpu().float().numpy(), int(audio["sample_rate"]))


def from_sound(sound: Sound) -> dict[str, Any]:
    return {"waveform": torch.from_numpy(sound.samples)[None], "sample_rate": sound.rate}


def from_rgb(images: Sequence[np.ndarray]) -> torch.Tensor:
    return torch.from_numpy(np.stack(images)) / 255


def spare_memory() -> int:
    """The bytes that a node's images may take: half of what is free, since the next node will copy them."""
    return int(get_free_memory(torch.device("cpu"))) // 2


def to_source(video: Input.Video, progress: Progress) -> Source:
    """A file with the video's frames. One that had to be written lasts as long as the source does."""
    if not isinstance(video, InputImpl.VideoFromFile):
        parts, file = video.get_components(), Scratch.new(".mkv")
        write_images(Path(file), parts.images.cpu(), parts.frame_rate, progress)
        return Source(Path(file), owner=file)
    stream = video.get_stream_source()
    if video.get_dimensions() != InputImpl.VideoFromFile(stream).get_dimensions():  # cropped upstream
        video.save_to(file := Scratch.new(".mp4"))
        return Source(Path(file), owner=file)
    if hasattr(stream, "getbuffer"):
        Path(file := Scratch.new(".video")).write_bytes(stream.getbuffer())
        stream = file
    start, duration = video.get_active_trim_window()
    return Source(Path(stream), start, start + (duration or math.inf), owner=stream)
