"""Unlabelled segmentation and the text rule, on the labelled motion capture. docs/actions.md gives the method."""

import json
import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
from scipy.cluster.vq import kmeans2
from scipy.optimize import linear_sum_assignment

from vmg.actions.body import Body, measure
from vmg.actions.describe import movements
from vmg.actions.labels import key
from vmg.actions.meaning import Candidate, Encoder, matches
from vmg.actions.segment import segment

from .joined import FPS, Labelled, bandai, joined

# Settings were chosen on these styles. Figures are reported on all the others.
TUNING = {"active", "elderly", "feminine", "angry", "childish", "giant", "happy", "old"}
_COUNT = 60
CONDITIONS = {
    "dataset-2, one style a sequence": ("dataset-2", False),
    "dataset-2, styles mixed": ("dataset-2", True),
    "dataset-1, one style a sequence": ("dataset-1", False),
    "dataset-1, styles mixed": ("dataset-1", True),
}


def sequences(takes: Sequence[Labelled], collection: str, mixed: bool, count: int) -> Iterator[tuple[Body, np.ndarray]]:
    """Three to seven actions at random, with up to three different takes of each, shuffled."""
    random = np.random.default_rng(0)
    takes = [take for take in takes if take.collection == collection]
    for _ in range(count):
        style = random.choice(sorted({take.style for take in takes}))
        pool = [takes[i] for i in random.permutation(len(takes)) if mixed or takes[i].style == style]
        actions = list(random.permutation(sorted({take.action for take in pool}))[: random.integers(3, 8)])
        chosen = [take for a in actions for take in [t for t in pool if t.action == a][: random.integers(2, 4)]]
        chosen = [chosen[i] for i in random.permutation(len(chosen))]
        points, owner = joined([take.points for take in chosen])
        yield measure(points, FPS), np.array([actions.index(take.action) for take in chosen])[owner]


def letters(body: Body) -> np.ndarray:
    return np.concatenate([np.full(len(part.frames), ord(part.letter) - ord("A")) for part in segment([body])])


def accuracy(found: np.ndarray, truth: np.ndarray) -> float:
    """After matching one to one: frames of a letter that is left over count as wrong."""
    table = np.zeros((found.max() + 1, truth.max() + 1))
    np.add.at(table, (found, truth), 1)
    return float(table[linear_sum_assignment(table, maximize=True)].sum() / len(truth))


def phrasings(takes: Sequence[Labelled], part: str) -> tuple[dict[str, list[str]], list[str], list[Candidate]]:
    """The phrasings of each tag, those of absent actions, and one take of each tag as a candidate."""
    written = json.loads(Path(__file__).with_name("phrasings.json").read_text("utf-8"))
    for tag, phrases in written[part].items():
        assert not set(tag.split("-")) & set(re.findall(r"\w+", " ".join(phrases))), tag
    # Four of the actions were captured in the normal style only.
    style = "active" if part == "tuning" else "normal"
    ranked = sorted(takes, key=lambda take: (take.style != style, take.collection != "dataset-2"))
    chosen = [next(take for take in ranked if take.action == tag) for tag in written[part]]
    candidates = [Candidate((key(take.action),), movements(measure(take.points, FPS))) for take in chosen]
    return written[part], written["absent"][part], candidates


def clustered(body: Body, classes: int) -> np.ndarray:
    """The baseline: k-means on smoothed poses and speeds, told how many actions there are."""
    columns = np.column_stack([body.hands.reshape(len(body), -1), body.feet.reshape(len(body), -1), body.travel])
    return kmeans2(body.smoothed(columns, 0.3), classes, minit="++", seed=0)[1]


def main() -> None:
    takes = bandai()
    reported = [take for take in takes if take.style not in TUNING]
    print(f"Frame accuracy over {_COUNT} sequences (target 0.8) | k-means told the count | one label")
    for name, condition in CONDITIONS.items():
        scores = [
            [accuracy(found, truth) for found in (letters(body), clustered(body, truth.max() + 1), 0 * truth)]
            for body, truth in sequences(reported, *condition, _COUNT)
        ]
        print(f"{name}:", " | ".join(f"{score:.3f}" for score in np.mean(scores, axis=0)))

    written, absent, candidates = phrasings(takes, "reported")
    encoder = Encoder()
    asked = [(phrase, index) for index, phrases in enumerate(written.values()) for phrase in phrases]
    print(f"Phrasings that pick the right action (target 0.8, chance {1 / len(written):.1f})")
    for name, offered in {
        "tags and descriptions": candidates,
        "tags alone": [replace(candidate, movements=()) for candidate in candidates],
        "descriptions alone": [replace(candidate, tags=()) for candidate in candidates],
    }.items():
        found = matches([phrase for phrase, _ in asked], offered, encoder)
        missed = [phrase for (phrase, index), best in zip(asked, found, strict=True) if best[:1] != [index]]
        refused = sum(not best for best in matches(absent, offered, encoder))
        print(f"{name}: {len(asked) - len(missed)} of {len(asked)}, {found.count([])} refused; missed {missed}")
        print(f"  absent actions refused: {refused} of {len(absent)}")


if __name__ == "__main__":
    main()
