import cv2
import networkx as nx
import numpy as np
import pytest
from footage import cut
from hypothesis import given
from hypothesis import strategies as st

from vmg.errors import UserError
from vmg.graph.candidates import candidates, features
from vmg.graph.graph import build_graph
from vmg.graph.jumps import Jumps, reach
from vmg.graph.verify import Verifier
from vmg.library.load import load_library
from vmg.media.colour import exposed
from vmg.progress import silent


@given(st.integers(0, 10**6), st.integers(0, 10), st.integers(1, 4))
def test_reach_agrees_with_networkx(seed, count, hold):
    random = np.random.default_rng(seed)
    shot = np.cumsum(random.random(40) < 0.08)
    jumps = Jumps(*random.integers(40, size=(2, count)), np.full(count, 2), np.zeros(count))
    steps = nx.DiGraph((node, node + 1) for node in range(39) if shot[node] == shot[node + 1])
    fits = [end + hold < 40 and shot[end + hold] == shot[end] for end in jumps.landing]
    steps.add_edges_from((a, b + hold) for a, b, ok in zip(jumps.take_off, jumps.landing, fits, strict=True) if ok)
    parts, found = [part for part in nx.strongly_connected_components(steps) if len(part) > 1], reach(shot, jumps, hold)
    core = set(np.flatnonzero(found.core))
    assert core in parts or not (core or parts)
    assert len(core) == max(map(len, parts), default=0)
    alive = core | nx.ancestors(steps, min(core)) if core else set()
    assert set(np.flatnonzero(found.alive)) == alive
    assert found.usable.tolist() == [ok and end + hold in alive for end, ok in zip(jumps.landing, fits, strict=True)]


def test_candidates_carry_their_true_distance_and_are_near(library):
    pairs, distances = candidates(library, 5, 200, silent)
    traits = features(library)
    np.testing.assert_allclose(np.linalg.norm(traits[pairs[:, 0]] - traits[pairs[:, 1]], axis=1), distances, atol=2e-3)
    assert len(pairs) == 200 and np.diff(pairs).min() > 20
    assert np.median(distances) < 0.25 * np.median(np.linalg.norm(traits - np.roll(traits, 700, 0), axis=1))


def test_the_dancer_connects_with_footage_under_every_jump(graph):
    library, jumps = graph.library, graph.jumps
    assert graph.reach().shown.mean() > 0.9 and "connects well" in graph.describe()
    assert (jumps.take_off + jumps.length < library.shot_stop[jumps.take_off]).all()
    assert (jumps.landing - jumps.length >= library.shot_start[jumps.landing]).all()


def test_strictness_trades_freedom_for_clean_seams(graph):
    loose = build_graph(graph.library, 0.1)
    assert len(loose.jumps) > len(graph.jumps) and loose.jumps.cost.max() > graph.jumps.cost.max()


def _painted(rows, columns):
    return lambda picture: cv2.rectangle(
        picture.copy(), (columns[0], rows[0]), (columns[1], rows[1]), (170, 110, 150), -1
    )


@pytest.mark.parametrize(
    ("change", "part", "joins"),
    [
        (lambda picture: np.roll(picture, 4, axis=1), "travel", True),
        (lambda picture: exposed(picture, 1.06), "exposure", True),
        (lambda picture: exposed(picture, 1.4), "exposure", False),
        (_painted((100, 400), (20, 120)), "background", False),
        ("hands", "hands", False),
    ],
)
def test_the_picture_is_checked_where_landmarks_agree(dancer, library, tmp_path, change, part, joins):
    if change == "hands":
        x, y = library.poses[15, 20, :2].astype(int).tolist()
        change = _painted((y - 14, y + 14), (x - 25, x + 3))
    clips = [
        cut(dancer, tmp_path / "a.mkv", range(30)),
        cut(dancer, tmp_path / "b.mkv", range(30), lambda p, _: change(p)),
    ]
    verify = Verifier(load_library(clips))
    natural, mismatch = verify.natural(), verify(15, 45)
    assert getattr(mismatch, part) > 2 * getattr(natural, part)
    assert (mismatch.cost(natural) < 1) == joins


def test_a_pan_is_refused_with_its_cause(dancer, tmp_path):
    wall = cv2.resize(np.random.default_rng(0).integers(40, 200, (31, 32), np.uint8), (518, 496))

    def pan(picture, index):
        scene = picture.copy()
        np.copyto(scene[..., 0], wall, where=picture[..., 1] > 200)
        return scene[:, 2 * index : 2 * index + 360]

    with pytest.raises(UserError, match=r"camera moves.*tripod"):
        build_graph(load_library([cut(dancer, tmp_path / "pan.mkv", range(75), pan)]))
