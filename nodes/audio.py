"""Rules that follow a sound."""

from typing import TYPE_CHECKING, Any

from comfy_api.latest import io

from ..vmg.errors import UserError
from ..vmg.hearing.pace import Pace
from . import models
from .actions import tags_fingerprint
from .folders import fingerprint, located
from .host import HostProgress
from .search import rule_schema, weight
from .training import EMBEDDINGS, TrainEmbedding

if TYPE_CHECKING:
    from ..vmg.search.rules.rule import Rule

_UNCHOSEN = "(choose a model)"


class MusicRule(io.ComfyNode):
    """Dance to a song. The result takes its length and its sound."""

    @classmethod
    def define_schema(cls) -> io.Schema:
        rare: dict[str, Any] = {"advanced": True, "optional": True}
        returning = "How much a phrase that returns should bring back its moves."
        inputs = [
            io.Audio.Input("audio", tooltip="The song."),
            weight("beat", "How much movement should come to rest on the beats. At 0 the footage keeps its speed."),
            weight("energy", "How much loud and busy passages should get lively movement."),
            io.Float.Input("phrases", default=1.0, min=0.0, max=10.0, step=0.1, **rare, tooltip=returning),
            io.Combo.Input("pace", Pace, default=Pace.AUTO, **rare, tooltip="Dance in half or double time."),
            io.String.Input("beats", default="", **rare, tooltip="Your own beat times, like 0.5, 1.02, 1.5."),
            io.String.Input("beats_file", default="", **rare, tooltip="Or a text file of them in the input folder."),
        ]
        return rule_schema(cls, "Music Rule", inputs)

    @classmethod
    def fingerprint_inputs(cls, beats_file: str | None = "", **others: object) -> object:
        return fingerprint([located(beats_file)] if beats_file else [])

    @classmethod
    def execute(
        cls,
        audio: Any,
        pace: str = "auto",
        beats: str = "",
        beats_file: str = "",
        rules: tuple["Rule", ...] = (),
        **weights: Any,
    ) -> io.NodeOutput:
        from ..vmg.hearing.beat_list import given_beats
        from ..vmg.search.rules import music
        from .convert import to_sound

        own = given_beats(beats, located(beats_file) if beats_file else None)
        rule = music.MusicRule(to_sound(audio), **weights, pace=Pace(pace), beats=own, progress=HostProgress())
        return io.NodeOutput((*rules, rule))


class SpeechRule(io.ComfyNode):
    """Gesture to speech, and rest in its pauses. The result takes its length and its sound."""

    @classmethod
    def define_schema(cls) -> io.Schema:
        inputs = [
            io.Audio.Input("audio", tooltip="The speech."),
            weight("rhythm", "How much the hands should follow stresses and pauses. At 0 the footage keeps its speed."),
            weight(
                "content",
                "How much to prefer footage in which something like it was said. "
                "If the footage has speech, this downloads 380 MB of models on first use; at 0 it needs none.",
            ),
            io.String.Input(
                "gestures",
                default="",
                multiline=True,
                placeholder="hello = wave\nthank you = bow",
                tooltip="Words, and the tag or segment letter of the gesture to make each time that they are said.",
            ),
        ]
        return rule_schema(cls, "Speech Rule", inputs)

    @classmethod
    def fingerprint_inputs(cls, gestures: str | None, **others: object) -> object:
        return gestures == "" or tags_fingerprint()

    @classmethod
    def execute(
        cls, audio: Any, rhythm: float, content: float, gestures: str, rules: tuple["Rule", ...] = ()
    ) -> io.NodeOutput:
        from ..vmg.search.rules import speech
        from ..vmg.speech.gestures import read_gestures
        from ..vmg.speech.words import Transcriber
        from .convert import to_sound

        transcriber = Transcriber(HostProgress(), models.provide)
        rule = speech.SpeechRule(to_sound(audio), rhythm, content, read_gestures(gestures), transcriber)
        return io.NodeOutput((*rules, rule))


class EmbeddingRule(io.ComfyNode):
    """Adds the distance in a model from Train Embedding: to the sound of the rule before it, or to some words."""

    @classmethod
    def define_schema(cls) -> io.Schema:
        inputs = [
            io.Combo.Input("model", [_UNCHOSEN, *models.trained(EMBEDDINGS)], tooltip=f"In models/{EMBEDDINGS}."),
            weight("weight", "How much the distance counts."),
            io.String.Input("text", default="", tooltip="For a model of tags: what the movement should be like."),
        ]
        return rule_schema(cls, "Embedding Rule", inputs)

    @classmethod
    def fingerprint_inputs(cls, model: str | None, **others: object) -> object:
        return model in (None, _UNCHOSEN) or fingerprint([models.weights_file(EMBEDDINGS, model)])

    @classmethod
    def execute(cls, model: str, weight: float, text: str, rules: tuple["Rule", ...] = ()) -> io.NodeOutput:
        from ..vmg.search.rules.embedding import embedding_rule

        if model == _UNCHOSEN:
            raise UserError("Choose a model. To make one, run Train Embedding and then refresh the editor.")
        rule = embedding_rule(models.weights_file(EMBEDDINGS, model), rules, text, weight, HostProgress())
        return io.NodeOutput((*rules, rule))


NODES: list[type[io.ComfyNode]] = [MusicRule, SpeechRule, EmbeddingRule, TrainEmbedding]
