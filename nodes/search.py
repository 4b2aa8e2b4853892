"""The search and its rules. A rule node adds its rule to those that it is given, so rules combine in a chain."""

import json
from typing import TYPE_CHECKING, Any

from comfy_api.latest import io

from ..vmg import defaults
from .host import GraphSocket, HostProgress, PathSocket, RulesSocket, schema

if TYPE_CHECKING:
    from ..vmg.graph.graph import MotionGraph
    from ..vmg.search.rules.rule import Rule


def weight(name: str, tooltip: str, advanced: bool = False) -> io.Float.Input:
    return io.Float.Input(name, default=1.0, min=0.0, max=10.0, step=0.1, tooltip=tooltip, advanced=advanced)


def rule_schema(node: type, display_name: str, inputs: list[io.Input]) -> io.Schema:
    earlier = RulesSocket.Input("rules", optional=True, tooltip="Other rules to follow as well.")
    outputs = [RulesSocket.Output("rules", tooltip="For Rule Search, or another rule.")]
    return schema(node, display_name, inputs=[*inputs, earlier], outputs=outputs)


class MusicRule(io.ComfyNode):
    """Dance to a song. The result takes its length and its sound."""

    @classmethod
    def define_schema(cls) -> io.Schema:
        inputs = [
            io.Audio.Input("audio", tooltip="The song."),
            weight("beat", "How much movement should come to rest on the beats. At 0 the footage keeps its speed."),
            weight("energy", "How much loud passages should get lively movement."),
        ]
        return rule_schema(cls, "Music Rule", inputs)

    @classmethod
    def execute(cls, audio: Any, beat: float, energy: float, rules: tuple["Rule", ...] = ()) -> io.NodeOutput:
        from ..vmg.search.rules import music
        from .convert import to_sound

        return io.NodeOutput((*rules, music.MusicRule(to_sound(audio), beat, energy)))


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
                    tooltip=f"The result's length. 0 takes the sound's, or {defaults.SECONDS:g} s if there is none.",
                ),
                io.Boolean.Input("loop", default=False, tooltip="Make the last frame lead into the first."),
                io.Int.Input(
                    "seed",
                    default=0,
                    min=0,
                    max=2**64 - 1,
                    control_after_generate=io.ControlAfterGenerate.fixed,
                    tooltip="Another number gives another take.",
                ),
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
            ],
            outputs=[
                PathSocket.Output("path", tooltip="Which moment of the footage each frame shows."),
                io.String.Output("report", tooltip="The same, as JSON."),
            ],
        )

    @classmethod
    def execute(cls, graph: "MotionGraph", rules: tuple["Rule", ...] = (), **settings: Any) -> io.NodeOutput:
        from ..vmg.search.search import search

        path = search(graph, rules, progress=HostProgress(), **settings)
        return io.NodeOutput(path, json.dumps(path.report()))
