"""Playing the rules' cues: which comes next, which of its choices, and what to say when one cannot be played."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from itertools import pairwise, product
from math import ceil, inf, isfinite

from ..errors import UserError
from ..graph.graph import MotionGraph
from ..graph.jumps import Jumps
from ..progress import Progress
from .cues import END, Cue, Played
from .journey import Journey
from .pacing import nearest_fit

_CHOICES, _LINKED = 12, 3  # of each cue's, those that are tried, and those that get links of their own
_NEAR_EDGE = 1.5  # seconds from a run to its shot's end, within which it leaves by that end
_HARD_LINK = 2.5  # in tolerances: the hardest link from the middle of a shot
_PATIENCE = 5.0  # seconds that a cue waits longer for good jumps than it would for hard ones
_HASTE = 0.8  # the share of its own length that a repeat may be squeezed into
_NOTICED = 0.2  # seconds off its time at which a cue gets a note
_REMEDY = "Film each action from and back to the same pose on the same spot, or lower the strictness."


def allowed(cue: Cue, graph: MotionGraph) -> Cue:
    """Without the choices that are banned."""
    choices = [run for run in cue.choices if run and (graph.banned is None or not graph.banned[run].any())]
    if not choices:
        raise UserError(f"All the footage for “{cue.name}” is banned or left out. Ban less, or ask for something else.")
    return replace(cue, choices=tuple(choices[:_CHOICES]))


def tiers(graph: MotionGraph, scripts: Sequence[Sequence[Cue]], loop: bool, progress: Progress) -> list[Jumps]:
    """The jumps for reaching these cues: the good ones, and then all. Cues that follow each other get links."""
    good, hard, library = graph.jumps + graph.extra, graph.hard, graph.library
    actions = [cue for script in scripts for cue in script if not cue.strict]
    if graph.linker and actions:
        alone = [cue for cue in actions if cue.seconds] + actions[:1] + actions[-1:]  # for repeats and pauses
        pairs = [*pairwise(actions + actions[:1] * loop), *zip(alone, alone, strict=True)]
        edges, middles, near = [], [], _NEAR_EDGE * library.fps
        for one, other in (runs for a, b in pairs for runs in product(a.choices[:_LINKED], b.choices[:_LINKED])):
            end, beginning = library.shot_stop[one[-1]] - 1, library.shot_start[other[0]]
            if end - one[-1] <= near and other[0] - beginning <= near:
                edges.append((end, beginning))
            elif other[0] != one.stop:
                middles.append((one[-1], other[0]))
        links = graph.permitted(graph.linker(middles, progress))
        links = links[links.cost <= _HARD_LINK * graph.linker.tolerance]
        clean = links.cost <= graph.linker.tolerance
        good, hard = good + graph.permitted(graph.linker(edges, progress)) + links[clean], hard + links[~clean]
    return [good, good + hard] if len(hard) else [good]


class Director:
    def __init__(self, journey: Journey, last: int | None) -> None:
        """`last` is the last output frame that it may fill; None for as many as it needs."""
        self._journey, self.last, self._fps = journey, last, journey.planner.library.fps
        self.played: list[Played] = []
        self.notes: list[str] = []
        self.busy = 0  # the output frame until which the last cue fills the time

    def perform(self, scripts: Sequence[Sequence[Cue]], goes_on: bool) -> None:
        """Each script is one rule's cues. `goes_on` says that more must follow the last of them."""
        # A timed cue takes the untimed ones behind it along.
        groups: list[list[Cue]] = []
        for script in scripts:
            for index, cue in enumerate(script):
                groups += [[]] * (index == 0 or cue.at is not None)
                groups[-1].append(cue)
        due = [cue for group in groups if group[0].at is None for cue in group]
        timed = sorted((group for group in groups if group[0].at is not None), key=lambda group: group[0].at or 0)
        own = {id(cue): script for script in scripts for cue in script}
        while due or timed:
            if timed and not (due and (own[id(due[0])] is own[id(timed[0][0])] or self._fits(due[0], timed[0][0]))):
                cue, *behind = timed.pop(0)
                due += behind
            else:
                cue = due.pop(0)
            self._perform(cue, due[0] if due else timed[0][0] if timed else None, goes_on)

    def close(self, node: int, name: str) -> None:
        """End on this node."""
        self._reach(Cue((range(node, node + 1),), name, END, strict=True), None, False)

    def _fits(self, cue: Cue, timed: Cue) -> bool:
        """Whether there is time for one cue before another."""
        journey, frame = self._journey, self._frame(timed, timed.choices[0])
        return frame is None or any(
            max(journey.now + journey.distance(run[0]), self.busy)
            + max(len(run), (cue.seconds or 0) * self._fps)
            + self._onward(run, timed)
            <= frame
            for run in cue.choices
        )

    def _onward(self, run: range, cue: Cue) -> float:
        return min(self._journey.routes(other[0]).distances[run[-1]] for other in cue.choices)

    def _frame(self, cue: Cue, run: range) -> int | None:
        """The output frame in which a timed cue should begin, so that it is over in time."""
        if cue.at is None or self.last is None:
            return None if cue.at is None or cue.at == END else round(cue.at * self._fps)
        return round(min(cue.at * self._fps, max(self.last + 1 - len(run), 0)))

    def _perform(self, cue: Cue, following: Cue | None, goes_on: bool) -> None:
        journey, fps, last = self._journey, self._fps, self.last
        if cue.at is not None and cue.at != END and last is not None and round(cue.at * fps) > last + 1:
            raise UserError(f"“{cue.name}” at {cue.at:g} s comes after the end, at {(last + 1) / fps:.2f} s. Move it.")
        mark = journey.mark()
        run = self._reach(cue, following, goes_on)
        first = journey.now
        until = first + round((cue.seconds or 0) * fps) - 1
        until = until if last is None else min(until, last)
        while True:
            began, span = journey.now, len(run) - 1
            again = cue.seconds and span and began + (1 + _HASTE) * span + self._onward(run, cue) <= until
            journey.play(run, nearest_fit(span, until - began) if cue.seconds and not again else span)
            self.played.append(Played(cue.name, range(began, journey.now + 1)))
            if not again:
                break
            self.busy = 0
            run = self._reach(replace(cue, at=None), following, goes_on, until - _HASTE * span)
        self.busy = until
        if last is not None and journey.now > last:
            if cue.at is None:
                raise UserError(
                    f"“{cue.name}” would end at {(journey.now + 1) / fps:.1f} s, but there are only "
                    f"{(last + 1) / fps:.1f} s to fill. Allow more time, or ask for less."
                )
            journey.back_to(mark)
            self.played = [played for played in self.played if played.frames.start < first]
            self.notes.append(f"“{cue.name}” is left out: it cannot be reached and played before the end.")
        elif cue.at is not None and cue.at != END and abs(first / fps - cue.at) > _NOTICED:
            self.notes.append(f"“{cue.name}” plays at {first / fps:.2f} s, the nearest that it can to {cue.at:g} s.")
        elif cue.seconds and journey.now - until > _NOTICED * fps:
            self.notes.append(f"“{cue.name}” takes {(journey.now + 1 - first) / fps:.1f} s to play whole.")

    def _reach(self, cue: Cue, following: Cue | None, goes_on: bool, latest: float = inf) -> range:
        """Go to the beginning of the best of the cue's choices."""
        journey, fps = self._journey, self._fps

        def rank(run: range) -> float:
            alive = journey.planner.reach.alive[run[-1]] or not goes_on
            stuck = not (isfinite(self._onward(run, following)) if following else alive)
            wait = 0 if cue.at is not None else journey.distance(run[0]) / fps
            stale = 0 if cue.strict else 2 * journey.history.shown[run].mean()
            return 1000 * stuck + cue.choices.index(run) + wait + stale

        runs = sorted(cue.choices, key=rank) if len(cue.choices) > 1 else list(cue.choices)
        for tier, run in product(range(len(journey.tiers)), runs):
            frame, soonest = self._frame(cue, run), journey.now + journey.distance(run[0])
            if frame is None and journey.positions and self.busy >= soonest:
                frame = self.busy + 1
            if frame is None:
                due = min(latest, soonest + _PATIENCE * fps, inf if self.last is None else self.last + 1 - len(run))
                reached = journey.hurry(run[0], tier, due)
            else:
                reached = journey.pause_or(partial(journey.arrive, run[0], frame, tier), run[0], frame)
            if reached:
                return run
        nearest = min(runs, key=lambda run: journey.distance(run[0]))
        frame, distance = self._frame(cue, nearest), journey.distance(nearest[0])
        place = f"“{self.played[-1].name}”" if self.played else f"{max(journey.now, 0) / fps:.2f} s"
        if not isfinite(distance):
            raise UserError(f"No way leads from {place} to “{cue.name}”. {_REMEDY}")
        if cue.strict and frame is not None:
            raise UserError(self._why_not(cue.name, place, frame, int(distance)))
        if frame is not None:  # as near to its time as it can be
            first = max(frame, journey.now + int(distance))
            stop = int(min(first + 3 * fps, inf if self.last is None else self.last + 2 - len(nearest)))
            tries = product(range(first, stop, ceil(fps / 8)), range(len(journey.tiers)))
            if any(journey.arrive(nearest[0], other, tier) for other, tier in tries):
                return nearest
        journey.hurry(nearest[0], -1)
        return nearest

    def _why_not(self, name: str, place: str, frame: int, distance: int) -> str:
        now, fps = self._journey.now, self._fps
        shortest = ceil(distance / (1 + self._journey.stretch) - 1e-9)
        least = f"The shortest possible time from {place} is {shortest / fps:.2f} s"
        if frame < now + shortest:
            remedy = f"allow until {(now + shortest) / fps:.2f} s"
            return f"“{name}” cannot be reached by {frame / fps:.2f} s. {least}: {remedy}."
        reason = least if self._journey.positions else "Too little footage leads up to it"
        remedy = "Try another time, allow more stretch, or lower the strictness"
        return f"No way to “{name}” arrives at {frame / fps:.2f} s. {reason}. {remedy}."
