"""Answering questions with a trained HuMoCon."""

from collections.abc import Collection
from functools import lru_cache
from pathlib import Path
from typing import cast

import torch

from ..ask.clip import KEY_FRAMES, MotionClip
from ..errors import UserError
from ..files import file_state
from ..metrics.networks import Provider
from ..progress import Progress, silent
from .language import Wording, language_folder
from .network import Network, Seen
from .store import Stored

_LONG = float(KEY_FRAMES)  # seconds, beyond which key frames are over a second apart
_WELL_SEEN = 0.85  # of the landmarks over the clip; legs out of view leave 0.76


def choose(possible: Collection[str], seconds: float, reliable: bool) -> str:
    """Section 9.3: good motion for a long clip, video for a short one without it, and both in between."""
    if seconds > _LONG:
        order = ("motion", "both", "video") if reliable else ("both", "video", "motion")
    else:
        order = ("both", "motion", "video") if reliable else ("video", "both", "motion")
    return next(modality for modality in order if modality in possible)


class HuMoCon:
    """A host that manages the memory of models gives `provide`."""

    def __init__(self, path: Path, progress: Progress = silent, provide: Provider | None = None) -> None:
        if not path.is_file():
            raise UserError(f"There is no HuMoCon checkpoint {path}. Train one, or answer without.")
        self._name, self._key = path.name, f"HuMoCon {path.absolute()} {file_state(path)}"
        stored = _described(path, self._key)
        folder = language_folder(stored.language.model, path, progress)
        if stored.language.layers and not stored.description["words"]:
            raise UserError(f"{path.name} has not learnt to speak yet. Run its instruction stage first.")
        self._wording = _wording(folder, stored.language)
        self.modalities: list[str] = stored.description["modalities"]  # those that it was taught to read

        def build() -> Network:
            return Stored.read(path).network(folder)

        if provide:
            self._network = cast(Network, provide(self._key, build))
        else:
            self._network = build().to("cuda" if torch.cuda.is_available() else "cpu")

    def encode(self, clip: MotionClip, modality: str = "auto", progress: Progress = silent) -> Seen:
        """The result is remembered, so a second question about a clip repeats no work."""
        kept = _kept(self._key, clip.key, modality)
        if not kept:
            chosen, encoders = self._modality(clip, modality, progress), self._network.encoders
            motion, detail = None, None
            if chosen != "video":
                motion, detail = encoders.motion_concepts(clip.features(progress), progress)
            video = None if chosen == "motion" else encoders.video_concepts(clip, progress)
            kept.append(Seen(motion, video, clip.duration, detail if self._network.language.detail else None))
        return kept[0]

    def _modality(self, clip: MotionClip, wanted: str, progress: Progress) -> str:
        possible = [name for name in self.modalities if clip.reels or name == "motion"]
        if not possible or wanted not in ("auto", *possible):
            raise UserError(
                f"{self._name} cannot answer about {clip.name}{'' if wanted == 'auto' else f' from {wanted}'}: it was "
                f"trained on {', '.join(self.modalities)}{'' if clip.reels else ', and a motion file has no video'}. "
                "Choose another modality or checkpoint."
            )
        if wanted != "auto" or len(possible) == 1:
            return possible[0] if wanted == "auto" else wanted
        if (track := clip.track(progress)) is None:
            return "video"
        return choose(possible, clip.duration, bool(track.seen.mean() >= _WELL_SEEN))

    @torch.no_grad()
    def answer(self, seen: Seen, question: str, progress: Progress = silent) -> str:
        network, wording = self._network, self._wording
        inputs = torch.cat([network.prefix(wording.opening, seen), network.embedded(wording.prompt(question))])
        return wording.text(network.continued(inputs, wording.end, progress))


_wording = lru_cache(2)(Wording)


@lru_cache(8)
def _described(path: Path, key: str) -> Stored:
    return Stored(path, {}, Stored.read(path).description)


@lru_cache(256)
def _kept(checkpoint: str, clip: str, modality: str) -> list[Seen]:
    return []
