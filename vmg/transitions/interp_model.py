"""A frame interpolation network, such as RIFE or FILM, as the engine.

Such networks bridge small differences, not half a second of movement. So, like the morph, each frame is made between
the outgoing and the incoming footage at that moment, which a jump has chosen to look alike.
"""

from collections.abc import Callable, Iterator
from contextlib import closing
from dataclasses import replace

import cv2
import numpy as np
import torch

from ..media.colour import Colour, Picture
from ..progress import Progress, counted, silent
from ..search.path import MotionPath, Transition
from .engine import Streams, easing
from .playback import Playhead, streams
from .stage import Stage
from .stored import stored

Network = Callable[[torch.Tensor, torch.Tensor, float], torch.Tensor]
"""From two RGB images [1, 3, height, width] in 0..1, on the CPU, the one that lies this far from the first."""
_BLOCK = 64  # RIFE's sides are multiples of this, and FILM's no shorter


def interpolated(path: MotionPath, network: Network, progress: Progress = silent) -> MotionPath:
    """The path with every transition stored. Those that already are stay as they are."""
    waiting = [t for t in path.transitions if t.frames is None]
    playing, cued = (Playhead(path.library, path.library.format) for _ in range(2))

    def drawn(transition: Transition) -> Transition:
        stage = f"Interpolating transition {waiting.index(transition) + 1} of {len(waiting)}"
        transition = replace(transition, guide=None)  # the network follows the footage
        pictures = _pictures(streams(transition, playing, cued), path.library.format.colour, network)
        return stored(path, transition, counted(pictures, stage, transition.length, progress))

    with closing(playing), closing(cued):
        return replace(path, transitions=tuple(t if t.frames else drawn(t) for t in path.transitions))


def _pictures(footage: Streams, colour: Colour, network: Network) -> Iterator[Picture]:
    """The network sees only the part of the picture in which anything differs."""
    stage = None
    for share, pair in zip(easing(len(footage.guide)).tolist(), footage.pictures, strict=True):
        stage = stage or Stage(*pair, np.stack([footage.outgoing, footage.incoming]))
        one, other = stage.balanced(*pair, share)
        picture = cv2.addWeighted(one, 1 - share, other, share, 0)
        picture[stage.window] = _between(one[stage.window], other[stage.window], share, colour, network)
        yield picture


@torch.inference_mode()
def _between(one: Picture, other: Picture, share: float, colour: Colour, network: Network) -> Picture:
    """RGB is neither rounded nor clipped on the way, so what the network leaves alone keeps its values."""
    height, width = one.shape[:2]
    pair = torch.from_numpy(np.stack([colour.to_rgb(picture.astype(np.float32)) for picture in (one, other)]))
    pair = torch.nn.functional.pad(pair.movedim(-1, 1) / 255, (0, -width % _BLOCK, 0, -height % _BLOCK), "replicate")
    made = network(pair[:1], pair[1:], share)[0, :, :height, :width].movedim(0, -1).float().cpu()
    return colour.from_rgb(255 * made.contiguous().numpy()).round().clip(0, 255).astype(np.uint8)
