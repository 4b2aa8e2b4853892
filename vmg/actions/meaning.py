"""Matching a clause to footage by sentence embeddings."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from ..assets import require
from ..progress import Progress, silent
from .describe import WORDINGS, Movement
from .labels import key

_MODEL = "all-mpnet-base-v2"
_FILES = ("config.json", "tokenizer.json", "model.safetensors")
_ENOUGH = 0.55  # the least similarity that is a match
_MARGIN = 0.12  # how much better a movement that the footage lacks may fit
_AS_GOOD = 0.03  # footage this near the best is an alternative
_SECOND = 0.2  # the share of the score that comes from the worse of the tags and the movements
_NAMED = 0.1  # added to a tag's similarity: a name is surer than a measurement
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


class Encoder:
    """Sentences to unit vectors. Those are remembered; the network is not, so it holds no memory between jobs."""

    def __init__(self, progress: Progress = silent) -> None:
        """Downloads what is missing."""
        (self._folder,) = {require(f"{_MODEL}/{name}", progress).parent for name in _FILES}

    def __call__(self, sentences: Sequence[str]) -> np.ndarray:
        if new := set(sentences) - set(_vectors):
            _vectors.update(self._encoded(sorted(new, key=lambda sentence: (len(sentence), sentence))))
        return np.array([_vectors[sentence] for sentence in sentences])

    def _encoded(self, sentences: list[str]) -> Iterator[tuple[str, np.ndarray]]:
        import torch
        from tokenizers import Tokenizer
        from transformers import AutoModel

        model = AutoModel.from_pretrained(self._folder, local_files_only=True).eval()
        tokenizer = Tokenizer.from_file(str(self._folder / "tokenizer.json"))
        tokenizer.enable_padding(pad_id=model.config.pad_token_id)  # to the longest, not to a fixed length
        for batch in (sentences[start : start + 32] for start in range(0, len(sentences), 32)):
            rows = tokenizer.encode_batch(batch)
            mask = torch.tensor([row.attention_mask for row in rows])
            with torch.inference_mode():
                states = model(torch.tensor([row.ids for row in rows]), mask).last_hidden_state
                vectors = torch.nn.functional.normalize((states * mask[..., None]).sum(1))
            yield from zip(batch, vectors.numpy(), strict=True)


def matches(clauses: Sequence[str], candidates: Sequence[Candidate], encoder: Encoder) -> list[list[int]]:
    """For each clause, the candidates that fit it, best first, or none."""
    vocabulary = [text for kind in WORDINGS for text in Movement(kind).wordings()]
    shown = [text for candidate in candidates for move in candidate.movements for text in move.wordings()]
    given = [text for candidate in candidates for tag in candidate.tags for text in _readings(tag)]
    texts = sorted({*vocabulary, *shown, *given})
    clauses = [key(clause) for clause in clauses]
    vectors = encoder([_framed(text) for text in (*clauses, *texts)])
    table = vectors[: len(clauses)] @ vectors[len(clauses) :].T
    found = []
    for clause, row in zip(clauses, table, strict=True):
        fit = dict(zip(texts, row, strict=True))
        scores, peaks = np.zeros((2, len(candidates)))
        for index, candidate in enumerate(candidates):
            tags = [
                fit[text] + _NAMED for tag in candidate.tags if not _contradicts(clause, tag) for text in _readings(tag)
            ]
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


def _readings(tag: str) -> list[str]:
    """A tag may be a verb or a noun: "wave" is also "waves" and "does a wave"."""
    return [
        tag,
        re.sub(r"^\w+", lambda verb: verb[0] + ("es" if verb[0].endswith(("ch", "sh", "ss", "x", "o")) else "s"), tag),
        f"does a {tag}",
    ]


def _framed(text: str) -> str:
    return "a person " + re.sub(r"^(?:s?he|they|i|someone|(?:a|the) (?:person|man|woman|dancer))\s+", "", text)


def _contradicts(clause: str, text: str) -> bool:
    """Embeddings hardly tell left from right, so sides and directions are compared as words."""
    for words in _OPPOSITES:
        asked, offered = ({name for name in words if re.search(rf"\b(?:{words[name]})\b", t)} for t in (clause, text))
        if asked and offered and not asked & offered:
            return True
    return False
