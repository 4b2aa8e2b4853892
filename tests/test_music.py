"""Beats, tempo, density and phrases, and what the music rule makes of them."""

import numpy as np
import pytest
from sounds import RATE, chord, joined, mono, silence, tune

from vmg.errors import UserError
from vmg.hearing.beat_list import given_beats, parse_beats
from vmg.hearing.pace import Pace
from vmg.hearing.tempo import paced
from vmg.media.audio import Sound
from vmg.music import beat_times, listen
from vmg.sample import beat_track
from vmg.search.rules.music import MusicRule
from vmg.search.search import search


def between(times, start, stop):
    return times[(times > start) & (times < stop)]


def test_a_steady_song_has_the_beats_of_librosa():
    import librosa

    for bpm in (70, 112, 180):
        song = beat_track(20, bpm)
        theirs = librosa.beat.beat_track(
            y=librosa.resample(song.samples[0], orig_sr=RATE, target_sr=22050), units="time"
        )
        assert beat_times(song) == pytest.approx(theirs[1])


@pytest.mark.parametrize(("first", "second"), [(100, 140), (120, 90), (120, 130)])
def test_a_change_of_tempo_is_followed(first, second):
    beats = beat_times(joined(beat_track(24, first), beat_track(24, second)))
    for start, bpm in ((0, first), (24, second)):
        counts = (between(beats, start + 3, start + 22) - start) * bpm / 60
        assert (np.diff(counts.round()) == 1).all() and np.abs(counts - counts.round()).max() < 0.15


@pytest.mark.parametrize("lull", [silence(10), chord(10), mono(np.random.default_rng(0).normal(0, 0.05, 10 * RATE))])
def test_a_beatless_passage_has_no_beats(lull):
    beats = beat_times(joined(beat_track(12, 120), lull, beat_track(12, 120)))
    assert not len(between(beats, 12.6, 21.4))
    assert len(between(beats, 0, 12)) >= 22 and len(between(beats, 22, 34)) >= 22


@pytest.mark.parametrize("sound", [silence(5), silence(0.0001), chord(0.2), Sound(np.ones((6, 900), np.float32), 8000)])
def test_odd_sounds_give_finite_costs(library, sound):
    costs = MusicRule(sound).costs(library, np.arange(50) / 25)
    assert np.isfinite(costs.wants @ costs.traits.T).all() and costs.slow is None


def test_listening_can_be_cancelled():
    def cancel(stage, done, total):
        if done:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        listen(beat_track(10, 120), cancel)


def test_pace():
    accents = np.zeros(1000)
    accents[(np.arange(0.5, 20, 1) * 22050 / 512).round().astype(int)[:, None] + [-1, 0, 1]] = 1
    beats = np.arange(0, 20, 0.5)
    assert paced(beats, Pace.AUTO, accents) == pytest.approx(beats)
    assert paced(beats, Pace.HALF, accents) == pytest.approx(beats[1::2])
    assert np.diff(paced(beats, Pace.DOUBLE, accents)) == pytest.approx(0.25)
    assert np.diff(paced(beats / 2, Pace.AUTO, accents)) == pytest.approx(0.5)
    assert np.diff(paced(beats * 2.5, Pace.AUTO, accents)) == pytest.approx(0.625)


def test_loud_and_busy_music_each_choose_other_moves(library):
    def liveliness(sound):
        """Of the cheapest fifth of the footage in each half of the sound."""
        costs = MusicRule(sound, beat=0).costs(library, np.array([4.0, 12.0]))
        chosen = np.argsort(costs.wants @ costs.traits.T)[:, : len(library) // 5]
        return library.motion[chosen].mean(axis=1), np.abs(np.gradient(np.log(library.motion + 0.05)))[chosen].mean(1)

    (soft, loud), _ = liveliness(joined(mono(0.1 * tune(8, 1).samples[0]), tune(8, 1)))
    _, (sparse, busy) = liveliness(joined(mono(2.2 * tune(8, 1, 1).samples[0]), tune(8, 1, 7)))
    assert loud > 1.5 * soft and busy > 1.2 * sparse


def test_a_phrase_that_returns_brings_back_its_moves(graph):
    song = joined(tune(12, 1), tune(14, 2), tune(12, 1))
    (reprise,) = listen(song).reprises
    assert (reprise.start, reprise.stop, reprise.lag) == (
        pytest.approx(26, abs=2),
        pytest.approx(38, abs=2),
        pytest.approx(26, abs=0.03),
    )

    def repeated(weight):
        takes = [search(graph, [MusicRule(song, phrases=weight)], seed=seed).positions for seed in range(3)]
        return np.mean([np.abs(take[26 * 25 : 38 * 25] - take[: 12 * 25]) < 25 for take in takes])

    assert repeated(1) > 0.4 and repeated(0) < 0.1


def test_a_groove_and_ever_new_music_have_no_phrases():
    assert not listen(beat_track(45, 112)).reprises and not listen(tune(40, 3)).reprises


def test_own_beats_slow_the_footage_down(graph):
    beats = np.arange(1, 8, 0.64)
    speeds = np.diff(search(graph, [MusicRule(chord(8), beats=beats)]).positions)
    on, off = (np.nanmean(speeds[(25 * moments).round().astype(int)]) for moments in (beats, beats[:-1] + 0.32))
    assert on < 0.85 < 1.1 < off
    with pytest.raises(UserError, match="after the song's end"):
        MusicRule(chord(8), beats=1000 * beats)


@pytest.mark.parametrize(
    "text",
    [
        "0.5, 1, 1.5, 62.25",
        "0.5,1,1.5,62.25",
        "# saved by NumPy\n5.000e-01\n1.000e+00\n1.500e+00\n6.225e+01",
        "[0.5, 1,\n1.5, 62.25]",
        "0,5; 1; 1,5; 1:02,25",
        "500 ms\r\n1s\r\n\r\n1.5 s\r\n1:02.25\r\n",
        "My song, take 2\nTime\n0,5\n1\n1,5\n62,25",
        "0.5\t0.5\tB\n1.0\t1.0\tB\n1.5\t1.5\tB\n62.25\t62.25\tB",
        "time,beat\n0.5,1\n1.0,2\n1.5,1\n62.25,2",
        "beat,time\n1,0.5\n2,1.0\n3,1.5\n4,62.25",
        "beat,time\n1.0,0.5\n2.0,1.0\n3.0,1.5\n4.0,62.25",
    ],
)
def test_beats_as_people_write_them(text):
    assert parse_beats(text).tolist() == [0.5, 1, 1.5, 62.25]


@pytest.mark.parametrize(
    ("text", "message"),
    [("1\n2\nsoon", "Line 3"), ("-1, 2", "not a time"), ("3", "at least two"), ("1.0, 1.02", "too close")],
)
def test_wrong_beats(text, message):
    with pytest.raises(UserError, match=message):
        parse_beats(text)


def test_beats_from_a_file(tmp_path):
    (tmp_path / "beats.txt").write_text("1\n2", "utf-8-sig")
    assert given_beats("", tmp_path / "beats.txt").tolist() == [1, 2]
    with pytest.raises(UserError, match=r"Cannot read beats from lost\.txt"):
        given_beats("", tmp_path / "lost.txt")
