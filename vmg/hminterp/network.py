"""The network, from diffusers' and transformers' classes. Latents here are scaled, and videos are [B, T, C, H, W]."""

from dataclasses import dataclass
from functools import partial
from typing import Any

import torch
from diffusers import UNet2DConditionModel, UNetMotionModel
from diffusers.models.attention_processor import Attention
from diffusers.models.controlnets.controlnet import ControlNetConditioningEmbedding
from diffusers.models.unets.unet_motion_model import AnimateDiffTransformer3D
from torch import Tensor, nn
from torch.nn import functional
from torch.utils.checkpoint import checkpoint
from transformers import CLIPVisionConfig, CLIPVisionModelWithProjection
from transformers.image_utils import OPENAI_CLIP_MEAN, OPENAI_CLIP_STD

from .defaults import CONTEXT, GAP, Config

Bank = dict[str, Tensor]  # what entered each of ReferenceNet's self-attention layers, [B, pixels, channels]

_CHANNELS = 4
_SEEDS = [*range(CONTEXT), *[CONTEXT - 1] * (GAP // 2), *[CONTEXT] * (GAP // 2), *range(CONTEXT, 2 * CONTEXT)]


@dataclass(frozen=True, eq=False)
class Conditions:
    """All that stays the same from one denoising step to the next."""

    guidance: Tensor  # the two guiders' features, [B, T, C, h, w]
    token: Tensor  # [B, 1, D]
    bank: Bank  # empty to do without


class HMInterp(nn.Module):
    """Its parts have the names that they have in the authors' checkpoint."""

    def __init__(self, config: Config) -> None:
        super().__init__()
        self.config, width = config, config.channels[0]
        self.reference_unet = _unet(UNet2DConditionModel, "2D", config, attention_head_dim=config.heads)
        self.reference_unet.conv_norm_out, self.reference_unet.conv_out = None, nn.Identity()
        self.denoising_unet = _unet(
            UNetMotionModel, "Motion", config, num_attention_heads=config.heads, motion_num_attention_heads=config.heads
        )
        self.denoising_unet.conv_in = _GuidedConv(_CHANNELS, width, 3, padding=1)
        self.seed_guider = nn.ModuleDict({"conv_in": nn.Conv2d(_CHANNELS, width, 3, padding=1)})
        self.pose_guider = new_pose_guider(config)
        self.image_encoder = CLIPVisionModelWithProjection(_clip(config))

        for layer in self._temporal_layers():
            layer.norm = _FrameNorm(config.groups, layer.norm.num_channels, layer.norm.eps)
        for unet, sharing in ((self.reference_unet, _Writing), (self.denoising_unet, _Reading)):
            for name, layer in unet.named_modules():
                if isinstance(layer, Attention) and ".attentions." in name:
                    processor: Any = _OneToken() if layer.is_cross_attention else sharing(name)
                    layer.set_processor(processor)

    def conditions(self, real: Tensor, picture: Tensor, skeletons: Tensor) -> Conditions:
        """From the real frames' latents [B, 2 × CONTEXT, ...], the last picture before the gap [B, 3, H, W], and
        the gap's skeletons [B, GAP, 3, H, W]. Pictures are RGB in 0..1."""
        token = self._token(picture)
        bank: Bank = {}
        if self.config.reference:
            self.reference_unet(self._own(real[:, CONTEXT - 1]), 0, token, cross_attention_kwargs={"bank": bank})
        return Conditions(self._guidance(real, skeletons), token, bank)

    def unconditioned(self, real: Tensor) -> Conditions:
        """The real frames' seeds alone, for classifier-free guidance."""
        blank = real.new_zeros(len(real), 1, 3, *(8 * side for side in real.shape[-2:]))
        return Conditions(self._guidance(real, blank), self._own(real.new_zeros(len(real), 1, self.config.token)), {})

    def forward(self, noisy: Tensor, timestep: Tensor, conditions: Conditions) -> Tensor:
        """The velocity, in float32."""
        sample = torch.cat([self._own(noisy), conditions.guidance], dim=2).transpose(1, 2)
        token = conditions.token.repeat_interleave(noisy.shape[1], dim=0)
        velocity = self.denoising_unet(sample, timestep, token, cross_attention_kwargs={"bank": conditions.bank})
        return velocity.sample.transpose(1, 2).float()

    def save_training_memory(self) -> None:
        """Compute the denoiser's activations again while going backwards, instead of keeping them."""
        for name, layer in self.denoising_unet.named_modules():
            if name.split(".")[-2:-1] in (["resnets"], ["attentions"], ["motion_modules"]):
                layer.forward = partial(checkpoint, layer.forward, use_reentrant=False)

    @property
    def device(self) -> torch.device:
        return self.denoising_unet.conv_in.weight.device

    def _own(self, tensor: Tensor) -> Tensor:
        return tensor.to(self.denoising_unet.conv_in.weight)

    def _temporal_layers(self) -> list[Any]:
        return [layer for layer in self.denoising_unet.modules() if isinstance(layer, AnimateDiffTransformer3D)]

    def _token(self, picture: Tensor) -> Tensor:
        if not self.config.clip:
            return self._own(picture.new_zeros(len(picture), 1, self.config.token))
        square = functional.interpolate(picture, self.config.clip_size, mode="bicubic", antialias=True).clamp(0, 1)
        mean, spread = square.new_tensor([OPENAI_CLIP_MEAN, OPENAI_CLIP_STD])[..., None, None]
        return self.image_encoder(pixel_values=self._own((square - mean) / spread)).image_embeds[:, None]

    def _guidance(self, real: Tensor, skeletons: Tensor) -> Tensor:
        """Each half of the gap is seeded with its nearer real frame. Real frames have a blank skeleton."""
        seeds = self.seed_guider["conv_in"](self._own(real).flatten(0, 1)).unflatten(0, real.shape[:2])[:, _SEEDS]
        if not self.config.pose:
            return seeds
        drawn = self._own(torch.cat([torch.zeros_like(skeletons[:, :1]), skeletons], dim=1))
        poses = self.pose_guider(drawn.flatten(0, 1)).unflatten(0, drawn.shape[:2])
        blank = poses[:, :1].expand(-1, CONTEXT, -1, -1, -1)
        return seeds + torch.cat([blank, poses[:, 1:].expand(-1, GAP, -1, -1, -1), blank], dim=1)


def new_pose_guider(config: Config) -> nn.Module:
    """Its last layer is zero. The others get He's scale: under torch's own, a thin skeleton fades out on the way."""
    guider: Any = ControlNetConditioningEmbedding(config.channels[0], 3, config.pose_channels)
    for layer in (guider.conv_in, *guider.blocks):
        nn.init.kaiming_normal_(layer.weight)
        nn.init.zeros_(layer.bias)
    return guider


def _unet(unet: Any, kind: str, config: Config, **heads: int) -> Any:
    attending = len(config.channels) - 1
    return unet(
        down_block_types=(*[f"CrossAttnDownBlock{kind}"] * attending, f"DownBlock{kind}"),
        up_block_types=(f"UpBlock{kind}", *[f"CrossAttnUpBlock{kind}"] * attending),
        block_out_channels=config.channels,
        layers_per_block=config.layers,
        norm_num_groups=config.groups,
        cross_attention_dim=config.token,
        **heads,
    )


def _clip(config: Config) -> CLIPVisionConfig:
    settings: dict[str, Any] = {
        "hidden_size": config.clip_width,
        "intermediate_size": 4 * config.clip_width,
        "num_attention_heads": config.clip_width // 64,
        "num_hidden_layers": config.clip_layers,
        "image_size": config.clip_size,
        "patch_size": config.clip_patch,
        "projection_dim": config.token,
    }
    return CLIPVisionConfig(**settings)


class _GuidedConv(nn.Conv2d):
    """The denoiser's first layer. Channels beyond the latent's are the guiders' features, and are added on."""

    def forward(self, sample: Tensor) -> Tensor:
        return super().forward(sample[:, :_CHANNELS]) + sample[:, _CHANNELS:]


class _FrameNorm(nn.GroupNorm):
    """AnimateDiff and the authors normalise each frame of [B, C, T, H, W] alone; diffusers pools over the frames."""

    def forward(self, video: Tensor) -> Tensor:
        frames = video.transpose(1, 2)
        return super().forward(frames.flatten(0, 1)).view(frames.shape).transpose(1, 2)


@dataclass(frozen=True)
class _Writing:
    """ReferenceNet's self-attention, which leaves its input in the bank."""

    name: str

    def __call__(self, layer: Attention, states: Tensor, bank: Bank, **unused: None) -> Tensor:
        bank[self.name] = states
        return _attend(layer, states, layer.to_k(states), layer.to_v(states))


@dataclass(frozen=True)
class _Reading:
    """The denoiser's self-attention, in which every frame also sees the reference."""

    name: str

    def __call__(self, layer: Attention, states: Tensor, bank: Bank, **unused: None) -> Tensor:
        def seen(project: nn.Module) -> Tensor:
            if not bank:
                return project(states)
            reference = project(bank[self.name])
            return torch.cat([project(states), reference.repeat_interleave(len(states) // len(reference), 0)], dim=1)

        return _attend(layer, states, seen(layer.to_k), seen(layer.to_v))


class _OneToken:
    """Attention to a single token gives that token's value, whatever the query."""

    def __call__(
        self, layer: Attention, states: Tensor, encoder_hidden_states: Tensor, bank: Bank, **_: None
    ) -> Tensor:
        return layer.to_out[0](layer.to_v(encoder_hidden_states))


def _attend(layer: Attention, states: Tensor, keys: Tensor, values: Tensor) -> Tensor:
    heads = (each.unflatten(2, (layer.heads, -1)).transpose(1, 2) for each in (layer.to_q(states), keys, values))
    return layer.to_out[0](functional.scaled_dot_product_attention(*heads).transpose(1, 2).flatten(2))
