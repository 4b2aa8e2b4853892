"""HuMoCon's checkpoint: one safetensors file with everything but the pretrained language model."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

import torch

from ..errors import UserError
from ..training import checkpoint
from .defaults import NAME, Language, Shape
from .encoders import Encoders

if TYPE_CHECKING:
    from .network import Network

KIND = f"{NAME} weights"
VERSION = 1


@dataclass(frozen=True, eq=False)
class Stored:
    """Its description has the version, preset, shape and video; after translation also language, words and lora."""

    path: Path
    tensors: dict[str, torch.Tensor]
    description: dict[str, Any]

    @classmethod
    def read(cls, path: Path) -> "Stored":
        tensors, description = checkpoint.read(path, KIND)
        if description.get("version") != VERSION:
            raise UserError(
                f"{path.name} is a HuMoCon checkpoint of version {description.get('version')}, and this pack reads "
                f"version {VERSION}. Use the version of Video Motion Graphs that wrote it."
            )
        return cls(path, tensors, description)

    @property
    def language(self) -> Language:
        if "language" not in self.description:
            raise UserError(f"{self.path.name} holds only HuMoCon's encoders. Train its modality translation first.")
        return Language(**self.description["language"])

    def encoders(self) -> Encoders:
        with self._fitting(), torch.device("meta"):
            encoders = Encoders(Shape(**self.description["shape"]), self.description["video"])
            own = {name: self.tensors[f"encoders.{name}"] for name in encoders.state_dict()}
            encoders.load_state_dict(own, assign=True)
        return encoders.eval()

    def network(self, folder: Path, words: Sequence[int] = (), lora: bool = False) -> "Network":
        """With these further words, and with LoRA if it has none yet."""
        from .network import Network

        known, had_lora = self.description["words"], self.description["lora"]
        added = sorted({*words} - {*known})
        network = Network(self.encoders(), self.language, folder, known + added, lora or had_lora)
        with self._fitting():
            own = {name: self.tensors[name] for name in network.own_state() if had_lora or "lora_" not in name}
            if "head.words" in own:
                own["head.words"] = torch.nn.functional.pad(own["head.words"], (0, 0, 0, len(added)))
            network.load_state_dict(own, strict=False)
        return network.eval()

    @contextmanager
    def _fitting(self) -> Iterator[None]:
        try:
            yield
        except (KeyError, TypeError, RuntimeError) as error:
            raise UserError(
                f"{self.path.name} is incomplete or was trained on another language model ({str(error)[:200]}). "
                "Run its training stage again."
            ) from error
