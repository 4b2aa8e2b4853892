"""Questions about movement."""

from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import comfy.model_management
import folder_paths
from comfy_api.latest import Input, io, ui

from ..vmg.ask.models import AUTO, NONE, SMALLEST, installed
from ..vmg.ask.questions import Question, read_questions, write_answers
from ..vmg.errors import UserError
from ..vmg.humocon.defaults import MODALITIES
from ..vmg.library.folders import is_video
from . import models
from .folders import choices, fingerprint, located
from .host import HostProgress, LibrarySocket, schema
from .humocon import HUMOCON, checkpoints

if TYPE_CHECKING:
    from ..vmg.ask.answer import Asker
    from ..vmg.ask.clip import MotionClip
    from ..vmg.library.library import Library

LANGUAGE = "vmg_language"  # a folder under the host's `models`, and a key for extra_model_paths.yaml
folder_paths.add_model_folder_path(LANGUAGE, str(Path(folder_paths.models_dir, LANGUAGE)))
AnswersSocket = io.Custom("VMG_ANSWERS")

_CONNECTED = "(the connected input)"
_ROWS = 200  # of a table on a node


def language_folders() -> list[Path]:
    return [Path(folder) for folder in folder_paths.get_folder_paths(LANGUAGE)]


def language_models() -> list[str]:
    return list(dict.fromkeys([SMALLEST, *installed(language_folders())]))


def _model_input() -> io.Input:
    tooltip = (
        f"Looks at 8 key frames, for what is not measured. {AUTO} takes the best in models/{LANGUAGE} that the "
        "device holds, or else downloads a 1 GB one when it is first needed."
    )
    return io.Combo.Input("model", [AUTO, NONE, *language_models()], tooltip=tooltip)


def _answering_inputs() -> list[io.Input]:
    return [
        _model_input(),
        io.Combo.Input(
            "checkpoint", [NONE, *checkpoints()], tooltip="A trained HuMoCon, which then gives every answer."
        ),
        io.Combo.Input("modality", list(MODALITIES), advanced=True, tooltip="What HuMoCon reads."),
        io.Int.Input("person", default=0, min=0, max=6, advanced=True, tooltip="0 is the most prominent person."),
    ]


def _asker(model: str, checkpoint: str = NONE, modality: str = "auto") -> "Asker":
    from ..vmg.ask.answer import Asker

    weights = None if checkpoint == NONE else models.weights_file(HUMOCON, checkpoint)
    device = comfy.model_management.get_torch_device()
    return Asker(str(model), weights, modality, language_folders(), device, models.provide, HostProgress())


def _weights(checkpoint: str | None) -> list[Path]:
    return [models.weights_file(HUMOCON, checkpoint)] if checkpoint and checkpoint != NONE else []


def _is_clip(path: Path) -> bool:
    return is_video(path) or (path.suffix.lower() in (".bvh", ".npy") and not path.name.startswith("."))


class HuMoConQA(io.ComfyNode):
    """Answers questions about the movement in a video, a library or a motion file, with the evidence."""

    @classmethod
    def define_schema(cls) -> io.Schema:
        files = [name for name in choices(_is_clip) if not name.endswith("/")]
        return schema(
            cls,
            "HuMoCon QA",
            is_output_node=True,
            inputs=[
                io.Combo.Input(
                    "file",
                    [_CONNECTED, *files],
                    tooltip="A video, BVH or HumanML3D .npy file in the input folder, used in place of the inputs.",
                ),
                io.String.Input(
                    "question", default="What does the person do first?", multiline=True, tooltip="One a line."
                ),
                *_answering_inputs(),
                io.Video.Input("video", optional=True, tooltip="Used when no file is chosen."),
                LibrarySocket.Input("library", optional=True, tooltip="Used in place of the video input."),
            ],
            outputs=[
                io.String.Output("answer", tooltip="One line for each question."),
                io.String.Output("evidence", tooltip="The times and frames that each answer rests on."),
                io.Image.Output("frames", tooltip="Up to 8 of those frames for each question."),
            ],
        )

    @classmethod
    def validate_inputs(cls, file: str | None) -> bool | str:
        try:
            cls.fingerprint_inputs(file)
        except UserError as error:
            return str(error)
        return True

    @classmethod
    def fingerprint_inputs(cls, file: str | None, checkpoint: str | None = NONE, **others: object) -> object:
        if file is None:  # linked, so not known yet
            return float("nan")
        return fingerprint([*([] if file == _CONNECTED else [located(file)]), *_weights(checkpoint)])

    @classmethod
    def execute(
        cls, file: str, question: str, model: str, checkpoint: str, modality: str, person: int, **linked: Any
    ) -> io.NodeOutput:
        from ..vmg.ask.evidence import evidence_frames, place
        from ..vmg.limits import checked_items
        from ..vmg.typed import plain
        from .convert import from_rgb

        questions = checked_items([line.strip() for line in plain(question).splitlines() if line.strip()], "questions")
        clip, asker = _clip(file, person, **linked), _asker(model, checkpoint, modality)
        answers = [asker.ask(clip, each) for each in questions or [""]]
        places = [[f"{place(clip, span)}: {span[2]}" for span in answer.spans] for answer in answers]
        frames = from_rgb([frame for answer in answers[:12] for frame in evidence_frames(clip, answer, asker.progress)])
        rows = [[q, a.text, "; ".join(p), a.source] for q, a, p in zip(questions, answers, places, strict=True)]
        table = {"head": ["question", "answer", "evidence", "from"], "rows": rows}
        evidence = "\n\n".join("\n".join([q, *p]) for q, p in zip(questions, places, strict=True))
        shown = ui.PreviewImage(frames, cls=cls).as_dict() | {"vmg_table": [table]}
        return io.NodeOutput("\n".join(answer.text for answer in answers), evidence, frames, ui=shown)


