"""The person in a video that is being scored: their box, and the optical flow around them."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ..errors import FootageError
from ..flow import optical_flow
from ..library.clip import Clip, Source
from ..media.decode import resized
from ..progress import Progress, silent
from ..tracking import skeleton
from .frames import FileFrames, Frames

Box = tuple[int, int, int, int]  # left, top, right, bottom
_FLOW_SIDE = 384  # the long side of the person's usual box when flow is computed, at most


@dataclass(frozen=True, eq=False)
class Subject:
    frames: Frames
    poses: np.ndarray  # [T, 33, 3]: x and y in pixels, visibility; NaN where the person is not seen
    shots: tuple[range, ...] = ()  # runs of frames without a cut
    clip: Clip | None = None  # where the masks are

    @classmethod
    def track(cls, frames: Frames, person: int = 0, progress: Progress = silent) -> "Subject":
        return cls.of(frames.analysed(person, progress), frames)

    @classmethod
    def of(cls, clip: Clip, frames: Frames | None = None) -> "Subject":
        """The person in a clip that is already analysed, such as a library's."""
        if frames is None:
            start, last = clip.video.times[[clip.frames[0], clip.frames[-1]]]
            frames = FileFrames(Source(clip.video.path, start, last + 1e-4))
        if not clip.shots:
            raise FootageError(f"No person could be followed in {frames.name}.")
        first = clip.frames.start
        shots = tuple(range(shot.start - first, shot.stop - first) for shot in clip.shots)
        return cls(frames, clip.poses[first : clip.frames.stop], shots, clip)

    def box(self, start: int, stop: int) -> Box:
        """The person's box over these frames, or where they were last or next seen."""
        low, high = np.searchsorted(self._seen, [start, stop])
        seen = self._seen[low:high] if high > low else self._seen[max(low - 1, 0) : low + 1]
        return skeleton.person_box(self.poses[seen, :, :2], self.frames.width, self.frames.height)

    @cached_property
    def region(self) -> Box:
        """Everywhere that the person goes."""
        return self.box(0, len(self.frames))

    def mask(self, frame: int) -> np.ndarray:
        """The person, in the pixels of the fields that `moving` gives."""
        assert self.clip, "only a tracked subject has masks"
        left, top, right, bottom = self.region
        small, (width, height) = self.clip.mask(self.clip.frames[frame]), self._flow_size
        rows = (top + (np.arange(height) + 0.5) * (bottom - top) / height) * len(small) / self.frames.height
        columns = (left + (np.arange(width) + 0.5) * (right - left) / width) * small.shape[1] / self.frames.width
        return small[rows.astype(int)][:, columns.astype(int)]

    def moving(self, span: range) -> Iterator[tuple[np.ndarray, np.ndarray | None]]:
        """For each frame: `region` in grey at full resolution, and the smaller flow to it from the frame before."""
        before = None
        for grey in self.frames.grey(span):
            image = cropped(grey, self.region)
            small = resized(image, *self._flow_size)
            yield image, None if before is None else optical_flow(before, small, finest=1, stride=3, refine=2)
            before = small

    @cached_property
    def _seen(self) -> np.ndarray:
        return np.flatnonzero(~np.isnan(self.poses[:, 0, 0]))

    @cached_property
    def _flow_size(self) -> tuple[int, int]:
        boxes = np.array([self.box(frame, frame + 1) for frame in self._seen[:: len(self._seen) // 200 + 1]])
        scale = min(_FLOW_SIDE / float(np.median((boxes[:, 2:] - boxes[:, :2]).max(axis=1))), 1.0)
        left, top, right, bottom = self.region
        return max(round((right - left) * scale), 1), max(round((bottom - top) * scale), 1)


def cropped(image: np.ndarray, box: Box) -> np.ndarray:
    left, top, right, bottom = box
    return image[top:bottom, left:right]
