"""HuMoCon's training stages. Each writes a checkpoint from which the next starts."""

import hashlib
import os
from collections.abc import Callable, Sequence
from dataclasses import asdict, replace
from pathlib import Path

import numpy as np
import torch

from .. import assets
from ..errors import UserError
from ..files import check_writable, digest
from ..progress import Progress, counted, silent
from ..training import checkpoint
from ..training.settings import OnReport, Result, Settings
from ..training.trainer import split, train
from .defaults import PRESETS, Objective, Shape
from .findings import Findings, findings
from .folders import Notes, recordings
from .grounding import Captioned, GroundingTask
from .language import Wording, language_folder
from .lessons import encoded
from .network import Network
from .pieces import read_pieces
from .pretraining import PretrainingTask
from .store import KIND, VERSION, Stored
from .texts import read_texts, whole_clips
from .tuning import Lesson, TuningTask

_VIT = "vit-base-patch16-224.safetensors"


def train_encoders(
    output: Path,
    sources: Sequence[Path],
    preset: str,
    objective: Objective,
    settings: Settings,
    note: Notes,
    progress: Progress = silent,
    on_report: OnReport | None = None,
) -> tuple[Result, Findings]:
    """The findings are of the held-out pieces, or of all if none is held out."""
    check_writable(output, sources)
    pieces = read_pieces([clip for source in sources for clip in recordings(source)], note, progress)
    filmed = any(piece.footage for piece in pieces)
    vit = assets.require(_VIT, progress) if filmed and PRESETS[preset].shape == Shape() else None
    tasks: list[PretrainingTask] = []

    def build() -> PretrainingTask:
        tasks.append(PretrainingTask(pieces, preset, objective, vit))
        return tasks[0]

    result = train(build, output, settings, progress, on_report)
    held_out = [piece for bundle in split(tasks[0].examples, settings.validation, settings.seed)[1] for piece in bundle]
    if not held_out:
        note("Nothing was held out, so the codes and retrieval are measured on the training clips.")
    return result, findings(tasks[0], held_out or pieces, progress)


def train_language(
    output: Path,
    start: Stored,
    stage: str,
    sources: Sequence[Path],
    settings: Settings,
    note: Notes,
    progress: Progress = silent,
    on_report: OnReport | None = None,
    *,
    model: str = "",
    track: bool = True,
    allow: Callable[[Path], Path] = Path,
) -> Result:
    """`stage` is translation, which may name a language `model`, or instruction or format, which train LoRA."""
    check_writable(output, [start.path, *sources])
    before, translating = start.description, stage == "translation"
    fresh = translating and "language" not in before
    language = PRESETS[before["preset"]].language if fresh else start.language
    if model and model != language.model:
        if not fresh:
            raise UserError(f"{start.path.name} is tied to {language.model}. Start from the encoders to use {model}.")
        language = replace(language, model=model)
    texts = read_texts(sources, note, allow)
    folder = language_folder(language.model, output, progress)
    wording = Wording(folder, language)
    device = "cuda" if torch.cuda.is_available() and not settings.cpu else "cpu"
    grounding, spans = translating and bool(language.layers), whole_clips(texts)
    clips = list(spans if grounding else texts)
    seen, data = encoded(start.encoders().to(device), clips, track, language.detail, note, progress)
    lessons, captioned = [], []
    for clip, found in counted(seen.items(), "Reading the texts", len(seen), progress):
        if grounding:
            captions = [wording.answer(text)[:-1] or [wording.end] for *_, text in spans[clip]]
            captioned.append(Captioned(found, np.array([span[:2] for span in spans[clip]]), captions))
        else:
            lessons.append(
                Lesson(found, [(wording.prompt(asked), wording.answer(told)) for asked, told in texts[clip]])
            )
    said = {word for lesson in lessons for _, answer in lesson.exchanges for word in answer}
    words = sorted(said) if language.layers else []
    taught = {found.modality for found in seen.values()} | {*before.get("modalities", ())}
    description = {
        "version": VERSION,
        **{name: before[name] for name in ("preset", "shape", "video")},
        "language": asdict(language),
        "lora": not translating or before.get("lora", False),
        "modalities": sorted(taught | ({"motion", "video"} if "both" in taught else set())),
    }
    identity = {
        "stage": stage,
        "data": hashlib.sha256(repr((data, texts)).encode()).hexdigest(),
        "start": digest(start.path, progress),
    }
    networks: list[Network] = []

    def build() -> TuningTask | GroundingTask:
        begin = Stored.read(start.path)  # again, since tensors that a host made in inference mode cannot be trained
        if fresh:
            network = Network(begin.encoders(), language, folder, words, lora=False)
        else:
            network = begin.network(folder, words, lora=not translating)
        for name, parameter in network.speaker.named_parameters():
            parameter.requires_grad_("lora_" in name and not translating)
        # A language model that is cut short is too weak to teach the translation layers all that it will need.
        network.translations.requires_grad_(translating or bool(language.layers))
        networks.append(network)
        if grounding:
            network.requires_grad_(False).translations.requires_grad_(True)
            return GroundingTask(network, captioned, description | identity)
        return TuningTask(network, wording.opening, lessons, description | identity)

    result = train(build, output, settings, progress, on_report)
    if os.environ.get("RANK", "0") == "0":  # the trainer wrote only what it changed
        checkpoint.write(output, KIND, networks[0].own_state(), description | {"words": networks[0].words})
    return result
