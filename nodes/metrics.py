"""Scoring results."""

import math
from typing import TYPE_CHECKING, Any

import comfy.model_management
from comfy_api.latest import Input, io, ui

from ..vmg.metrics.names import MEASURES
from .host import HostProgress, PathSocket, schema
from .models import provide

if TYPE_CHECKING:
    from ..vmg.metrics.frames import Frames
    from ..vmg.search.path import MotionPath

_NUMBERS = ("psnr", "movie", "lpips", "fvd", "beat_score", "variety", "hidden_seams")
_FOOTAGE = [io.Video, io.Image]


class Metrics(io.ComfyNode):
    """Scores a video against the real one, or by its path and music. Lists of videos are sets, for FVD."""

    @classmethod
    def define_schema(cls) -> io.Schema:
        return schema(
            cls,
            "Metrics",
            inputs=[
                io.MultiType.Input("generated", _FOOTAGE, tooltip="The video, or frames, to score."),
                io.MultiType.Input("real", _FOOTAGE, optional=True, tooltip="The truth: PSNR, MOVIE, LPIPS and FVD."),
                PathSocket.Input("path", optional=True, tooltip="What made the video: seams, variety and its music."),
                io.Audio.Input("audio", optional=True, tooltip="The music for the beat score, if not the path's."),
                io.Boolean.Input("person_box", default=False, tooltip="Compare only the box around the person."),
                io.String.Input("measures", default=", ".join(MEASURES), advanced=True, tooltip="Which to take."),
                io.Float.Input(
                    "fps", default=25.0, min=1.0, max=240.0, advanced=True, tooltip="The rate of IMAGE inputs."
                ),
            ],
            outputs=[
                io.String.Output("json", tooltip="Every score, and why any is unavailable."),
                io.Image.Output("plot", tooltip="The scores frame by frame, with the transitions marked."),
                *(io.Float.Output(name, tooltip=f"The {name} score; NaN if unavailable.") for name in _NUMBERS),
            ],
            is_input_list=True,
            is_output_node=True,
        )

    @classmethod
    def execute(cls, generated: list[Any], real: list[Any] | None = None, **lists: list[Any]) -> io.NodeOutput:
        from ..vmg.metrics.networks import Networks
        from ..vmg.metrics.plot import plot
        from ..vmg.metrics.score import Request, score
        from .convert import from_rgb, to_sound

        given = {name: values[0] for name, values in lists.items()}
        path: MotionPath | None = given.get("path")
        request = Request(
            _frames(generated, given["fps"]),
            _frames(real or [], given["fps"]),
            path.library.clips if path else (),
            path.report() if path else None,
            to_sound(given["audio"]) if "audio" in given else path.sound if path else None,
            given["measures"].replace(",", " ").lower().split(),
            given["person_box"],
        )
        scores = score(request, Networks(comfy.model_management.get_torch_device(), provide), HostProgress())
        picture, numbers = from_rgb([plot(scores)]), (scores.numbers.get(name, math.nan) for name in _NUMBERS)
        shown = ui.PreviewImage(picture, cls=cls).as_dict() | ui.PreviewText(scores.describe()).as_dict()
        return io.NodeOutput(scores.to_json(), picture, *numbers, ui=shown)


def _frames(videos: list[Any], fps: float) -> list["Frames"]:
    from ..vmg.metrics.frames import ArrayFrames, FileFrames
    from .convert import to_source

    return [
        FileFrames(to_source(video, HostProgress()))
        if isinstance(video, Input.Video)
        else ArrayFrames(video.cpu(), fps)
        for video in videos
    ]
