"""The full-size HMInterp on random weights: 14 frames at 768², with the pack's defaults and without its savings.

Time and memory need a GPU. The arithmetic is counted on any machine.
"""

import time
from collections.abc import Callable
from dataclasses import replace
from typing import Any

import torch
from diffusers import AutoencoderKL
from torch.utils.flop_counter import FlopCounterMode

from vmg.decoder.vae import Vae
from vmg.hminterp.defaults import CONTEXT, GAP, GENERATED, REAL, RELEASE, WINDOW, Sampling
from vmg.hminterp.network import HMInterp
from vmg.hminterp.sampler import passes, sample

_SIDE = 768
_PLAIN = Sampling(denoise=1)
_RUNS = {  # the authors' inference runs in float32
    "20 steps from noise, float32": (_PLAIN, torch.float32),
    "20 steps from noise, float16": (_PLAIN, torch.float16),
    "defaults: 8 steps from the morph, float16": (Sampling(), torch.float16),
    "the same with guidance 1": (replace(Sampling(), guidance=1), torch.float16),
}


def main() -> None:
    print("The paper: 50.7 s and 39.2 GB on an A100. Targets: under 12 GB, and twice the speed of 20 steps.")
    _arithmetic()
    if not torch.cuda.is_available():
        print("There is no GPU, so time and memory are not measured.")
        return
    print(torch.cuda.get_device_name())
    times = []
    for name, (sampling, dtype) in _RUNS.items():
        try:
            seconds, peak = measure(sampling, dtype)
        except torch.OutOfMemoryError:
            print(f"{name}: out of memory")
            continue
        times.append(seconds)
        print(f"{name}: {seconds:.1f} s ({times[0] / seconds:.1f}× the first), {peak / 1e9:.1f} GB")


@torch.inference_mode()
def measure(sampling: Sampling, dtype: torch.dtype) -> tuple[float, int]:
    """Seconds to encode, denoise and plainly decode one window; and the most bytes in use, the weights included."""
    network, vae = _networks("cuda", dtype)
    frames = torch.rand(WINDOW, _SIDE, _SIDE, 3)

    def window(sampling: Sampling) -> None:
        start = torch.zeros(1, WINDOW, 4, _SIDE // 8, _SIDE // 8)
        known = slice(None) if sampling.denoise < 1 else REAL
        start[0, known] = vae.encode(frames[known]).cpu()
        pictures = frames.movedim(-1, 1)[None]
        inputs = start, start[:, REAL], pictures[:, CONTEXT - 1], pictures[:, GENERATED]
        vae.decode(sample(network, *inputs, sampling, torch.Generator())[0, CONTEXT - 1 : 1 - CONTEXT]).cpu()

    window(replace(sampling, steps=1))
    torch.cuda.reset_peak_memory_stats()
    began = time.perf_counter()
    window(sampling)
    return time.perf_counter() - began, torch.cuda.max_memory_allocated()


def _networks(device: str, dtype: torch.dtype) -> tuple[HMInterp, Vae]:
    blocks = ("DownEncoderBlock2D",) * 4, ("UpDecoderBlock2D",) * 4
    with torch.device(device):
        return HMInterp(RELEASE).eval().to(dtype), Vae(AutoencoderKL(3, 3, *blocks, (128, 256, 512, 512), 2)).to(dtype)


@torch.no_grad()
def _arithmetic() -> None:
    network, vae = _networks("meta", torch.float16)
    latents = torch.zeros(1, WINDOW, 4, _SIDE // 8, _SIDE // 8, device="meta")
    pictures, counter, totals = latents.new_zeros(1, GAP, 3, _SIDE, _SIDE), FlopCounterMode(display=False), []

    def counted(action: Callable[..., Any], *arguments: object) -> Any:
        with counter:
            result = action(*arguments)
        totals.append(counter.get_total_flops() / 1e12)
        return result

    given = counted(network.conditions, latents[:, REAL], pictures[:, 0], pictures)
    for conditions in (given, network.unconditioned(latents[:, REAL])):
        counted(network, latents, torch.tensor(0), conditions)
    counted(vae.decode, counted(vae.encode, pictures[:, 0].movedim(1, -1)))
    once, guided, unguided, encoding, decoding = totals
    for name, (sampling, _) in list(_RUNS.items())[1:]:
        coding = encoding * (WINDOW if sampling.denoise < 1 else len(REAL)) + decoding * (GAP + 2)
        each = (guided + unguided) / 2 if sampling.guidance > 1 else guided
        print(f"{name}: {once + coding + each * passes(sampling):.0f} TFLOP")


if __name__ == "__main__":
    main()
