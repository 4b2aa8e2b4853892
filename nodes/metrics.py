"""Scoring results."""

import json
import math
from typing import TYPE_CHECKING, Any

import comfy.model_management
from comfy_api.latest import Input, io, ui

from ..vmg.ask.judge import ENDPOINT, PROTOCOLS
from ..vmg.ask.models import AUTO, NONE
from ..vmg.errors import UserError
from ..vmg.metrics.names import MEASURES
from .host import HostProgress, PathSocket, schema
from .models import provide
from .questions import AnswersSocket, language_folders, language_models

if TYPE_CHECKING:
    from ..vmg.ask.scoring import Marks
    from ..vmg.metrics.frames import Frames
    from ..vmg.metrics.scores import Scores
    from ..vmg.search.path import MotionPath

_NUMBERS = ("psnr", "movie", "lpips", "fvd", "beat_score", "variety", "hidden_seams", "lip_sync")
_MARKS = ("exact_match", "judge_accuracy")
_FOOTAGE = [io.Video, io.Image]


class Metrics(io.ComfyNode):
    """Scores a video against the real one or by its path and sound, and the answers to a question set."""

    @classmethod
    def define_schema(cls) -> io.Schema:
        return schema(
            cls,
            "Metrics",
            inputs=[
                io.MultiType.Input(
                    "generated", _FOOTAGE, optional=True, tooltip="The video or frames; a list is a set."
                ),
                io.MultiType.Input("real", _FOOTAGE, optional=True, tooltip="The truth: PSNR, MOVIE, LPIPS and FVD."),
                PathSocket.Input("path", optional=True, tooltip="What made the video: seams, variety and its music."),
                io.Audio.Input(
                    "audio", optional=True, tooltip="For the beat and lip scores, if not the path's or the video's own."
                ),
                io.Boolean.Input("person_box", default=False, tooltip="Compare only the box around the person."),
                io.String.Input("measures", default=", ".join(MEASURES), advanced=True, tooltip="Which to take."),
                io.Float.Input(
                    "fps", default=25.0, min=1.0, max=240.0, advanced=True, tooltip="The rate of IMAGE inputs."
                ),
                AnswersSocket.Input("answers", optional=True, tooltip="From Answer a Question Set, to score by type."),
                io.Combo.Input(
                    "judge",
                    [NONE, *PROTOCOLS],
                    optional=True,
                    advanced=True,
                    tooltip="Have a language model mark the answers too: 0, 0.5 or 1, or else yes or no with 0 to 5.",
                ),
                io.Combo.Input(
                    "judge_model",
                    [AUTO, ENDPOINT, *language_models()],
                    optional=True,
                    advanced=True,
                    tooltip=f"A local model, or {ENDPOINT} for the server that VMG_JUDGE_URL names.",
                ),
            ],
            outputs=[
                io.String.Output("json", tooltip="Every score, and why any is unavailable."),
                io.Image.Output("plot", tooltip="The scores frame by frame, with the transitions marked."),
                *(io.Float.Output(name, tooltip=f"The {name} score; NaN if unavailable.") for name in _NUMBERS),
                *(io.Float.Output(name, tooltip=f"The answers' {name}; NaN if unavailable.") for name in _MARKS),
            ],
            is_input_list=True,
            is_output_node=True,
        )

    @classmethod
    def execute(
        cls, generated: list[Any] | None = None, real: list[Any] | None = None, **lists: list[Any]
    ) -> io.NodeOutput:
        import numpy as np

        from ..vmg.metrics.plot import plot
        from .convert import from_rgb

        given = {name: values[0] for name, values in lists.items()}
        if not generated and "answers" not in given:
            raise UserError("Metrics has nothing to score. Connect a video to generated, or answers.")
        marks = _marks(given) if "answers" in given else None
        scores = _scores(generated, real or [], given) if generated else None
        picture = from_rgb([plot(scores) if scores else np.zeros((64, 64, 3), np.uint8)])
        numbers = (scores.numbers if scores else {}) | (marks.overall if marks else {})
        text, shown, tables = marks.to_json() if marks else "", {}, [marks.table()] if marks else []
        if scores:
            both = marks and json.dumps(json.loads(scores.to_json()) | {"answers": marks.content()})
            text = both or scores.to_json()
            reasons = "\n".join(f"{name}: unavailable. {reason}" for name, reason in scores.unavailable.items())
            shown = ui.PreviewImage(picture, cls=cls).as_dict() | (ui.PreviewText(reasons).as_dict() if reasons else {})
            rows = [[name, f"{round(value, 3):g}"] for name, value in scores.numbers.items()]
            tables.insert(0, {"head": ["measure", "score"], "rows": rows})
        floats = (numbers.get(name, math.nan) for name in (*_NUMBERS, *_MARKS))
        return io.NodeOutput(text, picture, *floats, ui=shown | {"vmg_table": tables})


def _scores(generated: list[Any], real: list[Any], given: dict[str, Any]) -> "Scores":
    from ..vmg.library.clip import Source
    from ..vmg.media.video import probe
    from ..vmg.metrics.networks import Networks
    from ..vmg.metrics.score import Request, score
    from ..vmg.speech.footage import sound_during
    from .convert import to_sound

    path: MotionPath | None = given.get("path")
    generated, measures = _sources(generated), given["measures"].replace(",", " ").lower().split()
    sound = to_sound(given["audio"]) if "audio" in given else path.sound if path else None
    if sound is None and len(generated) == 1 and isinstance(generated[0], Source) and {"beats", "lips"} & {*measures}:
        video = probe(generated[0].path)
        sound = sound_during(video, generated[0].frames(video))
    reference, report = (path.library.clips, path.report()) if path else ((), None)
    made, true = (_frames(sources, given["fps"]) for sources in (generated, _sources(real)))
    request = Request(made, true, reference, report, sound, measures, given["person_box"])
    return score(request, Networks(comfy.model_management.get_torch_device(), provide), HostProgress())


def _marks(given: dict[str, Any]) -> "Marks":
    from ..vmg.ask.judge import local_judge, remote_judge
    from ..vmg.ask.scoring import mark

    protocol, model, progress = given.get("judge", NONE), given.get("judge_model", AUTO), HostProgress()
    if protocol == NONE:
        return mark(given["answers"])
    if protocol not in PROTOCOLS:
        raise UserError(f"There is no judge called {protocol}. Choose {' or '.join(PROTOCOLS)}.")
    if model == ENDPOINT:
        return mark(given["answers"], remote_judge(protocol, progress=progress), progress)
    placing = {"device": comfy.model_management.get_torch_device(), "provide": provide, "progress": progress}
    return mark(given["answers"], local_judge(protocol, str(model), language_folders(), **placing), progress)


def _sources(videos: list[Any]) -> list[Any]:
    from .convert import to_source

    return [to_source(video, HostProgress()) if isinstance(video, Input.Video) else video for video in videos]


def _frames(sources: list[Any], fps: float) -> list["Frames"]:
    from ..vmg.library.clip import Source
    from ..vmg.metrics.frames import ArrayFrames, FileFrames

    return [FileFrames(each) if isinstance(each, Source) else ArrayFrames(each.cpu(), fps) for each in sources]
