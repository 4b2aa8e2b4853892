"""The HMInterp model in the host: its loader, and what HMInterp VFI does with it."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import comfy.model_management
import folder_paths
import torch
from comfy_api.latest import io

from ..vmg.hminterp.defaults import MAX_SIZE, Sampling
from . import models
from .folders import fingerprint
from .host import HostProgress, schema

if TYPE_CHECKING:
    from ..vmg.search.path import MotionPath

FOLDER = "vmg_hminterp"  # under the host's `models`, and a key for extra_model_paths.yaml
folder_paths.add_model_folder_path(FOLDER, str(Path(folder_paths.models_dir, FOLDER)))

ModelSocket = io.Custom("VMG_HMINTERP")
_RELEASE = "(the authors' release)"


def weights_input(name: str, tooltip: str) -> io.Input:
    theirs = [file for file in folder_paths.get_filename_list(FOLDER) if file.endswith(".bin")]
    return io.Combo.Input(name, [_RELEASE, *theirs, *models.trained(FOLDER)], tooltip=tooltip)


def weights_file(name: str | None) -> Path | None:
    return None if name in (None, _RELEASE) else models.weights_file(FOLDER, name)


def weights_fingerprint(name: str | None) -> object:
    return fingerprint(filter(None, [weights_file(name)]))


class LoadHMInterp(io.ComfyNode):
    """Loads the paper's diffusion model for HMInterp VFI. It needs a GPU."""

    @classmethod
    def define_schema(cls) -> io.Schema:
        return schema(
            cls,
            "Load HMInterp",
            inputs=[
                weights_input("weights", f"The authors' checkpoint (8.7 GB), or a file in models/{FOLDER}."),
                io.Boolean.Input("reference_net", default=True, advanced=True, tooltip="Off for the paper's ablation."),
                io.Boolean.Input("clip", default=True, advanced=True, tooltip="Off for the paper's ablation."),
            ],
            outputs=[ModelSocket.Output("model", tooltip="For HMInterp VFI.")],
        )

    @classmethod
    def fingerprint_inputs(cls, weights: str | None, **others: object) -> object:
        return weights_fingerprint(weights)

    @classmethod
    def execute(cls, weights: str, reference_net: bool, clip: bool) -> io.NodeOutput:
        from ..vmg.hminterp.weights import load, without

        dtype = comfy.model_management.unet_dtype(comfy.model_management.get_torch_device(), model_params=-1)
        dtype = torch.float16 if dtype.itemsize < 2 else dtype  # the host's 8-bit types need its own layers
        network = load(weights_file(weights), dtype, HostProgress())
        return io.NodeOutput(models.Managed(without(network, reference=not reference_net, clip=not clip)))


def diffusion_inputs() -> list[io.Input]:
    """The model and the VAE, then inputs named like the fields of `Sampling`."""

    def number(kind: Any, name: str, least: float, most: float, step: float, tooltip: str, **more: Any) -> io.Input:
        limits = {"default": getattr(Sampling, name), "min": least, "max": most, "step": step}
        return kind.Input(name, **limits, optional=True, advanced=name != "threshold", tooltip=tooltip, **more)

    return [
        ModelSocket.Input(
            "model", optional=True, tooltip="From Load HMInterp. Follow this node with Reference Decoder."
        ),
        io.Vae.Input("vae", optional=True, tooltip="Stable Diffusion 1.5's, for the model. By default, sd-vae-ft-mse."),
        number(
            io.Float,
            "threshold",
            0,
            10,
            0.05,
            "The model draws jumps this hard or harder; 0 is all. At 1 the morph shows.",
        ),
        number(
            io.Float,
            "denoise",
            0.05,
            1,
            0.05,
            "The share of the steps that are run, from the morph. 1 starts from noise.",
        ),
        number(io.Int, "steps", 1, 200, 1, "Of the model, from pure noise."),
        number(
            io.Float,
            "guidance",
            1,
            20,
            0.1,
            "How firmly the model follows the pose and the reference. 1 is twice as quick.",
        ),
        number(io.Int, "resolution", 0, MAX_SIZE, 64, "The crop has this many pixels squared. 0 is the model's own."),
        number(io.Int, "seed", 0, 2**31, 1, "Of the model's noise.", control_after_generate=False),
    ]


def with_diffusion(
    path: "MotionPath", model: models.Managed, vae: Any = None, **chosen: Any
) -> tuple["MotionPath", dict[str, Any]]:
    """The path with latents on its hard jumps, and a `ui` that says which those are."""
    from ..vmg.decoder.vae import NAME, load_vae
    from ..vmg.hminterp.transitions import costs, hard_transitions, with_latents

    sampling, progress = Sampling(**chosen), HostProgress()
    scores = costs(path, progress)
    if hard := hard_transitions(path, scores, sampling.threshold):

        def codec() -> Any:
            return vae or models.provide(NAME, lambda: load_vae(progress))

        drawn = with_latents(path, hard, model.network.config, model.loaded, codec, sampling, progress)
    else:
        drawn = path
    rows = [
        [f"{t.start / path.library.fps:.2f} s", f"{cost:.2f}", "yes" if t in hard else "no"]
        for t, cost in zip(path.transitions, scores, strict=True)
    ]
    config = model.network.config
    remarks = {
        f"HMInterp drew {len(hard)} of {len(rows)} transition(s).": True,
        "Lower the threshold for more.": rows and not hard,
        "This is the small toy model: expect a worse picture than the morph's.": not config.pretrained,
        "These are first-stage weights, which do not follow the guide poses.": not config.pose,
    }
    table = {"head": ["Jump at", "Hardness", "Drawn by HMInterp"], "rows": rows}
    return drawn, {"text": [" ".join(text for text, due in remarks.items() if due)], "vmg_table": [table]}
