"""A jointed figure that performs everyday movements and exercises, as body landmarks in metres at 30 fps."""

import numpy as np
from scipy.spatial.transform import Rotation

from vmg.mocap import humanml

FPS = 30


def _limb(forward, out):
    """A unit vector that hangs down, swung outwards (towards +x) and then forwards."""
    return np.column_stack([np.sin(out), -np.cos(out) * np.cos(forward), np.cos(out) * np.sin(forward)])


def perform(action, times=1, seconds=None, side="both"):
    """So many repetitions, with half a second of rest at each end. It faces +z, with its left at +x."""
    usual = {"jump": 1.1, "jack": 1.0, "clap": 0.4, "punch": 0.7, "kick": 1.0, "walk": 1.1, "march": 1.2, "wave": 0.6}
    seconds = seconds or (usual | {"hop": 0.42}).get(action, 2.0)
    time = np.arange(round((times * seconds + 1) * FPS)) / FPS - 0.5
    phase = np.clip(time / seconds, 0, times)
    once, zero = np.sin(np.pi * phase) ** 2, 0 * time
    held = np.clip(np.minimum(time + 0.45, times * seconds + 0.45 - time) / 0.4, 0, 1)
    lean, flight, travel, tip = zero, zero, zero, zero
    joints = np.zeros((len(time), 22, 3))
    for index, (own, sign) in enumerate([("left", 1), ("right", -1)]):
        used = side in (own, "both")
        thigh = shin = spread = arm = forearm = wide = inward = zero
        if action == "squat":
            thigh, shin, lean, arm, forearm = 1.5 * once, -0.6 * once, 0.6 * once, once, 1.4 * once
        elif action == "sit":
            thigh = 1.5 * np.clip(1.15 * once, 0, 1)
            lean = 0.7 * np.sin(thigh * 2) ** 2
        elif action == "jump":
            flight = np.maximum(0.25 - 4.9 * ((phase % 1 - 0.5) * seconds) ** 2, 0)
            thigh = 0.6 * np.sin(np.pi * np.clip((np.abs(phase % 1 - 0.5) - 0.2) / 0.3, 0, 1))
            shin = -thigh
        elif action == "hop":
            flight = 0.04 * np.clip(2 * once - 1, 0, 1)
            thigh = 0.42 * np.sqrt(np.clip(1 - 2 * once, 0, 1)) * held
            shin = -thigh
        elif action == "jack":
            spread, wide, flight = 0.3 * once, 2.8 * once, 0.08 * np.sin(2 * np.pi * phase) ** 2
        elif action == "bow":
            lean = 0.9 * once
        elif action == "raise":
            wide = 2.7 * once * used
        elif action == "wave":
            wide, inward = 1.9 * held * used, -(0.9 * held + 0.45 * np.sin(2 * np.pi * phase)) * used
        elif action == "clap":
            arm, forearm, inward = 0.5 * held, 1.7 * held, 0.6 * once
        elif action == "punch":
            arm, forearm = 0.4 + 1.15 * once**2 * used, 2.6 - 1.05 * once**2 * used
        elif action == "kick":
            thigh, shin = 1.4 * once * used, 1.4 * once**3 * used
        elif action == "march":
            thigh = 1.2 * np.maximum(sign * np.sin(2 * np.pi * phase), 0) ** 2
        elif action == "walk":
            thigh = shin = 0.35 * sign * np.cos(2 * np.pi * time / seconds)
            travel = time * 1.15 / seconds
        elif action == "push-up":
            arm, forearm, tip = 1.25 - 1.6 * once, 1.25 + 0.3 * once, 1.25 + 0.2 * once
        mirror = np.array([sign, 1, 1])
        joints[:, 1 + index] = (0.09 * sign, 0, 0)
        joints[:, 4 + index] = joints[:, 1 + index] + 0.42 * _limb(thigh, spread) * mirror
        joints[:, 7 + index] = joints[:, 4 + index] + 0.42 * _limb(shin, spread) * mirror
        joints[:, 10 + index] = joints[:, 7 + index] + (0, -0.05, 0.13)
        spine = -_limb(-lean, zero)
        joints[:, 16 + index] = 0.5 * spine + (0.18 * sign, 0, 0)
        joints[:, 18 + index] = joints[:, 16 + index] + 0.27 * _limb(arm, wide) * mirror
        joints[:, 20 + index] = joints[:, 18 + index] + 0.26 * _limb(forearm, wide - inward) * mirror
    joints[:, [0, 3, 6, 9, 12, 13, 14, 15]] = spine[:, None] * np.c_[[0.08, 0.2, 0.33, 0.38, 0.59, 0.5, 0.5, 0.67]]
    joints[:, [13, 14]] += [(0.07, 0, 0), (-0.07, 0, 0)]
    if action != "walk":
        joints[..., 2] -= joints[:, [7, 8], 2].min(1, keepdims=True)
    joints = joints @ Rotation.from_rotvec(np.c_[tip, zero, zero]).as_matrix().swapaxes(1, 2)
    joints += np.c_[zero, flight - joints[:, [10, 11], 1].min(1), travel - travel[0]][:, None]
    return humanml.to_landmarks(joints)


def routine(*performances):
    """One after another, each starting where the last ended."""
    parts = [performances[0]]
    for points in performances[1:]:
        parts.append(points + (parts[-1][-1, 23] - points[0, 23]) * (1, 0, 1))
    return np.vstack(parts)


def seen_from(points, heading, jitter=0.0):
    """Turned about the vertical, with so many metres of noise on every landmark."""
    noise = np.random.default_rng(0).normal(0, jitter, points.shape)
    return points @ Rotation.from_rotvec([0, heading, 0]).as_matrix() + noise
