"""The model's data and loss, as the trainer needs them."""

import hashlib
import math
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import torch

from ..errors import UserError
from .data import draw_windows
from .features import describe, sightings
from .network import Denoiser, load_denoiser, mixture
from .optimizer import Muon
from .takes import Take
from .window import JOINTS, TAPS, VISIBLE

_SHORTEST = 16  # frames in which the person is seen


class MdmTask:
    """Denoising the detours in random windows of these takes, from scratch or from the weights in `start`."""

    name = "mdm"
    optimizer: Callable[..., torch.optim.Optimizer] = Muon

    def __init__(self, takes: Sequence[Take], start: Path | None) -> None:
        self.model: torch.nn.Module = load_denoiser(start) if start else Denoiser()
        self.examples: Sequence[Take] = _pieces(takes)
        if not self.examples:
            raise UserError(f"Nothing to train on: give motion capture or footage of at least {_SHORTEST + 1} frames.")
        self.description: dict[str, Any] = {
            "network": self.model.shape,
            "data": _digest(part for take in self.examples for part in (take.points, np.array(take.fps))),
            "start": _digest(tensor.numpy() for tensor in self.model.state_dict().values()) if start else None,
        }

    def batch(self, examples: Sequence[Take], size: int, random: np.random.Generator) -> dict[str, torch.Tensor]:
        windows, fps = draw_windows(examples, size, random)
        # The first sampling step decides most of the result, so most samples are pure noise.
        level = np.where(random.random(size) < 0.75, 1, random.random(size)).astype(np.float32)
        return {"windows": torch.from_numpy(windows), "fps": torch.from_numpy(fps), "level": torch.from_numpy(level)}

    def losses(self, batch: dict[str, torch.Tensor]) -> dict[str, torch.Tensor]:
        """The distance from the true landmarks, relative to how much the body moves."""
        windows, taps = batch["windows"], len(TAPS)
        context = describe(windows, batch["fps"])
        points, seen = sightings(windows[:, taps - 1 : 1 - taps])
        phase = torch.linspace(0, 1, context.count + 2, device=points.device)[1:-1, None, None]
        weight = seen[:, 1:-1] & (context.scale > 0)[:, None]
        detours = (points[:, 1:-1] - torch.lerp(points[:, :1], points[:, -1:], phase)) * weight[..., None]

        clean = context.amplitudes(detours)[:, JOINTS]
        signal, noise = mixture(batch["level"])
        predicted = self.model(context, signal * clean + noise * torch.randn_like(clean), batch["level"])
        distance = (context.pixels(predicted, context.count) - detours).norm(dim=-1) / context.reach[:, None, None]
        return {"pose": (distance * weight).sum() / weight.sum().clamp(min=1)}


def _pieces(takes: Sequence[Take]) -> list[Take]:
    """The usable takes. Fewer than ten are cut up, so that a tenth can be kept for validation."""
    pieces = []
    for take in takes:
        count = max(1, min(math.ceil(10 / len(takes)), len(take.points) // (4 * _SHORTEST)))
        pieces += [replace(take, points=points) for points in np.array_split(take.points, count)]
    return [take for take in pieces if _frames_seen(take) >= _SHORTEST]


def _frames_seen(take: Take) -> int:
    return len(take.points) if take.captured else int((take.points[..., 2] >= VISIBLE).any(1).sum())


def _digest(arrays: Iterable[np.ndarray]) -> str:
    digest = hashlib.sha256()
    for array in arrays:
        digest.update(array.tobytes())
    return digest.hexdigest()
