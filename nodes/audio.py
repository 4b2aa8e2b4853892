"""Rules that follow a sound."""

from typing import TYPE_CHECKING, Any

from comfy_api.latest import io

from .search import rule_schema, weight

if TYPE_CHECKING:
    from ..vmg.search.rules.rule import Rule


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


NODES: list[type[io.ComfyNode]] = [MusicRule]
