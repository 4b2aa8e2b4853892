"""Filling a gap with the trained model."""

import math
from dataclasses import replace
from itertools import pairwise
from pathlib import Path

import numpy as np
import torch

from ..errors import UserError
from ..tracking import skeleton
from ..transitions.inbetween import Gap, linear
from .defaults import SHIPPED
from .features import MODES, Context, describe
from .network import load_denoiser, mixture
from .window import FRAME_RATES, JOINTS, LONGEST_GAP, TAPS, mirrored, window_times


class MotionDiffusion:
    """An `Inbetweener`. The same gap and seed always give the same poses.

    It gives the mean of eight DDIM samples: of the gap as it is, mirrored, reversed and both, each from a noise and
    its negative. One step gives the model's central estimate, whatever the seed. A joint that is hidden at either end
    of the gap moves in a straight line.
    """

    def __init__(self, weights: Path = SHIPPED, steps: int = 3, seed: int = 0, device: str = "cpu") -> None:
        if steps < 1:
            raise UserError(f"Sampling needs at least one step, not {steps}.")
        self.network = load_denoiser(weights).to(device).eval()
        self.steps, self.seed, self.device = steps, seed, device

    @torch.inference_mode()
    def __call__(self, gap: Gap) -> np.ndarray:
        if gap.count == 0:
            return linear(gap)
        coarse = _thinned(gap)
        window = _window(coarse)
        views = np.stack([window, window[::-1], mirrored(window), mirrored(window[::-1])] * 2)
        fps = torch.full((len(views),), float(np.clip(coarse.fps, *FRAME_RATES)), device=self.device)
        context = describe(torch.from_numpy(views).to(self.device), fps)
        detours = context.pixels(self._sample(context), gap.count).cpu().numpy()
        plain, flipped = detours.reshape(2, 2, 2, *detours.shape[1:]).mean(0)
        forwards, backwards = (plain + mirrored(flipped)) / 2
        return linear(gap) + (forwards + backwards[::-1]) / 2

    def _sample(self, context: Context) -> torch.Tensor:
        half = np.random.default_rng(self.seed).standard_normal((len(context.scale) // 2, len(JOINTS), MODES, 2))
        noisy = torch.from_numpy(np.concatenate([half, -half])).float().to(self.device)
        levels = torch.linspace(1, 0, self.steps + 1, device=self.device)[:, None].expand(-1, len(noisy))
        for level, following in pairwise(levels):
            clean = self.network(context, noisy, level)
            (signal, noise), (next_signal, next_noise) = mixture(level), mixture(following)
            noisy = next_signal * clean[:, JOINTS] + next_noise * (noisy - signal * clean[:, JOINTS]) / noise
        return clean


def _thinned(gap: Gap) -> Gap:
    """The same gap at a frame rate that makes it no longer than those in training."""
    stride = math.ceil((gap.count + 1) / (LONGEST_GAP + 1))
    count = round((gap.count + 1) / stride) - 1
    return replace(
        gap, before=gap.before[::-stride][::-1], after=gap.after[::stride], count=count, fps=gap.fps / stride
    )


def _window(gap: Gap) -> np.ndarray:
    reach = TAPS[-1] + 1
    before, after = gap.before[-reach:], gap.after[:reach]
    frames = np.zeros((2 * reach + gap.count, skeleton.COUNT, 3), np.float32)
    frames[reach - len(before) : reach] = before
    frames[reach + gap.count :][: len(after)] = after
    return frames[window_times(gap.count) + reach - 1]
