"""Trains the small HuMoCon through its three stages, and asks it about sequences joined from takes it has not seen."""

import argparse
import tempfile
from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np

from vmg.ask.answer import ask
from vmg.ask.clip import array_clip, open_clip
from vmg.ask.questions import Question, read_questions
from vmg.ask.scoring import exact
from vmg.cli import main as vmg
from vmg.humocon.answer import HuMoCon

from .motion_questions import split_takes, write_set

_ASKED = 600
_SETS = {"test": (150, 1), "validation": (100, 2)}  # sequences, and their seed


def trained(data: Path, folder: Path) -> Path:
    encoders, translation, model = (folder / f"{name}.safetensors" for name in ("encoders", "translation", "model"))
    for stage, *options in (
        ("encoders", "--preset", "small", "--data", data, "-o", encoders),
        ("translation", "--start", encoders, "--data", data, "-o", translation),
        ("instruction", "--start", translation, "--data", data / "questions.jsonl", "-o", model),
    ):
        assert vmg(["train", f"humocon-{stage}", *map(str, options)]) == 0
    return model


def report(name: str, questions: Sequence[Question], answer: Callable[[Question], str]) -> None:
    right = defaultdict(list)
    for item in questions:
        hit = exact(answer(item), item.answer)
        for group in ("all", item.type, item.relation):
            right[group].append(hit)
    groups = ("all", "action", "direction", "body_part", "before", "after", "in_between")
    print(f"{name:32}", *(f"{group} {np.mean(right[group]):.3f}" for group in groups), sep="  ", flush=True)


def evaluate(checkpoint: Path, training: Path, testing: Path) -> None:
    random, model, every = np.random.default_rng(0), HuMoCon(checkpoint), read_questions(testing / "questions.jsonl")
    questions = [every[index] for index in sorted(random.permutation(len(every))[:_ASKED])]
    clips = {file: open_clip(file) for file in dict.fromkeys(item.clip_file() for item in questions)}
    others = dict(zip(clips, [*clips.values()][1:] + [*clips.values()][:1], strict=True))
    jumbled = {file: array_clip(random.permutation(clip.features())) for file, clip in clips.items()}
    print(f"{len(questions)} questions about {len(clips)} sequences:", dict(Counter(item.type for item in questions)))
    for name, given in (
        ("trained small HuMoCon", clips),
        ("another sequence's motion", others),
        ("frames shuffled", jumbled),
    ):
        report(name, questions, lambda q, given=given: model.answer(model.encode(given[q.clip]), q.question))
    usual = defaultdict(Counter)
    for item in read_questions(training / "questions.jsonl"):
        usual[item.question][item.answer] += 1
    report(
        "the question's usual answer", questions, lambda q: max([*usual[q.question]] or [""], key=usual[q.question].get)
    )
    report("untrained path", questions, lambda q: ask(clips[q.clip], q.question).short)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--part", choices=_SETS, default="test", help="choose settings on validation, never on test")
    part, takes = parser.parse_args().part, split_takes()
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        write_set(folder / "train", takes["train"], 3000, seed=0, vary=True)
        write_set(folder / part, takes[part], *_SETS[part])
        evaluate(trained(folder / "train", folder), folder / "train", folder / part)


if __name__ == "__main__":
    main()
