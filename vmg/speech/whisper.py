"""Whisper's features and words, for up to 30 seconds of 16 kHz sound at a time."""

import json
from contextlib import ExitStack
from functools import partial
from typing import Any

import numpy as np
import torch
from scipy.ndimage import median_filter
from tokenizers import Tokenizer
from transformers import GenerationConfig, GenerationMixin, WhisperFeatureExtractor, WhisperForConditionalGeneration
from transformers.modeling_outputs import BaseModelOutput

from .. import assets
from ..metrics.networks import Provider
from ..progress import Progress, silent
from .prosody import FPS, RATE

_FILES = ("config.json", "generation_config.json", "tokenizer.json", "model.safetensors")
_WORDLESS = 0.6  # the probability of no speech above which nothing is transcribed
_TOKENS = 14  # per second at most: beyond it, the model is going round in circles


class Whisper:
    def __init__(self, progress: Progress = silent, provide: Provider | None = None) -> None:
        _, settings, tokens, weights = (assets.require(f"whisper-base/{name}", progress) for name in _FILES)
        self._settings = json.loads(settings.read_bytes())
        self._tokenizer = Tokenizer.from_str(tokens.read_text("utf-8"))
        build = partial(WhisperForConditionalGeneration.from_pretrained, weights.parent, local_files_only=True)
        self._network: Any = provide("whisper-base", build) if provide else build()
        self._device = next(self._network.parameters()).device

    @torch.inference_mode()
    def features(self, samples: np.ndarray) -> tuple[torch.Tensor, ...]:
        """The encoder's input and each of its layers, [1, 1500, 512]: 50 rows a second, padded to 30 seconds."""
        mels = WhisperFeatureExtractor()(samples, sampling_rate=RATE, return_tensors="pt").input_features
        return self._network.model.encoder(mels.to(self._device), output_hidden_states=True).hidden_states

    @torch.inference_mode()
    def transcribe(self, samples: np.ndarray, tick: Progress = silent) -> tuple[str, np.ndarray]:
        """The text, in the language spoken, and the seconds at which each character's token starts and ends."""
        heard, rows = self.features(samples)[-1], len(samples) * FPS // RATE
        start = self._settings["decoder_start_token_id"]
        odds = self._logits(heard, [start]).softmax(0).cpu()
        if odds[self._settings["no_timestamps_token_id"] - 1] > _WORDLESS:
            return "", np.zeros((0, 2))
        language = max(self._settings["lang_to_id"].values(), key=lambda token: odds[token])
        prompt = [start, language, self._settings["task_to_id"]["transcribe"], self._settings["no_timestamps_token_id"]]
        said = self._greedy(heard, prompt, min(4 + _TOKENS * rows // FPS, 440), tick)
        edges = _aligned(self._attention(heard, prompt + said, rows)[:, len(prompt) - 1 :]) / FPS
        text = self._tokenizer.decode(said)
        written = [len(self._tokenizer.decode(said[: count + 1])) for count in range(len(said))]
        owner = np.searchsorted(np.maximum.accumulate(written), np.arange(len(text)), side="right")
        return text, np.column_stack([edges[owner], edges[owner + 1]])

    def _logits(self, heard: torch.Tensor, tokens: list[int]) -> torch.Tensor:
        given = torch.tensor([tokens], device=self._device)
        return self._network(encoder_outputs=(heard,), decoder_input_ids=given).logits[0, -1]

    def _greedy(self, heard: torch.Tensor, prompt: list[int], most: int, tick: Progress) -> list[int]:
        end = self._settings["eos_token_id"]

        def words_only(tokens: torch.Tensor, scores: torch.Tensor) -> torch.Tensor:
            tick("Hearing the words", tokens.shape[1], most)
            scores[:, end + 1 :] = -torch.inf
            return scores

        tokens = GenerationMixin.generate(  # Whisper's own would listen again, and cannot be cancelled
            self._network,
            generation_config=GenerationConfig(max_length=len(prompt) + most, eos_token_id=end, pad_token_id=end),
            logits_processor=[words_only],  # type: ignore[arg-type]
            encoder_outputs=BaseModelOutput(heard),  # type: ignore[arg-type]
            decoder_input_ids=torch.tensor([prompt], device=self._device),
        )
        return [token for token in tokens[0].tolist() if token < end]

    def _attention(self, heard: torch.Tensor, tokens: list[int], rows: int) -> np.ndarray:
        """[heads, tokens, rows] of the heads that follow the sound. Fast attention gives no weights of its own."""
        found, size = [], self._network.config.d_model // self._network.config.decoder_attention_heads

        def note(block: Any, head: int, _module: object, _inputs: object, queries: torch.Tensor) -> None:
            own = slice(head * size, (head + 1) * size)
            found.append((queries[0, :, own] @ block.k_proj(heard)[0, :rows, own].T / size**0.5).softmax(1))

        with ExitStack() as hooks:
            for layer, head in self._settings["alignment_heads"]:
                block = self._network.model.decoder.layers[layer].encoder_attn
                hooks.enter_context(block.q_proj.register_forward_hook(partial(note, block, head)))
            self._logits(heard, tokens)
        return torch.stack(found).float().cpu().numpy()


def _aligned(attention: np.ndarray) -> np.ndarray:
    """From [heads, tokens, rows], the row at which each token begins: in order, with the most attention in all."""
    attention = (attention - attention.mean(axis=1, keepdims=True)) / (attention.std(axis=1, keepdims=True) + 1e-9)
    sums = np.pad(median_filter(attention, (1, 1, 7)).mean(axis=0).cumsum(axis=1), ((0, 0), (1, 0)))
    totals, entries = sums[0], []
    for token in sums[1:]:
        entries.append(totals - token)
        totals = np.maximum.accumulate(entries[-1]) + token
    starts = [len(totals) - 1]
    for entry in reversed(entries):
        starts.append(int(entry[: starts[-1] + 1].argmax()))
    return np.array([0, *starts[:0:-1]])
