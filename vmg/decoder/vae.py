"""Stable Diffusion 1.5's VAE, in the host's conventions: images [N, H, W, 3] in 0..1, and unscaled latents."""

from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager
from typing import Any, Protocol

import torch
from diffusers import AutoencoderKL
from torch import nn

from .. import assets
from ..progress import Progress, silent

NAME = "sd-vae-ft-mse"
SCALE = 0.18215  # latents times this are what the denoiser works on
STRIDE = 8  # pixels to a latent

Features = list[torch.Tensor]  # [1, channels, height, width] at each of the VAE's scales, the coarsest first


class Codec(Protocol):
    """What `Vae` and the host's VAEs have in common."""

    def encode(self, images: torch.Tensor, /) -> torch.Tensor: ...

    def decode(self, latents: torch.Tensor, /) -> torch.Tensor: ...


class Vae(nn.Module):
    """Frozen. Takes tensors on any device, works on one frame at a time, and gives float32 on its own device."""

    def __init__(self, network: Any) -> None:
        super().__init__()
        self.network = network.eval().requires_grad_(False)

    @property
    def channels(self) -> list[int]:
        """Of the features, in the encoder and in the decoder alike."""
        return list(self.network.config["block_out_channels"])[::-1]

    @torch.no_grad()
    def encode(self, images: torch.Tensor) -> torch.Tensor:
        """The posterior's mean, [N, 4, H/8, W/8]."""
        pixels = (self._own(image).permute(0, 3, 1, 2) * 2 - 1 for image in images.split(1))
        return torch.cat([self.network.encode(each).latent_dist.mode() for each in pixels]).float()

    @torch.no_grad()
    def decode(self, latents: torch.Tensor) -> torch.Tensor:
        pixels = torch.cat([self.network.decode(self._own(latent)).sample for latent in latents.split(1)])
        return (pixels.float().permute(0, 2, 3, 1) / 2 + 0.5).clamp(0, 1)

    def encode_tapped(self, image: torch.Tensor) -> tuple[torch.Tensor, Features]:
        """`encode` for a batch of one, with what the encoder saw."""
        with _tapped(self.network.encoder.down_blocks) as features:
            return self.encode(image), features[::-1]

    def decode_tapped(self, latent: torch.Tensor) -> tuple[torch.Tensor, Features]:
        with _tapped(self.network.decoder.up_blocks) as features:
            return self.decode(latent), features

    def _own(self, tensor: torch.Tensor) -> torch.Tensor:
        return tensor.to(self.network.device, self.network.dtype)


@contextmanager
def _tapped(blocks: Iterable[Any]) -> Iterator[Features]:
    """Collects what each block has before it changes the scale, normalised pixel by pixel, in half precision."""
    features: Features = []

    def keep(module: nn.Module, inputs: object, output: torch.Tensor) -> None:
        features.append(nn.functional.layer_norm(output.movedim(1, -1), output.shape[1:2]).movedim(-1, 1).half())

    with ExitStack() as hooks:
        for block in blocks:
            hooks.enter_context(block.resnets[-1].register_forward_hook(keep))
        yield features


def load_vae(progress: Progress = silent) -> Vae:
    """On the CPU, in float32. It is downloaded (335 MB) on first use."""
    _, weights = (
        assets.require(f"{NAME}/{name}", progress) for name in ("config.json", "diffusion_pytorch_model.safetensors")
    )
    return Vae(AutoencoderKL.from_pretrained(weights.parent, local_files_only=True))
