"""Any frame of a video as a picture, in any order."""

from collections.abc import Iterator
from contextlib import suppress

import av
import cv2
import numpy as np
from av.video.reformatter import VideoReformatter

from .. import limits
from ..errors import FootageError
from .colour import Picture
from .container import open_media, packets_of
from .hdr import tone_mapped
from .video import Format, Video, is_rgb

_NEAR = 12  # decoding this many frames costs less than a seek


class Reader:
    """Gives `reader[index]`, upright and in `format` (by default the video's own). Quickest going forwards."""

    def __init__(self, video: Video, format: Format | None = None) -> None:
        self.video, self.format = video, format or video.format
        video.check_unchanged()
        self._container = open_media(video.path)
        self._reformatter = VideoReformatter()
        self._frames = self._decoded()
        self._index, self._frame = -1, None  # type: tuple[int, av.VideoFrame | None]
        self._recent: dict[int, Picture] = {}

    def __enter__(self) -> "Reader":
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def close(self) -> None:
        self._container.close()

    def __iter__(self) -> Iterator[Picture]:
        return (self[index] for index in range(len(self.video)))

    def __getitem__(self, index: int) -> Picture:
        """Treat the picture as read-only. A frame that cannot be decoded is stood in for by the nearest that can."""
        if index not in self._recent:
            keys = self.video.keyframes
            key = int(np.searchsorted(keys, index, side="right")) - 1
            if index < max(self._recent, default=-1) or keys[key] > self._index + _NEAR:
                self._seek(key, index)
                self._recent = {}
            while self._index < index and self._advance():
                pass
            self.video.check_unchanged()  # afterwards, since the frame may have been overwritten as it was read
            if self._frame is None:
                raise FootageError(f"{self.video.path.name} is damaged. Copy or export it again.")
            self._recent = {**dict(list(self._recent.items())[-1:]), index: self._picture(self._frame)}
        return self._recent[index]

    def _advance(self) -> bool:
        frame = next(self._frames, None)
        if frame is None:
            return False
        stamps, delay, self._frame = self.video.stamps, self.video.delay, frame
        stamp = frame.pts if delay is None else frame.dts
        if stamps is None or stamp is None:
            self._index += 1
        else:
            self._index = int(np.searchsorted(stamps, stamp)) - (delay or 0)
        return True

    def _seek(self, key: int, index: int) -> None:
        """Stand at or before `index`. Some containers overshoot, so try earlier keyframes, then the beginning."""
        stamps, keys = self.video.stamps, self.video.keyframes
        for start in keys[max(key - 2, 1) : key + 1][::-1]:
            with suppress(av.FFmpegError):
                self._container.seek(int(stamps[start]), stream=self._container.streams[self.video.stream])  # type: ignore[index]
                self._frames = self._decoded()
                if self._advance() and self._index <= index:
                    return
        self._container.close()
        self.video.check_unchanged()
        self._container = open_media(self.video.path)
        self._frames, self._index = self._decoded(), -1

    def _decoded(self) -> Iterator[av.VideoFrame]:
        stream = next(stream for stream in self._container.streams.video if stream.index == self.video.stream)
        if not stream.codec_context.is_open:
            stream.codec_context.thread_type = "AUTO"
            stream.codec_context.options = {"max_pixels": str(2 * limits.PIXELS)}  # later frames may be of any size
        try:
            for packet in packets_of(self._container, stream):
                with suppress(av.InvalidDataError):
                    yield from packet.decode()
        except av.FFmpegError as error:
            self.video.check_unchanged()
            raise FootageError(
                f"{self.video.path.name} is damaged ({error.strerror}). Copy or export it again."
            ) from error

    def _picture(self, frame: av.VideoFrame) -> Picture:
        turn, colour = self.video.orientation, self.video.format.colour
        width, height = self.format.width, self.format.height
        if turn.transpose:
            width, height = height, width
        if self.video.hdr or is_rgb(frame):
            return self.format.colour.from_rgb(self._upright(self._rgb(frame, width, height)))
        y, *chroma = map(self._upright, self._planes(frame, "yuv420p", colour.full_range, width, height))
        picture = cv2.merge([y, *(cv2.resize(c, y.shape[::-1], interpolation=cv2.INTER_NEAREST) for c in chroma)])
        return self.format.colour.converted(picture, colour)

    def _rgb(self, frame: av.VideoFrame, width: int, height: int) -> np.ndarray:
        if not self.video.hdr:
            return _fitted(self._reformatter.reformat(frame, format="rgb24").to_ndarray(), width, height)
        full_range = frame.color_range == 2
        y, cb, cr = self._planes(frame, "yuv420p10le", full_range, width, height)
        return tone_mapped(y, cb, cr, full_range, self.video.hdr)

    def _planes(self, frame: av.VideoFrame, layout: str, full_range: bool, width: int, height: int) -> list[np.ndarray]:
        if frame.format.name.replace("yuvj", "yuv") != layout:
            levels = 2 if full_range else 1
            target = "yuvj420p" if frame.format.name.startswith("yuvj") else layout  # PyAV 16 goes by these names
            frame = self._reformatter.reformat(frame, format=target, src_color_range=levels, dst_color_range=levels)
        kind = np.uint8 if layout == "yuv420p" else np.uint16
        y, cb, cr = (np.frombuffer(p, kind).reshape(p.height, -1)[:, : p.width] for p in frame.planes)  # type: ignore[call-overload]
        return [_fitted(y, width, height), *(_fitted(plane, width // 2, height // 2) for plane in (cb, cr))]

    def _upright(self, image: np.ndarray) -> np.ndarray:
        turn = self.video.orientation
        image = cv2.transpose(image) if turn.transpose else image
        image = cv2.flip(image, 1) if turn.flip_x else image
        return cv2.flip(image, 0) if turn.flip_y else image


def _fitted(image: np.ndarray, width: int, height: int) -> np.ndarray:
    """Drop the last row or column of an odd size; scale any other."""
    if image.shape[1] - width in (0, 1) and image.shape[0] - height in (0, 1):
        return image[:height, :width]
    return resized(image, width, height)


def resized(image: np.ndarray, width: int, height: int) -> np.ndarray:
    """Scale without aliasing, by halves and then linearly: several times quicker than averaging uneven areas."""
    while image.shape[1] >= 2 * width and image.shape[0] >= 2 * height:
        image = cv2.resize(image, (image.shape[1] // 2, image.shape[0] // 2), interpolation=cv2.INTER_LINEAR)
    return image if image.shape[:2] == (height, width) else cv2.resize(image, (width, height))
