"""The pretrained networks behind LPIPS and FVD, and where they run."""

import warnings
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from .. import assets
from ..errors import UserError
from ..progress import Progress, silent

if TYPE_CHECKING:
    import torch

VGG, I3D = "vgg16.tv_in1k.safetensors", "i3d_torchscript.pt"
Provider = Callable[[str, Callable[[], "torch.nn.Module"]], "torch.nn.Module"]
"""Given a network's name and a function that builds it on the CPU, returns it on the device, ready to run."""


@dataclass(frozen=True)
class Networks:
    """A host that keeps models between runs and manages their memory gives `provide`."""

    device: "torch.device | str" = "cpu"
    provide: Provider | None = None

    def load(self, name: str, progress: Progress = silent) -> "torch.nn.Module":
        def build() -> "torch.nn.Module":
            # `require` checks the SHA-256 first. That matters for I3D: TorchScript can run code as it loads.
            return {VGG: _lpips, I3D: _i3d}[name](assets.require(name, progress)).eval()

        return self.provide(name, build) if self.provide else build().to(self.device)


def usable_device(name: str) -> str:
    if name != "cpu":
        import torch

        try:
            torch.zeros(1, device=name).item()
        except (RuntimeError, AssertionError, ImportError) as error:  # which one depends on how torch was built
            raise UserError(f"PyTorch cannot use the device {name} here. Leave --device out to use the CPU.") from error
    return name


def _lpips(trunk: Path) -> "torch.nn.Module":
    """Built without weights and loaded strictly, so that no layer can stay random."""
    import lpips
    import torch
    from safetensors import safe_open

    with warnings.catch_warnings(), torch.device("meta"):
        warnings.simplefilter("ignore", UserWarning)  # lpips calls torchvision by a deprecated argument
        network = lpips.LPIPS(pretrained=False, net="vgg", pnet_rand=True, verbose=False)
    network.scaling_layer = lpips.ScalingLayer()
    with safe_open(trunk, "pt") as stored:
        weights = {key: stored.get_tensor(f"features.{key.partition('.')[2]}") for key in network.net.state_dict()}
    network.net.load_state_dict({key: tensor.clone() for key, tensor in weights.items()}, assign=True)
    heads = torch.load(Path(lpips.__file__).parent / "weights/v0.1/vgg.pth", "cpu", weights_only=True)
    network.lins.load_state_dict({key.removeprefix("lin"): tensor for key, tensor in heads.items()}, assign=True)
    return network.requires_grad_(False)


def _i3d(path: Path) -> "torch.nn.Module":
    import torch

    with path.open("rb") as file:  # torch cannot open every path on Windows
        return torch.jit.load(file, map_location="cpu")
