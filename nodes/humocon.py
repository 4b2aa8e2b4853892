"""Training HuMoCon, and the concepts that it discovers."""

from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, cast

import folder_paths
from comfy_api.latest import io, ui

from ..vmg.errors import UserError
from ..vmg.humocon.defaults import ABLATIONS, PRESETS, Objective
from ..vmg.training.settings import Settings
from . import models
from .folders import fingerprint, located
from .host import HostProgress, LibrarySocket, schema
from .training import finished, settings_from, settings_inputs

if TYPE_CHECKING:
    from ..vmg.humocon.encoders import Encoders
    from ..vmg.library.library import Library

HUMOCON = "vmg_humocon"  # a folder under the host's `models`, and a key for extra_model_paths.yaml
folder_paths.add_model_folder_path(HUMOCON, str(Path(folder_paths.models_dir, HUMOCON)))

_BY_PRESET = ("steps", "batch_size", "learning_rate", "accumulation")


def checkpoints() -> list[str]:
    """Not the weights of a language model that has its folder there."""
    return [name for name in models.trained(HUMOCON) if not (_file(name).parent / "config.json").exists()]


def _file(name: str) -> Path:
    return models.weights_file(HUMOCON, name)


def _named(name: str) -> Path:
    """A text box and not a list, so that a stage can be queued before the one that it starts from has run."""
    file = name.strip().removesuffix(".safetensors") + ".safetensors"
    if file not in checkpoints():
        known = ", ".join(Path(name).stem for name in checkpoints()) or "none yet"
        raise UserError(
            f"There is no {file} in models/{HUMOCON}. Run the stage before this one first (found: {known})."
        )
    return _file(file)


def _data(data: str) -> list[Path]:
    return [located(line) for line in [*filter(str.strip, data.splitlines())] or [""]]


def _trainer_schema(node: type, title: str, stage: str, data: str, about: str, own: list[io.Input]) -> io.Schema:
    """Where the presets differ, a setting of 0 stands for the preset's own."""
    settings: list[Any] = settings_inputs(PRESETS["paper"].settings[stage])
    for setting in (setting for setting in settings if setting.id in _BY_PRESET):
        paper, small = (getattr(preset.settings[stage], setting.id) for preset in PRESETS.values())
        setting.default = setting.min = 0
        setting.tooltip += f" 0 is the preset's: {paper:g} for paper, {small:g} for small."
    return schema(
        node,
        title,
        inputs=[
            io.String.Input("data", default=data, multiline=True, tooltip=f"One a line, in the input folder: {about}"),
            io.String.Input("name", default=f"humocon-{stage}", tooltip=f"The file to write in models/{HUMOCON}."),
            *own,
            *settings,
        ],
        outputs=[io.Image.Output("loss", tooltip="The training and validation losses.")],
        is_output_node=True,
    )


def _start_inputs(start: str) -> list[io.Input]:
    tracking = "Learn from the tracked motion of videos too, and not only from their key frames."
    return [
        io.String.Input("start", default=start, tooltip=f"What the stage before wrote in models/{HUMOCON}."),
        io.Boolean.Input("track", default=True, advanced=True, tooltip=tracking),
    ]


def _settings(preset: str, stage: str, chosen: dict[str, Any]) -> Settings:
    given = {name: value for name, value in chosen.items() if value or name not in _BY_PRESET}
    return settings_from(PRESETS[preset].settings[stage], given)


class _Trainer(io.ComfyNode):
    @classmethod
    def fingerprint_inputs(cls, data: str | None, start: str | None = None, **others: object) -> object:
        folders = [path if path.is_dir() else path.parent for path in _data(data)] if data else []
        files = [file for folder in folders for file in sorted(folder.rglob("*")) if file.is_file()]
        return hash(tuple(fingerprint([*files, *([_named(start)] if start else [])])))

    @classmethod
    def tune(cls, stage: str, data: str, name: str, start: str, track: bool, model: str = "", **chosen: Any) -> Any:
        from ..vmg.humocon.fit import train_language
        from ..vmg.humocon.store import Stored
        from ..vmg.training.preview import loss_picture

        progress, stored, notes = HostProgress(), Stored.read(_named(start)), list[str]()
        result = train_language(
            models.new_weights_file(HUMOCON, name),
            stored,
            stage,
            _data(data),
            _settings(stored.description["preset"], stage, chosen),
            notes.append,
            progress,
            lambda history: progress.show(loss_picture(history)),
            model=model.strip(),
            track=track,
            allow=lambda clip: located(str(clip)),
        )
        return finished(cls, result, *notes[:20])


