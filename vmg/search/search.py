"""From a graph and rules to a path."""

from collections.abc import Iterator, Sequence
from copy import deepcopy
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from ..defaults import LOOK_AHEAD, MAX_SECONDS, MAX_STRETCH, MAX_TAKES, MIN_SHOT, SECONDS, STRETCH, SolverName
from ..errors import UserError
from ..graph.graph import MotionGraph
from ..graph.jumps import reach
from ..progress import Progress, silent
from .beam import beam_fill
from .cues import END, Cue
from .director import Director, allowed, tiers
from .editing import Edit, first_changed, head, tail
from .journey import Journey
from .loops import plan_loop
from .path import MotionPath, Transition
from .planner import Planner
from .prices import History, Settings
from .rules.rule import Costs, Rule
from .solver import RETIMED, STEADY

_REPLACED = 6.0  # the footage that an edit replaces counts as shown this many times


@dataclass(frozen=True, eq=False)
class Request:
    seconds: float = 0.0  # 0 for as long as the rules' sound, or else as their cues need
    loop: bool = False  # the last frame leads into the first
    seed: int = 0
    min_shot: float = MIN_SHOT
    repetition: float = 1.0
    smoothness: float = 1.0
    stretch: float = STRETCH
    solver: SolverName = SolverName.DP
    look_ahead: float = LOOK_AHEAD
    takes: int = 1
    after: MotionPath | None = None  # the first frame follows this one's last
    open_end: bool = False  # end where another result can follow
    edit: Edit | None = None  # it sets the length

    def __post_init__(self) -> None:
        if not 0 <= self.seconds <= MAX_SECONDS:
            raise UserError(f"The length must be between 0 and {MAX_SECONDS:.0f} seconds.")
        if not 0 <= self.min_shot <= 30:
            raise UserError("The shortest shot must be between 0 and 30 seconds.")
        if self.seed < 0:
            raise UserError("The seed cannot be negative.")
        if not 0 <= self.stretch <= MAX_STRETCH:
            raise UserError(f"The stretch must be between 0 and {MAX_STRETCH:g}.")
        if not 0 <= self.look_ahead <= 5:
            raise UserError("The look-ahead must be between 0 and 5 seconds.")
        if not 1 <= self.takes <= MAX_TAKES:
            raise UserError(f"The number of takes must be between 1 and {MAX_TAKES}.")
        if self.loop and (self.after or self.open_end):
            raise UserError("A loop cannot continue another result, or be continued. Turn the loop off.")


def search(
    graph: MotionGraph,
    rules: Sequence[Rule] = (),
    seconds: float = 0.0,
    loop: bool = False,
    seed: int = 0,
    min_shot: float = MIN_SHOT,
    repetition: float = 1.0,
    smoothness: float = 1.0,
    progress: Progress = silent,
    **options: object,
) -> MotionPath:
    """One take. The arguments and `options` are the fields of a `Request`."""
    request = Request(seconds, loop, seed, min_shot, repetition, smoothness, **options)  # type: ignore[arg-type]
    return next(takes(graph, rules, request, progress))


def takes(
    graph: MotionGraph, rules: Sequence[Rule], request: Request, progress: Progress = silent
) -> Iterator[MotionPath]:
    """The rules are read once, and each take avoids the footage of those before it."""
    library, edit = graph.library, request.edit
    if (earlier := edit.path if edit else request.after) and not np.array_equal(earlier.library.frame, library.frame):
        raise UserError("The earlier result was made from other footage. Use the same library for both.")
    progress("Reading the rules", 0, 1)
    graph = restricted(graph, rules)
    scripts = [[allowed(cue, graph) for cue in rule.cues(library)] for rule in rules if hasattr(rule, "cues")]
    cues = [cue for script in scripts for cue in script]
    if not (cues or edit):
        graph.check_endless(request.min_shot)
    sound = next((rule.sound for rule in rules if rule.sound), edit.path.sound if edit else None)
    seconds = request.seconds or (sound.duration if sound else 0 if any(cue.at != END for cue in cues) else SECONDS)
    count = len(edit.path) if edit else _frames(seconds, library.fps) if seconds else None
    costs = combined(rules, graph, np.arange((count or _enough(cues, library.fps)) + request.loop) / library.fps)
    plain_loop = request.loop and not (cues or edit)
    lattice = RETIMED if costs.slow is not None or plain_loop else STEADY

    seen = np.zeros(len(library))
    for take in range(request.takes):
        settings = Settings(request.min_shot, request.repetition, request.smoothness, request.seed + take)
        planner, history = Planner(graph, costs, lattice, settings), History(len(library))
        history.shown += seen / max(take, 1)
        if plain_loop and count:
            path = plan_loop(planner, count, history, progress)
        else:
            jumps, may_pause = tiers(graph, scripts, request.loop, progress), bool(cues) and sound is None
            journey = partial(Journey, planner, stretch=request.stretch, may_pause=may_pause, progress=progress)
            if edit:
                # Harder jumps get their turn if the good ones lead through the same footage again.
                journeys = (journey(jumps[tier:], history=deepcopy(history)) for tier in range(len(jumps)))
                path = first_changed(edit, (_edited(each, scripts, request, edit) for each in journeys))
            else:
                path = _directed(journey(jumps, history=history), scripts, request, count)
        seen[np.unique(path.positions[np.isfinite(path.positions)]).astype(int)] += 1
        yield replace(path, sound=sound)


