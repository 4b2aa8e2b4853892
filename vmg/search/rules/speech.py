"""Gesture to speech: the hands move on its stresses and rest in its pauses, as they did when like things were said."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
from scipy.ndimage import gaussian_filter1d

from ...actions.labels import key
from ...actions.tags import by_tag, segments, tagged
from ...errors import UserError
from ...library.library import Library
from ...media.audio import Sound
from ...speech.footage import Talk, talks
from ...speech.gestures import Gesture, moments
from ...speech.meaning import meanings
from ...speech.prosody import Prosody, prosody
from ...speech.words import Transcriber, Word
from ..cues import Cue
from .movement import gesture_speed, smooth
from .rule import Costs, squared_difference

_STRESS, _REST, _PACE, _VOICE, _MEANING = 3.0, 24.0, 1.5, 0.7, 5.0  # what each part weighs
_JITTER = 0.05  # torso lengths per second that mean nothing
_TOPICS = 16  # dimensions of meaning that are kept
_WIND_UP = 0.8  # the most seconds by which a gesture begins before its word


@dataclass(frozen=True, eq=False)
class SpeechRule:
    sound: Sound
    rhythm: float = 1.0  # weights
    content: float = 1.0
    gestures: Sequence[Gesture] = ()
    transcriber: Transcriber = field(default_factory=Transcriber)

    @cached_property
    def voice(self) -> Prosody:
        return prosody(self.sound, self.transcriber.progress)

    @cached_property
    def words(self) -> list[Word]:
        return self.transcriber.words(self.sound, self.voice)

    @cached_property
    def cued(self) -> list[tuple[float, Gesture]]:
        """In the order spoken."""
        found = [(moment, gesture) for gesture in self.gestures for moment in moments(gesture, self.words)]
        return sorted(found, key=lambda pair: (pair[0], -len(pair[1].words)))

    def costs(self, library: Library, times: np.ndarray) -> Costs:
        heard = talks(library, self.transcriber if self.content else None, self.transcriber.progress)
        costs = self._movement(library, times) if self.rhythm else Costs.none(library, times)
        if heard and self.rhythm:
            costs += self._delivery(library, times, heard)
        if any(talk.words for talk in heard) and self.words:
            costs += self._meaning(library, times, heard)
        return costs

    def cues(self, library: Library) -> list[Cue]:
        """A gesture's stroke falls on its word. A word that comes while one is still playing cues none."""
        if not self.gestures:
            return []
        tags, speed, cues, free = tagged(library), gesture_speed(library), [], -np.inf
        for moment, gesture in self.cued:
            runs = tags.get(key(gesture.tag)) or by_tag(segments(library)).get(key(gesture.tag))
            if not runs:
                raise UserError(f"No footage is tagged “{gesture.tag}”. Choose from: {', '.join(sorted(tags))}.")
            stroke = np.argmax(speed[runs[0]] >= 0.8 * speed[runs[0]].max()) / library.fps
            if moment >= free:
                at = max(moment - min(float(stroke), _WIND_UP), 0)
                cues.append(Cue(runs, f"{gesture.tag} on {gesture.phrase}", at))
                free = at + len(runs[0]) / library.fps
        return cues

    def _movement(self, library: Library, times: np.ndarray) -> Costs:
        """From the picture alone, so it serves a mute library."""
        speaking, stress, onsets = self.voice.at(times).T
        speed = smooth(library, gesture_speed(library), 0.08)
        lively = np.tanh(0.5 * speed / (speed.mean() + _JITTER))
        lively = (lively - lively.mean()) / max(lively.std(), 0.1)
        accent = stress + 0.3 * onsets
        accent = (accent - accent.mean()) / max(accent.std(), 0.1)
        pause = gaussian_filter1d(1 - speaking, 0.15 * library.fps) ** 2
        wants = np.column_stack([-_STRESS * accent, _REST * pause])
        traits = np.column_stack([lively, np.minimum(speed / (speed.mean() + _JITTER), 3)])
        return Costs(self.rhythm * wants, traits, self.rhythm * (_PACE * -accent + 2 * pause))

    def _delivery(self, library: Library, times: np.ndarray, heard: list[Talk]) -> Costs:
        """Footage in which the person paused, stressed and began words as the speech does. Mute clips are average."""
        wanted, spoken = self.voice.at(times), np.concatenate([talk.nodes for talk in heard])
        offered = np.concatenate([talk.voice.at(talk.times) for talk in heard])
        wants, known = map(np.hstack, zip(*map(squared_difference, wanted.T, offered.T), strict=True))
        traits = np.tile(known.mean(axis=0), (len(library), 1))
        traits[spoken] = known
        return Costs(_VOICE * self.rhythm * wants, traits)

    def _meaning(self, library: Library, times: np.ndarray, heard: list[Talk]) -> Costs:
        """Footage in which the person said something of like meaning."""
        progress, nodes = self.transcriber.progress, np.concatenate([talk.nodes for talk in heard])
        offered = np.vstack([meanings(talk.words, talk.times, progress) for talk in heard])
        worded = offered.any(axis=1)
        if not worded.any():
            return Costs.none(library, times)
        usual, wanted = offered[worded].mean(axis=0), meanings(self.words, times, progress)
        offered = offered[worded] - usual
        topics = np.linalg.eigh(offered.T @ offered)[1][:, -_TOPICS:]
        traits = np.zeros((len(library), _TOPICS))
        traits[nodes[worded]] = offered @ topics
        wants = (wanted @ topics - usual @ topics) * wanted.any(axis=1, keepdims=True)
        return Costs(-_MEANING * self.content * wants, traits)
