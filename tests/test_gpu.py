"""The embedding, Whisper and the language model on a GPU. The other networks' GPU tests stand with their topics."""

from dataclasses import replace

import numpy as np
import pytest
import torch
from sounds import babble

from vmg.ask.language import LanguageModel, Pictures
from vmg.ask.models import SMALLEST
from vmg.embedding.defaults import TRAINING, Partner
from vmg.embedding.fit import train_embedding
from vmg.embedding.model import load_embedding
from vmg.embedding.pairs import Pair
from vmg.speech.whisper import Whisper

pytestmark = pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a GPU")


@pytest.mark.parametrize("precision", ["no", "fp16", "bf16"])
def test_an_embedding_trains_and_agrees_with_the_cpu(tmp_path, precision):
    random = np.random.default_rng(0)
    signals = (random.normal(size=(100, 70, 6)) + random.normal(0, 2, (100, 1, 6))).astype(np.float32)
    settings = replace(TRAINING, steps=40, learning_rate=0.02, precision=precision)
    pairs = [Pair(signal, 2 * signal[:, ::-1]) for signal in signals]
    result, retrieval = train_embedding(tmp_path / "model.safetensors", pairs, Partner.SOUND, settings)
    assert retrieval.frame > 3 * retrieval.frame_chance
    tower = load_embedding(result.weights).movement
    np.testing.assert_allclose(tower.embed(signals[0]), tower.to("cuda").embed(signals[0]), atol=0.01)


def test_whisper_agrees_with_the_cpu(monkeypatch):
    monkeypatch.setattr("vmg.speech.whisper._WORDLESS", 1)  # so that the decoder runs on what is not quite speech
    samples, whisper = babble(2).samples[0, ::3], Whisper(provide=lambda name, build: build().to("cuda"))
    expected = Whisper().features(samples)[-1]
    assert (whisper.features(samples)[-1].cpu() - expected).norm() < 0.01 * expected.norm()
    text, times = whisper.transcribe(samples)
    assert len(text) == len(times) > 0 and 0 <= times.min() <= times.max() <= len(samples) / 16000


def test_the_language_model_sees_a_picture():
    red = Pictures("red", lambda: np.full((1, 64, 64, 3), (255, 0, 0), np.uint8))
    reply, _ = LanguageModel(SMALLEST, device="cuda").reply("What colour is this picture?", red, 12)
    assert "red" in reply.lower()
