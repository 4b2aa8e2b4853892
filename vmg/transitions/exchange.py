"""Transitions as short clips for a video generator, such as Wan, and what it makes of them back in the path."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

import cv2
import numpy as np

from ..errors import UserError
from ..flow import blurred
from ..hminterp.crop import Crop
from ..hminterp.skeletons import Skeletons
from ..media.colour import Picture, rgb_bytes
from ..media.decode import resized
from ..progress import Progress, counted, silent
from ..search.path import MotionPath, Transition
from .guide import guide_of, guided_poses
from .retime import between
from .stored import context, context_positions, shown, stored

_GROUP = 4  # Wan's VAE packs the first frame alone, and then this many at a time


@dataclass(frozen=True, eq=False)
class Slot:
    """A transition's clip: `before` real frames, `gap` to generate, and `after` real ones, 4n + 1 in all."""

    path: MotionPath
    index: int  # among the path's transitions
    crop: Crop
    before: int
    gap: int
    after: int

    @classmethod
    def of(cls, path: MotionPath, index: int, real: int, side: int) -> "Slot":
        """Further real frames bring it to that length. With only one `real` on each side, the gap is slowed down."""
        library, transition = path.library, path.transitions[index]
        before = real + -(real - 1) % _GROUP
        spare = -(transition.length + real) % _GROUP
        gap, after = (transition.length + spare, 1) if real == 1 else (transition.length, real + spare)
        around = np.concatenate(context_positions(path, transition, max(before, after)))
        nodes = np.r_[around, transition.outgoing, transition.incoming].astype(int)
        poses = np.concatenate([library.poses[nodes, :, :2], guide_of(library, transition)])
        return cls(path, index, Crop.around(poses, library.format, side), before, gap, after)

    def __len__(self) -> int:
        return self.before + self.gap + self.after

    @property
    def transition(self) -> Transition:
        return self.path.transitions[self.index]

    @property
    def generated(self) -> slice:
        return slice(self.before, self.before + self.gap)

    def clips(self, progress: Progress = silent) -> tuple[np.ndarray, np.ndarray]:
        """RGB bytes [T, H, W, 3]: the clip as the path shows it, and the same with skeletons in the gap."""
        transition, stage = self.transition, f"Exporting transition {self.index + 1}"
        before, after = context(self.path, transition, max(self.before, self.after))
        pictures = counted(shown(self.path, transition), stage, transition.length, progress)
        inside, poses = np.array([self.crop.rgb(one) for one in pictures]), guided_poses(self.path.library, transition)
        poses = np.dstack([self.crop.place(poses[..., :2]), poses[..., 2]])
        skeletons = Skeletons(max(self.crop.size), progress)(inside, poses)
        order = (_spread(self.gap, transition.length).round() - 1).clip(0, transition.length - 1).astype(int)
        ends = [[self.crop.rgb(one) for one in side] for side in (before[-self.before :], after[: self.after])]
        frames, control = (np.concatenate([ends[0], middle[order], ends[1]]) for middle in (inside, skeletons))
        return frames, control

    def filled(self, images: Any, progress: Progress = silent) -> Transition:
        """The transition showing the gap of this clip: images [T, H, W, 3] as `rgb_bytes` takes them, of any size."""
        number, (height, width) = self.index + 1, images.shape[1:3]
        if len(images) != len(self) and (self.before > 1 or len(images) < 3):
            raise UserError(
                f"Transition {number} was exported as {len(self)} frames, and {len(images)} came back. Connect length "
                "to the generator. After VACE with a reference image, use Trim Video Latent."
            )
        if abs(width / height * self.crop.size[1] / self.crop.size[0] - 1) > 0.05:
            raise UserError(
                f"Transition {number} was exported at {self.crop.size[0]}×{self.crop.size[1]}, and came back in "
                f"another shape, {width}×{height}. Connect width and height to the generator."
            )
        pictures = counted(self._pasted(images), f"Inserting transition {number}", self.transition.length, progress)
        return stored(self.path, self.transition, pictures)

    def _pasted(self, images: Any) -> Iterator[Picture]:
        """Only the person is taken, and only where they were changed. The rest keeps its own pixels."""
        library, transition, crop = self.path.library, self.transition, self.crop
        nodes = np.r_[transition.outgoing, transition.incoming]
        poses = np.concatenate([library.poses[nodes, :, :2], guide_of(library, transition)])
        person = crop.cover([library.mask(node) for node in nodes], poses)
        places = self.before - 1 + _spread(transition.length, len(images) - self.before - self.after)

        def image(index: int) -> np.ndarray:
            return resized(rgb_bytes(images[index]), *crop.size)

        for plate, place in zip(shown(self.path, transition), places.tolist(), strict=True):
            drawn = image(round(place))
            changed = cv2.dilate(cv2.absdiff(drawn, crop.rgb(plate)).max(2), np.ones((15, 15))).clip(0, 1)
            if abs(place - round(place)) > 0.02:
                colour = library.format.colour
                pair = (colour.from_rgb(image(int(place) + step)) for step in (0, 1))
                drawn = colour.to_rgb(between(next(pair), next(pair), place % 1))
            cover = cv2.resize(blurred(changed.astype(np.float32), 2), person.shape[::-1])
            yield crop.pasted(plate, drawn, person * cover) if changed.any() else plate


def slots(path: MotionPath, real: int, side: int, first: int = 1, count: int = 0) -> list[Slot]:
    """For `count` transitions, or all, from number `first`. Each clip has about the pixels of a square of this side."""
    return [Slot.of(path, index, real, side) for index in range(len(path.transitions))[first - 1 :][: count or None]]


def inserted(
    paths: Sequence[MotionPath], exported: Sequence[Slot], clips: Sequence[Any], progress: Progress = silent
) -> list[MotionPath]:
    """The paths, with each slot filled from its clip."""
    if len(clips) != len(exported):
        raise UserError(
            f"{len(exported)} transition(s) were exported, and {len(clips)} clip(s) came back. "
            "Pass each clip through the generator by itself, without joining them into one batch."
        )
    new = {(slot.path, slot.index): slot.filled(clip, progress) for slot, clip in zip(exported, clips, strict=True)}
    return [
        replace(path, transitions=tuple(new.get((path, index), t) for index, t in enumerate(path.transitions)))
        for path in paths
    ]


def _spread(count: int, over: int) -> np.ndarray:
    """Where `count` evenly spaced frames between two real ones lie among `over` such frames, counting from 1."""
    return np.arange(1, count + 1) * (over + 1) / (count + 1)
