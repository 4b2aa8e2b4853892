"""Transitions out to a video generator, such as Wan, and back in."""

from typing import TYPE_CHECKING, Any

from comfy_api.latest import io
from comfy_execution.graph_utils import ExecutionBlocker

from ..vmg.errors import UserError
from .host import HostProgress, PathSocket, schema

if TYPE_CHECKING:
    import torch

    from ..vmg.search.path import MotionPath
    from ..vmg.transitions.exchange import Slot

ExportSocket = io.Custom("VMG_EXPORT")
Export = tuple[list["MotionPath"], list["Slot"]]
_CLIP_OUTPUTS = [
    (io.Image, "control_video", "For VACE: real frames at both ends, and skeletons in between."),
    (io.Mask, "control_masks", "For VACE: 1 in the frames to generate."),
    (io.Image, "start_image", "For first-and-last-frame nodes: the real frames before the transition."),
    (io.Image, "end_image", "For first-and-last-frame nodes: the real frames after it."),
    (io.Image, "frames", "The whole clip with the transition as it is now, for video-to-video."),
    (io.Int, "width", "The clip's width, a multiple of 64."),
    (io.Int, "height", "The clip's height, a multiple of 64."),
    (io.Int, "length", "The clip's frames, 4n + 1."),
]
_BYTES = 3 * 3 * 4  # for each pixel: the frames, the control video and what comes back, as floats


class ExportTransitions(io.ComfyNode):
    """Gives each transition as a clip around the person. The nodes after it run once for each."""

    @classmethod
    def define_schema(cls) -> io.Schema:
        return schema(
            cls,
            "Export Transitions",
            is_input_list=True,
            inputs=[
                PathSocket.Input("path", tooltip="From Pose Interp."),
                io.Int.Input(
                    "context",
                    default=5,
                    min=1,
                    max=33,
                    step=4,
                    tooltip="Real frames on each side. 1 suits models that take only a first and a last frame.",
                ),
                io.Int.Input(
                    "size",
                    default=640,
                    min=384,
                    max=1536,
                    step=64,
                    tooltip="A clip has about the pixels of a square of this side: 640 for 480p models, 960 for 720p.",
                ),
                io.Int.Input("first", default=1, min=1, max=100_000, tooltip="The first transition to export, from 1."),
                io.Int.Input("count", default=0, min=0, max=100_000, tooltip="How many. 0 takes all the rest."),
            ],
            outputs=[
                ExportSocket.Output("export", tooltip="For Insert Transitions."),
                *(kind.Output(name, tooltip=tooltip, is_output_list=True) for kind, name, tooltip in _CLIP_OUTPUTS),
            ],
        )

    @classmethod
    def execute(
        cls, path: list["MotionPath"], context: list[int], size: list[int], first: list[int], count: list[int]
    ) -> io.NodeOutput:
        from ..vmg.transitions.exchange import slots
        from .convert import spare_memory

        chosen = [slot for take in path for slot in slots(take, context[0], size[0], first[0], count[0])]
        needed = sum(len(slot) * slot.crop.size[0] * slot.crop.size[1] * _BYTES for slot in chosen)
        if needed > (spare := spare_memory()):
            raise UserError(
                f"{len(chosen)} transitions need {needed / 1e9:.1f} GB as images, and there is room for about "
                f"{len(chosen) * spare // needed}. Lower size, or export only some, with first and count."
            )
        progress = HostProgress()
        rows = [_clip_outputs(slot, progress) for slot in chosen] or [[ExecutionBlocker(None)] * len(_CLIP_OUTPUTS)]
        summary = f"{len(chosen)} of {sum(len(take.transitions) for take in path)} transition(s) exported."
        return io.NodeOutput((path, chosen), *map(list, zip(*rows, strict=True)), ui={"text": [summary]})


def _clip_outputs(slot: "Slot", progress: HostProgress) -> list[Any]:
    import torch

    frames, control = (torch.from_numpy(clip) / 255 for clip in slot.clips(progress))
    masks = torch.zeros(len(slot), 1, 1)
    masks[slot.generated] = 1
    ends = frames[: slot.before], frames[-slot.after :]
    return [control, masks.expand(frames.shape[:3]), *ends, frames, *slot.crop.size, len(slot)]


class InsertTransitions(io.ComfyNode):
    """Puts generated clips back into the path: the person only, at full resolution and in the footage's colours."""

    @classmethod
    def define_schema(cls) -> io.Schema:
        return schema(
            cls,
            "Insert Transitions",
            is_input_list=True,
            inputs=[
                ExportSocket.Input("export", tooltip="From Export Transitions."),
                io.Image.Input("images", lazy=True, tooltip="Each transition's whole clip, as from VAE Decode."),
            ],
            outputs=[PathSocket.Output("path", tooltip="For Render Video.", is_output_list=True)],
        )

    @classmethod
    def check_lazy_status(cls, export: list[Export], images: object = None) -> list[str]:
        """A result without a jump loads no generator."""
        return ["images"] if export[0][1] else []

    @classmethod
    def execute(cls, export: list[Export], images: list["torch.Tensor"]) -> io.NodeOutput:
        from ..vmg.transitions.exchange import inserted

        paths, chosen = export[0]
        clips = [clip.cpu() for clip in images] if chosen else []
        return io.NodeOutput(inserted(paths, chosen, clips, HostProgress()))


NODES: list[type[io.ComfyNode]] = [ExportTransitions, InsertTransitions]
