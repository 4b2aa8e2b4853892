"""Answering a question about a clip: from its measurements, by looking at its key frames, or with HuMoCon."""

import hashlib
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property, partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from ..actions.describe import WORDINGS, Movement
from ..actions.meaning import Encoder
from ..errors import UserError
from ..library.stored import stored
from ..limits import checked_items
from ..metrics.networks import Provider
from ..progress import Progress, silent
from .clip import KEY_FRAMES, MotionClip
from .facts.choose import fact
from .measured import Measured, bouts, measurements
from .models import AUTO, NONE
from .query import NUMBERS, Mention, Query, claimed_count, parse
from .vocabulary import KINDS, UNMEASURED
from .wording import Answer, doing, period, spans, unknown

if TYPE_CHECKING:
    from ..humocon.answer import HuMoCon
    from .language import LanguageModel

_SURE = 0.25  # the least probability of a reply's first token
_JUDGED = (
    r"(?:good|bad|correct|proper|safe|wrong)(?:ly)?|mistakes?|improve|injur\w+|technique|(?:his|her|my|their) form"
)
_INVISIBLE = (
    r"(?:his|her|their|its|s) (?:\w+ )?name|^who (?:is|are) (?:this|that|s?he|they|the \w+$)|how (?:old|tall|heavy)|"
    r"age|weighs?|heart|pulse|calories|nationality|think\w*|say|says|said|saying|music|song|sounds?|hear\w*|smell\w*|"
    r"year|date|city|country|address|temperature|tomorrow|yesterday|breakfast|salary|married|favou?rite|will"
)
_APPEARANCE = r"colou?rs?|wear\w*|cloth\w*|shirt|hair|background|room|where|indoors?|outdoors?|hold\w*|man|woman|face"
# What only the measurements may say.
_COUNTED = "|".join(["times", "reps?", "seconds?", *(kind.many for kind in KINDS.values())])
_MEASURABLE = re.compile(
    rf"(?i)\b(?:twice|(?:\d[\d.]*|{'|'.join(NUMBERS)}) (?:{_COUNTED})|(?:left|right) (?:hand|arm|leg|foot|knee))\b"
)


@dataclass(frozen=True, eq=False)
class Asker:
    """Models are loaded by the first question that needs them."""

    model: str | Path = AUTO  # the vision-language model, or "none"
    checkpoint: Path | None = None  # of HuMoCon, which then answers everything
    modality: str = "auto"
    folders: Sequence[Path] = ()  # where further language models are
    device: Any = None
    provide: Provider | None = None
    progress: Progress = silent

    def ask(self, clip: MotionClip, question: str) -> Answer:
        if not question.strip():
            raise UserError("The question is empty. Ask something like: How many squats does she do?")
        if self.checkpoint:
            seen = self._humocon.encode(clip, self.modality, self.progress)
            text = " ".join(self._humocon.answer(seen, question, self.progress).split())
            whole = ((0.0, clip.duration, f"read as {seen.modality}"),)
            return Answer(text, text, whole, self.checkpoint.name) if text else unknown("the model gives no answer")
        checked_items([question], "questions")
        query = parse(_in_seconds(question, clip), clip.duration, partial(self._guess, clip))
        if query.says(r"frames? \d+|\d+ frames"):
            return unknown("frames are numbered only in a single video. Give the time in seconds")
        unmeasured = query.intent in ("open", "whether", "action") and not query.subjects[0].named
        if query.says("^why") or (unmeasured and query.says(_INVISIBLE)):
            return unknown("neither pictures nor movement show that")
        measured = measurements(clip, self.progress)
        if measured is None:
            if query.intent in ("open", "whether", "action") and not query.anchors:
                return self.look(clip, question, query)
            return unknown(f"no person could be followed in {clip.name}")
        answer = fact(measured, query)
        if answer is None or (self.model != NONE and clip.reels and _unclear(measured, query)):
            looked = self.look(clip, question, query, measured)
            return answer if answer and not looked.short else looked
        if query.subjects[0].unknown and not answer.short and (main := measured.matching(Mention(("repeat",)))):
            told = f"{len(main)} {KINDS[main[0].kind].many}" if len(bouts(main)) > 1 else ""
            return replace(
                answer, text=f"{answer.text} The person {told and 'does '}{told or doing(main)}.", spans=spans(main)
            )
        return answer

    def look(self, clip: MotionClip, question: str, query: Query, measured: Measured | None = None) -> Answer:
        """The model's answer from 8 key frames and the measurements, unless it is unsure or oversteps them."""
        if not clip.reels and query.says(_APPEARANCE):
            return unknown("a motion file holds only a skeleton")
        if query.says(_JUDGED):
            return unknown("form is not judged. Ask for a joint's angle, the depth or the tempo")
        if query.intent == "whether" and (claimed_count(query) or query.says("first|last|then|before|after")):
            return unknown("that is not measured, and key frames show neither counts nor order")
        if self.model == NONE:
            return unknown("that is not measured, and no vision-language model is chosen")
        from .language import Pictures

        start, end = _looked_at(clip, query, measured)
        read = partial(clip.frames, clip.key_times(start, end), None, self.progress)
        pictures, model = Pictures(f"{clip.key}-{start:.2f}-{end:.2f}", read), self._language
        evidence = ((start, end, "key frames"),)
        unsure = replace(unknown("the key frames do not show it clearly"), spans=evidence, source=model.name)
        if query.intent == "whether" and not query.says("or"):
            word = {True: "yes", False: "no", None: ""}[model.agrees(question, pictures)]
            return Answer(f"{word.capitalize()}, by the key frames.", word, evidence, model.name) if word else unsure
        thing = clip.reels and query.intent == "open" and _presumed(query)
        if thing and not model.agrees(f"Is there a {thing}?", pictures):
            return replace(unsure, text=unknown(f"no {thing} is clearly seen in the key frames").text)
        shown = f"These are {KEY_FRAMES} frames of one {'video' if clip.reels else 'stick figure'}, in order."
        reply, sure = model.reply(
            "\n".join([shown, *_notes(measured, start, end), question, "Answer briefly."]), pictures
        )
        kept = " ".join(part for part in re.split(r"(?<=[.!?]) ", reply) if not _MEASURABLE.search(part)).strip(". ")
        if not kept or sure < _SURE:
            return unsure
        return Answer(f"{kept[0].upper()}{kept[1:]}, by the key frames.", kept, evidence, model.name)

    @cached_property
    def _language(self) -> "LanguageModel":
        from .language import LanguageModel

        return LanguageModel(self.model, self.folders, self.device, self.provide, self.progress)

    @cached_property
    def _humocon(self) -> "HuMoCon":
        from ..humocon.answer import HuMoCon

        assert self.checkpoint
        provide = self.provide or (self.device and (lambda name, build: build().to(self.device)))
        return HuMoCon(self.checkpoint, self.progress, provide or None)

    def _guess(self, clip: MotionClip, words: str) -> str:
        """Only a movement that is in the clip. Without the sentence model, as when offline, the words stay unknown."""
        if self.model != NONE and (measured := measurements(clip, self.progress)):
            with suppress(UserError):
                key = hashlib.sha256(words.encode()).hexdigest()[:32]
                kind = str(stored(f"{key}-movement", lambda: _nearest_kind(words, Encoder(self.progress))))
                return kind if kind and measured.matching(Mention((kind,))) else ""
        return ""


