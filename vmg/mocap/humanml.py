"""HumanML3D's motion format: SMPL's first 22 joints at 20 fps, and 263 numbers for each step between two frames.

Joints are [T, 22, 3], right-handed with y upwards. The numbers are the root's turn (1), its step over the floor (2)
and its height (1), then the joints' positions (63), rotations (126) and steps (66), and the feet's contacts (4).
"""

from pathlib import Path

import numpy as np
from scipy.ndimage import gaussian_filter1d
from scipy.spatial.transform import Rotation

from ..errors import UserError
from ..tracking import skeleton
from .bvh import Motion
from .landmarks import body_landmarks, chest_axes, unit

FPS, JOINTS, WIDTH = 20, 22, 263
NAMES = (
    *("pelvis", "left hip", "right hip", "spine1", "left knee", "right knee", "spine2", "left ankle", "right ankle"),
    *("spine3", "left toe", "right toe", "neck", "left collar", "right collar", "head", "left shoulder"),
    *("right shoulder", "left elbow", "right elbow", "left wrist", "right wrist"),
)
PARENTS = (-1, 0, 0, 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 9, 9, 12, 13, 14, 16, 17, 18, 19)

# The bone that ends at each joint but the root: its direction at rest, and its length in the data set, in metres.
_X, _Y, _Z = np.eye(3)
_REST = np.array([_X, -_X, _Y, -_Y, -_Y, _Y, -_Y, -_Y, _Y, _Z, _Z, _Y, _X, -_X, _Z, *[-_Y] * 6])
_LENGTHS = np.r_[
    (0.10307, 0.10988, 0.13157, 0.39362, 0.39019, 0.14319, 0.43243, 0.42564, 0.05736, 0.14338, 0.14942),
    (0.21936, 0.13749, 0.14338, 0.10304, 0.13161, 0.12298, 0.25684, 0.26309, 0.26601, 0.26988),
]
_FEET, _CONTACT = [7, 10, 8, 11], 0.002  # a foot rests while its squared step is below this
_SHARED = {
    (1, 2): skeleton.HIPS,
    (4, 5): skeleton.KNEES,
    (7, 8): skeleton.ANKLES,
    (10, 11): skeleton.TOES,
    (16, 17): skeleton.SHOULDERS,
    (18, 19): skeleton.ELBOWS,
    (20, 21): skeleton.WRISTS,
}
# Joints that the landmarks lack: leftwards, upwards and forwards from the middle of the hips, in torso lengths.
_TRUNK = {
    0: (0, 0.166, -0.037),
    3: (0, 0.39, -0.161),
    6: (0, 0.664, -0.095),
    9: (0, 0.751, -0.022),
    12: (0, 1.185, -0.024),
    13: (0.14, 0.988, -0.054),
    14: (-0.14, 0.988, -0.054),
}
_HALF_HIPS = 0.117  # SMPL's hip joints lie closer together than other skeletons'


def to_features(joints: np.ndarray) -> np.ndarray:
    """[T - 1, 263] from joints at 20 fps in any unit, after giving them the data set's bones, floor and start."""
    joints = _standard(np.asarray(joints, float))
    facing = _facing(joints)
    steps = np.diff(joints, axis=0)
    turns = (Rotation.from_matrix(facing[1:] @ facing[:-1].transpose(0, 2, 1))).as_rotvec()[:, 1:2] / 2
    bones = _shortest_turns(_REST, unit(_bones(joints)))
    # The data set turns the first bone of every limb, the arms too, from the root.
    above = np.concatenate([facing[:, None], bones], axis=1)[:, np.where(np.isin(range(22), (13, 14)), 0, PARENTS)[1:]]
    parts = (
        turns,
        _turned(facing[1:], steps[:, :1])[..., ::2],
        joints[:-1, 0, 1],
        _turned(facing, joints[:, 1:] - joints[:, :1] * (1, 0, 1))[:-1],
        (bones.swapaxes(2, 3) @ above)[:-1, :, :2],
        _turned(facing[:-1], steps),
        (steps[:, _FEET] ** 2).sum(-1) < _CONTACT,
    )
    return np.hstack([part.reshape(len(steps), -1) for part in parts]).astype(np.float32)


def to_joints(features: np.ndarray) -> np.ndarray:
    """[T, 22, 3] in metres, from [T, 263] that are not normalised."""
    features = np.asarray(features, float)
    back = _about_y(-2 * np.r_[0, features[:-1, 0].cumsum()])
    steps = np.vstack([np.zeros(3), np.insert(features[:-1, 1:3], 1, 0, axis=1)])
    local = np.hstack([features[:, 3:4] * _Y, features[:, 4:67]]).reshape(-1, JOINTS, 3)
    return _turned(back, local) + _turned(back, steps[:, None]).cumsum(0)


