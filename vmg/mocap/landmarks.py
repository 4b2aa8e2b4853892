"""A motion-capture skeleton as the 33 body landmarks.

Shoulders, elbows, wrists, hips, knees, ankles and toes are the skeleton's own joints. The face, fingers and heels are
placed at typical distances, and turn with the head, hands and feet.
"""

import re

import numpy as np
from scipy.spatial.transform import Rotation

from ..errors import UserError
from ..tracking import skeleton
from .bvh import Motion

# The first name that a skeleton has wins: "shoulder" is the collarbone wherever there is also an "arm".
_LIMBS = {
    skeleton.SHOULDERS: ("upperarm", "uparm", "arm", "shldr", "shldrbend", "humerus", "shoulder"),
    skeleton.ELBOWS: ("forearm", "lowerarm", "lowarm", "forearmbend", "radius", "elbow"),
    skeleton.WRISTS: ("wrist", "hand"),
    skeleton.HIPS: ("upperleg", "upleg", "thigh", "thighbend", "femur", "hip"),
    skeleton.KNEES: ("lowerleg", "lowleg", "shin", "calf", "tibia", "knee", "leg"),
    skeleton.ANKLES: ("ankle", "foot"),
}
_PREFIX = re.compile(r"^(.*[:|]|mixamorig\d*|bip\d+|character\d+|cc_base|j_bip(_c_)?|def-|[mf]_avg)")

# Leftwards, upwards and forwards from the head joint, in torso lengths.
_EYE = np.array([(0.035, 0.17, 0.18), (0.065, 0.17, 0.175), (0.09, 0.17, 0.16)])
_RIGHT = np.array([-1, 1, 1])
_EAR, _LIP = np.array([0.15, 0.13, 0.0]), np.array([0.05, 0.03, 0.18])
_FACE = np.array([(0, 0.1, 0.22), *_EYE, *_EYE * _RIGHT, _EAR, _EAR * _RIGHT, _LIP, _LIP * _RIGHT])
# Pinky, index and thumb: along the hand and towards the thumb's side, from the wrist.
_FINGERS = np.array([(0.16, -0.05), (0.18, 0.04), (0.08, 0.06)])


def body_landmarks(motion: Motion) -> np.ndarray:
    """[T, 33, 3] in the motion's own units and axes."""
    points = np.zeros((len(motion.positions), skeleton.COUNT, 3))
    joints = {}
    for pair, parts in _LIMBS.items():
        for landmark, side in zip(pair, ("left", "right"), strict=True):
            spellings = [name for part in parts for s in (side, side[0]) for name in (s + part, part + s)]
            joints[landmark] = _find(motion, spellings, f"{side} {parts[0]}")
            points[:, landmark] = motion.positions[:, joints[landmark]]
    torso = skeleton.torso_length(points)
    if torso == 0:
        raise UserError(f"The shoulders and hips in {motion.source} coincide. Export it with the bones' offsets.")

    chest = chest_axes(points)
    forward = chest[..., 2]
    # Rigs disagree on a joint's own axes, so take the head to face the way of the chest on average.
    head = _find(motion, ["head"], "head")
    facing = motion.rotations[:, head] @ _average_turn(motion.rotations[:, head], chest)
    points[:, skeleton.HEAD] = motion.positions[:, [head]] + torso * _FACE @ facing.transpose(0, 2, 1)

    for (wrist, *fingers), elbow in zip(skeleton.HANDS, skeleton.ELBOWS, strict=True):
        turn = motion.rotations[:, joints[wrist]]
        along = _carried(turn, points[:, wrist] - points[:, elbow])
        across = unit(np.cross(np.cross(along, _carried(turn, forward)), along))
        points[:, fingers] = points[:, [wrist]] + torso * _FINGERS @ np.stack([along, across], axis=1)

    for knee, ankle, heel, toe in zip(skeleton.KNEES, skeleton.ANKLES, skeleton.HEELS, skeleton.TOES, strict=True):
        foot = joints[ankle]
        points[:, toe] = motion.positions[:, motion.parents.index(foot) if foot in motion.parents else foot]
        down = _carried(motion.rotations[:, foot], points[:, ankle] - points[:, knee])
        points[:, heel] = points[:, ankle] + 0.15 * torso * down - 0.3 * (points[:, toe] - points[:, ankle])
    return points


def chest_axes(points: np.ndarray) -> np.ndarray:
    """[T, 3, 3] whose columns point to the person's left, up the spine, and out of the chest."""
    up = unit(points[:, skeleton.SHOULDERS].mean(1) - points[:, skeleton.HIPS].mean(1))
    forward = unit(np.cross(points[:, skeleton.SHOULDERS[0]] - points[:, skeleton.SHOULDERS[1]], up))
    return np.stack([np.cross(up, forward), up, forward], axis=-1)


def _find(motion: Motion, spellings: list[str], role: str) -> int:
    names = [re.sub(r"[^a-z0-9]", "", _PREFIX.sub("", name.lower())) for name in motion.names]
    for spelling in spellings:
        if spelling in names:
            return names.index(spelling)
    raise UserError(
        f"The skeleton in {motion.source} has no joint that is named like a {role}. Export a whole human body with "
        f"CMU, Mixamo or similar names. Its joints are: {', '.join(filter(None, motion.names))}."
    )


def unit(vectors: np.ndarray) -> np.ndarray:
    return vectors / np.maximum(np.linalg.norm(vectors, axis=-1, keepdims=True), 1e-12)


def _average_turn(joint: np.ndarray, target: np.ndarray) -> np.ndarray:
    """The one rotation in the joint's own axes that best turns its [T, 3, 3] frames into the target's."""
    return Rotation.from_matrix(joint.transpose(0, 2, 1) @ target).mean().as_matrix()


def _carried(joint: np.ndarray, directions: np.ndarray) -> np.ndarray:
    """[T, 3]: the direction that is fixed in the joint's own axes and on average agrees with these."""
    return joint @ unit(np.einsum("tij,ti->j", joint, unit(directions)))
