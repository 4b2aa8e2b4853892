"""BABEL-QA-style questions about sequences joined from labelled motion capture. The set is ours, not BABEL-QA."""

import json
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from scipy.spatial.transform import Rotation

from vmg.ask.clip import array_clip
from vmg.ask.track import resampled
from vmg.mdm.window import mirrored
from vmg.tracking import skeleton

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


def split_takes() -> dict[str, Takes]:
    """Before anything is joined, a sixth of each label's takes go to "validation" and a quarter to "test"."""
    random, takes = np.random.default_rng(0), bandai()
    parts: dict[str, Takes] = {"validation": {}, "train": {}, "test": {}}
    for name in LABELS:
        own = [take for take in takes if take.action == name]
        shares = np.split(random.permutation(len(own)), [round(len(own) / 6), len(own) - round(len(own) / 4)])
        for part, share in zip(parts.values(), shares, strict=True):
            part[name] = [own[index] for index in share]
    return parts


def write_set(folder: Path, takes: Takes, count: int, seed: int, vary: bool = False) -> None:
    """A HumanML3D-style folder of captioned sequences, with `questions.jsonl`. Each has three or four actions.

    `vary` is for training: a take is then mirrored half of the time, and given another pace and posture.
    """
    random, rows = np.random.default_rng(seed), []
    for name in ("new_joint_vecs", "texts"):
        (folder / name).mkdir(parents=True)
    for number in range(count):
        kinds = {LABELS[name].action: name for name in random.permutation(list(LABELS)).tolist()}
        names = random.permutation(list(kinds.values())).tolist()[: random.integers(3, 5)]
        parts = [takes[name][random.integers(len(takes[name]))].points for name in names]
        if vary:
            names, parts = zip(*(_varied(*take, random) for take in zip(names, parts, strict=True)), strict=True)
        points, owner = joined([_middle(part, random) for part in parts])
        clip, labels = f"new_joint_vecs/{number:05}.npy", [LABELS[name] for name in names]
        np.save(folder / clip, array_clip(points, fps=FPS).features())
        edges = np.searchsorted(owner, range(len(names) + 1)) / FPS
        captions = (" ".join(filter(None, vars(label).values())) for label in labels)
        lines = (f"{caption}##{edges[i]:.2f}#{edges[i + 1]:.2f}\n" for i, caption in enumerate(captions))
        (folder / "texts" / f"{number:05}.txt").write_text("".join(lines))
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


def _varied(name: str, points: np.ndarray, random: np.random.Generator) -> tuple[str, np.ndarray]:
    frames = np.arange(len(points))
    points = resampled(points, frames, np.arange(0, frames[-1], random.lognormal(0, 0.15)))
    if random.random() < 0.5:
        name = "-".join({"left": "right", "right": "left"}.get(word, word) for word in name.split("-"))
        points = mirrored(points)
    arms = list(zip(skeleton.SHOULDERS, skeleton.ELBOWS, skeleton.HANDS, strict=True))
    bends = [([elbow], hand, 0.15) for _, elbow, hand in arms]
    bends += [([shoulder], (elbow, *hand), 0.12) for shoulder, elbow, hand in arms]
    for joint, beyond, radians in (*bends, (skeleton.HIPS, range(skeleton.HIPS[0]), 0.07)):
        centre, turn = points[:, joint].mean(1, keepdims=True), Rotation.from_rotvec(random.normal(0, radians, 3))
        points[:, beyond] = centre + (points[:, beyond] - centre) @ turn.as_matrix()
    return name, points
