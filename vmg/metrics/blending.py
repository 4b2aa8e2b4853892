"""How much of a clip's movement is a straight line: section B of the paper's supplement."""

from collections.abc import Iterable

import numpy as np

from ..errors import UserError
from ..transitions.inbetween import Gap, linear
from .subject import Subject

GAP = 12
THRESHOLD = 0.001  # mean squared error, with x in picture widths and y in picture heights


def linear_share(subjects: Iterable[Subject]) -> float:
    """The share of all gaps inside shots whose visible landmarks linear blending restores to within the threshold."""
    errors = []
    for subject in subjects:
        poses = subject.poses / (subject.frames.width, subject.frames.height, 1)
        for start in (start for shot in subject.shots for start in shot[: -GAP - 1]):
            run = poses[start : start + GAP + 2]
            visible = run[..., 2].mean(axis=0) > 0.5
            if visible.any():
                blended = linear(Gap(run[:1], run[-1:], GAP, subject.frames.fps))
                errors.append(((blended - run[1:-1, :, :2])[:, visible] ** 2).mean())
    if not errors:
        raise UserError(f"The person is never in view for {GAP + 2} frames in a row.")
    return float(np.mean(np.array(errors) < THRESHOLD))