def from_landmarks(points: np.ndarray) -> np.ndarray:
    """The 22 joints of the 33 body landmarks, in their unit."""
    joints, torso = np.zeros((len(points), JOINTS, 3)), skeleton.torso_length(points)
    for own, theirs in _SHARED.items():
        joints[:, own] = points[:, theirs]
    hips = points[:, skeleton.HIPS].mean(1, keepdims=True)
    joints[:, list(_TRUNK)] = hips + torso * _turned(chest_axes(points), np.array([list(_TRUNK.values())]))
    narrowed = hips + torso * _HALF_HIPS * unit(joints[:, 1:3] - hips) - joints[:, 1:3]
    joints[:, [1, 2, 4, 5, 7, 8, 10, 11]] += np.tile(narrowed, (1, 4, 1))
    joints[:, 15] = points[:, [skeleton.NOSE, *skeleton.EARS]].mean(1)
    return joints


def to_landmarks(joints: np.ndarray) -> np.ndarray:
    """The 33 body landmarks of the 22 joints. The face turns with the chest, and the hands follow the forearms."""
    points = np.zeros((len(joints), skeleton.COUNT, 3))
    for own, theirs in _SHARED.items():
        points[:, theirs] = joints[:, own]
    chest = chest_axes(points)
    local = _turned(chest.swapaxes(1, 2), unit(_bones(joints)))
    rotations = chest[:, None] @ _shortest_turns(_REST, local)[:, [0, *range(JOINTS - 1)]]
    rotations[:, NAMES.index("head")] = chest
    return body_landmarks(Motion(Path(), NAMES, PARENTS, joints, rotations, FPS))


def read_array(path: Path) -> np.ndarray:
    """A file of `new_joint_vecs`, [T, 263], or of `new_joints`, [T, 22, 3]. Further joints, SMPL's hands, are left."""
    try:
        with path.open("rb") as file:
            values = np.lib.format.read_array(file).astype(np.float32)
    except (OSError, ValueError, TypeError, MemoryError) as error:
        raise UserError(f"Cannot read {path} as a NumPy array of numbers ({error}). Save it with np.save.") from error
    values = values[0] if values.ndim > 2 and len(values) == 1 else values
    if values.shape[1:] not in ((WIDTH,), *((count, 3) for count in (JOINTS, 24, 52, 55))) or len(values) < 2:
        raise UserError(
            f"{path.name} holds an array of shape {values.shape}. HumanML3D motion is [frames, {WIDTH}] or "
            f"[frames, {JOINTS}, 3], with two frames or more."
        )
    if not np.isfinite(values).all():
        raise UserError(f"{path.name} has values that are not finite numbers. Export it again.")
    values = values if values.ndim == 2 else values[:, :JOINTS]
    lengths = np.linalg.norm(_bones(to_joints(values) if values.ndim == 2 else values), axis=-1)
    shares = lengths / max(lengths.mean(), 1e-9) * _LENGTHS.mean()
    if np.abs(shares - _LENGTHS).mean() > 0.3 * _LENGTHS.mean():
        raise UserError(
            f"The bones in {path.name} are not those of SMPL's human body. If its numbers are normalised, "
            "multiply them by the data set's Std.npy and add its Mean.npy."
        )
    return values


def _standard(joints: np.ndarray) -> np.ndarray:
    bones = _bones(joints)
    legs = [4, 7]
    result = joints * _LENGTHS[legs].sum() / np.median(np.linalg.norm(bones[:, legs], axis=-1).sum(1))
    for joint, bone in enumerate((unit(bones) * _LENGTHS[:, None]).swapaxes(0, 1), 1):
        result[:, joint] = result[:, PARENTS[joint]] + bone
    result -= (result[0, 0, 0], result[..., 1].min(), result[0, 0, 2])
    left = result[0, 1] - result[0, 2] + result[0, 16] - result[0, 17]
    return _turned(_about_y(np.arctan2(left[2:], left[:1])), result)


def _facing(joints: np.ndarray) -> np.ndarray:
    """[T, 3, 3]: the turn that makes each frame face +z.

    As in the data set, the hips count against the shoulders, and the first frame is never turned.
    """
    left = gaussian_filter1d(unit(joints[:, 16] - joints[:, 17] - joints[:, 1] + joints[:, 2]), 20, 0, mode="nearest")
    return _about_y(np.r_[0, np.arctan2(left[1:, 2], left[1:, 0])])


def _bones(joints: np.ndarray) -> np.ndarray:
    return joints[:, 1:] - joints[:, PARENTS[1:]]


def _shortest_turns(start: np.ndarray, end: np.ndarray) -> np.ndarray:
    """[..., 3, 3] that take unit vectors to others."""
    quaternions = np.concatenate([np.cross(start, end), 1 + (start * end).sum(-1, keepdims=True)], axis=-1)
    opposite = np.linalg.norm(quaternions, axis=-1, keepdims=True) < 1e-9
    quaternions = np.where(opposite, np.pad(np.roll(start, 1, -1), ((0, 0), (0, 1))), quaternions)
    return Rotation.from_quat(quaternions.reshape(-1, 4)).as_matrix().reshape(*end.shape, 3)


def _about_y(angles: np.ndarray) -> np.ndarray:
    return Rotation.from_rotvec(angles[:, None] * _Y).as_matrix()


def _turned(turns: np.ndarray, vectors: np.ndarray) -> np.ndarray:
    """[T, J, 3] by [T, 3, 3]."""
    return vectors @ turns.swapaxes(1, 2)
