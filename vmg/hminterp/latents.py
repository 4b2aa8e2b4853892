"""What the model leaves on a transition, and how that becomes the transition's frames."""

from collections.abc import Callable, Generator
from contextlib import closing
from dataclasses import dataclass, replace
from itertools import islice

import numpy as np
import torch

from ..media.colour import Picture, rgb_bytes
from ..progress import Progress, counted, silent
from ..search.path import MotionPath, Transition
from ..transitions.guide import guide_of
from ..transitions.retime import between
from ..transitions.stored import context, morphed, stored
from .crop import Crop
from .defaults import GAP

Decode = Callable[[torch.Tensor, torch.Tensor, list[int]], torch.Tensor]
"""From latents [T, 4, h, w], real frames [R, H, W, 3] and their indices among the T, to [T, H, W, 3]; RGB in 0..1."""


@dataclass(frozen=True, eq=False)
class Latents:
    samples: torch.Tensor  # [GAP + 2, 4, h, w], unscaled: the take-off, the generated frames, the landing
    crop: Crop
    path: MotionPath  # as they were when it was drawn, since an edit may move or shorten a transition
    transition: Transition


def drawn_frames(length: int) -> list[int]:
    """Which of a transition's frames the model draws. It knows one length of gap, so it skips or repeats some."""
    return (np.linspace(-1, length, GAP + 2)[1:-1].round().clip(0, length - 1)).astype(int).tolist()


def finish(path: MotionPath, decode: Decode, progress: Progress = silent) -> MotionPath:
    """Decode each transition's latents, lay them over the morph, and store the frames."""
    waiting = [t for t in path.transitions if t.latents is not None]
    done = {}
    for t in counted(waiting, "Decoding transitions", len(waiting), progress):
        with closing(_frames(t.latents, decode)) as frames:
            last = islice(frames, t.latents.transition.length - t.length, None)
            done[t] = stored(path, t, counted(last, "Compositing", t.length, progress))
    return replace(path, transitions=tuple(done.get(t, t) for t in path.transitions)) if done else path


def _frames(latents: Latents, decode: Decode) -> Generator[Picture, None, None]:
    """Frames that the model skipped are their two neighbours moved along their flow, like any retimed frame."""
    with closing(_keys(latents, decode)) as keys:
        earlier, before = next(keys)
        for frame, picture in keys:
            yield from (between(before, picture, step / (frame - earlier)) for step in range(1, frame - earlier))
            if frame < latents.transition.length:
                yield picture
            earlier, before = frame, picture


def _keys(latents: Latents, decode: Decode) -> Generator[tuple[int, Picture], None, None]:
    path, t, crop, library = latents.path, latents.transition, latents.crop, latents.path.library
    (take_off,), (landing,) = context(path, t)
    references = torch.from_numpy(np.stack([crop.rgb(take_off), crop.rgb(landing)])) / 255
    decoded = decode(latents.samples, references, [0, GAP + 1])[1:-1].float().cpu()
    drawn = dict(zip(drawn_frames(t.length), decoded, strict=True))
    nodes = np.r_[t.take_off, t.outgoing, t.incoming, t.landing].tolist()
    cover = crop.cover([library.mask(node) for node in nodes], guide_of(library, t))
    yield -1, take_off
    with closing(morphed(path, t)) as plates:
        for frame, plate in enumerate(plates):
            if frame in drawn:
                yield frame, crop.pasted(plate, rgb_bytes(drawn[frame]), cover)
    yield t.length, landing
