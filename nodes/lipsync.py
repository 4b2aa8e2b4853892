"""Moving the lips."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import folder_paths
from comfy_api.latest import Input, InputImpl, io, ui

from ..vmg.library.scratch import Scratch, scratch_edition
from . import models
from .folders import fingerprint
from .host import HostProgress, LibrarySocket, PathSocket, schema

if TYPE_CHECKING:
    from ..vmg.library.clip import Source
    from ..vmg.library.library import Library
    from ..vmg.lipsync.sync import Engine
    from ..vmg.search.path import MotionPath

_OWN = "(the person's own mouth)"
_WAV2LIP = "wav2lip"  # a folder under the host's `models`, and a key for extra_model_paths.yaml
folder_paths.add_model_folder_path(_WAV2LIP, str(Path(folder_paths.models_dir, _WAV2LIP)))


class LipSync(io.ComfyNode):
    """Makes the person in any video say new speech, with their own mouth, at full resolution."""

    @classmethod
    def define_schema(cls) -> io.Schema:
        checkpoints = [name for name in folder_paths.get_filename_list(_WAV2LIP) if name.endswith(".pth")]
        return schema(
            cls,
            "Lip Sync",
            inputs=[
                io.Video.Input("video", tooltip="From Render Video, or any video of a person."),
                io.Audio.Input("audio", tooltip="The speech. It becomes the video's sound."),
                io.Combo.Input(
                    "engine", [_OWN, *checkpoints], tooltip=f"Or a Wav2Lip checkpoint of yours, in models/{_WAV2LIP}."
                ),
                io.Int.Input(
                    "person",
                    default=0,
                    min=0,
                    max=6,
                    advanced=True,
                    tooltip="0 follows the most prominent person; 1, 2, ... count from the left.",
                ),
                PathSocket.Input(
                    "path", optional=True, tooltip="What made the video. It gives the person, and its library's mouths."
                ),
                LibrarySocket.Input(
                    "mouths", optional=True, tooltip="Footage of the person talking, if not the path's or the video."
                ),
            ],
            outputs=[
                io.Video.Output("video", tooltip="The same frames with new lips, and the speech."),
                io.String.Output("summary", tooltip="What was left as filmed, and any difference in length."),
            ],
        )

    @classmethod
    def fingerprint_inputs(cls, engine: str | None, **others: object) -> object:
        return scratch_edition(), engine in (None, _OWN) or fingerprint([models.weights_file(_WAV2LIP, engine)])

    @classmethod
    def execute(
        cls,
        video: Input.Video,
        audio: dict[str, Any],
        engine: str,
        person: int,
        path: "MotionPath | None" = None,
        mouths: "Library | None" = None,
    ) -> io.NodeOutput:
        from ..vmg.lipsync.results import body_in, within
        from ..vmg.lipsync.sync import lip_sync
        from .convert import to_sound, to_source

        progress, file = HostProgress(), Scratch.new(".mp4")
        sound, source = within(to_sound(audio), path), to_source(video, progress)
        chosen = _wav2lip(engine) if engine != _OWN else _own(mouths or (path and path.library), source, person)
        notes = lip_sync(body_in(source, path, person, progress), sound, chosen, Path(file), progress)
        summary = "\n".join(notes) or "Every frame is lip-synced."
        return io.NodeOutput(InputImpl.VideoFromFile(file), summary, ui=ui.PreviewText(summary))


def _own(library: "Library | None", source: "Source", person: int) -> "Engine":
    from ..vmg.library.clip import analyse
    from ..vmg.lipsync.sync import own_mouths

    return own_mouths(library.clips if library else [analyse(source, person, HostProgress())], HostProgress())


def _wav2lip(name: str) -> "Engine":
    from ..vmg.lipsync.wav2lip import Wav2Lip
    from ..vmg.lipsync.wav2lip_network import load_generator

    file = models.weights_file(_WAV2LIP, name)
    return Wav2Lip(models.provide(str(fingerprint([file])), lambda: load_generator(file)))


NODES: list[type[io.ComfyNode]] = [LipSync]
