"""Two towers with one space. Each gives a vector for every frame, and one for the seconds around it."""

from pathlib import Path

import numpy as np
import torch
from torch import nn
from torch.nn.functional import avg_pool1d, normalize

from ..training import checkpoint
from .defaults import Partner
from .features import FPS

NAME = "joint embedding"
CLIP = 2 * FPS  # frames that one clip-level vector stands for
MARGIN = 6  # frames that a tower needs on each side. Padding instead would tell it where in a window it is.
_WIDTH, _SIZE = 48, 16


class Tower(nn.Module):
    mean: torch.Tensor
    spread: torch.Tensor

    def __init__(self, inputs: int, timed: bool) -> None:
        """A `timed` tower's frame vectors see only quick changes, and linearly: more would learn the video by heart."""
        super().__init__()
        self.register_buffer("mean", torch.zeros(inputs))
        self.register_buffer("spread", torch.ones(inputs))
        self.dropout, self.timed = nn.Dropout1d(0.3), timed
        self.body = nn.Sequential(nn.Conv1d(inputs, _WIDTH, 1), nn.GELU())
        self.frames, self.clips = nn.Conv1d(inputs if timed else _WIDTH, _SIZE, 5), nn.Conv1d(_WIDTH, _SIZE, 1)

    def forward(self, rows: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
        """From [B, T, inputs], unit vectors: for each frame inside the margins, and for each run of `CLIP` of those."""
        rows = self.dropout(((rows - self.mean) / self.spread).clamp(-5, 5).mT)
        states = self.body(rows)
        seen = avg_pool1d(rows[..., 3:-3], 3, 1) - avg_pool1d(rows, 9, 1) if self.timed else avg_pool1d(states, 9, 1)
        clips = self.clips(avg_pool1d(states[..., MARGIN:-MARGIN], CLIP, 1))
        return normalize(self.frames(seen).mT, dim=-1), normalize(clips.mT, dim=-1)

    @torch.inference_mode()
    def embed(self, rows: np.ndarray) -> np.ndarray:
        """Both vectors, side by side, for each of these rows."""
        padded = np.pad(rows, ((MARGIN + CLIP // 2, MARGIN + CLIP // 2 - 1), (0, 0)), "symmetric")
        frames, clips = self(torch.from_numpy(padded)[None].to(self.mean))
        return torch.cat([frames[0, CLIP // 2 :][: len(rows)], clips[0]], dim=1).cpu().numpy()


class JointEmbedding(nn.Module):
    def __init__(self, partner: Partner, movement: int, other: int) -> None:
        """The numbers are those of each tower's inputs."""
        super().__init__()
        self.partner, self.shape = partner, {"partner": partner.value, "movement": movement, "other": other}
        self.movement, self.other = (Tower(inputs, partner is Partner.SOUND) for inputs in (movement, other))


def load_embedding(path: Path) -> JointEmbedding:
    weights, description = checkpoint.read(path, f"{NAME} weights")
    shape = description["network"]
    model = JointEmbedding(Partner(shape["partner"]), shape["movement"], shape["other"])
    model.load_state_dict(weights)
    return model.eval()
