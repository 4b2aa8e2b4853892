"""Reading POSE_KEYPOINT, as SDPose, DWPose and OpenPose give it, into our landmarks."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import scipy

from ..errors import UserError
from . import skeleton as s

NECK = s.COUNT  # stands for any point that has no landmark of ours
_LEFT, _RIGHT = 0, 1
_ARMS, _LEGS = (
    [joint[side] for side in (_RIGHT, _LEFT) for joint in limb]
    for limb in [(s.SHOULDERS, s.ELBOWS, s.WRISTS), (s.HIPS, s.KNEES, s.ANKLES)]
)
_HEAD = [*s.EYES[::-1], *s.EARS[::-1]]
_FEET = [landmark for side in (_LEFT, _RIGHT) for landmark in (s.TOES[side], NECK, s.HEELS[side])]
BODY_18 = [s.NOSE, NECK, *_ARMS, *_LEGS, *_HEAD]
_BODIES = {
    17: [s.NOSE, *s.EYES, *s.EARS, *s.SHOULDERS, *s.ELBOWS, *s.WRISTS, *s.HIPS, *s.KNEES, *s.ANKLES],
    18: BODY_18,
    25: [s.NOSE, NECK, *_ARMS, NECK, *_LEGS, *_HEAD, *_FEET],
}
_FACE = {1: 42, 3: 45, 4: 39, 6: 36, s.MOUTH[_LEFT]: 54, s.MOUTH[_RIGHT]: 48}  # the corners of the eyes and mouth
_FINGERS = [18, 6, 3]  # the points of a hand that stand for the little finger, the index finger and the thumb
_SURE = 0.3  # the score from which SDPose and DWPose draw a point


def read_keypoints(value: Any) -> tuple[list[np.ndarray], float]:
    """For each frame its people [P, 33, 2], in shares of the canvas and NaN where unseen; and the canvas's aspect."""
    try:
        frames = _frames(value)
        canvases = np.array([(frame["canvas_width"], frame["canvas_height"]) for frame in frames], float)
        people = [np.reshape([_person(one) for one in frame.get("people") or ()], (-1, s.COUNT, 2)) for frame in frames]
    except (KeyError, TypeError, ValueError, AttributeError) as error:
        raise UserError(
            "The keypoints are not OpenPose frames with a canvas size and 17, 18 or 25 body points. "
            "Connect the POSE_KEYPOINT output of SDPose or DWPose."
        ) from error
    people = [group[np.isfinite(group[:, s.SHOULDERS, 0]).any(1) & _enough(group)] for group in people]
    if not any(map(len, people)) or not (canvases > 0).all():
        raise UserError(
            "The keypoints show nobody with their shoulders in view. Look at them with SDPose Draw Keypoints, "
            "and turn on the detection of the body."
        )
    if np.nanmedian(np.abs(np.concatenate(people))) > 1.5:  # pixels
        people = [group / canvas for group, canvas in zip(people, canvases, strict=True)]
    return people, float(np.median(canvases[:, 0] / canvases[:, 1]))


def _frames(value: Any) -> list[Mapping[str, Any]]:
    """Some nodes give a single frame bare, and some a list for each batch."""
    if isinstance(value, str):
        raise TypeError(value[:20])
    return [value] if isinstance(value, Mapping) else [frame for part in value for frame in _frames(part)]


def _enough(people: np.ndarray) -> np.ndarray:
    """A top-down tracker finds a few stray points even in an empty picture."""
    return np.isfinite(people[:, [joint for joint in BODY_18 if joint != NECK], 0]).sum(1) >= 4


def _person(person: Mapping[str, Any]) -> np.ndarray:
    pose = np.full((s.COUNT + 1, 2), np.nan)
    body, feet, face, *hands = (
        _points(person.get(f"{part}_keypoints_2d")) for part in ("pose", "foot", "face", "hand_left", "hand_right")
    )
    if len(body):
        pose[_BODIES[len(body)]] = body
    if len(feet) == len(_FEET):
        pose[_FEET] = feet
    if len(face) >= 68:
        pose[list(_FACE)] = face[list(_FACE.values())]
    if hands := [hand for hand in hands if len(hand) == 21 and np.isfinite(hand).any()]:
        bases = np.array([hand[np.isfinite(hand[:, 0]).argmax()] for hand in hands])
        apart = np.nan_to_num(np.linalg.norm(bases[:, None] - pose[list(s.WRISTS)], axis=-1), nan=1e9)
        reach = np.nan_to_num(np.linalg.norm(pose[list(s.WRISTS)] - pose[list(s.SHOULDERS)], axis=-1))
        pairs = scipy.optimize.linear_sum_assignment(apart)  # their names are not to be trusted
        for hand, side in zip(*pairs, strict=True):
            if apart[hand, side] < reach[side]:
                pose[list(s.HANDS[side][1:])] = hands[hand][_FINGERS]
    return pose[: s.COUNT]


def _points(numbers: Sequence[float] | None) -> np.ndarray:
    """Besides a low score, (0, 0) and (-1, -1) say that a point was not seen."""
    rows = np.array([] if numbers is None else numbers, float).reshape(-1, 3)
    points = rows[:, :2]
    seen = (rows[:, 2] >= _SURE) & np.isfinite(points).all(1) & (points > 0).any(1)
    return np.where(seen[:, None], points, np.nan)
