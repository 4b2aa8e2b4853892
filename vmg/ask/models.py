"""Which language model to use. Importing this does not import torch."""

from collections.abc import Iterable
from pathlib import Path

from .. import assets
from ..errors import UserError
from ..progress import Progress, silent

AUTO, NONE = "auto", "none"
SMALLEST = "SmolVLM2-256M-Video-Instruct"
# Best first, each with the gigabytes of graphics memory that it wants; 0 for those that are bearable on a CPU.
RANKED = {
    "Qwen3-VL-8B-Instruct": 22,
    "Qwen3-VL-4B-Instruct": 11,
    "Qwen3-VL-2B-Instruct": 7,
    "SmolVLM2-2.2B-Instruct": 7,
    "SmolVLM2-500M-Video-Instruct": 0,
    SMALLEST: 0,
}
# Between these shares of "yes", a model is unsure. The small ones each lean one way.
DOUBT = {AUTO: (0.1, 0.9), SMALLEST: (0.1, 0.6), "SmolVLM2-500M-Video-Instruct": (0.4, 0.94)}


def installed(folders: Iterable[Path] = ()) -> dict[str, Path]:
    """The models in these folders, and those of the ranking in the pack's own."""
    found = [*(assets.models_folder() / name for name in RANKED), *(p for f in folders for p in sorted(f.glob("*")))]
    return {path.name: path for path in found if (path / "config.json").is_file() and any(path.glob("*.safetensors"))}


def best(names: Iterable[str], gigabytes: float) -> str:
    """Of these, the best that so much graphics memory holds, or else the one that is downloaded unasked."""
    present = set(names)
    return next((name for name, wants in RANKED.items() if name in present and wants <= gigabytes), SMALLEST)


def model_folder(name: str, folders: Iterable[Path] = (), progress: Progress = silent) -> Path:
    """The folder of a model that is installed, or that is in the manifest."""
    path = installed(folders).get(name)
    files = [file for file in assets.manifest() if file.startswith(f"{name}/")]
    if files and path in (None, assets.models_folder() / name):
        (path,) = {assets.require(file, progress).parent for file in files}
    if path is None:
        raise UserError(
            f"There is no language model called {name}. Download its folder from Hugging Face, with config.json and "
            f"its .safetensors files, into {next(iter(folders), assets.models_folder())}."
        )
    return path
