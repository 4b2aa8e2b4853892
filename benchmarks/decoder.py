"""ReferenceDecoder beside plain decoding with the real SD VAE, untrained and after the small training run.

    VMG_TEST_DATA=FOLDER python -m benchmarks.decoder [--keep FOLDER] [--pictures FOLDER]

Each clip gives 13 frames in a row, scaled down whole. The first and the last are the references, and the 11 between
are scored. Training sees neither those frames and their surroundings, nor any of the held-out clips. A signer's clips
make one row, so that their number does not outweigh the other people.
"""

import argparse
import hashlib
import tempfile
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import torch

from vmg.decoder.clips import clips_in
from vmg.decoder.decode import Decoder
from vmg.decoder.defaults import SMALL, SMALL_TRAINING
from vmg.decoder.fit import train_decoder
from vmg.decoder.network import Injector, load_injector
from vmg.decoder.vae import STRIDE, Features, Vae, load_vae
from vmg.files import replacing
from vmg.library.clip import Clip
from vmg.media.colour import rgb_bytes
from vmg.media.decode import Reader, resized
from vmg.media.encode import write_png
from vmg.metrics.frames import ArrayFrames
from vmg.metrics.ghosting import ghosting
from vmg.metrics.networks import VGG, Networks
from vmg.metrics.perceptual import lpips_distances
from vmg.metrics.pixels import Pair, psnr, squared_errors
from vmg.metrics.subject import Subject

from .shared import HELD_OUT, data, sample

PIXELS, MORE_PIXELS = 144 * 256, 256 * 448
SPAN = 12  # frames from one reference to the other
GAP = slice(SPAN + 1, 2 * SPAN)  # among a case's frames
MIDDLE = SPAN // 2  # among the frames from one reference to the other
NOISE = 0.2  # added to a latent, in its own standard deviations, to stand in for a generator's error

Scores = dict[str, list[float]]


class KeepingVae(Vae):
    """The real VAE, with every result kept in a folder."""

    def __init__(self, vae: Vae, folder: Path) -> None:
        super().__init__(vae.network)
        self._vae, self._folder = vae, folder

    def encode(self, images: torch.Tensor) -> torch.Tensor:
        return torch.cat([self._kept(self._vae.encode, image) for image in images.split(1)])

    def decode(self, latents: torch.Tensor) -> torch.Tensor:
        return torch.cat([self.decode_tapped(latent)[0] for latent in latents.split(1)])

    def encode_tapped(self, image: torch.Tensor) -> tuple[torch.Tensor, Features]:
        return self._kept(self._vae.encode_tapped, image)

    def decode_tapped(self, latent: torch.Tensor) -> tuple[torch.Tensor, Features]:
        return self._kept(self._vae.decode_tapped, latent)

    def _kept(self, step: Callable[[torch.Tensor], Any], given: torch.Tensor) -> Any:
        file = self._folder / f"{step.__name__}-{hashlib.sha256(given.cpu().numpy().tobytes()).hexdigest()[:24]}.pt"
        if not file.exists():
            with replacing(file) as partial:
                torch.save(step(given), partial)
        return torch.load(file, weights_only=True)


