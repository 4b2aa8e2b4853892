"""A result as frames, masks and poses for other nodes, and before another background."""

from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from comfy_api.latest import Input, InputImpl, io

from ..vmg.errors import UserError
from .host import HostProgress, KeypointSocket, PathSocket, schema

if TYPE_CHECKING:
    from ..vmg.search.path import MotionPath
    from ..vmg.transitions.backdrop import Backdrop


def _path_input() -> io.Input:
    return PathSocket.Input("path", tooltip="From HMInterp VFI.")


def _draft_input() -> io.Input:
    return io.Boolean.Input("draft", default=False, tooltip="A small, quick preview.")


def _video(path: "MotionPath", backdrop: "Backdrop | None", draft: bool) -> io.NodeOutput:
    from ..vmg.library.scratch import Scratch
    from ..vmg.transitions.backdrop import render_before

    file = Scratch.new(".mp4")
    render_before(path, backdrop, Path(file), draft, HostProgress())
    return io.NodeOutput(InputImpl.VideoFromFile(file))


class ResultFrames(io.ComfyNode):
    """A range of the result as images, with the person's mask and pose in each, for upscalers and restyling."""

    @classmethod
    def define_schema(cls) -> io.Schema:
        number = {"min": 0, "max": 10_000_000}
        return schema(
            cls,
            "Result Frames",
            inputs=[
                _path_input(),
                io.Int.Input("first_frame", default=0, **number, tooltip="The result's frames count from 0."),
                io.Int.Input("frames", default=81, **number, tooltip="How many, at most. 0 takes all the rest."),
            ],
            outputs=[
                io.Image.Output("images", tooltip="The frames that Render Video would write."),
                io.Mask.Output("masks", tooltip="1 on the person, with a soft edge."),
                KeypointSocket.Output("keypoints", tooltip="The pose in each frame, as OpenPose."),
                io.Audio.Output("audio", tooltip="The sound of this range, if the result has any."),
                io.Float.Output("fps", tooltip="For Create Video."),
                io.Int.Output("total_frames", tooltip="In the whole result."),
            ],
        )

    @classmethod
    def execute(cls, path: "MotionPath", first_frame: int, frames: int) -> io.NodeOutput:
        import torch

        from ..vmg.transitions.excerpt import frame_range, masked_frames, sound_during
        from ..vmg.transitions.keypoints import openpose_frames
        from .convert import from_sound, spare_memory

        part, format = frame_range(path, first_frame, frames), path.library.format
        each = format.width * format.height * 4 * 4  # bytes: three colours and a mask, as floats
        if len(part) > (most := spare_memory() // each):
            raise UserError(
                f"{len(part)} frames at {format.width}×{format.height} need {len(part) * each / 1e9:.1f} GB as images, "
                f"and there is room for {most}. Ask for fewer frames, and move first_frame on from run to run. "
                "Render Video, Render Mask and Replace Background take a result of any length."
            )
        images, masks = (torch.empty(len(part), format.height, format.width, *depth) for depth in ((3,), ()))
        for index, (rgb, mask) in enumerate(masked_frames(path, part, HostProgress())):
            images[index], masks[index] = torch.from_numpy(rgb) / 255, torch.from_numpy(mask) / 255
        sound = sound_during(path, part)
        audio = from_sound(sound) if sound else None
        return io.NodeOutput(images, masks, openpose_frames(path, part), audio, path.library.fps, len(path))


class RenderMask(io.ComfyNode):
    """Streams the person's mask into a video, white on black, that matches Render Video's frame for frame."""

    @classmethod
    def define_schema(cls) -> io.Schema:
        outputs = [io.Video.Output("video", tooltip="For Save Video, and then as a track matte in a video editor.")]
        return schema(cls, "Render Mask", inputs=[_path_input(), _draft_input()], outputs=outputs)

    @classmethod
    def execute(cls, path: "MotionPath", draft: bool) -> io.NodeOutput:
        return _video(path, None, draft)


class ReplaceBackground(io.ComfyNode):
    """Renders the result before another background, with its sound. Memory does not grow with the length."""

    @classmethod
    def define_schema(cls) -> io.Schema:
        return schema(
            cls,
            "Replace Background",
            inputs=[
                _path_input(),
                io.Combo.Input("backdrop", ["studio", "green"], tooltip="Used when no background is connected."),
                _draft_input(),
                io.MultiType.Input(
                    "background",
                    [io.Image, io.Video],
                    optional=True,
                    tooltip="A picture or a video. It is cropped to fill the frame, and repeats if it is short.",
                ),
            ],
            outputs=[io.Video.Output("video", tooltip="For Save Video.")],
        )

    @classmethod
    def execute(cls, path: "MotionPath", backdrop: str, draft: bool, background: Any = None) -> io.NodeOutput:
        from ..vmg.transitions.backdrop import footage, green, images, studio
        from .convert import to_source

        if isinstance(background, Input.Video):
            return _video(path, partial(footage, to_source(background, HostProgress())), draft)
        if background is not None:
            return _video(path, partial(images, background.cpu()), draft)
        return _video(path, green if backdrop == "green" else studio, draft)


NODES: list[type[io.ComfyNode]] = [ResultFrames, RenderMask, ReplaceBackground]
