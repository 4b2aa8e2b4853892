"""Making test videos."""

from vmg.media.decode import Reader
from vmg.media.encode import write_video
from vmg.media.video import probe


def cut(source, target, frames):
    """These frames of a video, as a new one."""
    with Reader(probe(source)) as reader:
        write_video(target, reader.format, (reader[frame] for frame in frames))
    return target
