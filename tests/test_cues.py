"""Cues and keyframes."""

import re
from dataclasses import replace
from math import ceil, floor

import networkx as nx
import numpy as np
import pytest
from footage import cut
from hypothesis import assume, given, settings
from hypothesis import strategies as st
from paths import Asks, Pulse, check, plays_whole

from benchmarks.synthetic import synthetic_graph
from vmg import timecode
from vmg.errors import UserError
from vmg.graph.graph import build_graph, hold_frames
from vmg.graph.jumps import NO_JUMPS
from vmg.library.load import load_library
from vmg.media.decode import Reader
from vmg.search.cues import END, Cue
from vmg.search.moments import Moment
from vmg.search.rules.keyframes import KeyframeRule
from vmg.search.rules.rule import Costs
from vmg.search.search import search
from vmg.search.stills import Still


def keyframe(node, at):
    return Cue((range(node, node + 1),), f"node {node}", at, strict=True)


def unrolled(graph, hold):
    """Every frame is a vertex, those of transitions and of the shots that must follow them too."""
    steps, shot, jumps = nx.DiGraph(), graph.library.shot, graph.jumps
    steps.add_nodes_from(range(len(shot)))
    steps.add_edges_from((node, node + 1) for node in range(len(shot) - 1) if shot[node] == shot[node + 1])
    for jump, (take_off, landing, length) in enumerate(zip(jumps.take_off, jumps.landing, jumps.length, strict=True)):
        run = [node for node in range(landing, min(landing + hold + 1, len(shot))) if shot[node] == shot[landing]]
        chain = [take_off, *((jump, -1 - i) for i in range(length)), *((jump, node) for node in run[:hold])]
        nx.add_path(steps, chain + run[hold:])
    return steps


@settings(max_examples=150)
@given(
    st.integers(0, 9999),
    st.integers(0, 14),
    st.tuples(st.integers(0, 199), st.integers(0, 199)),
    st.one_of(st.integers(1, 150), st.integers(1, 700)),
    st.sampled_from([0, 0.05, 0.2]),
    st.sampled_from([(), (), (Pulse(),)]),
)
def test_keyframes_hit_exactly_when_networkx_finds_a_way(seed, jumps, ends, frames, stretch, rules):
    graph, (start, end) = synthetic_graph(seed, 10, jumps, 1 + seed % 2, fps=20), ends
    steps = unrolled(graph, hold_frames(graph.library, 0.6))
    goals = {vertex for vertex in steps if vertex == end or (isinstance(vertex, tuple) and vertex[1] == end)}
    reached, lengths = {start}, []
    for length in range(floor(frames * (1 + stretch) + 1e-9) + 1):
        lengths += [length] * bool(reached & goals)
        reached = {following for vertex in reached for following in steps.successors(vertex)}
    rules = [*rules, Asks((keyframe(start, 0), keyframe(end, frames / 20)))]
    if lengths and lengths[-1] >= frames * (1 - stretch) - 1e-9:
        path = search(graph, rules, stretch=stretch)
        assert (len(path), path.positions[0], path.positions[-1]) == (frames + 1, start, end)
        check(path, graph)
        return
    with pytest.raises(UserError) as refusal:
        search(graph, rules, stretch=stretch)
    if distances := [d for vertex, d in nx.shortest_path_length(steps, start).items() if vertex in goals]:
        shortest = float(re.search(r"shortest possible time .* is ([\d.]+) s", str(refusal.value))[1])
        assert round(shortest * 20) == ceil(min(distances) / (1 + stretch) - 1e-9)
    else:
        assert "No way leads" in str(refusal.value)


def test_the_shortest_possible_time_is_possible(graph):
    with pytest.raises(UserError, match="shortest possible time") as refusal:
        search(graph, [KeyframeRule.parse("0=3.2, 0.2=40")])
    seconds = re.search(r"until ([\d.]+) s", str(refusal.value))[1]
    assert search(graph, [KeyframeRule.parse(f"0=3.2, {seconds}=40")]).report()["frames"][-1] == [0, 40]


def test_footage_that_nearly_fits_is_retimed_without_a_jump(graph):
    path = search(replace(graph, jumps=NO_JUMPS), [KeyframeRule.parse("0=3.2, 4=7.6")])
    assert not path.transitions and len(path) == 101
    check(path, graph)


def test_a_song_a_timed_action_and_a_last_frame_combine(graph):
    bow = range(500, 560)
    path = search(graph, [Pulse(), Asks((Cue((bow,), "bow", 12),)), KeyframeRule.parse("end=17.6")], 24)
    check(path, graph, known_jumps=False)
    assert len(path) == 600 and path.report()["frames"][-1] == [0, 17.6]
    assert path.report()["cues"][0] == {"name": "bow", "first": 300, "last": 359}
    assert plays_whole(path, path.cues[0], bow)


runs = st.builds(lambda start, length: range(start, start + length), st.integers(40, 300), st.integers(15, 50))


@given(st.integers(0, 999), st.lists(runs, min_size=1, max_size=4), st.sampled_from([0, 40]), st.booleans())
def test_untimed_cues_play_whole_and_in_order(seed, wanted, seconds, loop):
    graph = synthetic_graph(seed, 20, 60, fps=20)
    assume(all(graph.reach().core[run].all() for run in wanted))
    path = search(graph, [Asks(tuple(Cue((run,), str(run)) for run in wanted))], seconds, loop)
    check(path, graph)
    assert [played.name for played in path.cues] == [str(run) for run in wanted]
    assert all(plays_whole(path, played, run) for played, run in zip(path.cues, wanted, strict=True))
    assert len(path) == seconds * 20 if seconds else loop or len(path) == path.cues[-1].frames.stop