@dataclass(frozen=True)
class Case:
    """A window of a clip, with as many real frames again on each side for the ghosting score."""

    clip: Clip
    first: int
    frames: np.ndarray
    poses: np.ndarray

    @classmethod
    def of(cls, clip: Clip, pixels: int = PIXELS) -> "Case":
        """The window in which the person moves more than in three quarters of the others."""
        starts = [start for shot in clip.shots for start in shot[SPAN : -2 * SPAN - 1]]
        first = sorted(starts, key=lambda start: clip.motion[start : start + SPAN + 1].mean())[3 * len(starts) // 4]
        format, span = clip.video.format, range(first - SPAN, first + 2 * SPAN + 1)
        small = format.within(pixels)
        width, height = (STRIDE * round(side / STRIDE) for side in (small.width, small.height))
        with Reader(clip.video) as reader:
            frames = np.stack([resized(format.colour.to_rgb(reader[frame]), width, height) for frame in span])
        return cls(clip, first, frames, clip.poses[span] * (width / format.width, height / format.height, 1))

    @property
    def truth(self) -> torch.Tensor:
        return torch.from_numpy(self.frames[SPAN:-SPAN]) / 255

    def elsewhere(self) -> Clip:
        """The clip without these frames."""
        start, stop = self.first - SPAN, self.first + 2 * SPAN + 1
        parts = [(range(s.start, min(s.stop, start)), range(max(s.start, stop), s.stop)) for s in self.clip.shots]
        return replace(self.clip, shots=tuple(part for pair in parts for part in pair if part))

    def ghosts(self, gap: np.ndarray) -> float:
        frames = self.frames.copy()
        frames[GAP] = gap
        subject = Subject(ArrayFrames(frames, float(self.clip.video.format.fps)), self.poses)
        return float(np.nanmax(ghosting(subject)[GAP]))

    def psnrs(self, frames: slice, results: list[np.ndarray]) -> tuple[list[float], list[float]]:
        """Of each result for these frames: over the picture, and in the person's box."""
        real = ArrayFrames(self.frames[frames])
        whole, box = (
            [psnr(squared_errors(Pair(real, ArrayFrames(each), subject))[:, 0]).mean() for each in results]
            for subject in (None, Subject(real, self.poses[frames]))
        )
        return whole, box

    def lpips(self, gap: np.ndarray, networks: Networks) -> float:
        """On the frames 2 and 6 from the nearer reference."""
        pair = Pair(ArrayFrames(self.frames[GAP][1::4]), ArrayFrames(gap[1::4]))
        return float(lpips_distances([pair], networks).mean())


def decodings(vae: Vae, injector: Injector, latents: torch.Tensor, ends: torch.Tensor) -> list[np.ndarray]:
    """Plain, untrained and trained, for latents in the middle of the gap."""
    before = (SPAN + 1 - len(latents)) // 2
    ours = (Decoder(vae, each).decode(latents, ends, [-before, SPAN - before]) for each in (None, injector))
    return [rgb_bytes(frames) for frames in (vae.decode(latents), *ours)]


def whole_gap(case: Case, vae: Vae, injector: Injector, networks: Networks, pictures: Path | None) -> Scores:
    ends, real = case.truth[[0, -1]], case.frames[GAP]
    results = decodings(vae, injector, vae.encode(case.truth[1:-1]), ends)
    if pictures:
        rows = [np.hstack([each[frame] for each in (real, *results)]) for frame in (1, MIDDLE - 1)]
        write_png(pictures / f"{case.clip.video.path.stem}.png", np.vstack(rows))
    fade = rgb_bytes(torch.lerp(*ends, torch.arange(1, SPAN).view(-1, 1, 1, 1) / SPAN))
    return dict(zip(("PSNR", "PSNR in the box"), case.psnrs(GAP, results), strict=True)) | {
        "LPIPS": [case.lpips(each, networks) for each in results],
        "ghosting, then of real frames and a cross-fade": [case.ghosts(each) for each in (*results, real, fade)],
    }


def middle_frame(name: str, case: Case, vae: Vae, injector: Injector, noise: float, pictures: Path | None) -> Scores:
    """The frame that is 6 from both references."""
    latent = vae.encode(case.truth[MIDDLE, None])
    latent += noise * latent.std() * torch.randn(latent.shape, generator=torch.Generator().manual_seed(0))
    results, frame = decodings(vae, injector, latent, case.truth[[0, -1]]), slice(SPAN + MIDDLE, SPAN + MIDDLE + 1)
    if pictures:
        write_png(pictures / f"{case.clip.video.path.stem} {name}.png", np.dstack([case.frames[frame], *results])[0])
    return dict(zip((f"{name}, PSNR", f"{name}, PSNR in the box"), case.psnrs(frame, results), strict=True))


def mean(rows: Sequence[Scores]) -> Scores:
    return {name: np.mean([row[name] for row in rows], 0).tolist() for name in rows[0]}


def show(title: str, scores: Scores) -> None:
    print(title)
    for name, (plain, *others) in scores.items():
        rest = (f"{each - plain:+.2f}" if "PSNR" in name else f"{each:.3f}" for each in others)
        print(f"  {name}: {plain:.3f}", *rest, flush=True)


def people() -> dict[str, list[Clip]]:
    clips = clips_in([sample("dancer"), sample("pianist"), data("footage")])[0]
    signers = {folder.name: clips_in([folder])[0] for folder in sorted(data("footage").glob("signs/*"))}
    return {clip.video.path.stem: [clip] for clip in clips} | signers


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--keep", type=Path, help="keep the VAE's results (8 GB) and the weights here, for another run")
    parser.add_argument("--pictures", type=Path, help="write real, plain, untrained and trained frames side by side")
    args = parser.parse_args()
    cases = {name: [*map(Case.of, clips)] for name, clips in people().items()}
    held_out = [name for name in cases if name in HELD_OUT or name.startswith("signer")]
    lessons = [case.elsewhere() for name in cases if name not in held_out for case in cases[name]]
    with tempfile.TemporaryDirectory() as temporary:
        folder = args.keep or Path(temporary)
        vae, settings = KeepingVae(load_vae(), folder), replace(SMALL_TRAINING, cpu=True)
        run = train_decoder(folder / "decoder.safetensors", lessons, SMALL, settings, vae=lambda _: vae)
        print(*run.history, "Each line has plain decoding, then the untrained decoder, then the trained.", sep="\n")
        lpips, models, table = Networks().load(VGG), (vae, load_injector(run.weights)), {}
        for name, group in cases.items():
            table[name] = (
                mean([whole_gap(case, *models, Networks(provide=lambda *_: lpips), args.pictures) for case in group])
                | middle_frame("noisy", group[0], *models, NOISE, args.pictures)
                | middle_frame("larger", Case.of(group[0].clip, MORE_PIXELS), *models, 0, args.pictures)
            )
            show(name, table[name])
    show("held-out people", mean([table[name] for name in held_out]))
    show("all people", mean([*table.values()]))


if __name__ == "__main__":
    main()
