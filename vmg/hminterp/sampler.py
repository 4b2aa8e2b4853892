"""The noise schedule, and denoising one window."""

import math
from collections.abc import Callable
from typing import Any

import torch
from diffusers import DDIMScheduler
from torch import Tensor

from .defaults import Sampling
from .network import HMInterp


def schedule(betas: str = "scaled_linear") -> Any:
    """v-prediction with zero terminal SNR."""
    return DDIMScheduler(
        beta_start=0.00085,
        beta_end=0.012,
        beta_schedule=betas,
        clip_sample=False,
        prediction_type="v_prediction",
        timestep_spacing="trailing",
        rescale_betas_zero_snr=True,
    )


def passes(sampling: Sampling) -> int:
    """Of the denoiser, for one window."""
    return _steps(sampling) * (2 if sampling.guidance > 1 else 1)


@torch.no_grad()
def sample(
    network: HMInterp,
    start: Tensor,
    real: Tensor,
    picture: Tensor,
    skeletons: Tensor,
    sampling: Sampling,
    random: torch.Generator,
    tick: Callable[[], object] = lambda: None,
) -> Tensor:
    """Noise the window's latents `start` and denoise them, calling `tick` after each pass.

    The other tensors are as `HMInterp.conditions` takes them. The two passes of a guided step run one after the other,
    which halves the memory; and the noise is drawn on the CPU, so that a seed means the same on any device.
    """
    scheduler = schedule(network.config.betas)
    scheduler.set_timesteps(sampling.steps)
    timesteps = scheduler.timesteps[: sampling.steps][-_steps(sampling) :]
    latents = scheduler.add_noise(start, torch.randn(start.shape, generator=random), timesteps[0]).to(network.device)
    given = network.conditions(real, picture, skeletons)
    withheld = network.unconditioned(real) if sampling.guidance > 1 else None
    for timestep in timesteps:
        velocity = network(latents, timestep, given)
        tick()
        if withheld:
            velocity = torch.lerp(network(latents, timestep, withheld), velocity, sampling.guidance)
            tick()
        latents = scheduler.step(velocity, int(timestep), latents).prev_sample
    return latents


def _steps(sampling: Sampling) -> int:
    return max(math.ceil(sampling.denoise * sampling.steps - 1e-6), 1)
