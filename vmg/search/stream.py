"""Searching live: sound and commands go in as they arrive, and final frames come out."""

from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np

from ..defaults import LOOK_AHEAD, MIN_SHOT
from ..errors import UserError
from ..graph.graph import MotionGraph
from ..media.audio import Sound
from .beam import Beam, Frame, passage_of
from .cues import Cue
from .director import allowed
from .path import MotionPath
from .prices import History, Settings
from .rules.rule import Costs, Rule
from .search import Request, restricted
from .solver import RETIMED, STEADY

_CONTEXT = 8.0  # seconds of sound that a rule hears


class Stream:
    """Each frame is final once `look_ahead` seconds beyond it have come in, and depends on nothing later."""

    def __init__(
        self,
        graph: MotionGraph,
        rules: Sequence[Rule] = (),
        retime: bool = False,
        look_ahead: float = LOOK_AHEAD,
        seed: int = 0,
        min_shot: float = MIN_SHOT,
        repetition: float = 1.0,
        smoothness: float = 1.0,
    ) -> None:
        """`rules` hold throughout. `retime` lets the speed vary, which hitting beats needs."""
        Request(seed=seed, min_shot=min_shot, look_ahead=look_ahead)  # checks them
        self._graph, self._rules = restricted(graph, rules), tuple(rules)
        wider = replace(self._graph, jumps=self._graph.jumps + self._graph.extra)
        wider.check_endless(min_shot)
        lattice, settings = RETIMED if retime else STEADY, Settings(min_shot, repetition, smoothness, seed)
        history, self._fps = History(len(graph.library)), graph.library.fps
        self._beam = Beam(
            wider, wider.jumps, lattice, settings, look_ahead, history, earliest=round(min_shot * self._fps)
        )
        self._frames: list[Frame] = []
        self._count, self._seconds, self._samples = 0, 0.0, np.zeros((1, 0), np.float32)

    def command(self, cue: Cue) -> None:
        """Play it whole, as soon as the commands before it have played. Its `at` and `seconds` are not used."""
        self._beam.ask(allowed(cue, self._graph).choices, cue.name)

    def advance(self, seconds: float) -> list[Frame]:
        """Let time pass."""
        return self._push(Costs.none(self._graph.library, times := self._times(seconds)), times)

    def hear(self, sound: Sound, rule: Callable[[Sound], Rule]) -> list[Frame]:
        """The next piece of a sound, to follow by a rule such as `MusicRule`, which hears the last few seconds."""
        self._samples = np.hstack([self._samples, sound.samples.mean(0, keepdims=True)])[
            :, -int(_CONTEXT * sound.rate) :
        ]
        heard, times = Sound(self._samples, sound.rate), self._times(sound.duration)
        if not len(times):
            return []
        before = int((heard.duration - (self._seconds - times[0])) * self._fps + 1e-6)
        since = times[0] - self._seconds + heard.duration + np.arange(-before, len(times)) / self._fps
        live = rule(heard).costs(self._graph.library, since)[np.arange(before, len(since))]
        return self._push(live, times)

    def push(self, costs: Costs) -> list[Frame]:
        """Give the costs of the next frames yourself, one row of wants for each."""
        return self._push(costs, self._times(len(costs.wants) / self._fps))

    def finish(self) -> list[Frame]:
        """Make the frames of the look-ahead final too."""
        return self._noted(self._beam.finish())

    def path(self, sound: Sound | None = None) -> MotionPath:
        """The final frames so far, for rendering, or for a search to continue."""
        if not self._frames:
            raise UserError("No frame is final yet. Give the stream more time or sound, or finish it.")
        positions, transitions = passage_of(self._frames)
        return MotionPath(self._graph.library, positions, tuple(transitions), sound)

    def _times(self, seconds: float) -> np.ndarray:
        """Those of the output frames that fall in the next so many seconds."""
        self._seconds += seconds
        first, self._count = self._count, max(int(np.ceil(self._seconds * self._fps - 1e-3)), self._count)
        return np.arange(first, self._count) / self._fps

    def _push(self, costs: Costs, times: np.ndarray) -> list[Frame]:
        standing = (rule.costs(self._graph.library, times) for rule in self._rules)
        return self._noted(self._beam.push(sum(standing, costs))) if len(times) else []

    def _noted(self, frames: list[Frame]) -> list[Frame]:
        self._frames += frames
        return frames
