"""A picture of the losses so far."""

from collections.abc import Sequence

import cv2
import numpy as np

from .settings import Report

_WIDTH, _HEIGHT = 640, 240
_LEFT, _TOP, _RIGHT, _BOTTOM = 72, 36, _WIDTH - 20, _HEIGHT - 30
_BACKGROUND, _AXES, _TRAINING, _VALIDATION = (32, 32, 32), (170, 170, 170), (90, 170, 255), (255, 170, 60)


def loss_picture(history: Sequence[Report]) -> np.ndarray:
    """[H, 640, 3] RGB bytes, with one panel for each named loss. Needs at least one report."""
    return np.concatenate([_panel(history, name) for name in history[-1].training])


def _panel(history: Sequence[Report], name: str) -> np.ndarray:
    picture = np.full((_HEIGHT, _WIDTH, 3), _BACKGROUND, np.uint8)

    def write(text: str, x: int, y: int, colour: tuple[int, int, int] = _AXES) -> None:
        cv2.putText(picture, text, (x, y), cv2.FONT_HERSHEY_SIMPLEX, 0.45, colour, 1, cv2.LINE_AA)

    curves = [("training", _TRAINING, [(report.step, report.training[name]) for report in history])]
    if history[-1].validation:
        curves.append(("validation", _VALIDATION, [(report.step, report.validation[name]) for report in history]))
    values = [value for _, _, curve in curves for _, value in curve]
    low, high, last = min(values), max(values), history[-1].step
    cv2.rectangle(picture, (_LEFT, _TOP), (_RIGHT, _BOTTOM), _AXES)
    write(name, _LEFT, _TOP - 12)
    write(f"{high:.3g}", 6, _TOP + 10)
    write(f"{low:.3g}", 6, _BOTTOM)
    write(f"step {last}", _RIGHT - 90, _BOTTOM + 20)
    for index, (label, colour, curve) in enumerate(curves):
        steps, losses = np.transpose(curve)
        x, y = np.interp(steps, (0, last), (_LEFT, _RIGHT)), np.interp(losses, (low, high), (_BOTTOM, _TOP))
        points = np.stack([x, y], axis=1).round().astype(np.int32)
        cv2.polylines(picture, [points], False, colour, 2, cv2.LINE_AA)
        cv2.circle(picture, points[-1].tolist(), 4, colour, -1, cv2.LINE_AA)
        write(f"{label} {losses[-1]:.4g}", _RIGHT - 320 + 165 * index, _TOP - 12, colour)
    return picture
