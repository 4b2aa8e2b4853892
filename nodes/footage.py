"""From footage to a motion graph."""

from typing import TYPE_CHECKING, Any

from comfy_api.latest import Input, InputImpl, io

from ..vmg import defaults
from ..vmg.errors import UserError
from ..vmg.library.folders import is_video, video_files
from ..vmg.library.scratch import scratch_edition
from .folders import choices, fingerprint, located
from .host import GraphSocket, HostProgress, KeypointSocket, LibrarySocket, schema, view

if TYPE_CHECKING:
    from ..vmg.library.library import Library

_CONNECTED = "(the video input)"


class Sample(io.ComfyNode):
    """A minute of a dancer (fourMs Lab, University of Oslo, GPL-3.0-or-later; 3 MB on first use) and a beat track."""

    @classmethod
    def define_schema(cls) -> io.Schema:
        return schema(
            cls,
            "Sample Dancer and Beat",
            inputs=[
                io.Float.Input("seconds", default=45.0, min=1, max=3600, tooltip="The beat track's length."),
                io.Float.Input("bpm", default=defaults.BPM, min=40, max=240, tooltip="Its beats per minute."),
            ],
            outputs=[io.Video.Output("video", tooltip="The dancer."), io.Audio.Output("audio", tooltip="The track.")],
        )

    @classmethod
    def execute(cls, seconds: float, bpm: float) -> io.NodeOutput:
        from ..vmg.assets import require
        from ..vmg.sample import beat_track
        from .convert import from_sound

        dancer = InputImpl.VideoFromFile(str(require("dancer.avi", HostProgress())))
        return io.NodeOutput(dancer, from_sound(beat_track(seconds, bpm)))


class LoadVideoLibrary(io.ComfyNode):
    """Follows one person through a video or a folder of videos. Each file is analysed once, and cached."""

    @classmethod
    def define_schema(cls) -> io.Schema:
        trim = {"default": 0.0, "min": 0.0, "max": 86400.0, "step": 0.1}
        return schema(
            cls,
            "Load Video Library",
            inputs=[
                io.Combo.Input(
                    "footage",
                    [_CONNECTED, *choices(is_video)],
                    tooltip="A video or a folder in ComfyUI's input folder, used in place of the video input.",
                ),
                io.Float.Input("trim_start", **trim, tooltip="Seconds to leave out at the start of each clip."),
                io.Float.Input("trim_end", **trim, tooltip="Seconds to leave out at the end of each clip."),
                io.Int.Input(
                    "person",
                    default=0,
                    min=0,
                    max=6,
                    advanced=True,
                    tooltip="0 follows the most prominent person; 1, 2, ... count from the left.",
                ),
                io.Video.Input("video", optional=True, tooltip="Used when no footage is chosen."),
                KeypointSocket.Input(
                    "keypoints",
                    optional=True,
                    tooltip="From SDPose or DWPose, found in this same video. "
                    "They replace the built-in tracking, for cartoons and hard footage.",
                ),
            ],
            outputs=[
                LibrarySocket.Output("library", tooltip="The analysed footage."),
                io.String.Output("summary", tooltip="What is usable, and what was left out."),
            ],
        )

    @classmethod
    def validate_inputs(cls, footage: str | None) -> bool | str:
        try:
            cls.fingerprint_inputs(footage)
        except UserError as error:
            return str(error)
        return True

    @classmethod
    def fingerprint_inputs(cls, footage: str | None, **others: object) -> object:
        if footage is None:  # linked, so the file is not known yet; an unchanged one comes from the cache
            return float("nan")
        return scratch_edition(), footage == _CONNECTED or fingerprint(video_files(located(footage)))

    @classmethod
    def execute(
        cls,
        footage: str,
        trim_start: float,
        trim_end: float,
        person: int,
        video: Input.Video | None = None,
        keypoints: Any = None,
    ) -> io.NodeOutput:
        from ..vmg.library.load import load_library
        from ..vmg.views.footage import library_view
        from .convert import to_source

        progress = HostProgress()
        if footage == _CONNECTED and video is None:
            raise UserError("Choose a video or a folder as the footage, or connect the video input.")
        source = to_source(video, progress) if footage == _CONNECTED else located(footage)
        library = load_library([source], trim_start, trim_end, person, progress, keypoints)
        return io.NodeOutput(library, library.describe(), ui=view(cls, (library, library_view(library))))


class BuildMotionGraph(io.ComfyNode):
    """Finds the moments that look alike enough to jump between."""

    @classmethod
    def define_schema(cls) -> io.Schema:
        return schema(
            cls,
            "Build Motion Graph",
            inputs=[
                LibrarySocket.Input("library", tooltip="From Load Video Library."),
                io.Float.Input(
                    "strictness",
                    default=defaults.STRICTNESS,
                    min=0.0,
                    max=1.0,
                    step=0.05,
                    tooltip="Higher gives cleaner seams; lower gives more freedom.",
                ),
            ],
            outputs=[
                GraphSocket.Output("graph", tooltip="The frames, and the jumps between them."),
                io.String.Output("summary", tooltip="How well the footage connects."),
            ],
        )

    @classmethod
    def execute(cls, library: "Library", strictness: float) -> io.NodeOutput:
        from ..vmg.graph.graph import build_graph
        from ..vmg.views.connections import graph_view

        graph = build_graph(library, strictness, HostProgress())
        return io.NodeOutput(
            graph, f"{library.describe()}\n{graph.describe()}", ui=view(cls, (graph, graph_view(graph)))
        )
