"""The whole of HuMoCon: encoders, translation layers, and a language model with LoRA."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import torch
from peft import LoraConfig, get_peft_model
from torch import nn
from torch.nn.functional import linear
from transformers import GenerationConfig

from ..progress import Progress, silent
from .defaults import Language
from .encoders import Encoders
from .head import Head
from .language import load_language_model
from .translation import Translation, token_count

_MOST = 200  # tokens in an answer


@dataclass(frozen=True, eq=False)
class Seen:
    """A clip as the numbers of its concepts."""

    motion: torch.Tensor | None  # [frames]
    video: torch.Tensor | None  # [key frames, rows, columns]
    seconds: float
    detail: torch.Tensor | None = None  # [frames, width] of the motion, for a model that reads it

    @property
    def modality(self) -> str:
        return "video" if self.motion is None else "motion" if self.video is None else "both"

    def token_count(self, language: Language) -> int:
        return sum(token_count(concepts, language) for concepts in (self.video, self.motion) if concepts is not None)


class Network(nn.Module):
    """A language model that is cut short has lost the use of its head, and learns a new one for just `words`."""

    def __init__(self, encoders: Encoders, language: Language, folder: Path, words: Sequence[int], lora: bool) -> None:
        super().__init__()
        self.encoders, self.language, self.words = encoders.requires_grad_(False), language, list(words)
        self.speaker: Any = load_language_model(folder, language)
        if lora:
            get_peft_model(self.speaker, LoraConfig(r=language.rank, lora_alpha=16, target_modules="all-linear"))
        table, shape = self.speaker.get_input_embeddings().weight, encoders.shape
        self._size = language.emphasis * float(table[:2000].float().std())
        width, detail = table.shape[1], shape.motion_width if language.detail else 0
        self.translations = nn.ModuleDict({"motion": Translation(shape.motion_code, width, language, detail)})
        if encoders.video:
            self.translations["video"] = Translation(shape.video_width, width, language)
        self.head = Head(width, len(words)) if language.layers else None

    def own_state(self) -> dict[str, torch.Tensor]:
        """All but the pretrained language model."""
        return {name: t for name, t in self.state_dict().items() if "lora_" in name or not name.startswith("speaker.")}

    def embedded(self, tokens: Sequence[int] | torch.Tensor) -> torch.Tensor:
        table = self.speaker.get_input_embeddings()
        return table(torch.as_tensor(tokens, dtype=torch.long, device=table.weight.device))

    def translated(self, seen: Seen) -> Iterator[torch.Tensor]:
        """[times, tokens, width] for each modality that the clip has."""
        if seen.video is not None and self.encoders.video:
            yield self.translations["video"](self.encoders.video.book.codes, seen.video, seen.seconds)
        if seen.motion is not None:
            yield self.translations["motion"](self.encoders.motion.book.codes, seen.motion, detail=seen.detail)

    def prefix(self, opening: Sequence[int], seen: Seen) -> torch.Tensor:
        """What comes before every question about this clip."""
        words = self.embedded(opening)
        return torch.cat([words, *(self._size * part.flatten(0, 1).to(words.dtype) for part in self.translated(seen))])

    def nothing(self) -> torch.Tensor | int:
        """A zero to add to a loss. Several processes need a gradient for a modality that a batch lacks, too."""
        return sum(0 * parameter.sum() for parameter in self.translations.parameters() if parameter.requires_grad)

    def logits(self, inputs: torch.Tensor, sees: torch.Tensor, rows: Any, places: Any) -> torch.Tensor:
        """What follows these places of [batch, length, width], among `words` if there is a new head."""
        mask = torch.zeros_like(sees, dtype=inputs.dtype).masked_fill(~sees, torch.finfo(inputs.dtype).min)
        hidden = self.speaker.base_model(
            inputs_embeds=inputs, attention_mask=mask[:, None], position_ids=sees.sum(-1) - 1, use_cache=False
        ).last_hidden_state
        if self.head is None:
            return self.speaker.get_output_embeddings()(hidden[rows, places]).float()
        return linear(self.head(inputs, hidden, sees)[rows, places], self.head.words).float()

    @torch.no_grad()
    def continued(self, inputs: torch.Tensor, end: int, progress: Progress = silent) -> list[int]:
        """The likeliest token at each step, so the same question always gets the same answer."""
        if self.head is None:
            return self._generated(inputs, end, progress)
        said: list[int] = []
        while len(said) < _MOST and end not in said:
            progress("Answering", len(said), _MOST)
            tokens = torch.cat([inputs, self.embedded(said)])[None]
            sees = torch.ones(1, tokens.shape[1], tokens.shape[1], dtype=torch.bool, device=tokens.device).tril()
            said.append(self.words[int(self.logits(tokens, sees, 0, -1).argmax())])
        return said

    def _generated(self, inputs: torch.Tensor, end: int, progress: Progress) -> list[int]:
        def tick(tokens: torch.Tensor, scores: torch.Tensor) -> torch.Tensor:
            progress("Answering", tokens.shape[1], _MOST)
            return scores

        self.speaker.generation_config = GenerationConfig(max_new_tokens=_MOST, eos_token_id=end, pad_token_id=end)
        every = torch.ones(1, len(inputs), dtype=torch.long, device=inputs.device)
        said = self.speaker.generate(inputs_embeds=inputs[None], attention_mask=every, logits_processor=[tick])
        return said[0].tolist()
