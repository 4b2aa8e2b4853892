"""Wav2Lip's generator. Its parts have the names that the published checkpoints use."""

from pathlib import Path
from typing import Any

import torch
from torch import nn

from ..errors import UserError
from ..pickles import read_pickle

SIDE = 96


class _Unit(nn.Module):
    def __init__(self, convolution: nn.Conv2d | nn.ConvTranspose2d, skip: bool = False) -> None:
        super().__init__()
        self.conv_block, self._skip = nn.Sequential(convolution, nn.BatchNorm2d(convolution.out_channels)), skip

    def forward(self, x: torch.Tensor) -> torch.Tensor:
        return (self.conv_block(x) + x if self._skip else self.conv_block(x)).relu()


def _stage(first: nn.Conv2d | nn.ConvTranspose2d, residuals: int = 0) -> nn.Sequential:
    width = first.out_channels
    return nn.Sequential(_Unit(first), *(_Unit(nn.Conv2d(width, width, 3, 1, 1), True) for _ in range(residuals)))


def _to_vector(width: int) -> nn.Sequential:
    return _stage(nn.Conv2d(width, 512, 3)) + _stage(nn.Conv2d(512, 512, 1))


class Generator(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        halvings = zip((16, 32, 64, 128, 256), (2, 3, 2, 2, 1), strict=True)
        self.face_encoder_blocks = nn.ModuleList(
            [
                _stage(nn.Conv2d(6, 16, 7, 1, 3)),
                *(_stage(nn.Conv2d(n, 2 * n, 3, 2, 1), r) for n, r in halvings),
                _to_vector(512),
            ]
        )
        hearing: list[tuple[int, int, Any, int]] = [
            (1, 32, 1, 2),
            (32, 64, (3, 1), 2),
            (64, 128, 3, 2),
            (128, 256, (3, 2), 1),
        ]
        stages = [*(_stage(nn.Conv2d(n, m, 3, stride, 1), r) for n, m, stride, r in hearing), _to_vector(256)]
        self.audio_encoder = nn.Sequential(*(unit for stage in stages for unit in stage))
        doublings = zip((1024, 768, 512, 320, 160), (512, 384, 256, 128, 64), strict=True)
        self.face_decoder_blocks = nn.ModuleList(
            [
                _stage(nn.Conv2d(512, 512, 1)),
                _stage(nn.ConvTranspose2d(1024, 512, 3), 1),
                *(_stage(nn.ConvTranspose2d(n, m, 3, 2, 1, 1), 2) for n, m in doublings),
            ]
        )
        self.output_block = nn.Sequential(_Unit(nn.Conv2d(80, 32, 3, 1, 1)), nn.Conv2d(32, 3, 1))

    def forward(self, mels: torch.Tensor, faces: torch.Tensor) -> torch.Tensor:
        """From [B, 1, 80, 16] and [B, 6, 96, 96], a face [B, 3, 96, 96] in 0..1."""
        seen = [faces]
        for block in self.face_encoder_blocks:
            seen.append(block(seen[-1]))
        drawn = self.audio_encoder(mels)
        for block in self.face_decoder_blocks:
            drawn = torch.cat([block(drawn), seen.pop()], 1)
        return self.output_block(drawn).sigmoid()


def load_generator(path: Path) -> Generator:
    """Strictly, and without running any code in the file."""
    with torch.device("meta"):
        network = Generator()
    try:
        weights = read_pickle(path)["state_dict"]
        network.load_state_dict({name.removeprefix("module."): value for name, value in weights.items()}, assign=True)
    except (RuntimeError, LookupError, TypeError, AttributeError) as error:
        raise UserError(
            f"{path.name} is not a Wav2Lip checkpoint. Use wav2lip_gan.pth from github.com/Rudrabha/Wav2Lip."
        ) from error
    return network.float().eval()
