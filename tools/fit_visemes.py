"""Fit vmg/lipsync/visemes.safetensors: `python tools/fit_visemes.py WORD_LIST`. It needs the `flite` program.

Four of Flite's voices say random words, in rooms and noise of many kinds, and report when each phone ends.
"""

import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import soxr
import torch
from safetensors.torch import save_file
from scipy import signal
from scipy.io import wavfile

from vmg.lipsync.visemes import VISEMES, WEIGHTS
from vmg.speech.phonetics import Phonetics
from vmg.speech.prosody import FPS, RATE

VOICES = {"slt": 170, "rms": 110, "awb": 110, "kal16": 110}  # and their pitch
COMMON = (
    "the of and to a in is you that it he was for on are with they I my be this have we from or one by but what all"
)
GLIDES = {"ay": ("aa", "ih"), "aw": ("aa", "ow"), "oy": ("ao", "ih"), "ow": ("ow", "uw"), "ey": ("eh", "iy")}
CLASSES = {phone: index for index, phones in enumerate(VISEMES) for phone in phones.split()}
SENTENCES = 160


def say(text: str, voice: str, random: np.random.Generator) -> tuple[np.ndarray, list[str], np.ndarray]:
    """The samples, the phones, and the seconds at which they end."""
    pace, pitch, size = random.uniform((0.7, 0.8, 0.9), (1.1, 1.4, 1.15))
    manner = ["--setf", f"duration_stretch={pace}", "--setf", f"int_f0_target_mean={pitch * VOICES[voice]}"]
    with tempfile.TemporaryDirectory() as folder:
        command = ["flite", "-voice", voice, *manner, "-psdur", "-t", text, "-o", f"{folder}/said.wav"]
        phones, ends = zip(*(p.split(":") for p in subprocess.check_output(command, text=True).split()), strict=True)
        samples = soxr.resample(wavfile.read(f"{folder}/said.wav")[1] / 32768, RATE * size, RATE)
    return samples, list(phones), np.array(ends, float) / size


def recorded(samples: np.ndarray, random: np.random.Generator) -> np.ndarray:
    room = random.normal(size=6000) * np.exp(-np.arange(6000) / random.uniform(200, 1200))
    room *= random.uniform(0, 0.7) / np.linalg.norm(room)
    room[0] = 1
    heard = signal.lfilter([1, random.uniform(-0.8, 0.5)], [1], signal.fftconvolve(samples, room)[: len(samples)])
    noise = signal.lfilter([1], [1, -random.uniform(0, 0.97)], random.normal(size=len(heard)))
    return (heard + noise * heard.std() / noise.std() * 10 ** (-random.uniform(12, 50) / 20)).astype(np.float32)


def labels(rows: int, phones: list[str], ends: np.ndarray) -> list[int]:
    times, starts = np.arange(rows) / FPS, np.r_[0, ends]
    said = np.searchsorted(ends, times).clip(max=len(ends) - 1)
    late = times > 0.35 * starts[said] + 0.65 * ends[said]
    return [CLASSES[GLIDES.get(phones[i], [phones[i]] * 2)[int(half)]] for i, half in zip(said, late, strict=True)]


def main(word_list: Path) -> None:
    words = [word for word in word_list.read_text("utf-8").split() if word.isascii() and word.isalpha()]
    words = [word for word in words if word.islower() and len(word) < 9]
    random, network, features, truth = np.random.default_rng(0), Phonetics(), [], []
    for voice in list(VOICES) * (SENTENCES // len(VOICES)):
        chosen = (random.choice(COMMON.split() if random.random() < 0.45 else words) for _ in range(22))
        samples, phones, ends = say(" ".join(w + "," * (random.random() < 0.08) for w in chosen), voice, random)
        features.append(network.hear(recorded(samples, random)))
        truth += labels(len(features[-1]), phones, ends)
    rows, classes = torch.from_numpy(np.concatenate(features)).float(), torch.tensor(truth)
    mean, spread = rows.mean(0), rows.std(0)
    rows = (rows - mean) / spread
    weight, bias = (torch.zeros(shape, requires_grad=True) for shape in ((len(mean), len(VISEMES)), len(VISEMES)))
    optimiser = torch.optim.LBFGS([weight, bias], max_iter=50, line_search_fn="strong_wolfe")

    def loss() -> torch.Tensor:
        optimiser.zero_grad()
        total = torch.nn.functional.cross_entropy(rows @ weight + bias, classes) + 0.01 * weight.square().sum()
        total.backward()
        return total

    optimiser.step(loss)
    right = ((rows @ weight + bias).argmax(1) == classes).float().mean()
    print(f"{len(rows) / FPS / 60:.0f} minutes of speech; {right:.0%} of its rows are classed correctly")
    save_file({"weight": weight / spread[:, None], "bias": bias - mean / spread @ weight}, WEIGHTS)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
