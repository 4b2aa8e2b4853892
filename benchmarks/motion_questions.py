"""BABEL-QA-style questions about sequences joined from labelled motion capture. The set is ours, not BABEL-QA."""

import json
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from vmg.ask.clip import array_clip

from .joined import FPS, Labelled, bandai, joined


@dataclass(frozen=True)
class Label:
    action: str
    direction: str = ""
    body_part: str = ""


_HANDS = {"left-hand": "left hand", "right-hand": "right hand", "both-hands": "both hands"}
LABELS = {  # from the publisher's names; those with fewer than three takes cannot be split, and are left out
    "walk": Label("walk", "forward"),
    "walk-back": Label("walk", "backwards"),
    "run": Label("run", "forward"),
    "dash": Label("run", "forward"),
    "bow": Label("bow"),
    "guide": Label("guide"),
    "bye": Label("wave"),
    "byebye": Label("wave"),
    **{f"walk-{side}": Label("walk", side) for side in ("left", "right")},
    **{f"walk-turn-{side}": Label("turn", side) for side in ("left", "right")},
    **{f"wave-{name}": Label("wave", body_part=part) for name, part in _HANDS.items()},
    **{f"raise-up-{name}": Label("raise hand", body_part=part) for name, part in _HANDS.items()},
}
_ASKING = {
    "action": "What action does the person do",
    "direction": "What direction does the person move",
    "body_part": "What body part does the person use",
}
Takes = dict[str, list[Labelled]]


def split_takes() -> tuple[Takes, Takes]:
    """A quarter of each label's takes are for testing, before anything is joined."""
    random, takes, training, testing = np.random.default_rng(0), bandai(), {}, {}
    for name in LABELS:
        own = [take for take in takes if take.action == name]
        own = [own[index] for index in random.permutation(len(own))]
        training[name], testing[name] = own[len(own) // 4 :], own[: len(own) // 4]
    return training, testing


def write_set(folder: Path, takes: Takes, count: int, seed: int) -> None:
    """A HumanML3D-style folder of captioned sequences, with `questions.jsonl`. Each has three or four actions."""
    random, rows = np.random.default_rng(seed), []
    for name in ("new_joint_vecs", "texts"):
        (folder / name).mkdir(parents=True)
    for number in range(count):
        kinds = {LABELS[name].action: name for name in random.permutation(list(LABELS)).tolist()}
        names = random.permutation(list(kinds.values())).tolist()[: random.integers(3, 5)]
        points = joined([_middle(takes[name][random.integers(len(takes[name]))].points, random) for name in names])[0]
        clip, labels = f"new_joint_vecs/{number:05}.npy", [LABELS[name] for name in names]
        np.save(folder / clip, array_clip(points, fps=FPS).features())
        caption = ", then ".join(" ".join(filter(None, vars(label).values())) for label in labels)
        (folder / "texts" / f"{number:05}.txt").write_text(caption)
        rows += [{"clip": clip, **row} for row in questions(labels)]
    (folder / "questions.jsonl").write_text("".join(json.dumps(row) + "\n" for row in rows))


def questions(labels: Sequence[Label]) -> Iterator[dict[str, str]]:
    """Everything that is known of each action, asked by way of the one before it, the one after it, and both."""
    for index, label in enumerate(labels):
        ways = {"after": f"after they {labels[index - 1].action}"} if index else {}
        if index + 1 < len(labels):
            ways["before"] = f"before they {labels[index + 1].action}"
        if len(ways) == 2:
            ways["in_between"] = " and ".join(ways.values())
        for kind, answer in vars(label).items():
            for relation, way in ways.items() if answer else ():
                yield {"question": f"{_ASKING[kind]} {way}?", "answer": answer, "type": kind, "relation_type": relation}


def _middle(points: np.ndarray, random: np.random.Generator) -> np.ndarray:
    """Two to four seconds from about the middle of a take, where a single gesture is."""
    length = min(round(random.uniform(2, 4) * FPS), len(points))
    start = round((len(points) - length) * random.uniform(0.25, 0.75))
    return points[start : start + length]