def combined(rules: Sequence[Rule], graph: MotionGraph, times: np.ndarray) -> Costs:
    """The sum of the rules' costs."""
    return sum((rule.costs(graph.library, times) for rule in rules), Costs.none(graph.library, times))


def restricted(graph: MotionGraph, rules: Sequence[Rule]) -> MotionGraph:
    """Without what the rules forbid."""
    for rule in rules:
        graph = rule.restricted(graph) if hasattr(rule, "restricted") else graph
    return graph


def _frames(seconds: float, fps: float) -> int:
    return max(int(np.ceil(seconds * fps - 1e-3)), 1)


def _enough(cues: Sequence[Cue], fps: float) -> int:
    """About as many frames as these cues need. Any further ones cost what the last does."""
    latest = max((cue.at for cue in cues if cue.at is not None and cue.at != END), default=0)
    seconds = latest + sum((cue.seconds or len(cue.choices[0]) / fps) for cue in cues)
    Request(seconds)  # refuses too long a result
    return _frames(seconds + 3 * len(cues), fps)


def _directed(journey: Journey, scripts: list[list[Cue]], request: Request, count: int | None) -> MotionPath:
    planner, open_end = journey.planner, request.open_end or request.after is not None
    if earlier := request.after:
        journey.origin = -len(earlier)
        journey.history.note(earlier.positions, earlier.transitions, 0)
        journey.add(head(earlier, len(earlier)))
    if request.loop and (core := reach(planner.graph.shot, journey.tiers[0], planner.hold).core).any():
        journey.starts = np.flatnonzero(core)
    director = Director(journey, count and count - 1)
    director.perform(scripts, goes_on=count is not None or request.loop or open_end)
    if request.loop:
        director.last = count
        director.close(int(journey.positions[0]), "the loop's first frame")
        count = journey.now
    else:
        _wander(journey, request, count - 1 if count else director.busy, open_end, required=count is not None)
    return _path(journey, director, count or journey.now + 1, request.loop)


def _edited(journey: Journey, scripts: list[list[Cue]], request: Request, edit: Edit) -> MotionPath:
    old, frames, fps = edit.path, edit.frames, edit.path.library.fps
    journey.history.note(old.positions, old.transitions, frames.start)
    journey.history.note(old.positions[frames.start : frames.stop], (), frames.start, _REPLACED)
    if frames.start:
        journey.add(head(old, frames.start))
    rest = tail(old, frames.stop, journey.planner.hold) if frames.stop < len(old) else None
    last = len(old) - (len(rest[0]) if rest else 1)
    if last <= journey.now:
        raise UserError("The range to replace is too short for anything else to fit. Widen it.")

    def is_new(cue: Cue) -> bool:
        """The earlier result has dealt with the cues at other times."""
        return cue.at is None or frames.start <= round(min(cue.at * fps, len(old) - 1)) < frames.stop

    director = Director(journey, last)
    director.perform([list(filter(is_new, script)) for script in scripts], goes_on=True)
    if rest:
        director.close(int(rest[0][0]), "the rest of the result")
        journey.add(rest)
    else:
        _wander(journey, request, last, request.open_end, required=True)
    director.played += [cue for cue in old.cues if cue.frames.stop <= frames.start or cue.frames.start >= frames.stop]
    return replace(_path(journey, director, len(old), old.loop), engine=old.engine)


def _wander(journey: Journey, request: Request, frame: int, open_end: bool, required: bool) -> None:
    fill = journey.planner.fill
    if request.solver == SolverName.BEAM:
        fill = partial(beam_fill, journey.planner, request.look_ahead)
    if not journey.pause_or(partial(journey.wander, frame, fill, open_end), None, frame) and required:
        remedy = "Make the earlier part with an open end" if request.after else "Ask for less time"
        raise UserError(
            f"The footage runs out after {max(journey.now, 0) / journey.planner.library.fps:.1f} s, with no jump to go "
            f"on by. {remedy}, or lower the strictness."
        )


def _path(journey: Journey, director: Director, count: int, loop: bool) -> MotionPath:
    """The journey's output frames from 0 to `count`."""

    def from_zero(t: Transition) -> Transition:
        """What is left of a transition that an earlier result began."""
        return t if t.start >= 0 else replace(t, start=0, length=t.stop, take_off=int(t.outgoing[-t.start - 1]))

    return MotionPath(
        journey.planner.library,
        np.array(journey.positions[-journey.origin :][:count], float),
        tuple(from_zero(t) for t in journey.transitions if t.stop > 0 and t.start < count),
        cues=tuple(sorted(director.played, key=lambda played: played.frames.start)),
        notes=(*director.notes, *journey.warnings()),
        loop=loop,
    )