def _clip(file: str, person: int, video: Input.Video | None = None, library: "Library | None" = None) -> "MotionClip":
    from ..vmg.ask.clip import library_clip, open_clip
    from .convert import to_source

    if file != _CONNECTED:
        return open_clip(located(file), person, HostProgress())
    if library is not None:
        return library_clip(library)
    if video is None:
        raise UserError("There is nothing to ask about. Choose a file, or connect a video or a library.")
    return open_clip(to_source(video, HostProgress()), person, HostProgress())


class AnswerQuestions(io.ComfyNode):
    """Answers every question of a set, saves the answers in the output folder, and hands them to Metrics."""

    @classmethod
    def define_schema(cls) -> io.Schema:
        tooltip = "JSON Lines or CSV of clip, question, answer and type, or BABEL-QA's or ActivityNet-QA's own file."
        return schema(
            cls,
            "Answer a Question Set",
            is_output_node=True,
            inputs=[
                io.String.Input("questions", default="questions.jsonl", tooltip=f"In the input folder: {tooltip}"),
                io.String.Input("clips", default="", tooltip="The folder of its clips, if they are not beside it."),
                io.String.Input("split", default="", tooltip="Only this part of the set, such as test."),
                *_answering_inputs(),
            ],
            outputs=[AnswersSocket.Output("answers", tooltip="The questions with their predictions, for Metrics.")],
        )

    @classmethod
    def fingerprint_inputs(cls, **inputs: Any) -> object:
        return float("nan")  # any clip may have changed, and what was measured in the others is cached

    @classmethod
    def execute(
        cls, questions: str, clips: str, split: str, model: str, checkpoint: str, modality: str, person: int
    ) -> io.NodeOutput:
        from ..vmg.ask.batch import answer_all, summary

        def locate(question: Question) -> Path:
            return replace(question, clip=question.clip and located(str(question.clip))).clip_file()

        asked = read_questions(located(questions), split.strip(), located(clips) if clips.strip() else None)
        answered = answer_all(asked, _asker(model, checkpoint, modality), person, locate)
        folder, name, counter, *_ = folder_paths.get_save_image_path("answers", folder_paths.get_output_directory())
        write_answers(file := Path(folder, f"{name}_{counter:05}_.jsonl"), answered)
        rows = [[each.question, each.answer, each.prediction] for each in answered[:_ROWS]]
        table = {"head": ["question", "answer", "prediction"], "rows": rows}
        shown = {"text": [f"{summary(answered)} Saved as {file.name}."], "vmg_table": [table]}
        return io.NodeOutput(tuple(answered), ui=shown)


class NameSegments(io.ComfyNode):
    """Names the footage's segments by what the person does in them, for the action and text rules."""

    @classmethod
    def define_schema(cls) -> io.Schema:
        return schema(
            cls,
            "Name Segments Automatically",
            is_output_node=True,
            inputs=[LibrarySocket.Input("library", tooltip="From Load Video Library."), _model_input()],
            outputs=[
                LibrarySocket.Output("library", tooltip="The footage with these names added to any of your own."),
                io.String.Output("names", tooltip="As Name Actions takes them, so that you can correct them there."),
            ],
        )

    @classmethod
    def execute(cls, library: "Library", model: str) -> io.NodeOutput:
        from ..vmg.ask.naming import as_names, name_segments

        names = as_names(name_segments(library, _asker(model)))
        return io.NodeOutput(replace(library, names=f"{library.names}\n{names}"), names, ui=ui.PreviewText(names))


NODES: list[type[io.ComfyNode]] = [HuMoConQA, AnswerQuestions, NameSegments]
