"""Dense movement from the movement of a skeleton."""

import numpy as np

from ..compiled import kernel
from ..flow import rescaled
from . import skeleton

_CELL = 3  # the field is smooth, so it is worked out on a coarser grid
_LIMB, _TRUNK = 0.16, 0.3  # half-widths, in torso lengths
_BONES = np.array([*skeleton.BONES, *((skeleton.NOSE, ear) for ear in skeleton.EARS)])
_WIDE = np.isin(_BONES, [*skeleton.HEAD, *skeleton.SHOULDERS, *skeleton.HIPS, *skeleton.KNEES]).all(1)
_FOREARMS = np.isin(_BONES, [*skeleton.ELBOWS, *skeleton.WRISTS, *skeleton.INDEXES]).all(1)


def bone_field(pose: np.ndarray, movement: np.ndarray, torso: float, width: int, height: int) -> np.ndarray:
    """Pixels near a bone of `pose` [33, 2] move with its ends; forearms win over the body; the rest stays."""
    radii = np.where(_WIDE, _TRUNK, _LIMB) * torso / _CELL
    columns, rows = max(round(width / _CELL), 1), max(round(height / _CELL), 1)
    scale = np.array([columns / width, rows / height])
    ends, moves = pose[_BONES] * scale - 0.5, movement[_BONES] * scale
    return rescaled(_spread(ends, moves, radii, np.where(_FOREARMS, 8.0, 1.0), columns, rows), width, height)


@kernel
def _spread(
    ends: np.ndarray, moves: np.ndarray, radii: np.ndarray, priority: np.ndarray, width: int, height: int
) -> np.ndarray:
    sums = np.zeros((height, width, 3), np.float32)
    for bone in range(len(ends)):
        (x0, y0), (x1, y1) = ends[bone, 0], ends[bone, 1]
        span, reach = max((x1 - x0) ** 2 + (y1 - y0) ** 2, 1e-6), 3 * radii[bone]
        for y in range(max(int(min(y0, y1) - reach), 0), min(int(max(y0, y1) + reach) + 1, height)):
            for x in range(max(int(min(x0, x1) - reach), 0), min(int(max(x0, x1) + reach) + 1, width)):
                along = min(max(((x - x0) * (x1 - x0) + (y - y0) * (y1 - y0)) / span, 0.0), 1.0)
                away = ((x - x0 - along * (x1 - x0)) ** 2 + (y - y0 - along * (y1 - y0)) ** 2) / radii[bone] ** 2
                weight = priority[bone] * np.exp(-2 * away)
                for axis in range(2):
                    sums[y, x, axis] += weight * ((1 - along) * moves[bone, 0, axis] + along * moves[bone, 1, axis])
                sums[y, x, 2] += weight
    return sums[:, :, :2] / (sums[:, :, 2:] + np.float32(0.01))
