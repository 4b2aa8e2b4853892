"""Answering a whole question set."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import lru_cache
from pathlib import Path

from ..errors import FootageError, UserError
from ..progress import counted
from .answer import Asker
from .clip import MotionClip, open_clip
from .questions import Question
from .wording import period


def answer_all(
    questions: Sequence[Question],
    asker: Asker,
    person: int = 0,
    locate: Callable[[Question], Path] = Question.clip_file,
) -> list[Question]:
    """In the same order, with predictions. A question whose clip is missing or unusable gets an empty one."""

    @lru_cache(1)
    def opened(question: Question) -> MotionClip | str:
        try:
            return open_clip(locate(question), person, asker.progress)
        except UserError as error:
            return str(error)

    firsts = {question.clip: question for question in reversed(questions)}
    order = sorted(range(len(questions)), key=lambda index: str(questions[index].clip))
    answered, faults = list(questions), []
    for index in counted(order, "Answering the questions", len(order), asker.progress):
        question = questions[index]
        try:
            if isinstance(clip := opened(firsts[question.clip]), str):
                raise FootageError(clip)
            answer = asker.ask(clip, question.question)
        except FootageError as error:
            faults.append(str(error))
            answered[index] = replace(question, prediction="", remark=f"Not answered: {error}")
        else:
            times = ", ".join(period(start, end) for start, end, _ in answer.spans)
            answered[index] = replace(question, prediction=answer.short, remark=f"{answer.text} {times}".strip())
    if len(faults) == len(questions):
        raise UserError(faults[0])
    return answered


def summary(answered: Sequence[Question]) -> str:
    faults = [question.remark for question in answered if question.remark.startswith("Not answered")]
    told = sum(bool(question.prediction) for question in answered)
    lost = f" {len(faults)} have no usable clip. {faults[0].partition(': ')[2]}" if faults else ""
    return f"Answered {told} of {len(answered)} questions.{lost}"
