"""Drawing a path's hard transitions with the model."""

from collections.abc import Callable
from contextlib import closing
from dataclasses import replace
from itertools import count

import numpy as np
import torch

from ..decoder.vae import SCALE, STRIDE, Codec
from ..errors import UserError
from ..graph.verify import Verifier
from ..library.library import at
from ..progress import Progress, counted, silent
from ..search.path import MotionPath, Transition
from ..training.memory import explained
from ..transitions.guide import guide_of
from ..transitions.stored import context, context_positions, morphed
from .crop import Crop
from .defaults import CONTEXT, GAP, GENERATED, REAL, WINDOW, Config, Sampling
from .latents import Latents, drawn_frames
from .network import HMInterp
from .sampler import passes, sample
from .skeletons import Skeletons

_BYTES = 400  # of working memory per pixel and frame: a third more than the full-size model's tensors take in float16


def costs(path: MotionPath, progress: Progress = silent) -> list[float]:
    """How hard each jump is for the morph, as the graph judges it: at about 1 it begins to show."""
    verify = Verifier(path.library)
    natural = verify.natural()
    jumps = counted(path.transitions, "Judging jumps", len(path.transitions), progress)
    return [verify(t.outgoing[t.length // 2], t.incoming[t.length // 2]).cost(natural) for t in jumps]


def hard_transitions(path: MotionPath, scores: list[float], threshold: float) -> list[Transition]:
    """Those that already have frames or latents, such as an edit keeps, are left alone."""
    undrawn = ((t, cost) for t, cost in zip(path.transitions, scores, strict=True) if t.length and t.frames is None)
    return [t for t, cost in undrawn if cost >= threshold and t.latents is None]


def with_latents(
    path: MotionPath,
    chosen: list[Transition],
    config: Config,
    provide: Callable[[int], HMInterp],
    vae: Callable[[], Codec],
    sampling: Sampling,
    progress: Progress = silent,
) -> MotionPath:
    """The path with latents on the chosen transitions, for `latents.finish`.

    `provide`, told the bytes needed for the work, and `vae` give their networks ready to run. They are asked anew for
    each transition, since on a small device one displaces the other.
    """
    side, done, total = sampling.resolution or config.size, count(1), len(chosen) * passes(sampling)
    skeletons = Skeletons(side, progress)
    drawn = {}

    def tick() -> None:
        progress("Drawing transitions", next(done), total)

    remedy = f"Lower the resolution from {side}, to {side * 2 // 3 // 8 * 8} say, or close other programs that use it."
    with explained("HMInterp", remedy):
        for t in chosen:
            window = _Window(path, t, side)
            start = window.encoded(vae(), sampling.denoise < 1, progress)
            picture, drawings = window.pictures(skeletons)
            network = provide(_BYTES * WINDOW * side**2)
            random = torch.Generator().manual_seed(hash((sampling.seed, int(t.take_off), int(t.landing))))
            inputs = start[None], start[None, REAL], picture[None], drawings[None]
            samples = sample(network, *inputs, sampling, random, tick)[0].cpu()
            if not samples.isfinite().all():
                raise UserError("HMInterp's numbers overflowed. Start ComfyUI with --bf16-unet or --fp32-unet.")
            start[GENERATED] = samples[GENERATED]
            drawn[t] = replace(t, latents=Latents(start[CONTEXT - 1 : 1 - CONTEXT] / SCALE, window.crop, path, t))
    return replace(path, transitions=tuple(drawn.get(t, t) for t in path.transitions))


class _Window:
    """The real frames around a transition and the morph's inside it, evenly spaced and cropped."""

    def __init__(self, path: MotionPath, transition: Transition, side: int) -> None:
        library, frames = path.library, drawn_frames(transition.length)
        stride = max(round((transition.length + 1) / (GAP + 1)), 1)
        reach, guide = (CONTEXT - 1) * stride + 1, guide_of(library, transition)
        streams = library.poses[np.stack([transition.outgoing, transition.incoming])]
        real = at(library.poses, np.concatenate(context_positions(path, transition, reach)))
        self.crop = Crop.around(np.concatenate([real[..., :2], *streams[..., :2], guide]), library.format, side)
        self._poses = np.dstack([self.crop.place(guide), streams[..., 2:].mean(0)])[frames]
        before, after = ([*map(self.crop.rgb, run[::stride])] for run in context(path, transition, reach))
        with closing(morphed(path, transition)) as pictures:
            morph = {frame: self.crop.rgb(picture) for frame, picture in enumerate(pictures) if frame in frames}
        self._rgb = np.stack([*before, *map(morph.__getitem__, frames), *after])

    def encoded(self, vae: Codec, morph: bool, progress: Progress) -> torch.Tensor:
        """Scaled latents. Without `morph`, those of the gap are zero."""
        width, height = self.crop.size
        latents = torch.zeros(WINDOW, 4, height // STRIDE, width // STRIDE)
        wanted = range(WINDOW) if morph else REAL
        for frame in counted(wanted, "Encoding frames", len(wanted), progress):
            latent = vae.encode(torch.from_numpy(self._rgb[frame, None]) / 255)[0]
            if latent.shape != latents.shape[1:]:
                raise UserError("This VAE is not Stable Diffusion 1.5's. Connect that one, or none to use the pack's.")
            latents[frame] = latent.float().cpu() * SCALE
        return latents

    def pictures(self, skeletons: Skeletons) -> tuple[torch.Tensor, torch.Tensor]:
        """The take-off and the gap's skeletons, as the network takes them."""
        picture, drawn = self._rgb[CONTEXT - 1], skeletons(self._rgb[GENERATED], self._poses)
        return torch.from_numpy(picture).movedim(-1, -3) / 255, torch.from_numpy(drawn).movedim(-1, -3) / 255