class TrainHuMoConEncoders(_Trainer):
    """HuMoCon's first stage: discovers concepts in motion and video. A cancelled run resumes when queued again."""

    @classmethod
    def define_schema(cls) -> io.Schema:
        own: list[io.Input] = [io.Combo.Input("preset", list(PRESETS), tooltip="paper needs a large GPU; small a CPU.")]
        for loss in ABLATIONS:
            own.append(io.Boolean.Input(loss, default=True, advanced=True, tooltip=f"Off leaves the {loss} loss out."))
        about = "videos, .bvh or .npy files, or folders of them, such as HumanML3D's."
        return _trainer_schema(cls, "Train HuMoCon Encoders", "encoders", "my-clips/", about, own)

    @classmethod
    def execute(cls, data: str, name: str, preset: str, **chosen: Any) -> io.NodeOutput:
        from ..vmg.humocon.fit import train_encoders
        from ..vmg.training.preview import loss_picture

        progress, notes = HostProgress(), list[str]()
        objective = Objective(**{loss: 0.0 for loss in ABLATIONS if not chosen.pop(loss)})
        result, findings = train_encoders(
            models.new_weights_file(HUMOCON, name),
            _data(data),
            preset,
            objective,
            _settings(preset, "encoders", chosen),
            notes.append,
            progress,
            lambda history: progress.show(loss_picture(history)),
        )
        return finished(cls, result, findings, *notes[:20])


class TrainHuMoConTranslation(_Trainer):
    """HuMoCon's second stage: learns from captions to translate its concepts for a language model."""

    @classmethod
    def define_schema(cls) -> io.Schema:
        model = f"A causal language model's folder in models/{HUMOCON}. Leave it empty for the preset's."
        own = [*_start_inputs("humocon-encoders"), io.String.Input("model", default="", advanced=True, tooltip=model)]
        about = "folders of clips, each with its captions in a .txt of the same name, or HumanML3D's folder."
        return _trainer_schema(cls, "Train HuMoCon Translation", "translation", "my-clips/", about, own)

    @classmethod
    def execute(cls, **inputs: Any) -> io.NodeOutput:
        return cls.tune("translation", **inputs)


class TrainHuMoConInstruction(_Trainer):
    """HuMoCon's third stage: teaches its language model to answer questions, with LoRA."""

    @classmethod
    def define_schema(cls) -> io.Schema:
        short = "The last, short tuning of a finished model, which teaches it a benchmark's form of answer."
        own = [*_start_inputs("humocon-translation"), io.Boolean.Input("answer_format", default=False, tooltip=short)]
        about = "JSON Lines of clip, question and answer, or BABEL-QA's or ActivityNet-QA's question file."
        return _trainer_schema(cls, "Train HuMoCon Instruction", "instruction", "my-clips/questions.jsonl", about, own)

    @classmethod
    def execute(cls, answer_format: bool, **inputs: Any) -> io.NodeOutput:
        return cls.tune("format" if answer_format else "instruction", **inputs)


class HuMoConConcepts(io.ComfyNode):
    """Shows where a trained HuMoCon finds each concept in the footage, and tags those stretches for Action Rule."""

    @classmethod
    def define_schema(cls) -> io.Schema:
        return schema(
            cls,
            "HuMoCon Concepts",
            is_output_node=True,
            inputs=[
                LibrarySocket.Input("library", tooltip="From Load Video Library."),
                io.Combo.Input("checkpoint", checkpoints(), tooltip="From Train HuMoCon Encoders, or a later stage."),
                io.Int.Input("concepts", default=8, min=1, max=32, tooltip="How many to tell apart, at most."),
                io.Float.Input("shortest", default=1.5, min=0.2, max=60, step=0.1, tooltip="Seconds in one stretch."),
            ],
            outputs=[
                LibrarySocket.Output("library", tooltip="The footage, tagged concept12 and so on."),
                io.Image.Output("timeline", tooltip="When each concept occurs, and a picture of it."),
                io.String.Output("tags", tooltip="One stretch a line, as Name Actions takes them."),
            ],
        )

    @classmethod
    def fingerprint_inputs(cls, checkpoint: str | None, **others: object) -> object:
        return checkpoint and fingerprint([_file(checkpoint)])

    @classmethod
    def execute(cls, library: "Library", checkpoint: str, concepts: int, shortest: float) -> io.NodeOutput:
        from ..vmg.ask.clip import library_clip
        from ..vmg.humocon.store import Stored
        from ..vmg.humocon.timeline import find_concepts, tag_lines, timeline
        from .convert import from_rgb

        progress, clip, file = HostProgress(), library_clip(library), _file(checkpoint)
        encoders = models.provide(f"HuMoCon's encoders {fingerprint([file])}", lambda: Stored.read(file).encoders())
        found = find_concepts(cast("Encoders", encoders), clip, concepts, shortest, progress)
        tags, picture = tag_lines(library, found), from_rgb([timeline(clip, found, progress)])
        shown = ui.PreviewImage(picture, cls=cls).as_dict() | ui.PreviewText(tags).as_dict()
        return io.NodeOutput(replace(library, names=f"{tags}\n{library.names}"), picture, tags, ui=shown)


NODES: list[type[io.ComfyNode]] = [
    TrainHuMoConEncoders,
    TrainHuMoConTranslation,
    TrainHuMoConInstruction,
    HuMoConConcepts,
]