def ask(clip: MotionClip, question: str) -> Answer:
    """From the measurements alone."""
    return Asker(NONE).ask(clip, question)


def _in_seconds(question: str, clip: MotionClip) -> str:
    """With frame numbers, which are those of the file, turned into times."""
    if len(clip.reels) != 1:
        return question
    video, offset = clip.reels[0].video, clip.reels[0].offset

    def at(frame: re.Match[str]) -> str:
        index = int(frame[0])
        time = video.times[index] if index < len(video.times) else index / video.format.fps
        return f"{max(float(time) - offset, 0):.3f} s"

    question = re.sub(
        r"(?i)\b(\d{1,9}) frames\b", lambda count: f"{float(int(count[1]) / video.format.fps):.3f} s", question
    )
    numbers = r"(?i)\bframes? (\d{1,9}(?: ?(?:-|to|and) ?(?:frame )?\d{1,9})?)\b"
    question = re.sub(r"(?i)\b(?:in|during|over) (?=frames \d)", "from ", question)
    return re.sub(numbers, lambda found: re.sub(r"\d+", at, found[1].lower().replace("frame ", "")), question)


def _unclear(measured: Measured, query: Query) -> bool:
    """Whether "What is she doing?" is better seen than measured, as with dancing or playing the piano."""
    if query.intent != "action" or query.anchors or query.subjects[0].named or query.subjects[0].index is not None:
        return False
    if query.start or query.end < measured.duration or query.says(r"start\w*|begin\w*|last|end|final\w*"):
        return False
    whole = [event for event in measured.actions if event.whole]
    busy = sum(bout[-1].end - bout[0].start for bout in bouts(whole))
    return busy < 0.3 * measured.duration or len(bouts(whole)) > 12


def _looked_at(clip: MotionClip, query: Query, measured: Measured | None) -> tuple[float, float]:
    start, end = query.start, query.end
    for relation, anchor in query.anchors:
        if measured and anchor.named and (found := measured.matching(anchor)):
            first, last = found[0].start, bouts(found)[0][-1].end
            start, end = {"before": (start, first), "after": (last, end), "while": (first, last)}[relation]
    start = min(start, max(clip.duration - 0.5, 0))
    return start, min(max(end, start + 0.5), clip.duration)


def _notes(measured: Measured | None, start: float, end: float) -> Iterator[str]:
    events = [event for event in measured.actions if start <= event.peak <= end] if measured else []
    if measured and 0 < len(found := bouts(events)) <= 12:
        timed = (f"{doing(bout)} ({period(bout[0].start, bout[-1].end)})" for bout in found)
        yield f"Measured: the person {', then '.join(timed)}."
        angles = {joint: np.ma.masked_invalid(measured.angles(joint)) for joint in ("knee", "hip", "elbow")}
        ranges = [f"{joint} {a.min():.0f} to {a.max():.0f}" for joint, a in angles.items() if a.count()]
        yield from [f"Joint angles in degrees: {', '.join(ranges)}."] * bool(ranges)


def _presumed(query: Query) -> str:
    """The thing that a question takes for granted, as in "What colour is the dog?"."""
    found = re.findall(r"\b(?:the|his|her|their) (\w+)", query.text)
    general = r"colou?r|background|room|place|setting|weather|scene|floor|wall|form|posture|technique|style|mood|camera"
    return next((word for word in found if word in query.rest.split() and not re.fullmatch(general, word)), "")


def _nearest_kind(words: str, encoder: Encoder) -> str:
    known = {kind.does.format(arm="an arm", hand="a hand"): name for name, kind in KINDS.items() if name != "repeat"}
    known |= {text: name for name in WORDINGS.keys() & KINDS for text in Movement(name).wordings()}
    known |= dict.fromkeys(Movement("crouch").wordings(), "squat") | dict.fromkeys(UNMEASURED, "")
    vectors = encoder([f"a person {text}" for text in (words, *known)])
    fits = vectors[1:] @ vectors[0]
    return list(known.values())[fits.argmax()] if fits.max() > 0.7 else ""
