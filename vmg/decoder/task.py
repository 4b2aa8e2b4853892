"""What the decoder learns from: three frames in a row, decoded plainly, between two real frames."""

from collections.abc import Sequence
from dataclasses import asdict
from itertools import cycle, groupby, islice
from typing import Any

import numpy as np
import torch

from ..metrics.networks import VGG, Networks
from ..progress import Progress, counted
from ..training.trainer import Tensors
from .clips import Stretch, identity
from .decode import step, tapped_frame, tapped_reference
from .defaults import Recipe
from .network import NAME, SIDES, Injector, View, joined, views
from .vae import STRIDE, Vae

WINDOW = 13  # frames, so that none is more than 6 from a reference
_RUN = 3
_LONE = 0.1  # the share of samples with one reference
_PERSON = (160, 640)  # pixels across the square around the person, of which a crop shows a part
_PATCH = 64  # pixels along the part of a kept sample that one step sees
_PERCEPTUAL = 0.02  # beside the squared error of values from -1 to 1
_USUAL, _NOISE = 2e-3, 1e-4  # squared errors: of the untrained result, and of a camera

Sample = list[View]  # the sides of each frame, with the real frame as "truth"


class DecoderTask:
    """An example is a stretch of footage and the samples that are kept of it, if the recipe keeps any."""

    name = NAME
    optimizer: Any = torch.optim.AdamW

    def __init__(
        self, stretches: Sequence[Stretch], recipe: Recipe, vae: Vae, networks: Networks, seed: int, progress: Progress
    ) -> None:
        self._vae, self._size, self._lpips = vae.to(networks.device), recipe.size, networks.load(VGG, progress)
        self.model: Any = Injector(recipe.width, vae.channels)
        self.description = {"channels": vae.channels, **asdict(recipe), "footage": identity(stretches)}
        self.examples: Sequence[tuple[Stretch, list[Sample]]] = [(stretch, []) for stretch in stretches]
        if recipe.samples:
            self._keep(recipe.samples, np.random.default_rng(seed), progress)

    def _keep(self, count: int, random: np.random.Generator, progress: Progress) -> None:
        """The clips take turns, so that a long one does not crowd out the others."""
        clips = [list(group) for _, group in groupby(self.examples, lambda example: example[0].clip)]
        for turns in counted(islice(cycle(clips), count), "Preparing samples", count, progress):
            stretch, kept = turns[random.integers(len(turns))]
            kept.append(self._sample(stretch, random))
        self.examples = [example for example in self.examples if example[1]]

    def _sample(self, stretch: Stretch, random: np.random.Generator) -> Sample:
        zoom = max(float(np.exp(random.uniform(*np.log(_PERSON)))) / self._size, 1.0)
        frames = stretch.draw(WINDOW, self._size, random, zoom).frames / np.float32(255)
        last = int(random.integers(WINDOW // 2, WINDOW))
        first = int(random.integers(1, last - _RUN + 1))
        ends = [int(random.choice([0, last]))] if random.random() < _LONE else [0, last]
        references = {end: tapped_reference(self._vae, frames[end]) for end in ends}
        sample = []
        for frame in range(first, first + _RUN):
            truth = torch.from_numpy(frames[frame])[None]
            plain = tapped_frame(self._vae, self._vae.encode(truth))
            sides = views(*step(*plain, [(reference, end - frame) for end, reference in references.items()]))
            sample += [side | {"truth": truth.movedim(-1, 1)} for side in sides]
        return sample

    def batch(
        self, examples: Sequence[tuple[Stretch, list[Sample]]], size: int, random: np.random.Generator
    ) -> Tensors:
        if kept := [sample for _, samples in examples for sample in samples]:
            samples = [kept[index][:: random.choice([1, -1])] for index in random.integers(len(kept), size=size)]
            samples = [_patch(sample, self._size, random) for sample in samples]
        else:
            samples = [self._sample(examples[index][0], random) for index in random.integers(len(examples), size=size)]
        return joined([view for sample in samples for view in sample], self.model.device)

    def losses(self, batch: Tensors) -> Tensors:
        """A frame's error is relative to the untrained result's. Else the worst frames teach what harms good ones."""
        now = self.model.observe(batch)
        runs = [scale.unflatten(0, (-1, _RUN, SIDES)) for scale in now]
        before = [torch.cat([run[:, :1], run[:, :-1]], 1).flatten(0, 2) for run in runs]
        after = [torch.cat([run[:, 1:], run[:, -1:]], 1).flatten(0, 2) for run in runs]
        result, truth = 2 * self.model(batch, before, now, after) - 1, 2 * batch["truth"][::SIDES] - 1
        middle = slice(_RUN // 2, None, _RUN)  # VGG costs more than the network, and neighbours tell it little more
        left = _errors(2 * batch["untrained"][::SIDES] - 1, truth)
        return {
            "mse": (_errors(result, truth) * _USUAL / (left + _NOISE)).mean(),
            "perceptual": _PERCEPTUAL * self._lpips(result[middle], truth[middle]).mean(),
        }


def _patch(sample: Sample, size: int, random: np.random.Generator) -> Sample:
    """A random part. The VAE must see more than this, for on so small a picture its errors are of another kind."""
    side = min(_PATCH, size)
    corner = STRIDE * random.integers((size - side) // STRIDE + 1, size=2)

    def cut(name: str, tensor: torch.Tensor) -> torch.Tensor:
        left, top, right, bottom = np.r_[corner, corner + side] * tensor.shape[-1] // size
        part = tensor[..., top:bottom, left:right]
        return ((part + 1) * size - 2 * torch.tensor(corner).view(2, 1, 1)) / side - 1 if name == "source" else part

    return [{name: cut(name, tensor) for name, tensor in view.items()} for view in sample]


def _errors(images: torch.Tensor, truth: torch.Tensor) -> torch.Tensor:
    return (images - truth).square().mean((1, 2, 3))
