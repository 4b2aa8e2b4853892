"""How well pre-training went: how much of each codebook is in use, and whether video finds its motion."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import torch

from ..ask.clip import KEY_FRAMES
from ..progress import Progress, counted, silent
from .defaults import WINDOW
from .pieces import Piece
from .pretraining import PretrainingTask
from .video import from_bytes

_MOST = 400  # windows


@dataclass(frozen=True)
class Findings:
    """Retrieval is the share of key frames whose nearest 0.4 s of motion is their own, with its chance."""

    used: dict[str, float]  # by modality
    retrieval: tuple[float, float] | None = None  # among all the motion
    within: tuple[float, float] | None = None  # among that of the same recording, where the scene gives nothing away

    def __str__(self) -> str:
        text = "Codes in use: " + ", ".join(f"{name} {share:.0%}" for name, share in self.used.items()) + "."
        if self.retrieval and self.within:
            text += " Video-to-motion retrieval: {:.1%} (chance {:.1%}); within a recording {:.1%} (chance {:.1%})."
            return text.format(*self.retrieval, *self.within)
        return text


@torch.no_grad()
def findings(task: PretrainingTask, pieces: Sequence[Piece], progress: Progress = silent) -> Findings:
    """On windows of these pieces that do not overlap."""
    model, encoders = task.model.eval(), task.model.encoders
    windows = [(p, start) for p in pieces for start in range(0, max(len(p.frames) - WINDOW, 0) + 1, WINDOW)]
    windows = windows[:: len(windows) // _MOST + 1]
    used: dict[str, set[int]] = {}
    pairs, names = [], []
    for piece, start in counted(windows, "Checking the concepts", len(windows), progress):
        batch = {name: part.to(encoders.motion.mean.device) for name, part in task.windows([(piece, start)]).items()}
        features = {"motion": encoders.motion.features(encoders.motion.states(batch["motion"][:, :-1]))}
        if piece.footage:
            features["video"] = encoders.video.features(from_bytes(batch["pictures"][..., :3]))
            if model.objective.alignment:
                real = min(len(piece.frames) * KEY_FRAMES // WINDOW, KEY_FRAMES)
                pairs.append(torch.stack(model.projections(features["video"], features["motion"]))[:, :real].cpu())
                names += [piece.name] * real
        for name, found in features.items():
            used.setdefault(name, set()).update(getattr(encoders, name).book(found)[1].flatten().tolist())
    shares = {name: len(numbers) / encoders.shape.codes for name, numbers in used.items()}
    if not pairs:
        return Findings(shares)
    video, motion = torch.cat(pairs, 1).numpy()
    similar, same = video @ motion.T, np.array(names)[:, None] == np.array(names)
    return Findings(shares, _retrieval(similar, np.ones_like(same)), _retrieval(similar, same))


def _retrieval(similar: np.ndarray, among: np.ndarray) -> tuple[float, float]:
    best = np.where(among, similar, -np.inf).argmax(1)
    return float(np.mean(best == np.arange(len(best)))), float(np.mean(1 / among.sum(1)))
