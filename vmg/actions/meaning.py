"""Matching a clause to footage by sentence embeddings."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from ..assets import require
from ..progress import Progress, silent
from .describe import WORDINGS, Movement
from .labels import key

_MODEL = "all-mpnet-base-v2"
_FILES = ("config.json", "tokenizer.json", "model.safetensors")
_ENOUGH = 0.5  # the least similarity that is a match
_MARGIN = 0.12  # how much better a movement that the footage lacks may fit
_AS_GOOD = 0.03  # footage this near the best is an alternative
_SECOND = 0.4  # the share of the score that comes from the worse of the tags and the movements
_CLUTTER = 0.015  # off the score, per log of the number of movements in the same footage
_OPPOSITES = (
    {"left": "left", "right": r"right(?! (?:away|now|up|down|after))", "both": r"both|two (?:arms|hands)"},
    {"forward": "forwards?", "backward": r"backwards?|(?:walk|run|step|move|go)\w* back"},
)

_vectors: dict[str, np.ndarray] = {}


@dataclass(frozen=True)
class Candidate:
    tags: tuple[str, ...]
    movements: Sequence[Movement]

    def summary(self) -> list[str]:
        return [*self.tags[-1:], *(move.wordings()[0] for move in self.movements)]


def model_folder(progress: Progress = silent) -> Path:
    """Downloads what is missing."""
    return [require(f"{_MODEL}/{name}", progress) for name in _FILES][0].parent


def embed(sentences: Sequence[str]) -> np.ndarray:
    """Unit vectors. They are remembered; the network is not, so it holds no memory between jobs."""
    if new := sorted(set(sentences) - set(_vectors), key=lambda sentence: (len(sentence), sentence)):
        import torch
        from tokenizers import Tokenizer
        from transformers import AutoModel

        model = AutoModel.from_pretrained(folder := model_folder(), local_files_only=True).eval()
        tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json"))
        tokenizer.enable_padding(pad_id=model.config.pad_token_id)  # to the longest, not to a fixed length
        for batch in (new[start : start + 32] for start in range(0, len(new), 32)):
            rows = tokenizer.encode_batch(batch)
            mask = torch.tensor([row.attention_mask for row in rows])
            with torch.inference_mode():
                states = model(torch.tensor([row.ids for row in rows]), mask).last_hidden_state
                vectors = torch.nn.functional.normalize((states * mask[..., None]).sum(1))
            _vectors.update(zip(batch, vectors.numpy(), strict=True))
    return np.array([_vectors[sentence] for sentence in sentences])


def matches(clauses: Sequence[str], candidates: Sequence[Candidate]) -> list[list[int]]:
    """For each clause, the candidates that fit it, best first, or none."""
    vocabulary = [text for kind in WORDINGS for text in Movement(kind).wordings()]
    shown = [[text for move in candidate.movements for text in move.wordings()] for candidate in candidates]
    texts = sorted({*vocabulary, *(text for c, own in zip(candidates, shown, strict=True) for text in (*c.tags, *own))})
    clauses = [key(clause) for clause in clauses]
    vectors = embed([_framed(text) for text in (*clauses, *texts)])
    table = vectors[: len(clauses)] @ vectors[len(clauses) :].T
    found = []
    for clause, row in zip(clauses, table, strict=True):
        fit = dict(zip(texts, row, strict=True))
        scores, peaks = np.zeros((2, len(candidates)))
        for index, candidate in enumerate(candidates):
            tags = [fit[tag] for tag in candidate.tags if not _contradicts(clause, tag)]
            moves = [
                max(fit[text] for text in move.wordings())
                for move in candidate.movements
                if not _contradicts(clause, f"{move.side} {move.way}")
            ]
            both = [max(fits) for fits in (tags, moves) if fits] or [0]
            peaks[index] = max(both)
            scores[index] = max(both) - _SECOND * np.ptp(both) - _CLUTTER * np.log(len(candidate.movements) or 1)
        scores[peaks < max(_ENOUGH, max(fit[text] for text in vocabulary) - _MARGIN)] = -np.inf
        order = np.argsort(-scores, kind="stable")
        found.append([int(index) for index in order if scores[index] > scores.max() - _AS_GOOD])
    return found


def _framed(text: str) -> str:
    return "a person " + re.sub(r"^(?:s?he|they|i|someone|(?:a|the) (?:person|man|woman|dancer))\s+", "", text)


def _contradicts(clause: str, text: str) -> bool:
    """Embeddings hardly tell left from right, so sides and directions are compared as words."""
    for words in _OPPOSITES:
        asked, offered = ({name for name in words if re.search(rf"\b(?:{words[name]})\b", t)} for t in (clause, text))
        if asked and offered and not asked & offered:
            return True
    return False
