"""Run by the tests in the host's folder, since its modules cannot share a process with ours.

It checks our binding against the host's own node, on small RIFE and FILM networks with random weights, on whatever
device the host chooses. Then it saves a RIFE of zeros, which mixes its two pictures evenly.
"""

import importlib
import sys
from pathlib import Path
from types import ModuleType

import numpy as np
import torch
from safetensors.torch import save_file

PACK = Path(__file__).parents[1]
sys.path[0] = str(Path.cwd())
sys.modules["pack"] = ModuleType("pack")
sys.modules["pack"].__path__ = [str(PACK)]
importlib.import_module("comfy.cli_args").args.cpu = not torch.cuda.is_available()

from comfy import model_management  # noqa: E402
from comfy.model_patcher import CoreModelPatcher  # noqa: E402
from comfy_extras.nodes_frame_interpolation import FILMNet, FrameInterpolate, IFNet  # noqa: E402

binding = importlib.import_module("pack.nodes.exchange_interp")
torch.manual_seed(0)
rife, images = IFNet(channels=(8,) * 5), torch.rand(2, 64, 128, 3)
with torch.inference_mode():
    for model in (FILMNet(filters=4, flow_filters=(4, 4, 4, 4)), rife):
        for weight in model.parameters():
            weight.normal_(0, 0.08) if weight.ndim > 1 else weight.fill_(0.1)
        patcher = CoreModelPatcher(model, model_management.get_torch_device(), torch.device("cpu"))
        ours = binding.host_network(patcher)(*images.movedim(-1, 1).split(1), 0.25)[0].movedim(0, -1).clamp(0, 1)
        assert any(loaded is patcher for loaded in model_management.loaded_models())
        theirs = FrameInterpolate.execute(patcher, images, 4)[0]
        np.testing.assert_allclose(ours.cpu(), theirs[1], atol=1e-4)
        assert (theirs[1] - theirs[3]).abs().max() > 1e-3
save_file({name: torch.zeros(value.shape) for name, value in rife.state_dict().items()}, sys.argv[1])
