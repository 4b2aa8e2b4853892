"""What HMInterp learns in each stage."""

import re
from collections.abc import Sequence
from dataclasses import asdict
from functools import partial
from typing import Any

import numpy as np
import torch
from torch.utils.data import default_collate

from ..decoder.clips import Stretch, identity
from ..decoder.vae import SCALE, Vae
from ..training.trainer import Tensors
from .defaults import REAL, Stage
from .network import Conditions, HMInterp
from .sampler import schedule
from .weights import NAME
from .windows import Windows

_NOISE_OFFSET, _MIN_SNR, _DROPPED = 0.05, 5.0, 0.1


class HMInterpTask:
    name = NAME

    def __init__(
        self, model: HMInterp, stage: Stage, examples: Sequence[Stretch], windows: Windows, vae: Vae, start: str = ""
    ) -> None:
        """`start` identifies the weights that the stage began with."""
        self.model: Any = model
        self.examples, self._windows, self._vae = examples, windows, vae
        self.optimizer: Any = partial(torch.optim.AdamW, fused=True)  # the others need a further copy of the weights
        self._signal = schedule().alphas_cumprod
        config = {name: list(v) if isinstance(v, tuple) else v for name, v in asdict(model.config).items()}
        self.description: dict[str, Any] = {
            "config": config,
            "stage": stage.value,
            "footage": identity(examples),
            "start": start,
        }
        frozen = re.compile("|".join(_frozen(model, stage)))
        for name, parameter in model.named_parameters():
            parameter.requires_grad_(not frozen.search(name))
        if model.config.pretrained:
            model.save_training_memory()

    def batch(self, examples: Sequence[Stretch], size: int, random: np.random.Generator) -> Tensors:
        chosen = random.integers(len(examples), size=size)
        batch = default_collate([self._windows(examples[index], random) for index in chosen])
        timesteps = (np.arange(size) + random.random()) * len(self._signal) / size  # spread over the schedule
        return batch | {
            "timestep": torch.from_numpy(timesteps).long(),
            "dropped": torch.tensor(random.random() < _DROPPED),
        }

    def losses(self, batch: Tensors) -> Tensors:
        if "latents" not in batch:
            batch = batch | {"latents": self._encoded(batch["frames"])}
        conditions = self.conditions(batch)
        # Training on several GPUs needs a gradient for every weight at every step, even if it is zero.
        used = [conditions.guidance, conditions.token, *conditions.bank.values()]
        nothing = sum(0 * each.float().mean() for each in used)
        if batch["dropped"] and self.model.training:
            conditions = self.model.unconditioned(SCALE * batch["latents"][:, REAL])
        return {"velocity": self.error(batch, conditions) + nothing}

    def conditions(self, batch: Tensors) -> Conditions:
        return self.model.conditions(
            SCALE * batch["latents"][:, REAL], batch["picture"] / 255, batch["skeletons"] / 255
        )

    def error(self, batch: Tensors, conditions: Conditions) -> torch.Tensor:
        """Of the predicted velocity: squared, weighted by the noise level, and four times as much on hands and face."""
        clean = SCALE * batch["latents"]
        noise = torch.randn_like(clean) + _NOISE_OFFSET * torch.randn_like(clean[:, :1, :, :1, :1])
        signal = self._signal.to(clean.device)[batch["timestep"]].view(-1, 1, 1, 1, 1)
        kept, lost = signal.sqrt(), (1 - signal).sqrt()
        error = self.model(kept * clean + lost * noise, batch["timestep"], conditions) - (kept * noise - lost * clean)
        weight = (_MIN_SNR * (1 - signal)).clamp(max=1)  # the authors' min(SNR + 1, 5) / (SNR + 1)
        return (weight * (error * (1 + batch["stress"])) ** 2).mean()

    def _encoded(self, frames: torch.Tensor) -> torch.Tensor:
        return self._vae.to(frames.device).encode(frames.flatten(0, 1) / 255).unflatten(0, frames.shape[:2])


def _frozen(model: HMInterp, stage: Stage) -> list[str]:
    """Patterns of the weights' names."""
    config = model.config
    if stage is Stage.PERSON:  # all but the denoiser's attention over the picture, the reference and time
        return [r"^(?!denoising_unet\..*(\.attn1\.|\.motion_modules\..*\.attn2\.))"]
    patterns = {
        r"^denoising_unet\.conv_in\.": True,  # these two as the authors do
        rf"^reference_unet\.up_blocks\.{len(config.channels) - 1}\.": True,
        r"\.attentions\..*\.(attn2\.to_[qk]|norm2)\.": True,  # without effect, since there is one token
        r"^image_encoder\.": config.pretrained or not config.clip,
        r"^reference_unet\.": not config.reference,
        r"^pose_guider\.": not config.pose,
        r"^seed_guider\.": stage is Stage.SECOND,
    }
    return [pattern for pattern, applies in patterns.items() if applies]
