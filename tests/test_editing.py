"""Replacing a range, bans, continuing, and searching live."""

import json
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from paths import Asks, Pulse, check

from benchmarks.synthetic import synthetic_graph
from vmg.errors import UserError
from vmg.media.audio import Sound
from vmg.sample import beat_track
from vmg.search.cues import Cue
from vmg.search.editing import Edit, restored
from vmg.search.rules.ban import BanRule
from vmg.search.rules.keyframes import KeyframeRule
from vmg.search.rules.music import MusicRule
from vmg.search.search import search
from vmg.search.stream import Stream

rule_sets = st.sampled_from([(), (Pulse(),)])


@settings(max_examples=40)
@given(st.integers(0, 999), rule_sets, st.integers(0, 200), st.integers(120, 200), st.booleans())
def test_an_edit_changes_its_range_and_nothing_else(seed, rules, first, count, loop):
    graph = synthetic_graph(seed, 20, 120, fps=20)
    old = search(graph, rules, 16, loop)
    new = search(graph, rules, edit=Edit(old, first / 20, (first + count) / 20))
    check(new, graph)
    same = (old.positions == new.positions) | (np.isnan(old.positions) & np.isnan(new.positions))
    assert same[:first].all() and same[first + count :].all() and not same.all()
    outside = [
        [
            (t.start, t.length, t.take_off, t.landing)
            for t in path.transitions
            if not first <= t.start <= t.stop <= first + count
        ]
        for path in (old, new)
    ]
    assert outside[0] == outside[1] and new.loop == loop


def test_an_edit_through_a_report_takes_cues(graph):
    old = search(graph, [Pulse(), KeyframeRule.parse("1=24")], 20)
    back = restored(json.loads(json.dumps(old.report())), graph.library)
    assert back.report() == old.report()
    new = search(graph, [KeyframeRule.parse("1=24, 10=33.4")], edit=Edit(back, 4, 16)).report()
    assert new["frames"][250] == [0, 33.4] and [cue["name"] for cue in new["cues"]] == ["1=24", "10=33.4"]
    assert new["frames"][:100] == old.report()["frames"][:100] and new["frames"][400:] == old.report()["frames"][400:]


def test_mistaken_edits_are_refused(graph):
    old = search(graph, (), 10)
    for times in [(3, 3.2), (12, 14)]:
        with pytest.raises(UserError, match="range"):
            search(graph, edit=Edit(old, *times))
    with pytest.raises(UserError, match="other footage"):
        restored(old.report() | {"library_frames": 5}, graph.library)
    with pytest.raises(UserError, match="not a whole report"):
        restored({"fps": 25, "frames": []}, graph.library)


@pytest.mark.parametrize("options", [{}, {"loop": True}, {"solver": "beam"}])
def test_banned_footage_is_never_shown(graph, options):
    path = search(graph, [BanRule.parse("10-14,5; dancer.avi@0:30-0:33")], 40, **options)
    check(path, graph)
    shown = np.concatenate([path.positions, *(np.r_[t.outgoing, t.incoming] for t in path.transitions)])
    seconds = shown / 25
    assert not (((seconds >= 10) & (seconds <= 14.5)) | ((seconds >= 30) & (seconds <= 33))).any()


def test_a_jump_is_banned_as_the_summary_writes_it(graph):
    old = search(graph, (), 60)
    new = search(graph, [BanRule.parse(old.describe().splitlines()[1].partition("jump ")[2])], 60)
    banned = old.transitions[0]
    assert all(max(abs(t.take_off - banned.take_off), abs(t.landing - banned.landing)) > 10 for t in new.transitions)
    with pytest.raises(UserError, match="banned"):
        search(graph, [BanRule.parse("2-4"), KeyframeRule.parse("0=3")])


@settings(max_examples=30)
@given(
    st.integers(0, 999),
    rule_sets,
    st.sampled_from(["dp", "beam"]),
    st.lists(st.integers(1, 80), min_size=2, max_size=4),
)
def test_parts_join_as_one_path(seed, rules, solver, counts):
    graph, parts = synthetic_graph(seed, 20, 60, fps=20), [None]
    for count in counts:
        parts.append(search(graph, rules, 1 + count / 20, solver=solver, after=parts[-1], open_end=True))
    starts = np.cumsum([0, *map(len, parts[1:])])
    assert np.array_equal(np.diff(starts), np.add(counts, 20))
    transitions = [
        replace(t, start=t.start + s) for part, s in zip(parts[1:], starts, strict=False) for t in part.transitions
    ]
    positions = np.concatenate([part.positions for part in parts[1:]])
    check(replace(parts[1], positions=positions, transitions=tuple(transitions)), graph)


def test_a_stream_decides_each_frame_within_its_look_ahead():
    graph = synthetic_graph(0, 30, 100)
    costs = Pulse().costs(graph.library, np.arange(300) / 30)
    whole, pieces, other = (Stream(graph, retime=True) for _ in range(3))
    assert len(whole.push(costs)) == 285
    for frame in range(300):
        assert [final.index for final in pieces.push(costs[[frame]])] == [frame - 15] * (frame >= 15)
    other.push(costs[np.r_[:150, 157:300]])
    assert np.array_equal(whole.path().positions, pieces.path().positions, equal_nan=True)
    assert np.array_equal(whole.path().positions[:135], other.path().positions[:135], equal_nan=True)
    assert len(whole.finish()) == 15
    check(whole.path(), graph)


@pytest.mark.parametrize("retime", [False, True])
def test_a_stream_plays_commands_whole_and_in_order(retime):
    graph = synthetic_graph(0, 40, 200, fps=25)
    stream, runs = Stream(graph, [Pulse()] * retime, retime), [range(900, 950), range(200, 240), range(200, 240)]
    stream.advance(2)
    for run in runs:
        stream.command(Cue((run,), "it"))
        stream.advance(0.5)
    stream.advance(30)
    check(stream.path(), graph)
    positions, frame = stream.path().positions, 50
    for run in runs:
        shots = ((i, positions[i : i + 2 * len(run)]) for i in range(frame, len(positions)))
        frame = (
            next(i for i, p in shots if run[0] - 1.5 < p[0] <= run[0] and (np.maximum.accumulate(p) >= run[-1]).any())
            + len(run) // 2
        )
    assert frame < 25 * 25


def test_a_stream_follows_sound_as_it_arrives(graph):
    stream, song = Stream(graph, retime=True), beat_track(4, 120)
    for samples in np.array_split(song.samples, 7, axis=1):
        stream.hear(Sound(samples, song.rate), MusicRule)
    stream.finish()
    assert len(stream.path(song)) == 100
    check(stream.path(), graph)
    check(search(graph, [Asks(())], 2, after=stream.path()), graph)
