"""Streaming pictures and sound into a file."""

from collections.abc import Iterable, Iterator
from fractions import Fraction
from pathlib import Path
from typing import Any

import av
import cv2
import numpy as np
from av.audio.stream import AudioStream
from av.container import OutputContainer

from ..errors import UserError
from ..files import check_writable, replacing
from ..progress import Progress, counted
from .audio import Sound
from .colour import Picture, luma, rgb_bytes
from .video import Format

_CONTAINERS = {".mp4": "mp4", ".m4v": "mp4", ".mov": "mov", ".mkv": "matroska"}
_AAC_RATES = (8000, 11025, 12000, 16000, 22050, 24000, 32000, 44100, 48000, 64000, 88200, 96000)
_CHANNELS = 8  # more have no layout that players know, and are mixed into one
_NOTE = "Synthesised from real footage by Video Motion Graphs"


def check_output(path: Path, sources: Iterable[Path] = ()) -> None:
    """Refuse, before any long step, an output that cannot be written or that would replace an input."""
    if path.suffix.lower() not in _CONTAINERS:
        raise UserError(f"Cannot write {path.name}. End its name with .mp4 or .mov, or .mkv for lossless video.")
    check_writable(path, sources)


def write_video(
    path: Path,
    format: Format,
    pictures: Iterable[Picture],
    sound: Sound | None = None,
    times: np.ndarray | None = None,
    whole_sound: bool = False,
) -> None:
    """H.264 in 4:2:0, tagged with `format`'s colour. An .mkv is lossless.

    `times`, in seconds, replace the even pace of the format's rate. Sound that outlasts the pictures is cut,
    unless `whole_sound` is set.
    """
    check_output(path)
    container = _CONTAINERS[path.suffix.lower()]
    lossless = container == "matroska"
    options = {} if lossless else {"movflags": "+faststart"}
    with replacing(path) as partial, av.open(f"file:{partial}", "w", container, options=options) as output:
        output.metadata["comment"] = _NOTE
        quality = {"qp": "0", "preset": "ultrafast"} if lossless else {"crf": "17", "preset": "veryfast"}
        stream = output.add_stream("libx264", format.fps, quality)
        codec, colour = stream.codec_context, format.colour
        codec.width, codec.height, codec.pix_fmt = format.width, format.height, "yuv420p"
        codec.colorspace, codec.color_range = colour.matrix, 2 if colour.full_range else 1
        codec.color_primaries, codec.color_trc = colour.primaries, colour.transfer
        codec.thread_type = "FRAME"
        codec.time_base = tick = 1 / format.fps if times is None else Fraction(1, 90000)
        track = _Track(output, sound, lossless) if sound else None
        for index, picture in enumerate(pictures):
            frame = av.VideoFrame.from_numpy_buffer(_planes(picture), "yuv420p")
            frame.pts = stamp = index if times is None else round(times[index] / tick)
            frame.time_base = tick
            frame.colorspace, frame.color_range = codec.colorspace, codec.color_range
            output.mux(stream.encode(frame))
            if track:
                output.mux(list(track.until(stamp * tick + 1 / format.fps)))
        if track and whole_sound:
            output.mux(list(track.until(Fraction(track.sound.samples.shape[1], track.sound.rate))))
        for ending in output.streams:
            output.mux(ending.encode())  # type: ignore[attr-defined]


def write_images(path: Path, images: Any, fps: Fraction, progress: Progress) -> None:
    """Write a batch [T, H, W, 3 or 4] of RGB images, as `rgb_bytes` takes them."""
    height, width = (side // 2 * 2 for side in images[0].shape[:2])
    format = Format(width, height, Fraction(fps).limit_denominator(1001))
    batch = counted(images, "Preparing the frames", len(images), progress)
    write_video(path, format, (format.colour.from_rgb(rgb_bytes(image)[:height, :width]) for image in batch))


def write_png(path: Path, rgb: np.ndarray) -> None:
    with replacing(path) as partial:
        partial.write_bytes(cv2.imencode(".png", rgb[..., ::-1])[1].tobytes())


def _planes(picture: Picture) -> np.ndarray:
    height, width = picture.shape[:2]
    _, cb, cr = cv2.split(cv2.resize(picture, (width // 2, height // 2), interpolation=cv2.INTER_AREA))
    return np.concatenate([luma(picture).ravel(), cb.ravel(), cr.ravel()]).reshape(-1, width)


class _Track:
    """Encodes a sound in step with the pictures."""

    def __init__(self, output: OutputContainer, sound: Sound, lossless: bool) -> None:
        if len(sound.samples) > _CHANNELS:
            sound = Sound(sound.samples.mean(axis=0, keepdims=True), sound.rate)
        self.sound, self.sent = sound, 0
        self.layout = av.AudioLayout(f"{len(sound.samples)}c")
        rate = sound.rate if lossless or sound.rate in _AAC_RATES else 48000
        self.stream: AudioStream = output.add_stream("pcm_f32le" if lossless else "aac", rate, layout=self.layout)  # type: ignore[assignment]
        if not lossless:
            self.stream.codec_context.bit_rate = min(96000, 3 * rate) * len(sound.samples)
            self.stream.codec_context.options = {"aac_coder": "fast"}

    def until(self, seconds: Fraction) -> Iterator[av.Packet]:
        samples = self.sound.samples[:, self.sent : round(seconds * self.sound.rate)]
        if samples.size:
            frame = av.AudioFrame.from_ndarray(samples.T.reshape(1, -1).copy(), "flt", self.layout.name)
            frame.sample_rate, frame.pts, frame.time_base = self.sound.rate, self.sent, Fraction(1, self.sound.rate)
            self.sent += samples.shape[1]
            yield from self.stream.encode(frame)
