"""The default engine: bend the outgoing footage, as it goes on, and the incoming, as it runs up, to meet."""

from collections.abc import Iterator
from functools import partial

import cv2
import numpy as np

from ..flow import blurred, mixed
from ..media.colour import Picture
from ..media.decode import resized
from ..tracking.bones import bone_field
from .blend import mix
from .engine import Drawing, Streams, easing
from .matching import Match, View, match, meet, misfit, settled
from .stage import Stage

_AGREEING, _CONFLICTING = 8, 20  # levels of misfit
_FAINT = 12  # levels across an edge
_DECISIVENESS = 15  # how much faster one view gives way to the other where they conflict


def morph(streams: Streams) -> Iterator[Drawing]:
    poses, stage = np.stack([streams.outgoing, streams.incoming, streams.guide], axis=1), None
    for share, pair, three in zip(easing(len(poses)), streams.pictures, poses, strict=True):
        stage = stage or Stage(*pair, poses)
        yield partial(_frame, stage, *pair, three, float(share))


def _frame(stage: Stage, one: Picture, other: Picture, poses: np.ndarray, share: float) -> Picture:
    """`poses` are the outgoing, the incoming and the guide."""
    one, other = stage.balanced(one, other, share)
    views = stage.view(one, poses[0]), stage.view(other, poses[1])
    (forward, loose), (backward, also_loose) = _whole(*views, stage.torso), _whole(*views[::-1], stage.torso)
    ways = [forward.flow * share, backward.flow * (1 - share)]
    placed = stage.place(poses)
    detour = placed[2] - ((1 - share) * placed[0] + share * placed[1])
    if guided := np.abs(detour).max() > 0.05:
        ways = [
            way + bone_field(pose, detour, stage.torso, *stage.size) for way, pose in zip(ways, placed, strict=False)
        ]
    loose = np.maximum(loose, also_loose)
    fields = [mixed(f, blurred(f, 0.04 * stage.torso), loose) for f in meet(forward, backward, ways[0], ways[1], share)]
    if not guided:
        free = 1 - _anchors(*views, stage.torso)
        fields = [field * free[..., None] for field in fields]
    bent = stage.bend(one, fields[0]), stage.bend(other, fields[1])

    # Where the two still show different things, or one hides what the other shows, take one rather than both.
    disagreement = _conflict(misfit(*(resized(half, *stage.size) for _, half in bent)), stage.torso)
    lean = (1 + (_DECISIVENESS - 1) * disagreement) * np.float32(np.log(1 / share - 1))
    return stage.compose(one, other, share, mix(*bent, 1 / (1 + np.exp(lean.clip(-20, 20)))))


def _whole(first: View, second: View, torso: float) -> tuple[Match, np.ndarray]:
    """What cannot be matched, such as a hand of another shape, moves in one piece. Also gives where that is."""
    found = match(first, second, torso)
    weight, loose = misfit(first.picture, second.picture) ** 2 + 1, _conflict(found.error, torso)
    piece = blurred(found.flow * weight[..., None], 0.1 * torso) / blurred(weight, 0.1 * torso)[..., None]
    still = settled(first, second, found.flow)
    return Match(mixed(still.flow, piece, loose), still.error * (1 - loose)), loose


def _anchors(first: View, second: View, torso: float) -> np.ndarray:
    """From 0 to 1: strong edges that are in the same place in both views. The eye sees at once if they bend."""
    square = np.ones((3, 3), np.uint8)
    edges = np.minimum(*(cv2.morphologyEx(view.grey, cv2.MORPH_GRADIENT, square) for view in (first, second)))
    change = cv2.dilate(cv2.absdiff(first.grey, second.grey), square)
    steady = cv2.addWeighted(edges, 1, change, -4, -_FAINT)
    return blurred(np.minimum(blurred(steady.astype(np.float32), 1) / _FAINT, 1), 0.02 * torso)


def _conflict(error: np.ndarray, torso: float) -> np.ndarray:
    """From 0 to 1: whether the two views show different things here, spread over about a hand."""
    side = 2 * max(round(0.06 * torso), 1) + 1
    worst = cv2.dilate(blurred(error, 0.03 * torso), np.ones((side, side)))
    return blurred(np.clip((worst - _AGREEING) / (_CONFLICTING - _AGREEING), 0, 1), 0.04 * torso)
