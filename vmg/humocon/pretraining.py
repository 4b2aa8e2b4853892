"""The first stage: both encoders discover their concepts."""

import hashlib
from collections.abc import Callable, Sequence
from dataclasses import asdict
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np
import torch

from ..ask.clip import KEY_FRAMES
from ..mdm.optimizer import Muon
from .autoencoder import Autoencoder, Tensors
from .defaults import NAME, PRESETS, WINDOW, Objective
from .pieces import SPACING, Piece
from .store import VERSION

Bundle = list[Piece]
OPTIMIZERS: dict[str, Callable[..., torch.optim.Optimizer]] = {"paper": torch.optim.AdamW, "small": Muon}

_KEPT = 8e8  # bytes of decoded pictures
_SAMPLED = 2000  # pieces from which the motion's mean and spread are taken
_SLOWEST = 0.05  # of a number's spread in a frame: slower changes are not magnified any further


def bundles(pieces: Sequence[Piece]) -> list[Bundle]:
    """What the trainer splits. Each has a piece with video, if any has, so both sides of a split have every loss."""
    filmed, bare = [p for p in pieces if p.footage], [p for p in pieces if not p.footage]
    return [[piece, *bare[i :: len(filmed)]] for i, piece in enumerate(filmed)] or [[piece] for piece in bare]


class PretrainingTask:
    name = NAME

    def __init__(self, pieces: Sequence[Piece], preset: str, objective: Objective, vit: Path | None = None) -> None:
        shape, video = PRESETS[preset].shape, any(piece.footage for piece in pieces)
        self.examples: Sequence[Bundle] = bundles(pieces)
        self.model: Any = Autoencoder(shape, video, objective)
        self.optimizer = OPTIMIZERS[preset]
        if vit and self.model.encoders.video:
            self.model.encoders.video.trunk.start_from(vit)
        sampled = [piece.motion() for piece in pieces[:: len(pieces) // _SAMPLED + 1]]
        encoder, rows = self.model.encoders.motion, np.vstack([motion[::2] for motion in sampled])
        encoder.mean[:], encoder.spread[:] = torch.from_numpy(rows.mean(0)), torch.from_numpy(_spread(rows))
        steps = torch.cat([encoder.states(torch.from_numpy(motion)).diff(dim=0)[::2] for motion in sampled])
        self.model.pace[:] = (steps.square().mean(0) + _SLOWEST**2).sqrt()
        data = hashlib.sha256(repr([(p.name, p.frames, p.footage and p.footage.key) for p in pieces]).encode())
        self.description: dict[str, Any] = {
            "version": VERSION,
            "preset": preset,
            "shape": asdict(shape),
            "video": video,
            "objective": asdict(objective),
            "data": data.hexdigest(),
        }
        self._numbers = {piece: number for number, piece in enumerate(pieces)}
        piece_bytes = 10 * shape.width * shape.height * 3 * WINDOW / SPACING
        self._pictures = lru_cache(int(_KEPT / piece_bytes))(lambda piece: piece.pictures(shape))

    def batch(self, examples: Sequence[Bundle], size: int, random: np.random.Generator) -> Tensors:
        """Where only some motion has video, half of the batch has."""
        drawn = [examples[index] for index in random.integers(len(examples), size=size)]
        pieces = [b[random.integers(1, len(b)) if i >= size / 2 and len(b) > 1 else 0] for i, b in enumerate(drawn)]
        pieces.sort(key=lambda piece: not piece.footage)
        starts = [SPACING * random.integers(max(len(p.frames) - WINDOW - 1, 0) // SPACING + 1) for p in pieces]
        return self.windows(list(zip(pieces, starts, strict=True)))

    def windows(self, windows: Sequence[tuple[Piece, Any]]) -> Tensors:
        """The model's input for pieces from these frames on, those with video first."""
        parts: dict[str, list[np.ndarray]] = {"motion": [], "pictures": [], "flow": [], "moments": []}
        for piece, start in windows:
            parts["motion"].append(piece.motion(start, WINDOW + 1).astype(np.float32))
            if piece.footage:
                keys = start // SPACING + 2 * np.arange(KEY_FRAMES) + 1
                for name, values in zip(("pictures", "flow"), self._pictures(piece), strict=True):
                    parts[name].append(values[keys])
                parts["moments"].append(self._numbers[piece] * 1000 + keys.clip(max=len(piece.frames) // SPACING))
        return {name: torch.from_numpy(np.stack(part)) for name, part in parts.items() if part}

    def losses(self, batch: Tensors) -> Tensors:
        return self.model(batch)


def _spread(rows: np.ndarray) -> np.ndarray:
    """With a floor for each kind of number, so that one which barely varies is not blown up into noise."""
    kinds = np.split(rows.std(0), [1, 3, 4, 67, 193, 259])  # turn, step, height, places, rotations, speeds, contacts
    floors = (0.005, 0.003, 0.03, 0.02, 0.1, 0.003, 0.3)
    return np.concatenate([np.hypot(kind, floor) for kind, floor in zip(kinds, floors, strict=True)])
