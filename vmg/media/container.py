"""Opening a user's media file."""

from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

import av
from av.container import InputContainer
from av.stream import Stream
from av.video.stream import VideoStream

from ..errors import FootageError

# Playlists and the like are left out: they would make the decoder open other files and URLs.
_FORMATS = "mov,matroska,avi,asf,flv,gif,mpeg,mpegts,mpegvideo,mxf,h264,hevc,dv,ogg,mp3,aac,ac3,flac,wav,w64,aiff,caf"
_CONFINED = {"format_whitelist": _FORMATS, "protocol_whitelist": "file"}
# Before 19, PyAV refuses a file whose tags are not UTF-8. ComfyUI may have installed either.
_ANY_TAGS: dict[str, Any] = {"metadata_errors": "replace"} if int(av.__version__.split(".")[0]) < 19 else {}


def open_media(path: Path) -> InputContainer:
    if not path.is_file():
        raise FootageError(f"There is no file {path}. Check its name and folder.")
    try:
        return av.open(f"file:{path}", container_options=_CONFINED, **_ANY_TAGS)
    except av.FFmpegError as error:
        raise FootageError(
            f"{path.name} cannot be read as video or sound ({error.strerror}). "
            "If it was cut short, copy it again; otherwise export it as MP4 or WAV."
        ) from error


def picture_streams(container: InputContainer) -> Iterator[VideoStream]:
    """Those that can be decoded, without cover art."""
    for stream in container.streams.video:
        if stream.codec_context is not None and not stream.disposition & av.stream.Disposition.attached_pic:
            yield stream


def stated_seconds(container: InputContainer) -> float:
    """By the header, which may not say."""
    return (container.duration or 0) / av.time_base


def packets_of(container: InputContainer, stream: Stream) -> Iterator[av.Packet]:
    with suppress(IndexError):  # PyAV's, at the end of a file in which further streams appeared midway
        yield from container.demux(stream)
