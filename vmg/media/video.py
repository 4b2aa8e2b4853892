"""What a video file holds: its format as a player shows it, and the time of every frame."""

from contextlib import suppress
from dataclasses import dataclass, replace
from fractions import Fraction
from pathlib import Path

import av
import numpy as np
from av.container import InputContainer
from av.video.stream import VideoStream

from .. import limits
from ..errors import FootageError, UserError
from ..files import file_state
from ..progress import Progress, silent
from .colour import BT709, Colour, matrix_shown
from .container import open_media, packets_of, picture_streams, stated_seconds
from .hdr import HLG, PQ

_USUAL_RATES = [Fraction(n) for n in (8, 10, 12, 15, 16, 20, 24, 25, 30, 48, 50, 60, 90, 100, 120, 240)] + [
    Fraction(n * 1000, 1001) for n in (24, 30, 60, 120)
]


@dataclass(frozen=True)
class Format:
    """Upright, with square pixels. Both sides are even, as 4:2:0 video needs."""

    width: int
    height: int
    fps: Fraction
    colour: Colour = Colour()  # noqa: RUF009  (immutable)

    def __str__(self) -> str:
        return f"{self.width}×{self.height}, {float(self.fps):.4g} fps"

    def within(self, pixels: int) -> "Format":
        """The same shape with about this many pixels at most."""
        scale = (pixels / (self.width * self.height)) ** 0.5
        if scale >= 1:
            return self
        return replace(self, width=2 * round(self.width * scale / 2), height=2 * round(self.height * scale / 2))


@dataclass(frozen=True)
class Orientation:
    """What to do to a stored frame, in this order."""

    transpose: bool = False
    flip_x: bool = False
    flip_y: bool = False


@dataclass(frozen=True, eq=False)
class Video:
    path: Path
    format: Format
    times: np.ndarray  # seconds from the first frame, rising
    stream: int
    stamps: np.ndarray | None  # each frame's timestamp in the file; None if frames can only be counted
    delay: int | None  # in AVI, which stamps frames in the order stored: how many packets late each frame comes out
    keyframes: np.ndarray  # indices of the frames at which decoding can start
    orientation: Orientation
    hdr: int  # the transfer code of HDR video, else 0
    state: tuple[int, int]  # see `file_state`

    def __len__(self) -> int:
        return len(self.times)

    @property
    def duration(self) -> float:
        return float(self.times[-1] + 1 / self.format.fps)

    def check_unchanged(self) -> None:
        try:
            state = file_state(self.path)
        except FileNotFoundError:
            raise UserError(
                f"{self.path} has been moved or deleted since it was loaded. "
                "Put it back, or choose it in its new place: it need not be analysed again."
            ) from None
        if state != self.state:
            raise UserError(f"{self.path.name} has changed since it was loaded. Run the job again.")


def probe(path: Path, progress: Progress = silent) -> Video:
    """Read the file's packets, which is quick, and its first frame. Headers are not trusted for length or rate."""
    with open_media(path) as container:
        stream, state = _picture_stream(container, path), file_state(path)
        first, packets, by_storage = None, [], container.format.name == "avi"
        try:
            for packet in packets_of(container, stream):
                if packet.size and not packet.is_discard:
                    packets.append((packet.dts if by_storage else packet.pts, packet.is_keyframe))
                if len(packets) % 500 == 499:
                    progress(f"Opening {path.name}", packet.pos or 0, container.size or 1)
                    _check_length(path, 0, len(packets))
                if first is None:
                    with suppress(av.InvalidDataError):  # a recording may begin between two keyframes
                        first = next(iter(packet.decode()), None)
        except av.FFmpegError as error:
            raise FootageError(f"{path.name} is damaged ({error.strerror}). Copy or export it again.") from error
        if first is None or not packets:
            raise FootageError(f"{path.name} has no frame that can be decoded. Copy or export it again.")

        stamps, keyframes = _index(packets)
        delay = int(np.searchsorted(stamps, first.dts or 0)) if by_storage and stamps is not None else None
        rate = stream.guessed_rate or 25
        stated = Fraction(rate.numerator, rate.denominator)
        if stamps is None:
            times = np.arange(len(packets)) / float(stated)
        else:
            times = (stamps - stamps[0]) * float(stream.time_base or 1)

        orientation = _orientation(first)
        width, height = round(first.width * (stream.sample_aspect_ratio or 1)), first.height
        if orientation.transpose:
            width, height = height, width
        transfer = stream.codec_context.color_trc
        hdr = transfer if transfer in (HLG, PQ) else 0
        colour = Colour() if hdr or is_rgb(first) else _colour(first, stream)
        shown = Format(max(width - width % 2, 2), max(height - height % 2, 2), _rate(times, stated), colour)
        _check_size(path, width, height)
        _check_length(path, times[-1], len(times))
        if shown.fps > limits.FPS:
            raise FootageError(
                f"{path.name} has {float(shown.fps):.0f} frames a second, and the limit is {limits.FPS}. "
                "Export it at a lower rate."
            )
        return Video(path, shown, times, stream.index, stamps, delay, keyframes, orientation, hdr, state)


