"""Training the joint embedding, and following it."""

from dataclasses import replace

import numpy as np
import pytest
from scipy.ndimage import gaussian_filter1d
from sounds import babble

from vmg.cli import main
from vmg.embedding.defaults import TRAINING, Partner
from vmg.embedding.fit import train_embedding
from vmg.embedding.pairs import Pair, pairs_of
from vmg.errors import UserError
from vmg.library.load import load_library
from vmg.search.rules.embedding import embedding_rule
from vmg.search.rules.music import MusicRule

QUICK = replace(TRAINING, steps=40, batch_size=16, learning_rate=0.02, validation=0.3, validation_batches=1, cpu=True)


@pytest.mark.parametrize("related", [True, False])
def test_held_out_retrieval_beats_chance_only_if_there_is_something_to_learn(tmp_path, related):
    random = np.random.default_rng(0)

    def signal():
        return (3 * gaussian_filter1d(random.normal(size=(70, 6)), 1, axis=0) + random.normal(0, 2, 6)).astype("f4")

    pairs = [Pair(moves := signal(), moves[:, ::-1] * 2 if related else signal()) for _ in range(100)]
    found = train_embedding(tmp_path / "e.safetensors", pairs, Partner.SOUND, QUICK)[1]
    assert (found.frame_chance, found.clip_chance, found.clips) == pytest.approx((5 / 33, 1 / 30, 30))
    assert min(found.frame, found.clip) > 0.7 if related else max(found.frame, found.clip) < 0.3


def test_a_model_of_tags_draws_the_search_to_the_words(library, tmp_path):
    library = replace(library, names="0:05-0:15 = dancing\n0:40-0:43 = standing still")
    file = tmp_path / "tags.safetensors"
    train_embedding(file, pairs_of([library], Partner.TAGS), Partner.TAGS, replace(QUICK, validation=0))
    for text, sign in (("she dances", 1), ("stands", -1)):
        costs = embedding_rule(file, [], text).costs(library, np.zeros(1))
        (row,) = costs.wants @ costs.traits.T
        assert sign * (row[1000:1075].mean() - row[125:375].mean()) > 0.3 and row.min() >= 0
    with pytest.raises(UserError, match="trained on tags"):
        embedding_rule(file, [MusicRule(babble(1))])
    with pytest.raises(UserError, match="at least two"):
        pairs_of([replace(library, names="")], Partner.TAGS)


def test_training_and_making_from_the_command_line(dancer, tmp_path, capsys):
    file, make = str(tmp_path / "e.safetensors"), ["make", str(dancer), "-o", str(tmp_path / "o.mp4"), "--draft"]
    assert main(["train", "embedding", "--footage", str(dancer), "-o", file, "--steps", "5", "--cpu"]) == 0
    assert "Held-out retrieval" in capsys.readouterr().out
    assert main([*make, "--embedding", file, "--bpm", "120", "--seconds", "1", "--beats", "0.2, 0.7"]) == 0
    assert main([*make, "--embedding", file]) == 1
    assert "trained on sound" in capsys.readouterr().err


def test_mute_footage_cannot_teach_sound(short_dance, tmp_path):
    pairs = pairs_of([load_library([short_dance])], Partner.SOUND)
    with pytest.raises(UserError, match="with its sound"):
        train_embedding(tmp_path / "e.safetensors", pairs, Partner.SOUND, QUICK)
