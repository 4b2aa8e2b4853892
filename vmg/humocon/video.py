"""The video rows of Table 6. Pictures are [batch, frames, channels, height, width], from -1 to 1."""

from pathlib import Path

import torch
from safetensors.torch import load_file
from torch import nn
from torch.nn.functional import conv2d, interpolate, linear, pixel_shuffle, pixel_unshuffle

from .codebook import Codebook
from .defaults import Shape
from .layers import Layers, placed, stressed

_SIDE = 16  # the table's 256 positions are a square, which is stretched over the picture's patches
_VIT = {  # a layer's parts, and their names in ViT
    "self_attn.out_proj": "attention.output.dense",
    "linear1": "intermediate.dense",
    "linear2": "output.dense",
    "norm1": "layernorm_before",
    "norm2": "layernorm_after",
}


class Trunk(nn.Module):
    """A ViT on each frame, then one layer across the frames. Gives [batch, frames, patches, width]."""

    def __init__(self, shape: Shape, channels: int) -> None:
        super().__init__()
        self.entry = nn.Conv2d(channels, shape.video_width, shape.patch, shape.patch)
        self.positions = nn.Embedding(_SIDE**2, shape.video_width)
        nn.init.normal_(self.positions.weight, std=0.1)
        self.layers = Layers(shape.video_layers, shape.video_width, shape.video_heads)
        self.norm = nn.LayerNorm(shape.video_width)
        self.across = Layers(1, shape.video_width, shape.video_heads)

    def forward(self, pictures: torch.Tensor, codes: torch.Tensor | None = None) -> torch.Tensor:
        """`codes` are further channels, constant over each patch, so their part of the kernel can be summed first."""
        kernel = self.entry.weight
        maps = conv2d(pictures.flatten(0, 1), kernel[:, :3], self.entry.bias, self.entry.stride)
        tokens = maps.flatten(2).mT + _stretched(self.positions.weight, maps.shape[2:])
        if codes is not None:
            tokens = tokens + linear(codes.flatten(0, 1), kernel[:, 3:].sum((2, 3)))
        tracks = self.norm(self.layers(tokens)).unflatten(0, pictures.shape[:2]).transpose(1, 2)
        return self.across(placed(tracks).flatten(0, 1)).unflatten(0, tracks.shape[:2]).transpose(1, 2)

    def start_from(self, vit: Path) -> None:
        """Take all but the last layer from ViT-B/16. Loading is strict, so nothing else stays random."""
        given = {name.removeprefix("vit."): tensor for name, tensor in load_file(vit).items()}
        own = {f"across.{name}": tensor for name, tensor in self.across.state_dict().items()}
        own["positions.weight"] = _stretched(given["embeddings.position_embeddings"][0, 1:], (_SIDE, _SIDE))
        for kind in ("weight", "bias"):
            own[f"entry.{kind}"] = given[f"embeddings.patch_embeddings.projection.{kind}"]
            own[f"norm.{kind}"] = given[f"layernorm.{kind}"]
            for index in range(len(self.layers)):
                ours, theirs = f"layers.{index}", f"encoder.layer.{index}"
                own |= {f"{ours}.{part}.{kind}": given[f"{theirs}.{name}.{kind}"] for part, name in _VIT.items()}
                heads = [given[f"{theirs}.attention.attention.{name}.{kind}"] for name in ("query", "key", "value")]
                own[f"{ours}.self_attn.in_proj_{kind}"] = torch.cat(heads)
        self.load_state_dict(own)


class VideoEncoder(nn.Module):
    def __init__(self, shape: Shape) -> None:
        super().__init__()
        self.trunk, self._change = Trunk(shape, 3), shape.change
        self.book = Codebook(shape.codes, shape.video_width)

    def forward(self, pictures: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
        """A code and its number for each patch of each frame."""
        return self.book(self.features(pictures))

    def features(self, pictures: torch.Tensor) -> torch.Tensor:
        return self.trunk(stressed(pictures, self._change))


class VideoDecoder(nn.Module):
    """From [batch, frames, patches, width] to each patch's pixels in so many channels."""

    def __init__(self, shape: Shape, channels: int) -> None:
        super().__init__()
        self.entry = nn.Linear(shape.video_width, shape.decoder_width)
        self.layers = Layers(shape.decoder_layers, shape.decoder_width, shape.decoder_heads)
        self.exit = nn.Linear(shape.decoder_width, channels * shape.patch**2)

    def forward(self, codes: torch.Tensor) -> torch.Tensor:
        tokens = self.layers(placed(self.entry(codes).flatten(1, 2)), causal_over=codes.shape[1])
        return self.exit(tokens).unflatten(1, codes.shape[1:3])


def from_bytes(pictures: torch.Tensor) -> torch.Tensor:
    """From uint8 with the channels last."""
    return pictures.movedim(-1, -3) / 127.5 - 1


def to_patches(pictures: torch.Tensor, shape: Shape) -> torch.Tensor:
    return pixel_unshuffle(pictures, shape.patch).flatten(-2).mT


def to_pictures(patches: torch.Tensor, shape: Shape) -> torch.Tensor:
    return pixel_shuffle(patches.mT.unflatten(-1, (shape.height // shape.patch, -1)), shape.patch)


def _stretched(square: torch.Tensor, size: tuple[int, ...]) -> torch.Tensor:
    grid = square.T.unflatten(1, (round(len(square) ** 0.5), -1))
    return interpolate(grid[None], size, mode="bilinear")[0].flatten(1).T