@pytest.mark.parametrize(("seconds", "plays"), [(1.6, 1), (2.4, 1), (3.5, 1), (12, 2)])
def test_a_cue_fills_its_time(seconds, plays):
    graph, run = synthetic_graph(0, 40, 200, fps=25), range(500, 550)
    path = search(graph, [Asks((Cue((run,), "wave", seconds=seconds),))])
    check(path, graph, known_jumps=False)
    assert len(path) == round(seconds * 25) and len(path.cues) >= plays
    assert all(plays_whole(path, played, run) for played in path.cues)


def test_a_cue_that_cannot_be_on_time_plays_late_and_says_so():
    graph = synthetic_graph(0, 40, 200, fps=25)
    cues = Cue((range(100, 150),), "one", 0), Cue((range(900, 950),), "two", 1), Cue((range(300, 410),), "three", 7.9)
    path = search(graph, [Asks(cues)], 8)
    check(path, graph, known_jumps=False)
    assert len(path) == 200 and [cue.name for cue in path.cues] == ["one", "two"]
    assert "“two” plays at" in path.notes[0] and "“three” is left out" in path.notes[1]


def test_cues_that_do_not_fit_are_refused(graph):
    with pytest.raises(UserError, match="Allow more time"):
        search(graph, [Asks((Cue((range(100, 200),), "long"),))], 2)
    with pytest.raises(UserError, match="after the end"):
        search(graph, [KeyframeRule.parse("9=3")], 5)


@pytest.fixture(scope="module")
def short_clips(dancer, tmp_path_factory):
    folder = tmp_path_factory.mktemp("short")
    library = load_library([cut(dancer, folder / f"{n}.mkv", range(n, n + 40)) for n in (0, 45, 90)])
    return build_graph(library), [range(shot.start, shot.stop) for shot in library.shots]


def test_with_nothing_to_idle_on_the_person_waits(short_clips):
    graph, whole = short_clips

    class Strict(Asks):
        def costs(self, library, times):
            inside = np.minimum(np.arange(len(library)) - library.shot_start, 5)
            return Costs(np.ones((len(times), 1)), inside[:, None] * 1.0)

    path = search(graph, [Strict((Cue((whole[0],), "one", 3), Cue((whole[2],), "two", 9)))], 15)
    check(path, graph, known_jumps=False)
    assert len(path) == 375 and [cue.frames.start for cue in path.cues] == [75, 225]
    assert np.isfinite(path.positions).sum() == len(whole[0]) + len(whole[2]) + 2


def test_short_clips_follow_each_other_whole(short_clips):
    graph, whole = short_clips
    for order in [(0, 1, 2), (2, 1, 0), (1, 1, 1)]:
        path = search(graph, [Asks(tuple(Cue((whole[i],), str(i)) for i in order))])
        check(path, graph, known_jumps=False)
        assert np.array_equal(path.positions[~np.isnan(path.positions)], np.concatenate([whole[i] for i in order]))


def test_a_picture_finds_its_pose(library):
    with Reader(library.clips[0].video) as reader:
        rgb = reader.format.colour.to_rgb(reader[round(library.frame[700])])
    assert abs(Still.of(rgb, "it").matches(library)[0] - 700) <= 3
    assert (
        min(abs(node - 700) for node in Still.of(np.pad(rgb, [(0, 0), (150, 0), (0, 0)]), "it").matches(library)) <= 6
    )
    with pytest.raises(UserError, match="No person"):
        Still.of(np.zeros_like(rgb), "it")


@pytest.mark.parametrize(
    "text",
    [
        "0=3.2, 64=17.5",
        "0=3,2, 1:04=17,5",
        "64s = 17.5s;start=3.2",
        "0=3.2,64=17.5,",
        "0=3.2\r\n\r\n64=17.5",
        "0=3.2 64=17.5",
    ],
)
def test_keyframes_as_people_type_them(text):
    assert [(key.at, key.shows.seconds) for key in KeyframeRule.parse(text).keyframes] == [(0, 3.2), (64, 17.5)]


@pytest.mark.parametrize("what", ["my walk.mp4@1:02", "my walk.mp4:1:02", "my walk.mp4 62", '"my walk.mp4"@62'])
def test_a_keyframe_can_name_its_clip(what):
    (key,) = KeyframeRule.parse(f"end={what}").keyframes
    assert (key.at, key.shows) == (END, Moment("my walk.mp4", 62))


@pytest.mark.parametrize("text", ["", "3", "0=3,2,4=17", "0=", "x=3", "0=-1", "0=99", "0=other.mp4@1", "1=3, 1=9"])
def test_mistakes_in_keyframes_are_named(graph, text):
    with pytest.raises(UserError):
        search(graph, [KeyframeRule.parse(text)])


def test_times_as_people_type_them():
    for text in ("62.5", " 62,5 s", "1:02.5", "0:01:02,500", "1m 2.5s", "62500ms", "62.5 Seconds"):
        assert timecode.seconds(text) == 62.5
    assert timecode.span("0:05 – 9,5") == timecode.span("5 to 9.5") == (5, 9.5)
    for text in ("", "1:75", "nan", "1.2.3", "s"):
        with pytest.raises(UserError):
            timecode.seconds(text)
