"""An open language model through transformers, with or without pictures."""

import hashlib
import io
import json
import zipfile
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import cv2
import numpy as np
import torch
import transformers
from PIL import Image

from ..errors import UserError
from ..files import file_state
from ..library.cache import cached
from ..metrics.networks import Provider
from ..progress import Progress, counted, silent
from .models import AUTO, DOUBT, RANKED, SMALLEST, best, installed, model_folder


@dataclass(frozen=True)
class Pictures:
    key: str  # the same for the same pictures
    read: Callable[[], np.ndarray]  # [N, height, width, 3] RGB


class LanguageModel:
    """`name` is "auto", a model's name, or a Path to its folder. No code from that folder is run."""

    def __init__(
        self,
        name: str | Path = AUTO,
        folders: Sequence[Path] = (),
        device: "torch.device | str | None" = None,
        provide: Provider | None = None,
        progress: Progress = silent,
        otherwise: str = SMALLEST,  # for "auto", if the device holds no better one
    ) -> None:
        usual = "cuda" if torch.cuda.is_available() else "mps" if torch.backends.mps.is_available() else "cpu"
        self._device, self._progress = torch.device(device or usual), progress
        if name == AUTO:
            name = best(installed(folders), _gigabytes(self._device))
            name = name if RANKED[name] or otherwise == SMALLEST else otherwise
        folder = name if isinstance(name, Path) else model_folder(name, folders, progress)
        self.name = folder.name
        states = [(str(file), file_state(file)) for file in sorted(folder.glob("*.safetensors"))]
        self._key = hashlib.sha256(repr(states).encode()).hexdigest()[:16]
        progress(f"Loading {self.name}", 0, 1)
        try:
            self._load(folder, provide)
        except (OSError, ValueError, KeyError, ImportError) as error:
            raise UserError(
                f"Cannot load the language model in {folder}: {str(error).strip().splitlines()[0]} Download the whole "
                "folder again, or update transformers if the model is newer than it."
            ) from error

    def _load(self, folder: Path, provide: Provider | None) -> None:
        local: Any = {"local_files_only": True, "trust_remote_code": False}
        config = transformers.AutoConfig.from_pretrained(folder, **local)
        self.sees, self._smol = hasattr(config, "vision_config"), config.model_type == "smolvlm"
        reader: Any = transformers.AutoProcessor if self.sees and not self._smol else transformers.AutoTokenizer
        self._processor = reader.from_pretrained(folder, **local)
        self._tokenizer = getattr(self._processor, "tokenizer", self._processor)
        if self._smol and (folder / "chat_template.json").is_file():
            self._tokenizer.chat_template = json.loads((folder / "chat_template.json").read_bytes())["chat_template"]

        def build() -> torch.nn.Module:
            kind: Any = transformers.AutoModelForImageTextToText if self.sees else transformers.AutoModelForCausalLM
            halved = self._device.type == "cuda" and torch.cuda.is_bf16_supported()
            dtype = torch.bfloat16 if halved else torch.float32 if self._device.type == "cpu" else torch.float16
            renamed = tuple(map(int, transformers.__version__.split(".")[:2])) >= (4, 56)
            precision = {"dtype" if renamed else "torch_dtype": dtype}
            return kind.from_pretrained(folder, use_safetensors=True, **precision, **local).eval()

        self._network: Any = provide(f"{self.name}-{self._key}", build) if provide else build().to(self._device)

    @torch.inference_mode()
    def reply(self, prompt: str, pictures: Pictures | None = None, most: int = 64) -> tuple[str, float]:
        """The likeliest reply of so many tokens at most, and the probability of its first token."""
        text, first = self._generate(prompt, pictures, most)
        return text, float(first.max())

    @torch.inference_mode()
    def agrees(self, question: str, pictures: Pictures) -> bool | None:
        """None if it is unsure. The question goes alone: a lead-in tips a small model to one answer for all."""
        first = self._generate(question, pictures, 1)[1]
        yes, no = (
            float(first[list({self._tokenizer.encode(form, add_special_tokens=False)[0] for form in forms})].sum())
            for forms in (("yes", "Yes", " yes", " Yes"), ("no", "No", " no", " No"))
        )
        low, high = DOUBT.get(self.name, DOUBT[AUTO])
        return None if yes + no < 0.2 or low < yes / (yes + no) < high else yes > no

    def _generate(self, prompt: str, pictures: Pictures | None, most: int) -> tuple[str, torch.Tensor]:
        inputs, steps = self._inputs(prompt, pictures), []  # type: dict[str, Any], list[torch.Tensor]

        def watch(tokens: torch.Tensor, scores: torch.Tensor) -> torch.Tensor:
            steps.append(scores[0].float().softmax(0).cpu())
            self._progress("Answering", len(steps), most)
            return scores

        self._progress("Answering", 0, most)
        tokens = self._network.generate(**inputs, max_new_tokens=most, do_sample=False, logits_processor=[watch])
        text = self._tokenizer.decode(tokens[0, inputs["input_ids"].shape[1] :], skip_special_tokens=True)
        return " ".join(text.split()), steps[0]

    def _inputs(self, prompt: str, pictures: Pictures | None) -> dict[str, Any]:
        for token in self._tokenizer.get_added_vocab():  # a user's text stays text
            prompt = prompt.replace(token, " ") if token.startswith("<") else prompt
        if pictures and not self.sees:
            raise UserError(f"{self.name} cannot see pictures. Choose a vision-language model, such as {AUTO}.")
        if pictures and self._smol:
            return self._with_features(prompt, self._features(pictures))
        images = [Image.fromarray(picture) for picture in pictures.read()] if pictures else []
        extra = {"images": images} if images else {}
        inputs = self._processor(
            text=self._chat(prompt, len(images)), return_tensors="pt", add_special_tokens=False, **extra
        )
        moved = {
            name: value.to(self._network.device) for name, value in inputs.items() if name != "token_type_ids" or images
        }
        return {name: v.to(self._network.dtype) if v.is_floating_point() else v for name, v in moved.items()}

    def _chat(self, prompt: str, images: int) -> str:
        content = [*[{"type": "image"}] * images, {"type": "text", "text": prompt}] if self.sees else prompt
        turn = [{"role": "user", "content": content}]
        return self._processor.apply_chat_template(turn, tokenize=False, add_generation_prompt=True)

    def _with_features(self, prompt: str, features: torch.Tensor) -> dict[str, Any]:
        """SmolVLM's own processor would need a further package, and would look at the pictures for every question."""
        frame = f"<fake_token_around_image><global-img>{'<image>' * features.shape[1]}<fake_token_around_image>"
        text = self._chat(prompt, len(features)).replace("<image>", frame)
        inputs = self._tokenizer(text, return_tensors="pt", add_special_tokens=False).to(self._network.device)
        embedded = self._network.get_input_embeddings()(inputs.input_ids)
        embedded[inputs.input_ids == self._network.config.image_token_id] = features.flatten(0, 1).to(embedded)
        return {"input_ids": inputs.input_ids, "attention_mask": inputs.attention_mask, "inputs_embeds": embedded}

    def _features(self, pictures: Pictures) -> torch.Tensor:
        model, side = self._network.model, self._network.config.vision_config.image_size

        def write(archive: zipfile.ZipFile) -> None:
            frames, found = pictures.read(), []
            for frame in counted(frames, "Looking at the key frames", len(frames), self._progress):
                square = torch.from_numpy(cv2.resize(frame, (side, side), interpolation=cv2.INTER_CUBIC))
                pixels = (square.permute(2, 0, 1)[None] / 127.5 - 1).to(self._network.device, self._network.dtype)
                found.append(model.connector(model.vision_model(pixels).last_hidden_state).float().cpu())
            with archive.open("features.npy", "w") as file:
                np.save(file, torch.cat(found).numpy())

        def read(archive: zipfile.ZipFile) -> torch.Tensor:
            with archive:
                return torch.from_numpy(np.load(io.BytesIO(archive.read("features.npy"))))

        return cached(f"{pictures.key}-seen-{self._key}", write, read)


def _gigabytes(device: torch.device) -> float:
    if device.type == "cuda":
        return torch.cuda.get_device_properties(device).total_memory / 2**30
    return torch.mps.recommended_max_memory() / 2**30 if device.type == "mps" else 0.0
