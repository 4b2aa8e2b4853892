"""Training, as output nodes that a headless workflow can run."""

from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import comfy.model_management
import folder_paths
from comfy_api.latest import io, ui

from ..vmg.embedding.defaults import TRAINING, Partner
from ..vmg.mdm.defaults import FINE_TUNING, SHIPPED
from ..vmg.training.settings import PRECISIONS, Result, Settings
from . import models
from .actions import tags_fingerprint
from .folders import fingerprint, located
from .host import HostProgress, LibrarySocket, schema

if TYPE_CHECKING:
    from ..vmg.library.library import Library

EMBEDDINGS = "vmg_embeddings"  # a folder under the host's `models`, and a key for extra_model_paths.yaml
folder_paths.add_model_folder_path(EMBEDDINGS, str(Path(folder_paths.models_dir, EMBEDDINGS)))


def settings_inputs(defaults: Settings) -> list[io.Input]:
    """Named like the fields of `Settings`."""
    rate = {"min": 1e-8, "max": 1.0, "step": 1e-5, "round": False}
    return [
        io.Int.Input("steps", default=defaults.steps, min=1, max=10**7, tooltip="Optimiser steps."),
        io.Int.Input("batch_size", default=defaults.batch_size, min=1, max=65536, tooltip="Samples in one pass."),
        io.Float.Input("learning_rate", default=defaults.learning_rate, **rate, tooltip="At its peak."),
        io.Int.Input("accumulation", default=1, min=1, max=4096, advanced=True, tooltip="Passes in one step."),
        io.Combo.Input(
            "precision", list(PRECISIONS), default=defaults.precision, advanced=True, tooltip="Mixed precision."
        ),
        io.Int.Input(
            "seed", default=0, min=0, max=2**31, control_after_generate=False, advanced=True, tooltip="Of the batches."
        ),
        io.Boolean.Input("restart", default=False, advanced=True, tooltip="Ignore an earlier run's checkpoint."),
    ]


class TrainMotionDiffusion(io.ComfyNode):
    """Trains Pose Interp's diffusion model on your footage or BVH files. A cancelled run resumes when queued again."""

    @classmethod
    def define_schema(cls) -> io.Schema:
        return schema(
            cls,
            "Train Motion Diffusion",
            inputs=[
                LibrarySocket.Input("library", optional=True, tooltip="Footage to learn from."),
                io.String.Input("mocap", default="", tooltip="A BVH file or a folder of them, in the input folder."),
                io.String.Input("name", default="my-motion", tooltip=f"The file to write in models/{models.MDM}."),
                io.Boolean.Input("fine_tune", default=True, tooltip="Start from the pack's own model."),
                *settings_inputs(FINE_TUNING),
            ],
            outputs=[io.Image.Output("loss", tooltip="The training and validation losses.")],
            is_output_node=True,
        )

    @classmethod
    def fingerprint_inputs(cls, mocap: str | None, **others: object) -> object:
        from ..vmg.mocap.bvh import find_bvh

        return fingerprint(find_bvh(_mocap(mocap or "")))

    @classmethod
    def execute(
        cls, mocap: str, name: str, fine_tune: bool, library: "Library | None" = None, **chosen: Any
    ) -> io.NodeOutput:
        from ..vmg.mdm.fit import shots, train_mdm
        from ..vmg.training.preview import loss_picture

        progress = HostProgress()
        result = train_mdm(
            models.new_weights_file(models.MDM, name),
            _mocap(mocap),
            shots(library) if library else (),
            SHIPPED if fine_tune else None,
            settings_from(FINE_TUNING, chosen),
            progress,
            lambda history: progress.show(loss_picture(history)),
        )
        return finished(cls, result)


class TrainEmbedding(io.ComfyNode):
    """Learns which movement goes with the footage's own sound or tags, for Embedding Rule. A cancelled run resumes."""

    @classmethod
    def define_schema(cls) -> io.Schema:
        return schema(
            cls,
            "Train Embedding",
            inputs=[
                LibrarySocket.Input("library", tooltip="Footage to learn from. Minutes of it are better than seconds."),
                io.Combo.Input("learn", Partner, default=Partner.SOUND, tooltip="What to pair the movement with."),
                io.String.Input("name", default="my-embedding", tooltip=f"The file to write in models/{EMBEDDINGS}."),
                *settings_inputs(TRAINING),
            ],
            outputs=[io.Image.Output("loss", tooltip="The training and validation losses.")],
            is_output_node=True,
        )

    @classmethod
    def fingerprint_inputs(cls, **inputs: object) -> object:
        return tags_fingerprint()

    @classmethod
    def execute(cls, library: "Library", learn: str, name: str, **chosen: Any) -> io.NodeOutput:
        from ..vmg.embedding.fit import train_embedding
        from ..vmg.embedding.pairs import pairs_of
        from ..vmg.training.preview import loss_picture

        progress = HostProgress()
        result, retrieval = train_embedding(
            models.new_weights_file(EMBEDDINGS, name),
            pairs_of([library], Partner(learn), progress),
            Partner(learn),
            settings_from(TRAINING, chosen),
            progress,
            lambda history: progress.show(loss_picture(history)),
        )
        return finished(cls, result, retrieval)


def settings_from(defaults: Settings, chosen: dict[str, Any]) -> Settings:
    return replace(defaults, cpu=comfy.model_management.get_torch_device().type == "cpu", **chosen)


def finished(node: type[io.ComfyNode], result: Result, *remarks: object) -> io.NodeOutput:
    from ..vmg.training.preview import loss_picture
    from .convert import from_rgb

    picture, text = from_rgb([loss_picture(result.history)]), "\n".join(map(str, (result.history[-1], *remarks)))
    return io.NodeOutput(picture, ui=ui.PreviewImage(picture, cls=node).as_dict() | ui.PreviewText(text).as_dict())


def _mocap(name: str) -> list[Path]:
    return [located(name)] if name.strip() else []
