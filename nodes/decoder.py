"""ReferenceDecoder, and its training."""

from dataclasses import asdict
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import comfy.model_management
import folder_paths
import torch
from comfy_api.latest import io
from comfy_execution.graph_utils import ExecutionBlocker

from ..vmg.decoder.defaults import HELP, PAPER, PAPER_TRAINING, SMALL_TRAINING, Recipe
from ..vmg.errors import UserError
from ..vmg.library.folders import video_files
from . import models
from .folders import fingerprint, located
from .host import HostProgress, LibrarySocket, PathSocket, schema
from .training import finished, settings_from, settings_inputs

if TYPE_CHECKING:
    from ..vmg.decoder.decode import Decoder
    from ..vmg.library.library import Library
    from ..vmg.search.path import MotionPath

DECODERS = "vmg_reference_decoder"  # a folder under the host's `models`, and a key for extra_model_paths.yaml
folder_paths.add_model_folder_path(DECODERS, str(Path(folder_paths.models_dir, DECODERS)))

_UNTRAINED = "(untrained)"
_BYTES_PER_LATENT = 2178 * 64 * 4  # what the host allows for decoding with this VAE in float32


class ReferenceDecoder(io.ComfyNode):
    """Decodes latents with the detail of real frames: a path's from HMInterp VFI, or any others with references."""

    @classmethod
    def define_schema(cls) -> io.Schema:
        return schema(
            cls,
            "Reference Decoder",
            inputs=[
                PathSocket.Input("path", optional=True, tooltip="From HMInterp VFI. It brings its own references."),
                io.Latent.Input("samples", optional=True, tooltip="In place of a path: any latents."),
                io.Image.Input("references", optional=True, tooltip="For samples: real frames of the same scene."),
                io.Vae.Input("vae", optional=True, tooltip="The samples' VAE. A path needs none."),
                io.Combo.Input(
                    "weights",
                    [_UNTRAINED, *models.trained(DECODERS)],
                    tooltip="Untrained, it warps real detail in and works with any VAE. "
                    "Weights from Train Reference Decoder add to that, for Stable Diffusion 1.5's latents.",
                ),
                io.String.Input(
                    "positions",
                    default="",
                    optional=True,
                    advanced=True,
                    tooltip="For samples: each reference's frame number, from 0, such as “0, 13”. "
                    "If empty, they spread evenly from the first frame to the last.",
                ),
            ],
            outputs=[
                PathSocket.Output("path", tooltip="The path with its transitions' frames, for Render Video."),
                io.Image.Output("images", tooltip="The decoded samples."),
            ],
        )

    @classmethod
    def fingerprint_inputs(cls, weights: str | None, **others: object) -> object:
        return weights in (None, _UNTRAINED) or fingerprint([models.weights_file(DECODERS, weights)])

    @classmethod
    def execute(
        cls,
        weights: str,
        path: "MotionPath | None" = None,
        samples: dict[str, Any] | None = None,
        references: torch.Tensor | None = None,
        vae: Any = None,
        positions: str = "",
    ) -> io.NodeOutput:
        from ..vmg.decoder.references import parse_positions
        from ..vmg.hminterp.latents import finish

        progress = HostProgress()
        if path is not None and samples is None:
            path = finish(path, partial(_transition, vae, weights, progress), progress)
            return io.NodeOutput(path, ExecutionBlocker("A path gives no images here. Send it to Render Video."))
        if path is not None or samples is None:
            raise UserError("Connect either a path from HMInterp VFI, or samples with their references and VAE.")
        if references is None or vae is None:
            raise UserError("Samples need references, which are real frames of the scene, and their VAE. Connect both.")
        latents, places = _latents(samples, vae), parse_positions(positions)
        images = _decoder(vae, weights, latents, progress).decode(latents, references, places)
        return io.NodeOutput(ExecutionBlocker("Samples give no path. Use Reference Decoder's images."), images)


def _transition(
    vae: Any, weights: str, progress: HostProgress, latents: torch.Tensor, real: torch.Tensor, indices: list[int]
) -> torch.Tensor:
    from ..vmg.decoder.decode import check_same_latents

    if vae is not None:
        check_same_latents(vae, real[:1], latents[indices[:1]])
    return _decoder(vae, weights, latents, progress).between(latents, real, indices)


