"""The search and its rules. A rule node adds its rule to those that it is given, so rules combine in a chain."""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import folder_paths
from comfy_api.latest import io

from ..vmg import defaults
from .host import GraphSocket, HostProgress, PathSocket, RulesSocket, schema, view

if TYPE_CHECKING:
    from ..vmg.graph.graph import MotionGraph
    from ..vmg.search.path import MotionPath
    from ..vmg.search.rules.rule import Rule
    from ..vmg.search.series import Series


def weight(name: str, tooltip: str, advanced: bool = False) -> io.Float.Input:
    return io.Float.Input(name, default=1.0, min=0.0, max=10.0, step=0.1, tooltip=tooltip, advanced=advanced)


def rule_schema(node: type, display_name: str, inputs: list[io.Input]) -> io.Schema:
    earlier = RulesSocket.Input("rules", optional=True, tooltip="Other rules to follow as well.")
    outputs = [RulesSocket.Output("rules", tooltip="For Rule Search, or another rule.")]
    return schema(node, display_name, inputs=[*inputs, earlier], outputs=outputs)


def seed_input() -> io.Int.Input:
    fixed, tooltip = io.ControlAfterGenerate.fixed, "Another number gives another take."
    return io.Int.Input("seed", default=0, min=0, max=2**64 - 1, control_after_generate=fixed, tooltip=tooltip)


def path_outputs(lists: bool = False) -> list[io.Output]:
    return [
        PathSocket.Output("path", tooltip="Which moment of the footage each frame shows.", is_output_list=lists),
        io.String.Output("report", tooltip="The same as JSON, with the cues and transitions.", is_output_list=lists),
        io.String.Output("summary", tooltip="What plays when, each jump, and any notes.", is_output_list=lists),
    ]


def path_results(node: type, paths: list["MotionPath"], rules: Sequence["Rule"], lists: bool = False) -> io.NodeOutput:
    """For `path_outputs`, with a timeline of each path."""
    from ..vmg.views.timeline import timeline_view

    reports = [path.report() for path in paths]
    shown = ((path, timeline_view(path, report, rules)) for path, report in zip(paths, reports, strict=True))
    outputs: list[list[Any]] = [paths, [json.dumps(report) for report in reports], [path.describe() for path in paths]]
    return io.NodeOutput(*(output if lists else output[0] for output in outputs), ui=view(node, *shown))


class RuleSearch(io.ComfyNode):
    """Finds the way through the graph that best follows the rules. With no rule, it extends the footage."""

    @classmethod
    def define_schema(cls) -> io.Schema:
        return schema(
            cls,
            "Rule Search",
            inputs=[
                GraphSocket.Input("graph", tooltip="From Build Motion Graph."),
                RulesSocket.Input("rules", optional=True, tooltip="What the result should follow."),
                io.Float.Input(
                    "seconds",
                    default=0.0,
                    min=0.0,
                    max=defaults.MAX_SECONDS,
                    tooltip=f"The result's length. 0 takes the sound's, or what the actions and keyframes need, "
                    f"or else {defaults.SECONDS:g} s.",
                ),
                io.Boolean.Input("loop", default=False, tooltip="Make the last frame lead into the first."),
                seed_input(),
                io.Float.Input(
                    "min_shot",
                    default=defaults.MIN_SHOT,
                    min=0.0,
                    max=30.0,
                    step=0.1,
                    advanced=True,
                    tooltip="The least time between two transitions, in seconds.",
                ),
                weight("repetition", "How much to avoid footage that was already shown.", advanced=True),
                weight("smoothness", "How much to avoid jumps, and hard ones most.", advanced=True),
                io.Int.Input(
                    "takes",
                    default=1,
                    min=1,
                    max=defaults.MAX_TAKES,
                    tooltip="How many different results to make. The nodes that follow run once for each.",
                ),
                io.Float.Input(
                    "stretch",
                    default=defaults.STRETCH,
                    min=0.0,
                    max=defaults.MAX_STRETCH,
                    step=0.01,
                    advanced=True,
                    tooltip="The way to a keyframe or a timed action may be this share longer or shorter than its "
                    "time, and is retimed to fit.",
                ),
                io.Combo.Input(
                    "solver",
                    defaults.SolverName,
                    default=defaults.SolverName.DP,
                    advanced=True,
                    tooltip="dp plans seconds ahead and follows the rules best. beam decides as a live search must, "
                    "seeing only the look-ahead. Loops, and the way to a cue, are always planned.",
                ),
                io.Float.Input(
                    "look_ahead",
                    default=defaults.LOOK_AHEAD,
                    min=0.0,
                    max=5.0,
                    step=0.1,
                    advanced=True,
                    tooltip="How many seconds the beam search sees beyond the frame that it decides.",
                ),
                io.String.Input(
                    "series",
                    default="",
                    advanced=True,
                    tooltip="Give a name to make a long video in parts. Each part goes on from the one before.",
                ),
                io.Int.Input(
                    "part",
                    default=1,
                    min=1,
                    max=1_000_000,
                    control_after_generate=io.ControlAfterGenerate.fixed,
                    advanced=True,
                    tooltip="Which part of the series to make. Set its control to increment, and queue several.",
                ),
                io.String.Input(
                    "bans",
                    default="",
                    optional=True,
                    tooltip="Jumps and footage to keep out, such as: 20.4>31; 12-15. "
                    "A click on a jump in the timeline adds it.",
                ),
                io.String.Input(
                    "keyframes",
                    default="",
                    optional=True,
                    tooltip="The result's time = the footage's, such as: 0=3.2; 4=17.5. "
                    "A click on a shot in the timeline pins its frame.",
                ),
            ],
            outputs=path_outputs(lists=True),
        )

    @classmethod
    def fingerprint_inputs(cls, series: str | None = "", part: int | None = 1, **others: object) -> object:
        if series is None or part is None:  # linked, so the part before is not known yet
            return float("nan")
        return not series or _series(series).state(part - 1)

    @classmethod
    def execute(
        cls,
        graph: "MotionGraph",
        series: str,
        part: int,
        rules: tuple["Rule", ...] = (),
        bans: str = "",
        keyframes: str = "",
        **settings: Any,
    ) -> io.NodeOutput:
        from ..vmg.search.rules.ban import BanRule
        from ..vmg.search.rules.keyframes import KeyframeRule
        from ..vmg.search.search import Request, takes

        if bans.strip():
            rules = (*rules, BanRule.parse(bans))
        if keyframes.strip():
            rules = (*rules, KeyframeRule.parse(keyframes))
        if series:
            after = _series(series).before(part, graph.library)
            settings |= {"after": after, "open_end": True, "seed": settings["seed"] + part - 1}
        paths = list(takes(graph, rules, Request(**settings), HostProgress()))
        if series:
            _series(series).save(part, paths[0])
        return path_results(cls, paths, rules, lists=True)


def _series(name: str) -> "Series":
    from ..vmg.search.series import Series

    return Series(Path(folder_paths.get_user_directory(), "video-motion-graphs"), name)
