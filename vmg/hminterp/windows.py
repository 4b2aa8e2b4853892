"""Training windows, as the tensors that the network and its loss take."""

import hashlib
import io
from collections.abc import Sequence
from zipfile import ZipFile

import cv2
import numpy as np
import torch

from ..decoder.clips import Stretch, Window
from ..decoder.vae import STRIDE, Codec
from ..library.cache import cached
from ..progress import Progress, counted, silent
from ..tracking import skeleton
from ..training.trainer import Tensors
from .defaults import CONTEXT, GENERATED, WINDOW, Config
from .skeletons import Skeletons

_STRESSED = [*skeleton.HEAD, *np.ravel(skeleton.HANDS)]
_STRESS_RADIUS = 0.12  # torso lengths


class Windows:
    """Cuts a new crop for every sample, and leaves its encoding to the device that trains."""

    _longest_stride = 2  # of a long transition, the model draws only every other frame

    def __init__(self, config: Config, progress: Progress = silent) -> None:
        self._size = config.size
        self._skeletons = Skeletons(config.size, progress) if config.pose else None

    def __call__(self, stretch: Stretch, random: np.random.Generator) -> Tensors:
        stride = self._stride(stretch, random)
        window = stretch.draw((WINDOW - 1) * stride + 1, self._size, random)
        frames, poses = window.frames[::stride], window.poses[::stride]
        return self._conditions(frames, poses) | {"frames": torch.from_numpy(frames.copy())}

    def _stride(self, stretch: Stretch, random: np.random.Generator) -> int:
        return 1 + int(random.integers(min((len(stretch.frames) - 1) // (WINDOW - 1), self._longest_stride)))

    def _conditions(self, frames: np.ndarray, poses: np.ndarray) -> Tensors:
        gap = frames[GENERATED]
        drawn = self._skeletons(gap, poses[GENERATED]) if self._skeletons else np.zeros_like(gap)
        return {
            "picture": torch.from_numpy(frames[CONTEXT - 1]).movedim(-1, -3),
            "skeletons": torch.from_numpy(drawn).movedim(-1, -3),
            "stress": torch.from_numpy(_stress(poses, self._size))[:, None],
        }


class EncodedWindows(Windows):
    """For the small model, which is far quicker than the VAE: one crop of each stretch, encoded once and cached."""

    _longest_stride = 7  # in a shorter gap a limb moves less than one of its latents, and the poses teach nothing

    def __init__(self, config: Config, stretches: Sequence[Stretch], vae: Codec, progress: Progress = silent) -> None:
        super().__init__(config, progress)
        self._encoded: dict[Stretch, tuple[Window, torch.Tensor]] = {}
        for number, stretch in enumerate(stretches, 1):
            window = stretch.draw(len(stretch.frames), config.size, np.random.default_rng(0))
            stage = f"Encoding footage, part {number} of {len(stretches)}"
            progress(stage, 0, len(window.frames))
            self._encoded[stretch] = window, _latents(window.frames, vae, stage, progress)

    def __call__(self, stretch: Stretch, random: np.random.Generator) -> Tensors:
        (window, latents), stride = self._encoded[stretch], self._stride(stretch, random)
        frames = random.integers(len(latents) - (WINDOW - 1) * stride) + stride * np.arange(WINDOW)
        frames = frames[:: random.choice((-1, 1))].copy()  # played backwards too, since there is so little
        return self._conditions(window.frames[frames], window.poses[frames]) | {"latents": latents[frames]}


def _latents(frames: np.ndarray, vae: Codec, stage: str, progress: Progress) -> torch.Tensor:
    def write(archive: ZipFile) -> None:
        images = counted(torch.from_numpy(frames).split(1), stage, len(frames), progress)
        with archive.open("latents.npy", "w") as member:
            np.save(member, torch.cat([vae.encode(image / 255).cpu() for image in images]).numpy())

    def read(archive: ZipFile) -> torch.Tensor:
        with archive:
            return torch.from_numpy(np.load(io.BytesIO(archive.read("latents.npy"))))

    return cached(f"latents-{hashlib.sha256(frames.tobytes()).hexdigest()[:32]}-v1", write, read)


def _stress(poses: np.ndarray, size: int) -> np.ndarray:
    """From 0 to 1 for each latent of each frame: how much of it is hands or face."""
    radius = max(round(_STRESS_RADIUS * skeleton.torso_length(poses[..., :2])), 1)
    maps = np.zeros((len(poses), size, size), np.float32)
    for picture, points in zip(maps, poses[:, _STRESSED].tolist(), strict=True):
        for x, y, visibility in points:
            cv2.circle(picture, (round(x), round(y)), radius, (visibility,), cv2.FILLED)
    return maps.reshape(len(poses), size // STRIDE, STRIDE, size // STRIDE, STRIDE).mean((2, 4))
