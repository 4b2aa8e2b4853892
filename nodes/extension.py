"""What the pack gives the host."""

from comfy_api.latest import ComfyExtension, io

from . import actions, audio, editing
from .footage import BuildMotionGraph, LoadVideoLibrary, Sample
from .metrics import Metrics
from .search import RuleSearch
from .training import TrainMotionDiffusion
from .transitions import HMInterpVFI, PoseInterp, RenderVideo


class Pack(ComfyExtension):
    async def get_node_list(self) -> list[type[io.ComfyNode]]:
        return [
            *(Sample, LoadVideoLibrary, BuildMotionGraph),
            *(*audio.NODES, *actions.NODES, *editing.NODES, RuleSearch),
            *(PoseInterp, HMInterpVFI, RenderVideo),
            *(Metrics, TrainMotionDiffusion),
        ]
