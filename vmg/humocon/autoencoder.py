"""The encoders with all that pre-training adds to them, and its losses."""

import torch
from torch import nn
from torch.nn.functional import cross_entropy, layer_norm, mse_loss, normalize

from ..ask.clip import KEY_FRAMES
from ..mocap.humanml import WIDTH as FEATURES
from .codebook import Codebook
from .defaults import Objective, Shape
from .encoders import Encoders
from .hyper import HyperNetwork
from .layers import stressed
from .motion import MotionDecoder
from .video import Trunk, VideoDecoder, from_bytes, to_patches, to_pictures

Tensors = dict[str, torch.Tensor]
_TEMPERATURE = 0.1
_STILL = 0.25  # hundredths of the height: larger flow is compressed, or a few fast pixels are the whole loss
_CHANGE = 4  # how much more what changes within a window counts for alignment than what stays, such as the scene


class _Branch(nn.Module):
    """One modality's losses. What only a loss that is left out would need is not built."""

    def __init__(self, shape: Shape, objective: Objective, state: int, code: int, decoder: nn.Module) -> None:
        super().__init__()
        self.shape, self.objective, self.decoder = shape, objective, decoder
        self.masked = nn.Parameter(torch.zeros(code))
        self.hyper = HyperNetwork(state, code, shape.scorer) if objective.discriminative else None

    def forward(
        self,
        book: Codebook,
        coded: tuple[torch.Tensor, torch.Tensor],
        states: torch.Tensor,
        whole: torch.Tensor,
        velocity: torch.Tensor,
    ) -> Tensors:
        (codes, numbers), weights = coded, self.objective
        order = torch.rand(numbers.shape, device=numbers.device).flatten(1).argsort(1)
        hidden = (order < weights.mask * order.shape[1]).view(*numbers.shape, 1)
        losses = {"reconstruction": mse_loss(self.decoder(torch.where(hidden, self.masked, codes)), whole)}
        if self.hyper:
            loss = self.hyper.discriminative(states, codes, numbers, book.codes, self.shape.scored)
            losses["discriminative"] = weights.discriminative * loss
        if weights.actionable:
            guide = self.hyper.gradient(states, codes) if self.hyper else states
            losses["actionable"] = weights.actionable * mse_loss(self.velocity(guide, codes), velocity)
        return losses

    def velocity(self, guide: torch.Tensor, codes: torch.Tensor) -> torch.Tensor:
        raise NotImplementedError


class _MotionBranch(_Branch):
    def __init__(self, shape: Shape, objective: Objective) -> None:
        super().__init__(shape, objective, FEATURES, shape.motion_code, MotionDecoder(shape, shape.motion_code))
        if objective.actionable:
            self.velocity_decoder = MotionDecoder(shape, FEATURES + shape.motion_code)

    def velocity(self, guide: torch.Tensor, codes: torch.Tensor) -> torch.Tensor:
        return self.velocity_decoder(torch.cat([guide, codes], -1))


class _VideoBranch(_Branch):
    def __init__(self, shape: Shape, objective: Objective) -> None:
        super().__init__(shape, objective, 3 * shape.patch**2, shape.video_width, VideoDecoder(shape, 6))
        if objective.actionable:
            self.velocity_trunk, self.velocity_decoder = Trunk(shape, 3 + shape.video_width), VideoDecoder(shape, 2)

    def velocity(self, guide: torch.Tensor, codes: torch.Tensor) -> torch.Tensor:
        return self.velocity_decoder(self.velocity_trunk(to_pictures(guide, self.shape), codes))


class Autoencoder(nn.Module):
    pace: torch.Tensor  # the usual size of each number's change from one frame to the next

    def __init__(self, shape: Shape, video: bool, objective: Objective) -> None:
        super().__init__()
        self.objective, self.encoders = objective, Encoders(shape, video)
        self.register_buffer("pace", torch.ones(FEATURES))
        self.motion = _MotionBranch(shape, objective)
        self.video = _VideoBranch(shape, objective) if video else None
        if video and objective.alignment:
            self.motion_projection = nn.Linear(shape.motion_code, shape.projection)
            self.video_projection = nn.Linear(shape.video_width, shape.projection)

    def forward(self, batch: Tensors) -> Tensors:
        """The weighted losses.

        `motion` is [batch, WINDOW + 1, 263]. Its first samples may have `pictures`, uint8 [batch, 8, height, width, 6]:
        each key frame and the frame after it; the `flow` between those; and `moments`, which identify the key frames.
        """
        motion, video = self.encoders.motion, self.encoders.video
        states = motion.states(batch["motion"])
        states, velocity = states[:, :-1], states.diff(dim=1) / self.pace
        felt = motion.features(states)
        moved = motion.book(felt)
        losses = {f"motion {n}": loss for n, loss in self.motion(motion.book, moved, states, states, velocity).items()}
        if video and self.video:
            pictures = from_bytes(batch["pictures"])
            seen, flow = video.features(pictures[:, :, :3]), batch["flow"].movedim(-1, -3).float()
            parts = pictures[:, :, :3], pictures, torch.asinh(flow / _STILL)
            found = self.video(video.book, video.book(seen), *(to_patches(part, self.encoders.shape) for part in parts))
            losses |= {f"video {name}": loss for name, loss in found.items()}
            if self.objective.alignment:
                ours, theirs = self.projections(seen, felt[: len(pictures)])
                losses["alignment"] = self.objective.alignment * _contrast(ours @ theirs.T, batch["moments"].flatten())
        return losses

    def projections(self, video: torch.Tensor, motion: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
        """Unit vectors, [batch x 8, projection], of each key frame's features and of the motion's around it."""
        frames = self.video_projection(layer_norm(video, video.shape[-1:]).mean(2))
        around = self.motion_projection(layer_norm(motion, motion.shape[-1:]).unflatten(1, (KEY_FRAMES, -1)).mean(2))
        ours, theirs = (normalize(stressed(part, _CHANGE).flatten(0, 1), dim=-1) for part in (frames, around))
        return ours, theirs


def _contrast(similar: torch.Tensor, moments: torch.Tensor) -> torch.Tensor:
    """InfoNCE in both directions. A moment that was drawn twice is not its own negative."""
    own = torch.arange(len(similar), device=similar.device)
    logits = (similar / _TEMPERATURE).masked_fill((moments[:, None] == moments) & (own[:, None] != own), -torch.inf)
    return (cross_entropy(logits, own) + cross_entropy(logits.T, own)) / 2
