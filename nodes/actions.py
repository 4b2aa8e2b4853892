"""Naming what the person does, and the rules that ask for it."""

from dataclasses import replace
from typing import TYPE_CHECKING

from comfy_api.latest import io

from ..vmg.actions.labels import tags_edition
from ..vmg.actions.script import read_script
from .host import HostProgress, LibrarySocket, schema, view
from .search import rule_schema, weight

if TYPE_CHECKING:
    from ..vmg.library.library import Library
    from ..vmg.search.rules.rule import Rule

_IDLE = (
    "How much the gaps should rest and keep other actions out. "
    "After a rule with a sound, the gaps follow that sound instead of resting."
)


def tags_fingerprint() -> object:
    """Of all the tag files that were read, since the host does not tell a node beforehand which library it will get."""
    return tags_edition()


class _ReadsTags(io.ComfyNode):
    @classmethod
    def fingerprint_inputs(cls, **inputs: object) -> object:
        return tags_fingerprint()


class NameActions(_ReadsTags):
    """Finds the actions in the footage (A, B, C...), shows a picture of each, and takes your names for them."""

    @classmethod
    def define_schema(cls) -> io.Schema:
        return schema(
            cls,
            "Name Actions",
            is_output_node=True,
            inputs=[
                LibrarySocket.Input("library", tooltip="From Load Video Library."),
                io.String.Input(
                    "names",
                    default="",
                    multiline=True,
                    placeholder="A = wave\nB2 = bow\n0:12-0:15 = spin",
                    tooltip="One a line. A letter names all its segments, B2 only one, and times any stretch.",
                ),
            ],
            outputs=[
                LibrarySocket.Output("library", tooltip="The footage with its names, for Build Motion Graph."),
                io.Image.Output("pictures", tooltip="Three moments of each action."),
                io.String.Output("segments", tooltip="Each action's letter, names, times and movements."),
            ],
        )

    @classmethod
    def execute(cls, library: "Library", names: str) -> io.NodeOutput:
        from ..vmg.actions.sheet import entries, pictures
        from ..vmg.views.footage import segments_view
        from .convert import from_rgb

        library = replace(library, names=f"{names}\n{library.names}")
        listed = entries(library)
        images, shown = from_rgb(pictures(library, listed)), view(cls, (library, segments_view(library, listed)))
        return io.NodeOutput(library, images, "\n".join(map(str, listed)), ui=shown)


class ActionRule(_ReadsTags):
    """Perform tagged actions, whole and in order, idling in between."""

    @classmethod
    def define_schema(cls) -> io.Schema:
        tooltip = "Tags or segment letters, each with an optional length or time: wave 2s, bow at 0:12, wave."
        actions = io.String.Input("actions", default="A", multiline=True, tooltip=tooltip)
        return rule_schema(cls, "Action Rule", [actions, weight("idle", _IDLE)])

    @classmethod
    def execute(cls, actions: str, idle: float, rules: tuple["Rule", ...] = ()) -> io.NodeOutput:
        from ..vmg.search.rules import action

        return io.NodeOutput((*rules, action.ActionRule(read_script(actions), idle, _silent(rules))))


class TextRule(_ReadsTags):
    """Perform what you describe in English, clause by clause. Downloads a 440 MB model on first use."""

    @classmethod
    def define_schema(cls) -> io.Schema:
        tooltip = "Clauses parted by commas or “then”, each with an optional length or time: waves for 2s, then bows."
        text = io.String.Input("text", default="raises both arms", multiline=True, tooltip=tooltip)
        return rule_schema(cls, "Text Rule", [text, weight("idle", _IDLE)])

    @classmethod
    def execute(cls, text: str, idle: float, rules: tuple["Rule", ...] = ()) -> io.NodeOutput:
        from ..vmg.actions.meaning import Encoder
        from ..vmg.search.rules.text import TextRule

        return io.NodeOutput((*rules, TextRule(read_script(text), idle, _silent(rules), Encoder(HostProgress()))))


def _silent(rules: tuple["Rule", ...]) -> bool:
    return not any(rule.sound for rule in rules)


NODES: list[type[io.ComfyNode]] = [NameActions, ActionRule, TextRule]
