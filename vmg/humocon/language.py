"""The pretrained language model: finding it, and putting questions into its words."""

from pathlib import Path
from typing import Any

import torch
from transformers import AutoConfig, AutoModelForCausalLM, AutoTokenizer

from .. import assets
from ..errors import UserError
from ..progress import Progress, silent
from .defaults import Language

_CLIP, _QUESTION = "\0clip\0", "\0question\0"
_LOCAL: dict[str, Any] = {"local_files_only": True, "trust_remote_code": False}


def language_folder(name: str, beside: Path, progress: Progress = silent) -> Path:
    """A model of the manifest, or a folder beside the checkpoint or among the models.

    A checkpoint holds this name and never a path, so it can be moved, and cannot point at other files or machines.
    """
    if files := [file for file in assets.manifest() if file.startswith(f"{name}/")]:
        return [assets.require(file, progress) for file in files][-1].parent
    places = beside.absolute().parent, assets.models_folder()
    for place in filter(Path.is_dir, places):
        for folder in place.iterdir():
            if folder.name == name and (folder / "config.json").is_file():
                return folder
    raise UserError(
        f"There is no language model called “{name}”. Download it from Hugging Face, with safetensors weights, "
        f"into a folder of that name in {places[0]} or {places[1]}."
    )


def load_language_model(folder: Path, language: Language) -> Any:
    """Frozen. A whole model is kept in bfloat16 where a GPU has it."""
    from transformers.utils import logging

    half = not language.layers and torch.cuda.is_available() and torch.cuda.is_bf16_supported(including_emulation=False)
    verbosity = logging.get_verbosity()
    try:
        logging.set_verbosity_error()  # or it lists every weight of the layers that are left out
        config = AutoConfig.from_pretrained(folder, **_LOCAL)
        if language.layers:
            config.num_hidden_layers = min(language.layers, config.num_hidden_layers)
        loaded: Any = AutoModelForCausalLM.from_pretrained(
            folder, config=config, use_safetensors=True, output_loading_info=True, torch_dtype="auto", **_LOCAL
        )
        model, loading = loaded
        if loading["missing_keys"]:
            raise ValueError(f"it has no weights for {min(loading['missing_keys'])}")
    except (OSError, ValueError) as error:
        raise UserError(f"Cannot load {folder} as a causal language model: {error}. Download it again.") from error
    finally:
        logging.set_verbosity(verbosity)
    return model.to(torch.bfloat16 if half else torch.float32).requires_grad_(False)


class Wording:
    """A prompt is `opening`, the clip's tokens, then `prompt(question)`. A model that is cut short has no template."""

    def __init__(self, folder: Path, language: Language) -> None:
        self._tokenizer: Any = AutoTokenizer.from_pretrained(folder, **_LOCAL)
        whole = f"{_CLIP}{_QUESTION}\n"
        if self._tokenizer.chat_template and not language.layers:
            turn = [{"role": "user", "content": f"{_CLIP}\n{_QUESTION}"}]
            whole = str(self._tokenizer.apply_chat_template(turn, tokenize=False, add_generation_prompt=True))
        parts = whole.replace(_QUESTION, _CLIP).split(_CLIP)
        self.opening, self._before, self._after = (self._tokenizer.encode(p, add_special_tokens=False) for p in parts)
        self.end: int = self._tokenizer.eos_token_id

    def prompt(self, question: str) -> list[int]:
        return [*self._before, *self._plain(question), *self._after]

    def answer(self, text: str) -> list[int]:
        return [*self._plain(text), self.end]

    def text(self, tokens: list[int]) -> str:
        return " ".join(self._tokenizer.decode(tokens, skip_special_tokens=True).split())

    def _plain(self, text: str) -> list[int]:
        return self._tokenizer.encode(text.strip(), add_special_tokens=False, split_special_tokens=True)
