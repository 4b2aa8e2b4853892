"""Training HMInterp, as output nodes that a headless workflow can run."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import comfy.model_management
from comfy_api.latest import io

from ..vmg.hminterp.defaults import MAX_SIZE, PAPER, SIZES, SMALL, TRAINING, Config, Stage
from . import models
from .diffusion_model import FOLDER, LoadHMInterp, weights_file, weights_fingerprint, weights_input
from .folders import fingerprint, located
from .host import HostProgress, LibrarySocket, schema
from .training import finished, settings_from, settings_inputs

if TYPE_CHECKING:
    from ..vmg.library.clip import Clip
    from ..vmg.library.library import Library

_PRESETS = {"paper": PAPER, "small": SMALL}


class TrainHMInterpStage1(io.ComfyNode):
    """Trains HMInterp without poses, from SD 1.5 and AnimateDiff. A cancelled run resumes when queued again."""

    @classmethod
    def define_schema(cls) -> io.Schema:
        inputs = [
            _footage_input(),
            io.Combo.Input(
                "preset", list(_PRESETS), tooltip="small is a toy, begun from nothing, that trains on a CPU."
            ),
            io.Boolean.Input("reference_net", default=True, advanced=True, tooltip="Off for the paper's ablation."),
            io.Boolean.Input("clip", default=True, advanced=True, tooltip="Off for the paper's ablation."),
        ]
        return _schema(cls, "Train HMInterp, Stage 1", Stage.FIRST, "hminterp-stage-1", inputs)

    @classmethod
    def fingerprint_inputs(cls, footage: str | None, **others: object) -> object:
        return _footage_fingerprint(footage)

    @classmethod
    def execute(cls, footage: str, preset: str, reference_net: bool, clip: bool, **chosen: Any) -> io.NodeOutput:
        return _train(
            cls, Stage.FIRST, footage, replace(_PRESETS[preset], reference=reference_net, clip=clip), **chosen
        )


class TrainHMInterpStage2(io.ComfyNode):
    """Teaches a first-stage HMInterp to follow poses, with its image guider frozen. A cancelled run resumes."""

    @classmethod
    def define_schema(cls) -> io.Schema:
        inputs = [_footage_input(), weights_input("start", "The weights that stage 1 wrote.")]
        return _schema(cls, "Train HMInterp, Stage 2", Stage.SECOND, "hminterp-stage-2", inputs)

    @classmethod
    def fingerprint_inputs(cls, footage: str | None, start: str | None, **others: object) -> object:
        return _footage_fingerprint(footage), weights_fingerprint(start)

    @classmethod
    def execute(cls, footage: str, start: str, **chosen: Any) -> io.NodeOutput:
        return _train(cls, Stage.SECOND, footage, weights_file(start), **chosen)


class FineTuneHMInterp(io.ComfyNode):
    """Adapts HMInterp's attention to one person's footage. A cancelled run resumes when queued again."""

    @classmethod
    def define_schema(cls) -> io.Schema:
        inputs = [
            LibrarySocket.Input("library", tooltip="The person's footage."),
            weights_input("start", "The weights to fine-tune. They are not changed."),
        ]
        return _schema(cls, "Fine-tune HMInterp", Stage.PERSON, "my-hminterp", inputs)

    @classmethod
    def fingerprint_inputs(cls, start: str | None, **others: object) -> object:
        return weights_fingerprint(start)

    @classmethod
    def execute(cls, library: "Library", start: str, **chosen: Any) -> io.NodeOutput:
        return _train(cls, Stage.PERSON, library, weights_file(start), **chosen)


def _footage_input() -> io.Input:
    return io.String.Input("footage", default="my-clips/", tooltip="A video or a folder of them, in the input folder.")


def _footage_fingerprint(footage: str | None) -> object:
    from ..vmg.library.folders import video_files

    return footage and fingerprint(video_files(located(footage)))


def _schema(node: type, title: str, stage: Stage, name: str, inputs: list[io.Input]) -> io.Schema:
    sides = f"The side of the crops. 0 is {SIZES[stage]}, or {SMALL.size} for the small model."
    return schema(
        node,
        title,
        inputs=[
            *inputs,
            io.String.Input("name", default=name, tooltip=f"The file to write in models/{FOLDER}."),
            io.Int.Input("resolution", default=0, min=0, max=MAX_SIZE, step=64, advanced=True, tooltip=sides),
            *settings_inputs(TRAINING[stage]),
        ],
        outputs=[io.Image.Output("loss", tooltip="The training and validation losses.")],
        is_output_node=True,
    )


def _train(
    node: type[io.ComfyNode],
    stage: Stage,
    footage: "str | Library",
    start: Config | Path | None,
    name: str,
    resolution: int,
    **chosen: Any,
) -> io.NodeOutput:
    from ..vmg.decoder.clips import clips_in
    from ..vmg.hminterp.fit import train_hminterp
    from ..vmg.training.preview import loss_picture

    progress, notes = HostProgress(), []

    def clips() -> Sequence["Clip"]:
        if not isinstance(footage, str):
            return footage.clips
        found, left_out = clips_in([located(footage)], progress)
        notes.extend(left_out)
        return found

    settings = settings_from(TRAINING[stage], chosen)
    settings = replace(settings, report_every=min(settings.report_every, max(settings.steps // 8, 1)))
    comfy.model_management.unload_all_models()
    result = train_hminterp(
        models.new_weights_file(FOLDER, name),
        clips,
        stage,
        start,
        settings,
        resolution,
        progress,
        lambda history: progress.show(loss_picture(history)),
    )
    return finished(node, result, *notes)


NODES: list[type[io.ComfyNode]] = [LoadHMInterp, TrainHMInterpStage1, TrainHMInterpStage2, FineTuneHMInterp]
