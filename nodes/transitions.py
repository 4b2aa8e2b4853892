"""From a path to a video."""

from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from comfy_api.latest import InputImpl, io

from ..vmg.defaults import EngineName, GuideMethod
from . import models
from .diffusion_model import diffusion_inputs, with_diffusion
from .exchange_interp import InterpSocket, with_interp_model
from .folders import fingerprint
from .host import HostProgress, KeypointSocket, PathSocket, schema

if TYPE_CHECKING:
    from ..vmg.search.path import MotionPath

_BUILT_IN = "(built in)"


class PoseInterp(io.ComfyNode):
    """Gives each transition a skeleton to follow."""

    @classmethod
    def define_schema(cls) -> io.Schema:
        return schema(
            cls,
            "Pose Interp",
            inputs=[
                PathSocket.Input("path", tooltip="From Rule Search."),
                io.Combo.Input(
                    "method",
                    GuideMethod,
                    default=GuideMethod.FOOTAGE,
                    tooltip="footage eases from the real movement after the jump's start into that before its end. "
                    "linear, cubic and diffusion (the Motion Diffusion Model) see only the poses outside the jump.",
                ),
                io.Combo.Input(
                    "weights",
                    [_BUILT_IN, *models.trained(models.MDM)],
                    advanced=True,
                    tooltip="For diffusion: the pack's own model, or one that you have trained.",
                ),
            ],
            outputs=[
                PathSocket.Output("path", tooltip="The path with its guides."),
                KeypointSocket.Output("keypoints", tooltip="The pose in every frame of the result, as OpenPose."),
                io.Image.Output("skeletons", tooltip="One picture for each transition, its poses from blue to orange."),
            ],
        )

    @classmethod
    def fingerprint_inputs(cls, weights: str | None, **others: object) -> object:
        return weights in (None, _BUILT_IN) or fingerprint([models.weights_file(models.MDM, weights)])

    @classmethod
    def execute(cls, path: "MotionPath", method: str, weights: str) -> io.NodeOutput:
        from ..vmg.transitions.guide import with_guides
        from ..vmg.transitions.keypoints import guide_pictures, openpose_frames
        from .convert import from_rgb

        file = None if weights == _BUILT_IN else models.weights_file(models.MDM, weights)
        path = with_guides(path, GuideMethod(method), file, HostProgress())
        return io.NodeOutput(path, openpose_frames(path), from_rgb(guide_pictures(path)))


class HMInterpVFI(io.ComfyNode):
    """Chooses what draws the transitions: the morph, RIFE or FILM, or for hard jumps the diffusion model."""

    @classmethod
    def define_schema(cls) -> io.Schema:
        return schema(
            cls,
            "HMInterp VFI",
            inputs=[
                PathSocket.Input("path", tooltip="From Pose Interp."),
                io.Combo.Input(
                    "engine",
                    EngineName,
                    default=EngineName.MORPH,
                    tooltip="morph hides the jumps. cross-fade and cut show where they are, for comparison.",
                ),
                InterpSocket.Input(
                    "interp_model",
                    optional=True,
                    tooltip="RIFE or FILM, from Load Frame Interpolation Model. It draws in place of the engine.",
                ),
                *diffusion_inputs(),
            ],
            outputs=[PathSocket.Output("path", tooltip="The path with its transitions. With a model, decode it next.")],
        )

    @classmethod
    def execute(
        cls,
        path: "MotionPath",
        engine: str,
        interp_model: Any = None,
        model: models.Managed | None = None,
        **sampling: Any,
    ) -> io.NodeOutput:
        from ..vmg.transitions.render import ENGINES

        path, shown = replace(path, engine=ENGINES[EngineName(engine)]), None
        undrawn = path
        if interp_model is not None:
            path = with_interp_model(path, interp_model)
        if model is not None:
            diffused, shown = with_diffusion(undrawn, model, **sampling)
            both = zip(diffused.transitions, path.transitions, strict=True)
            path = replace(path, transitions=tuple(other if t.latents is None else t for t, other in both))
        return io.NodeOutput(path, ui=shown)


class RenderVideo(io.ComfyNode):
    """Streams the path into a video file, with its sound. Memory does not grow with the length."""

    @classmethod
    def define_schema(cls) -> io.Schema:
        return schema(
            cls,
            "Render Video",
            inputs=[
                PathSocket.Input("path", tooltip="From HMInterp VFI."),
                io.Boolean.Input("draft", default=False, tooltip="A small, quick preview of the same path."),
            ],
            outputs=[io.Video.Output("video", tooltip="For Save Video.")],
        )

    @classmethod
    def execute(cls, path: "MotionPath", draft: bool) -> io.NodeOutput:
        from ..vmg.library.scratch import Scratch
        from ..vmg.transitions.render import render

        file = Scratch.new(".mp4")
        render(path, Path(file), draft, HostProgress())
        return io.NodeOutput(InputImpl.VideoFromFile(file))
