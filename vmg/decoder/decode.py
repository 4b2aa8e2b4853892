"""Latents and references to frames, one frame at a time."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from functools import lru_cache
from itertools import chain

import numpy as np
import torch
from torch import nn

from ..errors import UserError
from ..progress import Progress, silent
from ..training.memory import explained
from .detail import Aligned, Reference, aligned, restored
from .network import Injector, View, joined, views
from .references import around, fitted
from .vae import Codec, Features, Vae

Step = tuple[np.ndarray, Features, list[Aligned], np.ndarray]
"""A plainly decoded frame, the decoder's features, its references, and the untrained result."""

_SAME_SPACE = 0.25  # the largest relative difference between two VAEs' latents of one picture


@dataclass(frozen=True)
class Decoder:
    """Images are [N, H, W, 3], RGB in 0..1. An `injector` needs the `Vae` that it was trained beside."""

    codec: Codec
    injector: Injector | None = None
    progress: Progress = silent

    def decode(
        self, latents: torch.Tensor, references: torch.Tensor, positions: Sequence[float] | None = None
    ) -> torch.Tensor:
        """`positions` are the references' frame numbers. By default they spread from the first frame to the last."""
        if not len(latents) or not len(references):
            raise UserError("Reference Decoder needs at least one latent and one reference image.")
        if references.shape[-1] < 3:
            raise UserError("The references must be colour images.")
        if positions is not None and len(positions) != len(references):
            raise UserError(
                f"There are {len(references)} reference image(s) and {len(positions)} position(s). "
                "Give one frame number for each, or none."
            )
        return self._decode(latents, references, positions, None)

    def between(self, latents: torch.Tensor, references: torch.Tensor, indices: list[int]) -> torch.Tensor:
        """For latents of which those at `indices` are the references' own. These are not decoded."""
        frames = [frame for frame in range(len(latents)) if frame not in indices]
        result = references.new_empty(len(latents), *references.shape[1:])
        result[indices], result[frames] = references, self._decode(latents[frames], references, indices, frames)
        return result

    @torch.no_grad()
    def _decode(
        self,
        latents: torch.Tensor,
        references: torch.Tensor,
        positions: Sequence[float] | None,
        frames: Sequence[int] | None,
    ) -> torch.Tensor:
        done, count = 0, len(latents)

        def tick() -> None:
            self.progress("Decoding", done, count)

        remedy = "Use a smaller size, or the untrained decoder with a VAE connected, which is then decoded in tiles."
        with explained("decoding one frame", remedy), _ticking(self.codec, tick):
            plains: Iterator[tuple[np.ndarray, Features]] = (
                each for latent in latents.split(1) for each in self._plain(latent)
            )
            if latents.ndim == 5:  # only the VAE knows how many frames these are
                videos = list(plains)
                plains, count = iter(videos), len(videos)
            first = next(plains)
            height, width = first[0].shape[:2]

            @lru_cache(2)
            def reference(index: int) -> Reference:
                return self._reference(fitted(references[index], width, height, width // latents.shape[-1]))

            places = np.linspace(0, count - 1, len(references)).tolist() if positions is None else positions
            steps = (
                step(*plain, [(reference(index), places[index] - frame) for index in around(frame, places)])
                for frame, plain in zip(frames or range(count), chain([first], plains), strict=True)
            )
            result = torch.empty(count, height, width, 3)
            for image in _injected(self.injector, steps) if self.injector else (torch.from_numpy(s[-1]) for s in steps):
                result[done] = image
                done += 1
                tick()
        return result

    def _reference(self, image: np.ndarray) -> Reference:
        if not self.injector:
            pixels = torch.from_numpy(image)[None]
            return Reference(image, _frames(self.codec.decode(self.codec.encode(pixels)))[0])
        assert isinstance(self.codec, Vae)
        return tapped_reference(self.codec, image)

    def _plain(self, latent: torch.Tensor) -> list[tuple[np.ndarray, Features]]:
        if not self.injector:
            return [(image, []) for image in _frames(self.codec.decode(latent))]
        assert isinstance(self.codec, Vae)
        return [tapped_frame(self.codec, latent)]


def tapped_reference(vae: Vae, image: np.ndarray) -> Reference:
    latent, features = vae.encode_tapped(torch.from_numpy(image)[None])
    return Reference(image, _frames(vae.decode(latent))[0], features)


def tapped_frame(vae: Vae, latent: torch.Tensor) -> tuple[np.ndarray, Features]:
    image, features = vae.decode_tapped(latent)
    return _frames(image)[0], features


def step(plain: np.ndarray, features: Features, references: Iterable[tuple[Reference, float]]) -> Step:
    """Each reference comes with its distance in frames."""
    sides = [aligned(plain, reference, distance) for reference, distance in references]
    return plain, features, sides, restored(plain, sides)


def check_same_latents(codec: Codec, image: torch.Tensor, latent: torch.Tensor) -> None:
    """Refuse a VAE that encodes this image otherwise. SDXL's latents have the same shape, but other colours."""
    theirs, ours = codec.encode(image).float().cpu(), latent.float().cpu()
    if theirs.shape != ours.shape or (theirs - ours).norm() > _SAME_SPACE * ours.norm():
        raise UserError(
            "The connected VAE is not Stable Diffusion 1.5's, which HMInterp and trained weights need. "
            "Connect that one, or choose the untrained decoder for another model's samples."
        )


def _injected(injector: Injector, steps: Iterable[Step]) -> Iterator[torch.Tensor]:
    """Each frame waits for the next. The first and the last stand in for their own missing neighbour."""

    def seen(each: Step) -> tuple[View, Features]:
        view = joined(views(*each), injector.device)
        return view, injector.observe(view)

    observed = map(seen, steps)
    view, now = next(observed)
    before = now
    for coming in chain(observed, [None]):
        yield injector(view, before, now, coming[1] if coming else now)[0].clamp(0, 1).movedim(0, -1).cpu()
        if coming:
            before, (view, now) = now, coming


def _frames(images: torch.Tensor) -> np.ndarray:
    """From a batch of images or of videos."""
    return np.ascontiguousarray(images.flatten(0, -4)[..., :3].float().cpu().numpy())


@contextmanager
def _ticking(codec: Codec, tick: Callable[[], None]) -> Iterator[None]:
    """One frame can take a minute on a CPU, so let each layer cancel. The host's own VAEs already do."""
    with ExitStack() as hooks:
        for layer in codec.modules() if isinstance(codec, nn.Module) else ():
            if isinstance(layer, nn.Conv2d):
                hooks.enter_context(layer.register_forward_pre_hook(lambda *_: tick()))
        yield
