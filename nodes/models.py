"""Torch models in the host: where trained weights live, and how networks come under its memory management."""

from collections.abc import Callable
from pathlib import Path

import comfy.model_management
import comfy.model_patcher
import folder_paths
import torch

from ..vmg.errors import UserError

MDM = "vmg_motion_diffusion"  # a folder under the host's `models`, and a key for extra_model_paths.yaml
folder_paths.add_model_folder_path(MDM, str(Path(folder_paths.models_dir, MDM)))

_patchers: dict[str, comfy.model_patcher.ModelPatcher] = {}


def trained(kind: str) -> list[str]:
    """Finished weights; not the checkpoints that a run resumes from."""
    names = map(Path, folder_paths.get_filename_list(kind))
    return [str(name) for name in names if name.suffixes == [".safetensors"] and not name.name.startswith(".")]


def weights_file(kind: str, name: str) -> Path:
    return Path(folder_paths.get_full_path_or_raise(kind, name))


def new_weights_file(kind: str, name: str) -> Path:
    if not name.replace("-", "").replace("_", "").replace(" ", "").isalnum():
        raise UserError("Name the model with letters, digits, spaces, - and _ only.")
    return Path(folder_paths.get_folder_paths(kind)[0], f"{name.strip()}.safetensors")


def provide(name: str, build: Callable[[], torch.nn.Module]) -> torch.nn.Module:
    """The network, whole on the host's device. The host may move it off again when it needs the room."""
    if name not in _patchers:
        devices = comfy.model_management.get_torch_device(), comfy.model_management.unet_offload_device()
        _patchers[name] = comfy.model_patcher.ModelPatcher(torch.nn.Sequential(build()), *devices)
    comfy.model_management.load_models_gpu([_patchers[name]], force_full_load=True)
    return _patchers[name].model[0]
