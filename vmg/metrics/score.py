"""The one entry point: every score that the inputs allow."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import astuple, dataclass
from functools import cached_property
from pathlib import PurePath
from typing import Any, TypeVar

import numpy as np

from ..errors import UserError
from ..library.clip import Clip
from ..lipsync.faces import Body, track_faces
from ..media.audio import Sound
from ..music import beat_times
from ..progress import Progress, silent
from ..speech.prosody import prosody
from ..tracking import face_mesh
from . import blending, pixels
from .beats import beat_scores, flow_speeds
from .frames import Frames, check_alike
from .fvd import clip_count, fvd
from .ghosting import ghosting, worst
from .lips import lip_scores
from .names import MEASURES
from .networks import Networks
from .perceptual import lpips_distances
from .report import check_describes, transitions
from .scores import Scores
from .seams import Reference
from .subject import Subject
from .variety import variety

T = TypeVar("T")


@dataclass(frozen=True, eq=False)
class Request:
    generated: Sequence[Frames]  # one video, or a set
    real: Sequence[Frames] = ()  # the truth. Sets are paired by name, except for FVD, which needs no pairs
    reference: Sequence[Frames | Clip] = ()  # the footage that the result was made from
    report: Mapping[str, Any] | None = None  # see `MotionPath.report`
    sound: Sound | None = None
    measures: Collection[str] = tuple(MEASURES)
    box: bool = False  # take PSNR, MOVIE, LPIPS and FVD in the person's box
    person: int = 0
    lpips_side: int = 0  # scale pictures to at most this for LPIPS; 0 keeps their size


def score(request: Request, networks: Networks | None = None, progress: Progress = silent) -> Scores:
    """Inputs that contradict each other raise `UserError`. A score that lacks an input or a model is unavailable."""
    _check(request)
    job = _Job(request, networks or Networks(), progress)
    if request.box and len(request.real) == 1:
        job.subject(request.real[0])  # a box around nobody is the caller's mistake
    for measure, names in MEASURES.items():
        if measure in request.measures:
            try:
                getattr(job, measure)()
            except UserError as error:
                job.scores.unavailable |= {name: str(error) for name in names if name not in job.scores.numbers}
    return job.scores


def _check(request: Request) -> None:
    if unknown := sorted(set(request.measures) - set(MEASURES)):
        raise UserError(f"There is no measure called {unknown[0]}. Choose from: {', '.join(MEASURES)}.")
    if request.person < 0 or request.lpips_side < 0:
        raise UserError("The person's number and the size for LPIPS cannot be negative.")
    if not request.generated:
        raise UserError("Give a video to score.")
    if request.report is not None:
        if len(request.generated) > 1:
            raise UserError("A report describes one video. Give that video, not a set.")
        check_describes(request.report, request.generated[0])
    if len(request.real) == len(request.generated) == 1 and {"psnr", "movie", "lpips"} & set(request.measures):
        check_alike(request.real[0], request.generated[0])


class _Job:
    """Has one method for each of `MEASURES`, which adds to `scores`, and shares the work that they have in common."""

    def __init__(self, request: Request, networks: Networks, progress: Progress) -> None:
        self.request, self.networks, self.progress = request, networks, progress
        windows = transitions(request.report) if request.report else []
        self.scores = Scores(sum(map(len, request.generated)), request.box, windows)
        self._subjects: dict[Frames | Clip, Subject | UserError] = {}

    def psnr(self) -> None:
        self._give("psnr", pixels.psnr(self._errors[:, 0].mean()), pixels.psnr(self._errors[:, 0]))

    def movie(self) -> None:
        self._give("movie", pixels.movie(self._errors), np.nansum(self._errors, axis=1))

    def lpips(self) -> None:
        distances = lpips_distances(self._pairs, self.networks, self.request.lpips_side, self.progress)
        self._give("lpips", distances.mean(), distances)

    def fvd(self) -> None:
        real, generated = _needed(self.request.real, "real videos to compare with"), self.request.generated
        self._give(
            "fvd", fvd(real, generated, self.networks, self.subject if self.request.box else None, self.progress)
        )
        self.scores.numbers |= {"fvd_real_clips": clip_count(real), "fvd_generated_clips": clip_count(generated)}

    def beats(self) -> None:
        sound, result = _needed(self.request.sound, "the music"), self._result
        beats = beat_times(sound)
        if (beats <= result.frames.times[-1]).sum() < 2:
            raise UserError("The audio has no beat while the video plays.")
        speeds = flow_speeds(result, self.progress)
        self.scores.numbers |= zip(MEASURES["beats"], astuple(beat_scores(result, beats, speeds=speeds)), strict=True)
        self.scores.per_frame["motion"] = np.append(speeds, np.nan)

    def lips(self) -> None:
        sound = _needed(self.request.sound, "the speech")
        _needed(prosody(sound).is_speech, "audio that is speech")
        _needed(len(self.request.generated) == 1, "one generated video, not a set")
        faces = track_faces(
            Body.of(self.request.generated[0].analysed(self.request.person, self.progress)), self.progress
        )
        self.scores.numbers |= zip(MEASURES["lips"], astuple(lip_scores(faces, sound, self.progress)), strict=True)
        self.scores.per_frame["mouth_opening"] = np.where(faces.clear, face_mesh.opening(faces.meshes), np.nan)

    def variety(self) -> None:
        self._give("variety", variety(_needed(self.request.report, "the result's report or path")))

    def seams(self) -> None:
        _needed(self.request.report, "the result's report or path")
        windows = _needed(self.scores.transitions, "a result with at least one transition")
        footage, result = _needed(self.request.reference, "the reference footage"), self._result
        self.scores.seams = Reference(map(self.subject, footage), self.progress).score(result, windows, self.progress)
        self._give("hidden_seams", np.mean([seam.hidden for seam in self.scores.seams]))

    def ghosting(self) -> None:
        """The mean of the transitions' worst frames; without transitions, and in real footage, of every stretch's."""
        windows = self.scores.transitions
        length = round(np.mean([len(window) for window in windows])) if windows else blending.GAP

        def stretches(subject: Subject) -> list[range]:
            return [shot[start : start + length] for shot in subject.shots for start in range(0, len(shot), length)]

        def mean(peaks: np.ndarray) -> float:
            _needed(not np.isnan(peaks).all(), "a face or a hand in view")
            return float(np.nanmean(peaks))

        scores = ghosting(self._result, self.progress)
        self._give("ghosting", mean(worst(scores, windows or stretches(self._result))), scores)
        real = [worst(ghosting(subject, self.progress), stretches(subject)) for subject in self._footage]
        self._give("ghosting_real", mean(np.concatenate(real)))

    def blending(self) -> None:
        self._give("linear_blending", blending.linear_share([self._result]))
        self._give("linear_blending_real", blending.linear_share(self._footage))

    def subject(self, video: Frames | Clip) -> Subject:
        """Tracked once, whether that succeeds or not."""
        if video not in self._subjects:
            try:
                self._subjects[video] = (
                    Subject.of(video)
                    if isinstance(video, Clip)
                    else Subject.track(video, self.request.person, self.progress)
                )
            except UserError as error:
                self._subjects[video] = error
        if isinstance(subject := self._subjects[video], UserError):
            raise subject
        return subject

    @property
    def _result(self) -> Subject:
        _needed(len(self.request.generated) == 1, "one generated video, not a set")
        return self.subject(self.request.generated[0])

    @property
    def _footage(self) -> list[Subject]:
        return list(map(self.subject, _needed(self.request.reference or self.request.real, "real footage")))

    @cached_property
    def _pairs(self) -> list[pixels.Pair]:
        real, generated = _needed(self.request.real, "the real video to compare with"), self.request.generated
        if len(real) > 1 or len(generated) > 1:
            by_name, names = {PurePath(v.name).stem: v for v in real}, [PurePath(v.name).stem for v in generated]
            _needed(len(by_name) == len(real) and by_name.keys() >= set(names), "one real video of each one's name")
            real = [by_name[name] for name in names]
        return [
            pixels.Pair(truth, video, self.subject(truth) if self.request.box else None)
            for truth, video in zip(real, generated, strict=True)
        ]

    @cached_property
    def _errors(self) -> np.ndarray:
        return np.concatenate([pixels.squared_errors(pair, self.progress) for pair in self._pairs])

    def _give(self, name: str, number: Any, per_frame: np.ndarray | None = None) -> None:
        self.scores.numbers[name] = float(number)
        if per_frame is not None:
            self.scores.per_frame[name] = per_frame


def _needed(value: T | None, what: str) -> T:
    if not value:
        raise UserError(f"It needs {what}.")
    return value
