"""Both encoders: from a clip to the numbers of its concepts."""

import numpy as np
import torch
from torch import nn
from torch.nn.functional import layer_norm

from ..ask.clip import MotionClip
from ..progress import Progress, counted, silent
from .defaults import WINDOW, Shape
from .motion import MotionEncoder
from .video import VideoEncoder, from_bytes

_AT_ONCE = 8  # windows


class Encoders(nn.Module):
    """There is no video encoder if pre-training had no video."""

    def __init__(self, shape: Shape, video: bool) -> None:
        super().__init__()
        self.shape = shape
        self.motion = MotionEncoder(shape)
        self.video = VideoEncoder(shape) if video else None

    @torch.no_grad()
    def motion_concepts(self, motion: np.ndarray, progress: Progress = silent) -> tuple[torch.Tensor, torch.Tensor]:
        """The numbers, [T], and their detail, [T, width], for [T, 263] of any length.

        Windows overlap, and each frame is taken from the one centred nearest.
        """
        states = self.motion.states(torch.tensor(motion, dtype=torch.float32, device=self.motion.mean.device))
        spare, frames = max(len(states) - WINDOW, 0), torch.arange(len(states))
        starts = torch.linspace(0, spare, -(-spare // (WINDOW * 3 // 4)) + 1).round().long()
        groups = (starts[:, None] + torch.arange(WINDOW)).clamp(max=len(states) - 1).split(_AT_ONCE)
        found = [
            self.motion.detail(states[rows]) for rows in counted(groups, "Finding concepts", len(groups), progress)
        ]
        nearest = torch.bucketize(frames, (starts[1:] + starts[:-1] + WINDOW) // 2)
        detail = torch.cat(found)[nearest, frames - starts[nearest]]
        numbers = self.motion.book(self.motion.exit(detail))[1]
        return numbers.cpu().short(), layer_norm(detail, detail.shape[1:]).cpu().half()

    @torch.no_grad()
    def video_concepts(self, clip: MotionClip, progress: Progress = silent) -> torch.Tensor:
        """[key frames, rows, columns]"""
        assert self.video
        pictures = torch.from_numpy(clip.key_frames((self.shape.width, self.shape.height), progress))
        numbers = self.video(from_bytes(pictures.to(self.motion.mean.device))[None])[1][0]
        return numbers.unflatten(1, (self.shape.height // self.shape.patch, -1)).cpu().short()
