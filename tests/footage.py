"""Making test videos, and reading results without the library's own decoder."""

import shutil
import subprocess
from dataclasses import replace
from fractions import Fraction

import av
import numpy as np
import pytest

from vmg.media.decode import Reader
from vmg.media.encode import write_video
from vmg.media.video import probe


def cut(source, target, frames, change=lambda picture, index: picture, fps=None):
    """These frames of a video, each through `change`, as a new one."""
    with Reader(probe(source)) as reader:
        height, width = change(reader[0], 0).shape[:2]
        format = replace(reader.format, width=width, height=height, fps=Fraction(fps or reader.format.fps))
        write_video(target, format, (change(reader[frame], index) for index, frame in enumerate(frames)))
    return target


def ffmpeg(*arguments):
    """Run FFmpeg's own program, and give what it prints."""
    if not shutil.which("ffmpeg"):
        pytest.skip("needs the ffmpeg program")
    return subprocess.run(
        ["ffmpeg", "-v", "error", "-y", *map(str, arguments)], check=True, stdout=subprocess.PIPE
    ).stdout


def lumas(path):
    with av.open(str(path)) as container:
        return np.array([frame.to_ndarray()[: frame.height] for frame in container.decode(video=0)])


def streams(path):
    """Size, rate, frame count and sound, as a player would find them."""
    with av.open(str(path)) as container:
        video, audio = container.streams.video[0], next(iter(container.streams.audio), None)
        size = video.codec_context.width, video.codec_context.height
        found = {"size": size, "fps": video.average_rate, "frames": video.frames}
        if audio:
            codec, seconds = audio.codec_context, float(audio.duration * audio.time_base)
            found |= {"rate": codec.rate, "channels": codec.channels, "sound": seconds}
        return found


class Cancelled(BaseException):
    """Like the host's own."""


def cancel_at(stage, calls=3):
    """A progress function that cancels part of the way through a stage."""
    seen = []

    def progress(name, done, total):
        seen.extend([name] * name.startswith(stage))
        if len(seen) >= calls:
            raise Cancelled

    return progress


def small(source, target, frames, fps=None):
    """Like `cut`, at half the size, which is quick to analyse."""
    return cut(source, target, frames, lambda picture, _: np.ascontiguousarray(picture[::2, :-2:2]), fps)
