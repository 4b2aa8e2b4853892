"""What the pack gives the host."""

from functools import partial

from comfy_api.latest import ComfyExtension, io
from server import PromptServer

from . import actions, audio, decoder, diffusion, editing, exchange, humocon, lipsync, questions, results
from .footage import BuildMotionGraph, LoadVideoLibrary, Sample
from .metrics import Metrics
from .routes import add_routes, up_to
from .search import RuleSearch
from .training import TrainMotionDiffusion
from .transitions import HMInterpVFI, PoseInterp, RenderVideo


class Pack(ComfyExtension):
    async def on_load(self) -> None:
        if hasattr(PromptServer, "instance"):  # a program that runs the nodes as a library has no server
            add_routes(PromptServer.instance.routes)
            viewed = (LoadVideoLibrary, BuildMotionGraph, RuleSearch, editing.ReplaceRange)
            PromptServer.instance.add_on_prompt_handler(partial(up_to, viewed))

    async def get_node_list(self) -> list[type[io.ComfyNode]]:
        return [
            *(Sample, LoadVideoLibrary, BuildMotionGraph),
            *(*audio.NODES, *actions.NODES, *editing.NODES, RuleSearch),
            *(PoseInterp, HMInterpVFI, RenderVideo),
            *(*diffusion.NODES, *decoder.NODES, *exchange.NODES, *results.NODES),
            *(*lipsync.NODES, *questions.NODES, *humocon.NODES),
            *(Metrics, TrainMotionDiffusion),
        ]
