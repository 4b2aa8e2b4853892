"""Scoring predicted answers against true ones."""

import json
import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass, replace
from statistics import fmean
from typing import Any

from ..errors import UserError
from ..progress import Progress, counted, silent
from .judge import ACTIVITYNET, Judge, Verdict
from .query import NUMBERS
from .questions import Question

VERSION = 1


def exact(prediction: str, answer: str) -> bool:
    """The same words, apart from case, punctuation, articles, and numbers being spelled out."""
    return bool(prediction.strip()) and _words(prediction) == _words(answer)


def _words(text: str) -> list[str]:
    words = re.findall(r"\d+\.\d+|[^\W_]+", unicodedata.normalize("NFKC", text).casefold())
    words = [word for word in words if word not in ("a", "an", "the")] or words
    return [str(NUMBERS.index(word)) if word in NUMBERS else word for word in words]


def paired(truth: Sequence[Question], predicted: Sequence[Question]) -> list[Question]:
    """The true questions with the predictions of the same ids. A file with no predictions gives its answers."""
    own = any(each.prediction is not None for each in predicted)
    given = {each.id: each for each in predicted}
    if len(given) < len(predicted):
        raise UserError("Some predictions share an id. Give each question an id of its own, or leave the ids out.")
    if not any(question.id in given for question in truth):
        raise UserError("No prediction has the id of a question. Give the question set first, then its answers.")
    result = []
    for question in truth:
        found = given.get(question.id)
        if found and found.question and question.question and _words(found.question) != _words(question.question):
            raise UserError(f"Question {question.id} differs between the two files. Score the set that was answered.")
        result.append(replace(question, prediction=(found.prediction if own else found.answer) if found else None))
    return result


@dataclass(frozen=True)
class Marks:
    overall: dict[str, Any]
    by_type: dict[str, dict[str, Any]]
    by_relation: dict[str, dict[str, Any]]
    judge: dict[str, str] | None

    def content(self) -> dict[str, Any]:
        return {"version": VERSION, **self.overall, **{k: v for k, v in vars(self).items() if k != "overall"}}

    def to_json(self) -> str:
        return json.dumps(self.content(), indent=2, ensure_ascii=False)

    def table(self) -> dict[str, list[Any]]:
        rows = [("all", self.overall), *self.by_type.items(), *self.by_relation.items()]
        cells = [[name, *("-" if v is None else f"{round(v, 3):g}" for v in row.values())] for name, row in rows]
        return {"head": ["type", *(name.replace("_", " ") for name in self.overall)], "rows": cells}


def mark(answered: Sequence[Question], judge: Judge | None = None, progress: Progress = silent) -> Marks:
    """Of the questions that have a true answer. No prediction and an unparsable verdict both count as wrong."""
    if not (questions := [question for question in answered if question.answer]):
        raise UserError("The questions have no true answers to score against. Give them in a column called answer.")
    verdicts = [judge.verdict(q) for q in counted(questions, "Judging", len(questions), progress)] if judge else []

    def scores(rows: list[int]) -> dict[str, Any]:
        found: dict[str, Any] = {
            "questions": len(rows),
            "unanswered": sum(not questions[row].prediction for row in rows),
            "exact_match": fmean(exact(questions[row].prediction or "", questions[row].answer) for row in rows),
        }
        if judge:
            given = [verdicts[row] or Verdict(0.0) for row in rows]
            found["judge_accuracy"] = fmean(verdict.right for verdict in given)
            if judge.protocol == ACTIVITYNET:
                found["judge_score"] = fmean(verdict.score or 0 for verdict in given)
            found["unparsable"] = sum(verdicts[row] is None for row in rows)
        return found

    def grouped(names: list[str]) -> dict[str, dict[str, Any]]:
        return {name: scores([i for i, own in enumerate(names) if own == name]) for name in sorted(set(names) - {""})}

    by_type, by_relation = grouped([q.type for q in questions]), grouped([q.relation for q in questions])
    about = {"protocol": judge.protocol, "model": judge.name} if judge else None
    return Marks(scores(list(range(len(questions)))), by_type, by_relation, about)