def _latents(samples: dict[str, Any], vae: Any) -> torch.Tensor:
    latents = samples["samples"]
    latents = latents.unbind()[0] if latents.is_nested else latents  # the picture, of a picture with sound
    if latents.ndim not in (4, 5) or vae.extra_1d_channel is not None:
        raise UserError("These are not the latents of images or of a video. Decode them with their own model's node.")
    if latents.shape[1] != vae.latent_channels or latents.ndim != vae.latent_dim + 2:
        raise UserError(
            f"The samples, of shape {list(latents.shape)}, do not fit this VAE, which has {vae.latent_channels} "
            f"channels and is for {'video' if vae.latent_dim == 3 else 'images'}. Connect the VAE of their own model."
        )
    return latents


def _decoder(vae: Any, weights: str, latents: torch.Tensor, progress: HostProgress) -> "Decoder":
    """The host's VAE decodes if there is one, except for trained weights, which know only their own VAE's features."""
    from ..vmg.decoder.decode import Decoder, check_same_latents
    from ..vmg.decoder.network import load_injector
    from ..vmg.decoder.vae import NAME, load_vae

    if weights == _UNTRAINED and vae is not None:
        return Decoder(vae, None, progress)

    def own() -> Any:
        return models.provide(NAME, partial(load_vae, progress))

    injector: Any = None
    if weights != _UNTRAINED:
        if vae is not None:
            ramp = torch.linspace(0, 1, 32)
            card = torch.stack(torch.broadcast_tensors(ramp, ramp[:, None], 1 - ramp), -1)[None]
            check_same_latents(vae, card, own().encode(card))
        file = models.weights_file(DECODERS, weights)
        injector = models.provide(str(fingerprint([file])), partial(load_injector, file))
    room = _BYTES_PER_LATENT * latents.shape[-2] * latents.shape[-1]
    comfy.model_management.free_memory(room, comfy.model_management.get_torch_device())
    return Decoder(own(), injector, progress)


class TrainReferenceDecoder(io.ComfyNode):
    """Trains Reference Decoder on videos of people. A cancelled run resumes when queued again."""

    @classmethod
    def define_schema(cls) -> io.Schema:
        return schema(
            cls,
            "Train Reference Decoder",
            inputs=[
                LibrarySocket.Input("library", optional=True, tooltip="Footage to learn from."),
                io.String.Input("footage", default="", tooltip="Or a video, or a folder of any, in the input folder."),
                io.String.Input("name", default="my-decoder", tooltip=f"The file to write in models/{DECODERS}."),
                *(
                    io.Int.Input(
                        name, default=default, min=0, max=4096, tooltip=f"{HELP[name][0].upper()}{HELP[name][1:]}."
                    )
                    for name, default in asdict(PAPER).items()
                ),
                *settings_inputs(PAPER_TRAINING),
            ],
            outputs=[io.Image.Output("loss", tooltip="The training and validation losses.")],
            is_output_node=True,
        )

    @classmethod
    def fingerprint_inputs(cls, footage: str | None, **others: object) -> object:
        return fingerprint(_videos(footage or ""))

    @classmethod
    def execute(
        cls,
        footage: str,
        name: str,
        size: int,
        width: int,
        samples: int,
        library: "Library | None" = None,
        **chosen: Any,
    ) -> io.NodeOutput:
        from ..vmg.decoder.clips import clips_in
        from ..vmg.decoder.fit import train_decoder
        from ..vmg.training.preview import loss_picture

        output, recipe, progress = models.new_weights_file(DECODERS, name), Recipe(size, width, samples), HostProgress()
        clips, notes = clips_in(_videos(footage), progress)
        comfy.model_management.unload_all_models()
        result = train_decoder(
            output,
            [*clips, *(library.clips if library else ())],
            recipe,
            settings_from(SMALL_TRAINING if samples else PAPER_TRAINING, chosen),
            progress,
            lambda history: progress.show(loss_picture(history)),
        )
        return finished(cls, result, *notes)


def _videos(name: str) -> list[Path]:
    return video_files(located(name)) if name.strip() else []


NODES: list[type[io.ComfyNode]] = [ReferenceDecoder, TrainReferenceDecoder]
