"""Keyframes, bans, and replacing a part of a result."""

import re
from typing import TYPE_CHECKING

from comfy_api.latest import io

from ..vmg import timecode
from ..vmg.errors import UserError
from .host import GraphSocket, HostProgress, PathSocket, RulesSocket, schema
from .search import path_outputs, path_results, rule_schema, seed_input

if TYPE_CHECKING:
    import torch

    from ..vmg.graph.graph import MotionGraph
    from ..vmg.search.path import MotionPath
    from ..vmg.search.rules.rule import Rule


class KeyframeRule(io.ComfyNode):
    """Shows chosen moments of the footage, or the poses of pictures, at chosen times."""

    @classmethod
    def define_schema(cls) -> io.Schema:
        inputs = [
            io.String.Input(
                "keyframes",
                default="0=40, 6=4, 12=11",
                multiline=True,
                tooltip="The result's time = the footage's, such as: 0=3.2, 0:04=walk.mp4@17.5, end=image 1",
            ),
            io.Image.Input("images", optional=True, tooltip="Poses to match, named image 1, image 2, ... in the text."),
        ]
        return rule_schema(cls, "Keyframe Rule", inputs)

    @classmethod
    def execute(
        cls, keyframes: str, images: "torch.Tensor | None" = None, rules: tuple["Rule", ...] = ()
    ) -> io.NodeOutput:
        from ..vmg.media.colour import rgb_bytes
        from ..vmg.search.rules.keyframes import KeyframeRule
        from ..vmg.search.stills import Still

        def still(name: str) -> Still | None:
            if not (found := re.fullmatch(r"image\s*(\d*)", name.lower())):
                return None
            if images is None or not 1 <= (number := int(found[1] or 1)) <= len(images):
                raise UserError(f"There is no “{name}”. Connect a batch of pictures to images; they count from 1.")
            return Still.of(rgb_bytes(images[number - 1].cpu()), name, HostProgress())

        return io.NodeOutput((*rules, KeyframeRule.parse(keyframes, still)))


class BanRule(io.ComfyNode):
    """Keeps parts of the footage, and jumps that you dislike, out of the result."""

    @classmethod
    def define_schema(cls) -> io.Schema:
        tooltip = "Ranges of the footage, and jumps as Rule Search's summary lists them: 12-15, walk.mp4@3-4, 20.4>31"
        return rule_schema(cls, "Ban Rule", [io.String.Input("bans", default="", multiline=True, tooltip=tooltip)])

    @classmethod
    def execute(cls, bans: str, rules: tuple["Rule", ...] = ()) -> io.NodeOutput:
        from ..vmg.search.rules.ban import BanRule

        return io.NodeOutput((*rules, BanRule.parse(bans)))


class ReplaceRange(io.ComfyNode):
    """Makes one range of a result anew, and leaves every other frame as it was."""

    @classmethod
    def define_schema(cls) -> io.Schema:
        return schema(
            cls,
            "Replace Range",
            inputs=[
                GraphSocket.Input("graph", tooltip="The graph that the path was found in."),
                PathSocket.Input("path", tooltip="From Rule Search, or another Replace Range."),
                RulesSocket.Input("rules", optional=True, tooltip="What the new part should follow, such as the song."),
                io.String.Input("replace", default="5-15", tooltip="Times in the result, such as 5-15 or 1:02-end."),
                seed_input(),
            ],
            outputs=path_outputs(),
        )

    @classmethod
    def execute(
        cls, graph: "MotionGraph", path: "MotionPath", replace: str, seed: int, rules: tuple["Rule", ...] = ()
    ) -> io.NodeOutput:
        from ..vmg.search.editing import Edit
        from ..vmg.search.search import search

        path = search(graph, rules, seed=seed, progress=HostProgress(), edit=Edit(path, *timecode.span(replace)))
        return path_results(cls, [path], rules)


NODES: list[type[io.ComfyNode]] = [KeyframeRule, BanRule, ReplaceRange]
