"""Held-out retrieval of the joint embedding, against chance."""

import tempfile
from dataclasses import astuple, replace
from pathlib import Path

import numpy as np

from vmg.actions.body import measure
from vmg.embedding.defaults import TRAINING, Partner
from vmg.embedding.features import movement
from vmg.embedding.fit import train_embedding
from vmg.embedding.pairs import Pair, pairs_of, with_tags
from vmg.embedding.retrieval import Retrieval
from vmg.library.load import load_library
from vmg.tracking import skeleton

from .joined import FPS, bandai
from .shared import data, sample


def _report(name: str, pairs: list[Pair], partner: Partner, splits: int) -> None:
    found = []
    with tempfile.TemporaryDirectory() as folder:
        for seed in range(splits):
            settings = replace(TRAINING, seed=seed, report_every=TRAINING.steps, cpu=True)
            retrieval = train_embedding(Path(folder, f"{seed}.safetensors"), pairs, partner, settings)[1]
            assert retrieval
            found.append(astuple(retrieval))
    counts = [row[-1] for row in found]
    shares = np.average(found, axis=0, weights=counts)
    print(f"{name}, {splits} split(s). {Retrieval(*shares[:-1], sum(counts))}", flush=True)


def _captured() -> list[Pair]:
    actions = []
    for take in bandai():
        steps = np.linalg.norm(np.gradient(take.points, axis=0), axis=-1).mean(axis=1)
        speed = steps * FPS / skeleton.torso_length(take.points)
        actions.append((take.action.replace("-", " "), movement(measure(take.points, FPS), speed)))
    return with_tags(actions)


def main() -> None:
    talkers = sorted(data("footage").glob("talker-*"))
    for name, files in {"pianist": [sample("pianist")], "dancer": [sample("dancer")], "talkers": talkers}.items():
        _report(name, pairs_of([load_library([file]) for file in files], Partner.SOUND), Partner.SOUND, 3)
    pairs = _captured()
    _report(f"{len(pairs)} captured takes with {len({pair.tag for pair in pairs})} tags", pairs, Partner.TAGS, 1)


if __name__ == "__main__":
    main()
