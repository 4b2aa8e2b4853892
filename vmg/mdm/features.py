"""Windows as network inputs, free of the person's size, place and pace.

The signal that is diffused is each landmark's detour from the straight line across the gap, as the amplitudes of
sine waves that vanish at both ends. So a gap of any length is the same few numbers, and always meets its ends.
"""

from dataclasses import dataclass

import torch

from .window import JOINTS, LEADERS, PARENTS, TAPS, VISIBLE

MODES = 12
VECTORS = 2 * (len(TAPS) - 1) + 1
FEATURES = 10 * VECTORS + 6


@dataclass(frozen=True)
class Context:
    """A batch of gaps of one length."""

    features: torch.Tensor  # [B, 13, FEATURES]
    vectors: torch.Tensor  # [B, 33, VECTORS, 2]: changes of velocity on both sides, and the chord, in `scale`s
    scale: torch.Tensor  # [B, 33]: the size of detour to expect, in pixels; zero where an end is hidden
    reach: torch.Tensor  # [B]: the same for the whole body
    timing: torch.Tensor  # [B, 3]: the gap's frames, their rate and their duration
    count: int

    @property
    def modes(self) -> torch.Tensor:
        """[MODES, 1]: 1 for the waves that a gap of this length can hold."""
        return (torch.arange(MODES, device=self.scale.device) < self.count).float()[:, None]

    def pixels(self, amplitudes: torch.Tensor, count: int) -> torch.Tensor:
        """[B, 33, MODES, 2] amplitudes as [B, count, 33, 2] detours."""
        waves, sizes = _waves(count, amplitudes.device)
        return torch.einsum("tm,bjmc->btjc", waves * sizes, amplitudes * self.scale[..., None, None])

    def amplitudes(self, detours: torch.Tensor) -> torch.Tensor:
        """The inverse of `pixels`, for the waves that are kept."""
        waves, sizes = _waves(self.count, detours.device)
        found = torch.einsum("tm,btjc->bjmc", waves / sizes * 2 / (self.count + 1), detours)
        return found * self.modes * torch.where(self.scale > 0, 1 / self.scale, 0)[..., None, None]


def _waves(count: int, device: torch.device) -> tuple[torch.Tensor, torch.Tensor]:
    """[count, MODES] sine waves, and the typical size of each."""
    order = torch.arange(1, MODES + 1, device=device)
    phase = torch.arange(1, count + 1, device=device) / (count + 1)
    return torch.sin(torch.pi * phase[:, None] * order), 0.25 * order**-1.5


def sightings(windows: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
    """Coordinates [..., 33, 2], zeroed where they cannot be trusted, and where they can [..., 33]."""
    finite = windows.sum(-1).isfinite()
    seen = finite & (finite & (windows[..., 2] >= VISIBLE))[..., JOINTS][..., LEADERS]
    return torch.where(seen[..., None], windows[..., :2], 0), seen


def describe(windows: torch.Tensor, fps: torch.Tensor) -> Context:
    """Read [B, frames, 33, 3] windows, without looking inside their gaps."""
    taps = len(TAPS)
    count = windows.shape[1] - 2 * taps
    # From here on the axes are gap, landmark, side, frame away from the gap, coordinate.
    points, seen = sightings(torch.stack([windows[:, :taps].flip(1), windows[:, -taps:]], 1))
    points, seen = points.permute(0, 3, 1, 2, 4), seen.permute(0, 3, 1, 2)
    usable = seen[..., 0].all(-1).float()
    known = (seen.float().cumprod(-1) * usable[..., None, None])[..., 1:, None]

    def over_body(values: torch.Tensor) -> torch.Tensor:
        weights = usable[:, JOINTS] / usable[:, JOINTS].sum(1, keepdim=True).clamp(min=1)
        return (values * weights.view(*weights.shape, *[1] * (values.ndim - 2))).sum(1, keepdim=True)

    ends = points[..., :1, :] * usable[..., None, None, None]
    pose = ends[:, JOINTS] - over_body(ends[:, JOINTS])
    size = over_body(pose.square().sum(-1).mean((2, 3))).sqrt().clamp(min=1e-6)

    chord = ends - ends.flip(2)
    velocity = points.diff(dim=3) * ((count + 1) / points.new_tensor(TAPS).diff()[:, None])
    swerve = ((velocity - chord) * known).flatten(2, 3)
    change = (velocity.diff(dim=3, prepend=chord) * known).flatten(2, 3)
    vectors = torch.cat([change, chord[:, :, 1]], 2)
    known = known.flatten(2)
    energy = swerve.square().sum((2, 3)) / known.sum(2).clamp(min=1) + 0.1 * vectors[:, :, -1].square().sum(-1)
    body = over_body(energy[:, JOINTS]) + (1e-3 * size) ** 2
    scale = (energy[:, JOINTS] + 0.1 * body).sqrt()
    vectors = vectors / scale[:, LEADERS, None, None]

    own, swerve = vectors[:, JOINTS], swerve[:, JOINTS]
    linked = usable[:, JOINTS][:, PARENTS, None, None]
    parts = [
        own * 2,
        (own.norm(dim=-1) + 0.02).log() / 2 + 1,
        swerve / scale[..., None, None],
        (swerve - swerve[:, PARENTS]) * linked / (scale + scale[:, PARENTS])[..., None, None] * 2,
        over_body(swerve).expand_as(swerve) / body.sqrt()[..., None, None],
        known[:, JOINTS],
        pose / size[..., None, None, None],
        (pose - pose[:, PARENTS]) * linked[..., None] * 2 / size[..., None, None, None],
        (scale / size).log()[..., None] / 2,
        (scale / body.sqrt()).log()[..., None],
        usable[:, JOINTS, None],
        linked,
        usable[:, JOINTS].mean(1, keepdim=True).expand_as(scale)[..., None],
    ]
    features = torch.cat([part.flatten(2) for part in parts], 2) * usable[:, JOINTS, None]
    timing = 2 * torch.stack([torch.full_like(fps, (count + 1) / 13), fps / 30, (count + 1) / fps / 0.4], 1).log()
    reach = (body.sqrt() + 0.05 * size)[:, 0]
    return Context(features, vectors, scale[:, LEADERS] * usable, reach, timing, count)
