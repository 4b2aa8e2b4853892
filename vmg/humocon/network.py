"""The whole of HuMoCon: encoders, translation layers, and a language model with LoRA."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import torch
from peft import LoraConfig, get_peft_model
from torch import nn
from torch.nn.functional import linear

from .defaults import Language
from .encoders import Encoders
from .language import load_language_model
from .translation import Translation, token_count


@dataclass(frozen=True, eq=False)
class Seen:
    """A clip as the numbers of its concepts."""

    motion: torch.Tensor | None  # [frames]
    video: torch.Tensor | None  # [key frames, rows, columns]
    seconds: float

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
        self._size = float(table[:2000].float().std())  # of a word's entries, which a clip's tokens should share
        codes = {"motion": shape.motion_code} | ({"video": shape.video_width} if encoders.video else {})
        self.translations = nn.ModuleDict({n: Translation(code, table.shape[1], language) for n, code in codes.items()})
        self.head = nn.Parameter(torch.zeros(len(words), table.shape[1])) if language.layers else None
        if language.layers:
            self.speaker.set_output_embeddings(_Widened(self.logits, self.words, len(table)))

    def own_state(self) -> dict[str, torch.Tensor]:
        """All but the pretrained language model."""
        return {name: t for name, t in self.state_dict().items() if "lora_" in name or not name.startswith("speaker.")}

    def embedded(self, tokens: Sequence[int] | torch.Tensor) -> torch.Tensor:
        table = self.speaker.get_input_embeddings()
        return table(torch.as_tensor(tokens, dtype=torch.long, device=table.weight.device))

    def prefix(self, opening: Sequence[int], seen: Seen) -> torch.Tensor:
        """What comes before every question about this clip."""
        parts = [self.embedded(opening)]
        for name, seconds in (("video", seen.seconds), ("motion", None)):
            if (concepts := getattr(seen, name)) is not None:
                book = getattr(self.encoders, name).book.codes
                tokens = self.translations[name](book, concepts.to(book.device), seconds)
                parts.append((self._size * tokens).to(parts[0].dtype))
        return torch.cat(parts)

    def logits(self, hidden: torch.Tensor) -> torch.Tensor:
        """Over `words` if there are any, and else over the whole vocabulary."""
        if self.head is None:
            return self.speaker.get_output_embeddings()(hidden).float()
        return linear(hidden, self.head).float()


class _Widened(nn.Module):
    """Logits of a few words as those of the whole vocabulary, for generating."""

    def __init__(self, logits: Callable[[torch.Tensor], torch.Tensor], words: list[int], vocabulary: int) -> None:
        super().__init__()
        self.logits, self.words, self.vocabulary = logits, words, vocabulary

    def forward(self, hidden: torch.Tensor) -> torch.Tensor:
        whole = torch.full((*hidden.shape[:-1], self.vocabulary), -torch.inf, device=hidden.device)
        whole[..., self.words] = self.logits(hidden)
        return whole
