"""The options of `vmg make` that follow a sound."""

import argparse
from pathlib import Path
from typing import TYPE_CHECKING

from .. import defaults
from ..errors import UserError
from ..hearing.pace import Pace
from ..progress import Progress

if TYPE_CHECKING:
    from ..media.audio import Sound
    from ..search.rules.rule import Rule


def add_arguments(parser: argparse.ArgumentParser) -> None:
    music, add = parser.add_mutually_exclusive_group(), parser.add_argument
    music.add_argument("--music", type=Path, metavar="F", help="a song to dance to")
    music.add_argument("--bpm", type=float, help="dance to a synthesised beat track of this tempo")
    add("--beats", metavar="TIMES", help='the song\'s beats, like "0.5, 1.02, 1.5", or a text file of them')
    add("--pace", choices=[pace.value for pace in Pace], default="auto", help="dance in half or double time")
    add("--no-phrases", action="store_true", help="do not bring moves back when a phrase of the song returns")
    add("--speech", type=Path, metavar="F", help="speech to gesture to")
    add("--gestures", default="", metavar="TEXT", help='words that cue tagged gestures, like "hello=wave, thanks=bow"')
    add("--no-lipsync", action="store_true", help="leave the mouth as filmed")
    add("--no-content", action="store_true", help="follow only the speech's rhythm, and not its words")
    add(
        "--embedding", type=Path, metavar="F", help="also follow the sound, or --like, as `vmg train embedding` learned"
    )
    add("--like", metavar="TEXT", help="what an embedding of tags should follow (default: --text)")


def files(args: argparse.Namespace) -> list[Path]:
    """What these options read, which no output may replace."""
    return [file for file in (args.music, args.speech, args.embedding, _beats_file(args)) if file]


def rules(args: argparse.Namespace, progress: Progress) -> list["Rule"]:
    from ..media.audio import read_sound
    from ..sample import beat_track

    song = args.music or args.bpm is not None
    for given, needed, message in (
        (args.beats or args.pace != "auto", song, "--beats and --pace need a song. Add --music."),
        (args.gestures, args.speech, "--gestures needs speech to find the words in. Add --speech."),
        (args.like, args.embedding, "--like needs a model. Add --embedding, or use --text."),
    ):
        if given and not needed:
            raise UserError(message)
    found = [_speech(read_sound(args.speech, progress), args, progress)] if args.speech else []
    if song:
        sound = (
            read_sound(args.music, progress) if args.music else beat_track(args.seconds or defaults.SECONDS, args.bpm)
        )
        found.append(_music(sound, args, progress))
    if args.embedding:
        from ..search.rules.embedding import embedding_rule

        found.append(embedding_rule(args.embedding, found, args.like or args.text or "", progress=progress))
    return found


def _beats_file(args: argparse.Namespace) -> Path | None:
    """Typed times have digits and marks, and no letters but those of their units."""
    return Path(args.beats) if any(letter.isalpha() and letter not in "ms" for letter in args.beats or "") else None


def _music(sound: "Sound", args: argparse.Namespace, progress: Progress) -> "Rule":
    from ..hearing.beat_list import given_beats
    from ..search.rules.music import MusicRule

    beats = given_beats(args.beats or "", _beats_file(args))
    return MusicRule(sound, phrases=float(not args.no_phrases), pace=Pace(args.pace), beats=beats, progress=progress)


def _speech(sound: "Sound", args: argparse.Namespace, progress: Progress) -> "Rule":
    from ..search.rules.speech import SpeechRule
    from ..speech.gestures import read_gestures
    from ..speech.words import Transcriber

    rule = SpeechRule(sound, 1.0, float(not args.no_content), read_gestures(args.gestures), Transcriber(progress))
    rule.cued  # noqa: B018  (a word that is never said shows before the footage is analysed)
    return rule
