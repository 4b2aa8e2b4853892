"""Properties of whole paths."""

from dataclasses import replace
from itertools import combinations

import numpy as np
import pytest
from footage import cut
from hypothesis import assume, given
from hypothesis import strategies as st
from paths import Pulse, check, variety

from benchmarks.synthetic import synthetic_graph
from vmg.errors import UserError
from vmg.graph.graph import build_graph
from vmg.graph.jumps import NO_JUMPS
from vmg.library.load import load_library
from vmg.sample import beat_track
from vmg.search.rules.music import MusicRule
from vmg.search.search import Request, search, takes

graphs = st.builds(
    synthetic_graph,
    st.integers(0, 999),
    st.integers(6, 20),
    st.integers(3, 40),
    st.integers(1, 3),
    st.sampled_from([16, 25, 30]),
)
rule_sets = st.sampled_from([(), (Pulse(),)])


@given(graphs, rule_sets, st.floats(0.01, 20), st.sampled_from([0, 0.6, 1.5]), st.sampled_from(["dp", "beam"]))
def test_any_connected_graph_gives_a_sound_path_of_the_exact_length(graph, rules, seconds, min_shot, solver):
    assume(graph.reach(min_shot).core.any())
    path = search(graph, rules, seconds, min_shot=min_shot, solver=solver)
    assert len(path) == max(np.ceil(seconds * graph.library.fps - 1e-3), 1)
    check(path, graph, min_shot)


@given(st.integers(0, 999), rule_sets, st.integers(100, 400))
def test_synthetic_loops_close(seed, rules, frames):
    graph = synthetic_graph(seed, 10, 60, fps=20)
    path = search(graph, rules, frames / 20, loop=True)
    assert len(path) == frames and path.loop
    check(path, graph)


@pytest.mark.parametrize("seconds", [3, 4.44, 7, 10, 13.2, 20, 31])
def test_the_dancers_loops_close_without_spinning(graph, seconds):
    path = search(graph, (), seconds, loop=True)
    assert len(path) == round(25 * seconds)
    check(path, graph)
    # The dancer returns to a pose only within 3 s or after more than 15.
    assert variety(path) > 0.7 or (seconds < 15 and "next round trip" in path.notes[0])
    assert seconds < 7 or len({(t.take_off, t.landing) for t in path.transitions}) == len(path.transitions)


def test_too_short_a_loop_names_the_shortest(graph):
    with pytest.raises(UserError, match="shortest loop"):
        search(graph, (), 0.3, loop=True)


def test_music_sets_the_length_and_the_sound(graph):
    rule = MusicRule(beat_track(15, 112))
    path = search(graph, [rule])
    assert len(path) == 375 and path.sound is rule.sound
    check(path, graph)
    check(search(graph, [rule], loop=True), graph)


@pytest.mark.parametrize("options", [{}, {"loop": True}, {"solver": "beam"}])
def test_the_seed_decides_the_path(graph, options):
    one, same, other = (search(graph, (), 12, seed=seed, **options).positions for seed in (1, 1, 2))
    assert np.array_equal(one, same, equal_nan=True)
    assert not np.array_equal(one, other, equal_nan=True)


def test_takes_differ_from_each_other(graph):
    paths = list(takes(graph, (), Request(10, takes=3)))
    assert np.array_equal(paths[0].positions, search(graph, (), 10).positions, equal_nan=True)
    for one, other in combinations(paths, 2):
        assert np.isin(one.positions, other.positions).mean() < 0.5


def test_six_seconds_of_footage_last_a_minute(dancer, tmp_path):
    graph = build_graph(load_library([cut(dancer, tmp_path / "six.mkv", range(150))]))
    path = search(graph, (), 60)
    assert len(path) == 1500
    check(path, graph)
    assert len({(t.take_off, t.landing) for t in path.transitions}) > 1


def test_footage_that_does_not_connect_says_what_to_film(graph):
    with pytest.raises(UserError, match="returning to the same pose"):
        search(replace(graph, jumps=NO_JUMPS))


@pytest.mark.parametrize(
    "mistake", [{"seconds": -1}, {"seed": -1}, {"stretch": 0.9}, {"takes": 0}, {"loop": True, "open_end": True}]
)
def test_impossible_requests_are_refused(mistake):
    with pytest.raises(UserError):
        Request(**mistake)
