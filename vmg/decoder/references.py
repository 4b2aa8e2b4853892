"""Which references a frame takes its detail from, and how they are brought to its size."""

import re
from collections.abc import Sequence

import cv2
import numpy as np
import torch

from ..errors import UserError
from ..typed import plain


def parse_positions(text: str) -> list[int] | None:
    """Frame numbers as typed, or None if there are none."""
    parts = re.findall(r"[^\s,;、\[\]]+", plain(text))
    if wrong := [part for part in parts if not re.fullmatch(r"-?\d{1,9}", part)]:
        raise UserError(f"The position “{wrong[0]}” is not a frame number. Write whole numbers, such as “0, 13”.")
    return [int(part) for part in parts] or None


def around(frame: float, positions: Sequence[float]) -> list[int]:
    """The indices of the nearest reference on each side, where there is one."""
    order = np.argsort(positions, kind="stable")
    after = int(np.searchsorted(np.asarray(positions)[order], frame, side="right"))
    return order[max(after - 1, 0) : after + 1].tolist()


def fitted(image: torch.Tensor, width: int, height: int, stride: int) -> np.ndarray:
    """The middle of an image, scaled to fill the size, unless it is off by only what the VAE cuts away in encoding."""
    pixels = image[..., :3].float().cpu().numpy()
    if not (0 <= pixels.shape[1] - width < stride and 0 <= pixels.shape[0] - height < stride):
        scale = max(width / pixels.shape[1], height / pixels.shape[0])
        size = max(round(scale * pixels.shape[1]), width), max(round(scale * pixels.shape[0]), height)
        pixels = cv2.resize(pixels, size, interpolation=cv2.INTER_AREA if scale < 1 else cv2.INTER_CUBIC)
    top, left = (pixels.shape[0] - height) // 2, (pixels.shape[1] - width) // 2
    return pixels[top : top + height, left : left + width].clip(0, 1)