def is_rgb(frame: av.VideoFrame) -> bool:
    return frame.format.is_rgb or frame.format.has_palette or frame.format.name.startswith("gray")


def _picture_stream(container: InputContainer, path: Path) -> VideoStream:
    stream = next(picture_streams(container), None)
    if stream is None:
        raise FootageError(f"{path.name} has no video that can be decoded. Choose a video file, such as an MP4 or MOV.")
    _check_size(path, stream.codec_context.width, stream.codec_context.height)
    _check_length(path, stated_seconds(container), stream.frames if container.format.name != "avi" else 0)
    return stream


def _check_size(path: Path, width: int, height: int) -> None:
    if max(width, height) > limits.SIDE or width * height > limits.PIXELS:
        raise FootageError(
            f"{path.name} is {width}×{height}, and the limit is {limits.SIDE} a side and "
            f"{limits.PIXELS / 1e6:.0f} million pixels. Scale it down."
        )


def _check_length(path: Path, seconds: float, frames: int) -> None:
    if seconds > limits.HOURS * 3600 or frames > limits.FRAMES:
        raise FootageError(
            f"{path.name} is too long: the limit is {limits.HOURS} hours and {limits.FRAMES:,} frames. Split it up."
        )


def _index(packets: list[tuple[int | None, bool]]) -> tuple[np.ndarray | None, np.ndarray]:
    """Timestamps in the order shown, and keyframes."""
    known = {stamp for stamp, _ in packets if stamp is not None}
    if len(known) < len(packets):
        return None, np.zeros(1, int)
    stamps, keys = np.array(sorted(known)), [stamp for stamp, key in packets if key and stamp is not None]
    return stamps, np.union1d([0], np.searchsorted(stamps, keys)).astype(int)


def _rate(times: np.ndarray, stated: Fraction) -> Fraction:
    """The rate at which most frames follow each other."""
    steps = np.diff(times)
    if len(steps) < 2:
        return stated
    typical = np.sort(steps)[len(steps) // 2]
    measured = 1 / steps[np.abs(steps - typical) < 0.45 * typical].mean()
    if abs(stated / measured - 1) < 0.01:
        return stated
    usual = min(_USUAL_RATES, key=lambda rate: abs(rate - measured))
    return usual if abs(usual / measured - 1) < 0.03 else Fraction(measured).limit_denominator(100)


def _orientation(frame: av.VideoFrame) -> Orientation:
    matrix = frame.side_data.get("DISPLAYMATRIX")
    if matrix is None:
        return Orientation()
    a, b, _, c, d = np.frombuffer(bytes(matrix), np.int32)[:5].tolist()  # (x, y) goes to (ax + cy, bx + dy)
    return Orientation(True, c < 0, b < 0) if abs(b) > abs(a) else Orientation(False, a < 0, d < 0)


def _colour(frame: av.VideoFrame, stream: VideoStream) -> Colour:
    primaries, transfer = stream.codec_context.color_primaries, stream.codec_context.color_trc
    return Colour(
        matrix_shown(frame.colorspace, frame.width, frame.height),
        frame.color_range == 2 or frame.format.name.startswith("yuvj"),
        BT709 if primaries in (0, 2) else primaries,
        BT709 if transfer in (0, 2) else transfer,
    )
