"""What the model sees of a gap: a few frames on each side, and thirteen joints that lead the other landmarks.

A window is an array [..., frames, 33, 3] of x, y and visibility at the times that `window_times` gives.
"""

import numpy as np

from ..tracking import skeleton

TAPS = (0, 1, 2, 3, 4, 6, 8, 11, 15)  # the context's frames, counted away from the gap
LONGEST_GAP = 32  # frames; a longer gap is filled at a lower frame rate
FRAME_RATES = (8.0, 120.0)  # the range that training covers
VISIBLE = 0.3  # the coordinates of a joint with less visibility are ignored

_ARM = (skeleton.SHOULDERS, skeleton.ELBOWS, skeleton.WRISTS)
_LEG = (skeleton.HIPS, skeleton.KNEES, skeleton.ANKLES)
JOINTS = [skeleton.NOSE, *(landmark for pair in (*_ARM, *_LEG) for landmark in pair)]

_LED_BY = {
    **dict.fromkeys(skeleton.HEAD, skeleton.NOSE),
    **{landmark: hand[0] for hand in skeleton.HANDS for landmark in hand},
    **dict(zip(skeleton.HEELS + skeleton.TOES, skeleton.ANKLES * 2, strict=True)),
}
# A shoulder or a hip hangs from its twin.
_HANGS_FROM = {
    joint: parent
    for root, middle, end in (_ARM, _LEG)
    for joint, parent in zip(root + middle + end, root[::-1] + root + middle, strict=True)
}
# For each landmark, the joint that leads it; for each joint, the one that it hangs from. Both index JOINTS.
LEADERS = [JOINTS.index(_LED_BY.get(landmark, landmark)) for landmark in range(skeleton.COUNT)]
PARENTS = [JOINTS.index(_HANGS_FROM.get(joint, joint)) for joint in JOINTS]
# After the nose come three points on each eye, and then only pairs.
_OTHER_SIDE = [0, 4, 5, 6, 1, 2, 3, *(side for left in range(7, skeleton.COUNT, 2) for side in (left + 1, left))]


def window_times(count: int) -> np.ndarray:
    """The frames of a window around `count` missing ones, counted from the last known frame before them."""
    taps = np.array(TAPS)
    return np.concatenate([-taps[::-1], np.arange(1, count + 1), count + 1 + taps])


def mirrored(poses: np.ndarray) -> np.ndarray:
    """The same poses in a mirror, where left limbs become right ones."""
    flipped = poses[..., _OTHER_SIDE, :]
    flipped[..., 0] *= -1
    return flipped
