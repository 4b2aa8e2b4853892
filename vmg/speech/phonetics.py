"""How speech sounds from moment to moment, by the first layers of Whisper's encoder.

They are loaded into torch's own layers: that takes a third of the time of importing the whole model, and sound need
not be padded to 30 seconds.
"""

from collections.abc import Iterator
from functools import partial

import numpy as np
import torch
from safetensors import safe_open
from torch import nn
from transformers.audio_utils import mel_filter_bank

from .. import assets
from ..progress import Progress, counted, silent
from .prosody import FPS, RATE

LAYERS = 3  # of six: later ones tell no more about the lips
_WIDTH, _HOP = 512, RATE // FPS
_ROWS, _MARGIN = 8 * FPS, FPS  # in one pass; and heard on each side of them
_NAMES = {
    "self_attn.out_proj": "self_attn.out_proj",
    "linear1": "fc1",
    "linear2": "fc2",
    "norm1": "self_attn_layer_norm",
    "norm2": "final_layer_norm",
}


class Phonetics(nn.Module):
    def __init__(self, progress: Progress = silent) -> None:
        super().__init__()
        layer = partial(nn.TransformerEncoderLayer, _WIDTH, 8, 4 * _WIDTH, 0, "gelu", batch_first=True, norm_first=True)
        with torch.device("meta"):
            self.conv1, self.conv2 = nn.Conv1d(80, _WIDTH, 3, 1, 1), nn.Conv1d(_WIDTH, _WIDTH, 3, 2, 1)
            self.positions = nn.Parameter(torch.empty(30 * FPS, _WIDTH))
            self.layers = nn.Sequential(*(layer() for _ in range(LAYERS)))
        with safe_open(assets.require("whisper-base/model.safetensors", progress), "pt") as stored:
            names = (name for name in stored.keys() if name.startswith("model.encoder."))  # noqa: SIM118
            found = {name.removeprefix("model.encoder."): stored.get_tensor(name) for name in names}
        self.load_state_dict({name: tensor.clone() for name, tensor in _renamed(found)}, assign=True)
        self.eval()
        self._filters = torch.from_numpy(mel_filter_bank(201, 80, 0, 8000, RATE, "slaney", "slaney").T).float()

    def forward(self, samples: torch.Tensor) -> torch.Tensor:
        """From up to 30 seconds at 16 kHz, [rows, 512]."""
        power = torch.stft(samples, 400, 160, window=torch.hann_window(400), return_complex=True).abs() ** 2
        mels = (self._filters @ power[:, :-1]).clamp(min=1e-10).log10()
        mels = (mels.clamp(min=mels.max() - 8) + 4) / 4
        rows = nn.functional.gelu(self.conv2(nn.functional.gelu(self.conv1(mels[None])))).mT
        rows = rows + self.positions[: rows.shape[1]]
        return nn.functional.layer_norm(self.layers(rows)[0], (_WIDTH,))

    @torch.inference_mode()
    def hear(self, samples: np.ndarray, progress: Progress = silent) -> np.ndarray:
        """float16 [rows, 512] for mono sound of any length. Row i is centred on i / FPS seconds."""
        count, level = len(samples) // _HOP + 1, max(float(np.percentile(np.abs(samples[::7]), 99.5)), 1e-3)
        padded = torch.from_numpy(np.pad(samples * np.float32(0.3 / level), (_MARGIN * _HOP, (_MARGIN + 1) * _HOP)))
        starts = counted(range(0, count, _ROWS), "Listening to the speech", -(-count // _ROWS), progress)
        passes = (self(padded[start * _HOP : (start + _ROWS + 2 * _MARGIN) * _HOP]) for start in starts)
        return torch.cat([rows[_MARGIN : _MARGIN + _ROWS].half() for rows in passes])[:count].numpy()


def _renamed(found: dict[str, torch.Tensor]) -> Iterator[tuple[str, torch.Tensor]]:
    yield from ((name, tensor) for name, tensor in found.items() if name.startswith("conv"))
    yield "positions", found["embed_positions.weight"]
    for layer in (f"layers.{index}" for index in range(LAYERS)):
        for kind in ("weight", "bias"):
            yield from ((f"{layer}.{ours}.{kind}", found[f"{layer}.{its}.{kind}"]) for ours, its in _NAMES.items())
            parts = (found.get(f"{layer}.self_attn.{part}_proj.{kind}", torch.zeros(_WIDTH)) for part in "qkv")
            yield f"{layer}.self_attn.in_proj_{kind}", torch.cat(list(parts))  # keys have no bias
