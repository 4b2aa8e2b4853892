"""Networks from files: the authors' checkpoint, our own, and the published models that training begins with.

Loading is strict, so no layer can stay random.
"""

import pickle
import re
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

import torch
from accelerate import init_empty_weights
from torch import Tensor

from .. import assets
from ..errors import UserError
from ..progress import Progress, counted, silent
from ..training import checkpoint
from .defaults import RELEASE, Config
from .network import HMInterp, new_pose_guider

NAME = "hminterp"
AUTHORS, CLIP = "hminterp/pytorch_model.bin", "clip-image-encoder/pytorch_model.bin"
SD, ANIMATEDIFF = "stable-diffusion-v1-5/diffusion_pytorch_model.bin", "animatediff/mm_sd_v15_v2.ckpt"

_TEMPORAL = {  # AnimateDiff's names, which the authors keep, and diffusers'
    "temporal_transformer.": "",
    "attention_blocks.0.pos_encoder": "pos_embed",
    "attention_blocks.1.pos_encoder": "pos_embed",  # the same table again
    "attention_blocks.0": "attn1",
    "attention_blocks.1": "attn2",
    "norms.0": "norm1",
    "norms.1": "norm2",
    "ff_norm": "norm3",
}
_TEMPORAL_NAMES = re.compile("|".join(map(re.escape, _TEMPORAL)))


def load(file: Path | None = None, dtype: torch.dtype = torch.float32, progress: Progress = silent) -> HMInterp:
    """On the CPU: a file that training wrote, one in the authors' format, or by default their release."""
    if file and file.suffix == ".safetensors":
        with checkpoint.opened(file, f"{NAME} weights") as (stored, description):
            names = counted(stored.keys(), f"Loading {file.name}", len(stored.keys()), progress)
            tensors = {name: stored.get_tensor(name).to(dtype, copy=True) for name in names}
        config: Any = {name: tuple(v) if isinstance(v, list) else v for name, v in description["config"].items()}
        return assembled(Config(**config), tensors, file.name, dtype, progress)
    file = file or assets.require(AUTHORS, progress)
    return assembled(RELEASE, renamed(_unpickled(file)) | _clip(progress), file.name, dtype, progress)


def initial(config: Config, progress: Progress = silent) -> HMInterp:
    """Where the first stage of training begins."""
    if not config.pretrained:
        return HMInterp(config)
    spatial, temporal = (_unpickled(assets.require(name, progress)) for name in (SD, ANIMATEDIFF))
    parts = {
        "denoising_unet": spatial | renamed(temporal),
        "reference_unet": {k: t for k, t in spatial.items() if not k.startswith(("conv_norm_out.", "conv_out."))},
        "seed_guider.conv_in": torch.nn.Conv2d(4, config.channels[0], 3).state_dict(),
        "pose_guider": new_pose_guider(config).state_dict(),
    }
    # Cloned, since both UNets begin from the same file and must not go on sharing their weights.
    tensors = {f"{part}.{name}": tensor.clone() for part, state in parts.items() for name, tensor in state.items()}
    return assembled(config, tensors | _clip(progress), "Stable Diffusion 1.5 with AnimateDiff", progress=progress)


def without(network: HMInterp, reference: bool = False, clip: bool = False) -> HMInterp:
    """The same network, with these parts switched off as in the paper's ablations."""
    config = network.config
    network.config = replace(config, reference=config.reference and not reference, clip=config.clip and not clip)
    return network


def renamed(tensors: Mapping[str, Tensor]) -> dict[str, Tensor]:
    return {_TEMPORAL_NAMES.sub(lambda found: _TEMPORAL[found[0]], name): tensor for name, tensor in tensors.items()}


def assembled(
    config: Config,
    tensors: Mapping[str, Tensor],
    source: str,
    dtype: torch.dtype = torch.float32,
    progress: Progress = silent,
) -> HMInterp:
    """A network of exactly these tensors. Nothing is allocated twice."""
    with init_empty_weights(include_buffers=False):
        network = HMInterp(config)
    shapes = {name: tensor.shape for name, tensor in network.state_dict().items()}
    found = {name: tensor.shape for name, tensor in tensors.items()}
    if wrong := sorted({name for name, _ in shapes.items() ^ found.items()}):
        raise UserError(
            f"{source} is not an HMInterp model: {len(wrong)} tensor(s) are missing, unknown or of another shape, "
            f"such as {wrong[0]}. Choose another file."
        )
    items = counted(tensors.items(), f"Loading {source}", len(tensors), progress)
    network.load_state_dict({name: tensor.to(dtype) for name, tensor in items}, assign=True)
    return network.eval()


def _clip(progress: Progress) -> dict[str, Tensor]:
    tensors = _unpickled(assets.require(CLIP, progress))
    return {f"image_encoder.{name}": tensor for name, tensor in tensors.items() if not name.endswith("position_ids")}


def _unpickled(file: Path) -> dict[str, Tensor]:
    """Memory-mapped. Anything but tensors is refused without being run."""
    try:
        tensors = torch.load(file, "cpu", weights_only=True, mmap=True)
    except (OSError, RuntimeError, pickle.UnpicklingError) as error:
        raise UserError(
            f"{file} is damaged, or holds more than tensors. Download it again, or choose another."
        ) from error
    if not isinstance(tensors, dict) or not all(isinstance(tensor, Tensor) for tensor in tensors.values()):
        raise UserError(f"{file} does not hold a model's tensors by name. Choose another file.")
    return tensors
