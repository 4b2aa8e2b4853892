"""What a question asks for, and about which movements and times."""

import math
import re
import unicodedata
from collections.abc import Callable
from dataclasses import dataclass, replace
from difflib import SequenceMatcher

from ..timecode import seconds
from .vocabulary import ARM, KINDS, LEG, WORDS

NUMBERS = (
    *("zero", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten", "eleven", "twelve"),
    *("thirteen", "fourteen", "fifteen", "sixteen", "seventeen", "eighteen", "nineteen", "twenty"),
)
ORDINALS = ("first", "second", "third", "fourth", "fifth", "sixth", "seventh", "eighth", "ninth", "tenth")
_SPELLINGS = ("squat", "squats", "jumps", "punches", "steps", "kicks", "claps", "repetitions", "many", "direction")
_COUNTING = (
    r"many(?! (?:sec|min|frame|degree|met[er]|centimet|cm|inch)\w*\b)(?!.* (?:per|a|each) (?:min|sec))|"
    r"in (?:reps|repetitions)|(?:number|no|count) of (?!sec|min|degree)\w+(?!.* per (?:min|sec))"
)
_NUMBER = rf"(?:\d+|{'|'.join(NUMBERS)})"
_UNIT = r"(?:s|secs?|seconds?|mins?|minutes?)"
_TIME = rf"(?:\d+:\d\d(?:\.\d+)?|(?:\d+(?:\.\d+)?|{_NUMBER}) ?{_UNIT}\b|second \d+(?:\.\d+)?)"
_CLIP = r"(?:(?:the|this|that) (?:whole |entire )?(?:sequence|file|take|set|scene|session)|(?:the |this |that )?"
_CLIP += r"(?:whole |entire )?(?:video|clip|footage|recording))"
_PERSON = r"(?:person|man|woman|guy|girl|boy|lady|athlete|dancer|lifter|subject|performer|figure|character|child|kid)"
_ASKS = r"(?:do|does|did|is|are|was|were|has|have|had|can|could|will|am)"
_WHAT = r"(?:action|activity|exercise|movement|motion|move|thing|workout|gesture)s?"
_TALLY = rf"reps|times$|blank|^(?:{'|'.join(kind.many for kind in KINDS.values())}) (?:done|completed|performed)$"
_WAY = r"(forward|backward|left(?! the)|right|sideways)"
_PLACE = (
    rf"\b(?:(?:({'|'.join(ORDINALS)})|(\d+) ?(?:st|nd|rd|th))(?: (?:to |from )?last)?|(?:rep|number) (\d+)|"
    r"(last|final)|(penultimate|next to last))\b"
)
_GOES = {"walk", "run", "turn", "spin", "lean", "kick", "step", "raise", "punch", "bend"}  # have a direction
_RELATIONS = {
    "before": r"before|prior to|until|till|preceding|precedes?|ahead of",
    "after": r"after|following|follows?|once(?= (?:s?he|they|the|i) )|since",
    "while": r"while|whilst|during|(?<=\w )when(?! (?:do|does|did|is|was)\b)|as(?= (?:he|she|they|the))",
    "between": r"(?:in )?between",
}
# The first that matches says what is wanted.
_INTENTS = (
    ("count", rf"^(?!{_ASKS} (?!you)).*?\b(?:{_COUNTING})"),
    ("extreme", r"(?:low|high)est(?! point| position)|(?:deep|shallow|slow|fast|quick|long|short)est"),
    (
        "tempo",
        r"(?:per|(?<=s )a) (?:minute|second)|how (?:fast|quick\w*|slow\w*)|"
        r"tempo|cadence|speed(?! up)|pace|rate|frequency",
    ),
    ("duration", r"how (?:long|much time|many (?:seconds|minutes|frames))|duration|length of"),
    ("angle", r"angles?|degrees?|flexion|range of motion|how (?:far|much|deep\w*) .*(?:bend|bent|lean|flex)\w*"),
    ("size", r"how (?:deep\w*|low|high|far|many (?:met\w+|centimet\w+|cm))|depth|distance|(?:jump|kick) height"),
    ("count", r"how (?:many|often|frequently|much(?= \w+s\b))|(?:number|amount|quantity) of|count\w*|tally|total"),
    ("count", r"(?:rep|repetition|squat|step)s? number|cu[aá]nt[ao]s|quant[aeio]s?|combien|wie (?:viele|oft)|сколько"),
    ("count", rf"(?:once|twice|{_NUMBER})(?: \w+)? or (?:once|twice|{_NUMBER})(?! (?:{ARM}|{LEG}|more))"),
    ("when", r"^(?:\w+ me |at |and )?when|(?:what|which) (?:times?|points?|moments?|seconds?|frames?)|time ?stamps?"),
    ("order", r"before or after|after or before|order|sequence of|chronolog\w+|timeline|step by step"),
    ("side", rf"(?:which|what) (?:of \w+ )?(?:\w+ )?(?:{ARM}|{LEG}|side|limbs?|parts?)|body ?parts?"),
    ("side", rf"(?:left|right) (?:\w+ )?or (?:\w+ ){{0,2}}(?:left|right) (?:{ARM}|{LEG}|one)"),
    ("direction", r"directions?|(?:which|what) way|where .*(?:go|goes|move|walk|run|head)\w*|clockwise"),
    ("direction", r"(?:left|right|forwards?|backwards?) (?:\w+ )?or (?:\w+ ){0,2}(?:left|right|forwards?|back\w*)"),
    ("action", rf"(?:what|which|name|identify|list)\b.*\b(?:{_WHAT}|do|doing|done|happen\w*|going on|perform\w*)"),
    ("action", r"describe|summar\w+|caption|explain|(?:what|which)(?: one)? (?:comes?|came|is|was)(?= first| last|$)"),
    ("action", r"^what$|^what .* up to$|how does .* (?:start|begin|end|finish)"),
    ("whether", rf"^{_ASKS}|whether|if|true or false|any"),
)
_FILLERS = re.compile(
    rf"{_ASKS}|{_PERSON}s?|{_WHAT}|{ARM}|{LEG}|{_NUMBER}|{'|'.join(ORDINALS)}|"
    r"an?|the|this|that|these|those|s?he|they|it|i|we|you|me|him|her|his|their|them|my|your|its|some(?:one|body)|s|"
    r"what|which|how|many|much|often|when|where|whether|if|there|here|any|all|ever|each|every|and|or|not|no|also|than|"
    r"in|on|at|of|to|for|from|with|by|into|up|down|back|out|over|through(?:out)?|again|then|so|as|just|only|about|"
    r"be|been|being|doing|done|perform\w*|complet\w+|mak(?:e|es|ing)|made|tak(?:e|es|en|ing)|took|execut\w+|"
    r"us(?:e|es|ed|ing)|mov(?:ed|ing)|go(?:es|ing)?|get|got|manag\w+|happen\w*|occur\w*|shown?|shows|seen?|com(?:e|es)|"
    r"times?|number|amount|count\w*|total|tally|altogether|overall|exactly|full|whole|entire|please|tell|give|say|"
    r"know|want|would|like|need|kind|type|sort|name|list|identify|describe|summar\w+|explain|main|last|final|next|"
    r"left|right|both|own|side|sideways|forwards?|backwards?|body|parts?|way|direction|more|less|fewer|least|most|"
    r"long|fast|far|deep|low|high|seconds?|minutes?|frames?|per|"
    r"average|typical|sides|hold|holds|held|reach\w*|lasts|spen[dt]\w*|"
    r"once|twice|start\w*|begin\w*|end\w*|finish\w*|point|true|false|sentence|words?|briefly|answer|yes|throws?|thrown|"
    r"never|stop\w*|row|separate|distinct|individual|consecutive|successive|same|carr\w+|out|off|now|yet|still|"
    r"actually|really|roughly|approximately|precisely|see|observ\w+|detect\w*|visible|appear\w*|present|record\w*|"
    r"captur\w+|demonstrat\w+|position|set|integer|digits?|anything|everything|something|but|let|us|our|can|able|"
    r"exercising|instances?|quantity|sum|mind|participant|vid|options|fill|blank"
)


@dataclass(frozen=True)
class Mention:
    """A movement as a question names it. No kinds means any."""

    kinds: tuple[str, ...] = ()
    near: tuple[str, ...] = ()  # counted in their place if there are none
    side: str = ""
    part: str = ""
    way: str = ""
    index: int | None = None  # which repetition, from 0, or -1 for the last
    around: bool = False  # of a turn: at least most of the way
    unknown: str = ""  # the words, if they name nothing that is measured

    @property
    def named(self) -> bool:
        return bool(self.kinds or self.near or self.side or self.way)


@dataclass(frozen=True)
class Query:
    text: str  # the main clause, in lower case and without punctuation
    intent: str  # a name in _INTENTS, or "open"
    subjects: tuple[Mention, ...]  # at least one
    anchors: tuple[tuple[str, Mention], ...]  # before, after or while something else
    start: float = 0.0
    end: float = math.inf
    rest: str = ""  # the main clause's words that were not understood
    qualifiers: str = ""  # those that may narrow the movement down, as in "pistol squats" or "on one leg"

    def says(self, pattern: str) -> bool:
        return _found(pattern, self.text) is not None


def parse(question: str, duration: float, guess: Callable[[str], str] = lambda words: "") -> Query:
    """`guess` gives the kind of movement that unfamiliar words mean, or nothing."""
    sentences = re.split(r"(?<=[.!?])(?<!\b[Nn][or]\.)\s+(?=\D)", question.strip())
    if len(sentences) > 1 and (asked := next((each for each in sentences if each.endswith("?")), "")):
        alone, whole = parse(asked, duration, guess), parse(re.sub(r"[.!?]+\s", " ", question), duration)
        borrows = alone.intent == "count" and not alone.subjects[0].kinds and whole.subjects[0].kinds
        return replace(alone, subjects=whole.subjects) if borrows else alone
    text, start, end = _window(_plain(question), duration)
    text = re.sub(rf"\b(?:when|as) {_CLIP} (?:starts|begins|(end)s)\b", lambda at: f"at the {at[1] or 'start'}", text)
    text = re.sub(rf"\b(?:(?:in|during|throughout|across|over|of|from) )?{_CLIP}\b(?! of)", "", text)
    text = re.sub(rf"\b({_PERSON}) (?:in|with|wearing) (?:the |a )?\w+ (?:\w+ )??(?={_ASKS}\b)", r"\1 ", text)
    main, clauses = _clauses(" ".join(text.split()))
    intent = next((name for name, pattern in _INTENTS if _found(pattern, main)), "open")
    if re.search("多少|几[次个]|幾[次個]|何回|몇", main) or (intent == "open" and _found(_TALLY, main)):
        intent = "count"
    subjects, rest = _mentions(main)
    if intent != "count":
        subjects = [each for each in subjects if each.kinds != ("repeat",) or intent != "action"] or [Mention()]
    else:
        subjects = [replace(each, index=None) for each in subjects]
        counted = re.search(rf"how many (\w+)(?= {_ASKS}\b)", main)
        if counted and counted[1] in rest.split():  # the verb is not what is counted
            subjects, rest = [Mention()], counted[1]
    if intent == "open" and not rest and subjects[0].named and not _found("what|where|why|who|how|which", main):
        intent = "whether"
    ordered = _found("first|last|earlier|later", main) and not _found("than", main)
    if len(subjects) > 1 and intent in ("action", "whether", "open") and ordered:
        intent, subjects = "order", [replace(each, index=None) for each in subjects]
    rest = " ".join(word for word in rest.split() if not any(re.fullmatch(pattern, word) for _, pattern in _INTENTS))
    qualifiers = _qualifiers(main, rest, subjects[0])
    if rest and not (subjects[0].kinds or subjects[0].near) and intent in ("count", "when", "duration", "side"):
        things = intent == "count" and not _found(r"times|often|frequently|do|does|did|perform\w*|done", main)
        subjects = [
            _guessed(subjects[0], rest if things else _predicate(main, rest), (lambda words: "") if things else guess)
        ]
    anchors = []
    for relation, clause in clauses:
        found, other = _mentions(clause)
        if not found[0].named and found[0].index is not None:  # "before the fourth one"
            found = [replace(found[0], kinds=subjects[0].kinds or ("repeat",))]
        elif not found[0].named and other and not (relation == "while" and intent == "count"):
            found = [_guessed(found[0], _predicate(clause, other), guess)]
        if relation == "between":
            anchors += [("after", found[0]), ("before", found[-1])]
        elif found[0].named or found[0].unknown:
            anchors.append((relation, found[0]))
    return Query(main, intent, tuple(subjects), tuple(anchors), start, end, rest, qualifiers)


def _qualifiers(main: str, rest: str, subject: Mention) -> str:
    asked = main[found.start() :] if (found := _found("many", main)) else main
    asked = re.sub(rf"\b{_PERSON} (?:in|with|wearing) (?:the |an? )?\w+", "", asked)
    words = [word for word in asked.split() if word in rest.split()] if subject.kinds else []
    limb = _found(rf"(?:on|with|without) (?:\w+ ){{0,2}}(?:{ARM}|{LEG})", asked)
    if limb and subject.kinds and not any(KINDS[kind].part for kind in subject.kinds if kind != "repeat"):
        return limb[0]
    way = _found(rf"{_WAY}s?(?! to)", asked)
    return " ".join(words) or (
        way[0] if way and subject.kinds and not (subject.way or subject.side or _found("or", main)) else ""
    )


def places_in(text: str) -> list[int]:
    """The repetitions that a text names, from 0, or from -1 at the end."""
    places = []
    for found in re.finditer(_PLACE, text):
        count = ORDINALS.index(found[1]) + 1 if found[1] else int(found[2] or found[3] or 1)
        places.append(-2 if found[5] else -count if found[0].endswith(("last", "final")) else count - 1)
    return places


def number(word: str) -> int:
    return int(word) if word.isdigit() else {"once": 1, "twice": 2}.get(word) or NUMBERS.index(word)


def claimed_count(query: Query) -> tuple[str, int, bool] | None:
    """The comparison and the number in "at least three times", and whether that is a time in seconds."""
    found = _found(
        rf"(?:(more|fewer|less) than |(at least|at most|over) )?({_NUMBER}|once|twice)( {_UNIT})?", query.text
    )
    if not found or re.match(rf" (?:{ARM}|{LEG}|of|point)\b", query.text[found.end() :]):
        return None
    return found[1] or found[2] or "", number(found[3]) * (60 if "min" in (found[4] or "") else 1), bool(found[4])


def _found(pattern: str, text: str) -> re.Match[str] | None:
    return re.search(rf"\b(?:{pattern})\b", text)


def _plain(question: str) -> str:
    text = unicodedata.normalize("NFKC", question).casefold().replace("#", "number ")
    text = re.sub(r"(?<=[\ds])\s*[-–—]\s*(?=\d)", " to ", re.sub(r"(?<=\d),(?=\d)", ".", text))
    text = re.sub(r"^\W*((?:before|after|while|during|between|once)\b[^,]*),(.*)", r"\2 \1", text, flags=re.DOTALL)
    text = re.sub(r",\s*(?:right|correct)\W*$|\bright (?=before|after|at|now|away)|\b(?:just|immediately)\b", "", text)
    text = re.sub(r"^(is|are|was|were|does|did|do|has)n['’]?t\b", r"\1", text.strip())
    text = re.sub(r"\b(does|did|do|is|are)n['’]?t\b", r"\1 not", text)
    words = re.findall(r"\d+(?:[.:]\d+)+|[^\W_]+", text)
    return " ".join(next((right for right in _SPELLINGS if _misspelt(word, right)), word) for word in words)


def _misspelt(word: str, right: str) -> bool:
    close = sorted(word) == sorted(right) or (len(word) > 4 and SequenceMatcher(None, word, right).ratio() > 0.88)
    return close and word[0] == right[0] and word not in _SPELLINGS and not right.startswith(word)


def _window(text: str, duration: float) -> tuple[str, float, float]:
    """The text without the time that it names, and that time."""

    def at(words: str) -> float:
        words = re.sub(rf"\b(?:{'|'.join(NUMBERS)})\b", lambda word: str(number(word[0])), words)
        return seconds(words.removeprefix("second "))

    the, inside = "(?:the )?", r"(?:(?:in|during|within|over|for) )?(?:the )?"
    forms: dict[str, Callable[..., tuple[float, float]]] = {
        rf"(?:between|from) ({_TIME}|\d+(?:\.\d+)?|{_NUMBER}) (?:and|to|until) ({_TIME})": lambda a, b: (at(a), at(b)),
        r"(?:between|from) seconds? ([\d.]+) (?:and|to) (?:second )?([\d.]+)": lambda a, b: (at(a), at(b)),
        rf"{inside}(?:first|opening) ({_TIME})": lambda a: (0, at(a)),
        rf"{inside}(?:last|final) ({_TIME})": lambda a: (max(duration - at(a), 0), math.inf),
        rf"{inside}first half": lambda: (0, duration / 2),
        rf"{inside}(?:second|last) half": lambda: (duration / 2, math.inf),
        rf"(?:before|until|by|up to|within) {the}({_TIME})(?: mark)?": lambda a: (0, at(a)),
        rf"(?:after|from|since) {the}({_TIME})(?: mark| on| onwards?)?": lambda a: (at(a), math.inf),
        rf"(?:at|around|near) (?:about |around |t |time )?{the}({_TIME})(?: mark| in)?": lambda a: (at(a), at(a)),
    }
    for pattern, span in forms.items():
        if found := _found(pattern, text):
            return text.replace(found[0], ""), *sorted(span(*found.groups()))  # type: ignore[return-value]
    return text, 0.0, math.inf


def _clauses(text: str) -> tuple[str, list[tuple[str, str]]]:
    if _found("before or after|after or before", text):
        return text, []
    text = re.sub(r"\b(between|and) when\b", r"\1", text)
    pattern = "|".join(rf"\b(?P<{name}>{words})\b" for name, words in _RELATIONS.items())
    marks = [mark for mark in re.finditer(pattern, text) if not re.search(r"\b(?:me|know|at) $", text[: mark.start()])]
    ends = [*(mark.start() for mark in marks), len(text)]
    main = text[: ends[0]].strip()
    clauses = [(str(mark.lastgroup), text[mark.end() : end]) for mark, end in zip(marks, ends[1:], strict=True)]
    if not main and clauses and (asked := _found(rf"what|which|how|{_ASKS}", clauses[0][1])):  # with no comma
        main, clauses[0] = clauses[0][1][asked.start() :], (clauses[0][0], clauses[0][1][: asked.start()])
    return main, clauses


def _mentions(text: str) -> tuple[list[Mention], str]:
    """At least one, in order, and the words that are left over."""
    text = re.sub(r"\b(?:sit|sink|drop|lower|bend|go|get|dip)\w*(?: back| down| low)* (?:in)?to (?=an? )", "", text)
    text = re.sub(r"\b(?:go\w* )?from (?:an? )?(?:standing|upright)(?: position)?(?: down)? (?:in)?to\b", "", text)
    left, spans = text, []
    for pattern, meaning in WORDS:
        while found := _found(pattern, left):
            spans.append((*found.span(), meaning))
            left = left[: found.start()] + "·" * len(found[0]) + left[found.end() :]
    spans = sorted([span for span in spans if span[2] != "repeat"] or spans[:1])
    if _found("many|count|number", text) and not _found("and|or", text):  # "standing squats" are squats
        spans = [span for span in spans if span[2] not in ("upright", "still")] or spans
    rest = " ".join(word for word in re.findall(r"[^\W\d]+", left) if not _FILLERS.fullmatch(word))
    mentions, begin = [], 0
    for (_, stop, meaning), following in zip(spans, [*(span[0] for span in spans[1:]), len(text)], strict=False):
        joint = _found("and|or|then|than", text[stop:following])
        end = stop + joint.start() if joint and following < len(text) else following
        mentions.append(_mention(text[begin:end], meaning))
        begin = end
        if not joint and not _found("first|order", text):  # "stands up from a squat" is one movement
            break
    if len(parts := re.split(r"\band\b", text)) == 2 and len(mentions) < 2:
        halves = [_mention(part, next((m for p, m in WORDS if _found(p, part)), "")) for part in parts]
        mentions = halves if all(half.named for half in halves) else mentions
    return mentions or [_mention(text)], rest


def _mention(text: str, meaning: str = "") -> Mention:
    exact, _, near = meaning.partition("|")
    kinds = tuple(kind for kind in exact.split() if kind != "sideways")
    part = "arm" if _found(ARM, text) else "leg" if _found(LEG, text) else ""
    sided = any(KINDS[kind].part in ("arm", "leg") for kind in kinds) if set(kinds) - {"repeat"} else part
    sided = sided and (part or "step" not in kinds)
    limb = _found(r"(?<!to the )(?<!to his )(?<!to her )(?<!to their )(left|right|both)(?! the)", text)
    side = limb[1] if limb and sided else ""
    ways = re.findall(rf"\b{_WAY}s?\b(?! (?:{ARM}|{LEG}))", text.replace(side, "", 1))
    ways += ["backward"] * bool(_found(r"(?:walk|step|run|mov)\w* back", text))
    ways += ["sideways"] * ("sideways" in exact)
    choice = _found("or", text) and (len(ways) > 1 or {"left", "right"} <= set(text.split()))
    way = "" if choice or (kinds and _GOES.isdisjoint(kinds)) else "".join(ways[:1])
    vague = _found("last|final", text) and not _found(r"last one" if not meaning else r"(?:last|final) \w+", text)
    index = None if vague else next(iter(places_in(text)), None)
    around = "turn" in kinds and bool(_found("around|round", text))
    return Mention(kinds, tuple(near.split()), "" if choice else side, part, way, index, around)


def _predicate(clause: str, otherwise: str) -> str:
    """What follows the person, such as "spring into the air", if the unfamiliar words are in it."""
    found = _found(rf"(?:s?he|they|i|{_PERSON}) (.+?)(?: and)? *$", clause)
    return found[1] if found and otherwise.split()[-1] in found[1] else otherwise


def _guessed(mention: Mention, words: str, guess: Callable[[str], str]) -> Mention:
    kind = guess(words)
    return replace(mention, kinds=(kind,)) if kind else replace(mention, unknown=words)
