"""A whole data set as concepts. The encoders are frozen by now, so this is done once and kept in the cache."""

import hashlib
import json
import math
import zipfile
from collections.abc import Sequence

import safetensors.torch
import torch

from ..ask.clip import open_clip
from ..errors import UserError
from ..files import file_state
from ..library.cache import cached
from ..library.clip import Source
from ..library.scan import VERSION as TRACKER
from ..mocap.humanml import FPS
from ..progress import Progress, counted, silent
from .encoders import Encoders
from .folders import Notes, Recording, stored_features
from .network import Seen
from .store import VERSION


def encoded(
    encoders: Encoders, clips: Sequence[Recording], track: bool, detail: bool, note: Notes, progress: Progress = silent
) -> tuple[dict[Recording, Seen], str]:
    """The usable clips, and a key that changes with them and the encoders. With `track`, videos give motion too."""
    states = [(clip, [file_state(file) for file in (clip.motion, clip.video) if file]) for clip in clips]
    weights = safetensors.torch.save({name: tensor.cpu() for name, tensor in encoders.state_dict().items()})
    key = hashlib.sha256(repr((states, track, detail, TRACKER, VERSION)).encode() + weights).hexdigest()[:32]

    def write(archive: zipfile.ZipFile) -> None:
        tensors: dict[str, torch.Tensor] = {}
        faults = []
        for index, clip in enumerate(counted(clips, "Encoding the clips", len(clips), progress)):
            try:
                parts = _concepts(encoders, clip, track, progress if clip.video else silent)
                tensors |= {
                    f"{index} {name}": part.clone() for name, part in parts.items() if detail or name != "detail"
                }
            except UserError as error:
                faults.append(str(error))
        archive.writestr("concepts", safetensors.torch.save(tensors))
        archive.writestr("faults", json.dumps(faults))
        if not tensors:
            raise UserError(f"None of the clips can be used. {faults[0]}")

    def read(archive: zipfile.ZipFile) -> tuple[dict[str, torch.Tensor], list[str]]:
        with archive:
            return safetensors.torch.load(archive.read("concepts")), json.loads(archive.read("faults"))

    found, faults = cached(f"humocon-{key}", write, read)
    for fault in faults:
        note(f"Left out: {fault}")
    seen = {
        clip: Seen(
            found.get(f"{i} motion"), found.get(f"{i} video"), float(found[f"{i} seconds"]), found.get(f"{i} detail")
        )
        for i, clip in enumerate(clips)
        if f"{i} seconds" in found
    }
    return seen, key


def _concepts(encoders: Encoders, clip: Recording, track: bool, progress: Progress) -> dict[str, torch.Tensor]:
    parts, motion = {}, None
    if clip.motion:
        motion = stored_features(clip.motion)
        motion = open_clip(clip.motion).features() if motion is None else motion
        motion = motion[round(clip.start * FPS) : clip.end and round(clip.end * FPS)]
        if not len(motion):
            raise UserError(f"A caption of {clip.motion.name} is for times outside it. Correct them.")
        parts["seconds"] = torch.tensor(len(motion) / FPS)
    if clip.video:
        footage = open_clip(Source(clip.video, clip.start, clip.end or math.inf), progress=progress)
        parts["seconds"] = torch.tensor(footage.duration)
        if encoders.video:
            parts["video"] = encoders.video_concepts(footage, progress)
        if motion is None and (not encoders.video or (track and footage.track(progress))):
            motion = footage.features(progress)
    if motion is not None:
        parts["motion"], parts["detail"] = encoders.motion_concepts(motion, progress)
    return parts
