"""Prosody, words, and gestures that follow them."""

import json
from dataclasses import replace

import numpy as np
import pytest
from host import workflow
from sounds import RATE, babble, chord, joined, mono, silence, write_wav

from vmg.cli import main
from vmg.errors import UserError
from vmg.library.library import at
from vmg.library.load import load_library
from vmg.media.audio import Sound, read_sound
from vmg.media.decode import Reader
from vmg.media.encode import write_video
from vmg.media.video import probe
from vmg.search.rules.movement import gesture_speed
from vmg.search.rules.speech import SpeechRule
from vmg.search.search import search
from vmg.speech import footage
from vmg.speech.gestures import Gesture, moments, read_gestures
from vmg.speech.prosody import prosody
from vmg.speech.words import Transcriber, Word, pieces, spelled


class Script(Transcriber):
    """Knows what the babble stands for, by its length."""

    def words(self, sound, voice):
        said = (
            "dogs cats horses rabbits piano violin guitar drums" if sound.duration < 5 else "music " * 4 + "animal " * 4
        )
        step = sound.duration / 8
        return [Word(word, index * step, (index + 1) * step) for index, word in enumerate(said.split())]


@pytest.fixture(scope="module")
def talker(dancer, tmp_path_factory):
    """Four seconds of the dancer, who says something, pauses from 1.5 to 2.5 s, and goes on."""
    file = tmp_path_factory.mktemp("talker") / "talker.mkv"
    with Reader(probe(dancer)) as reader:
        frames = (reader[frame] for frame in range(200, 300))
        write_video(file, reader.format, frames, joined(babble(1.5), silence(1), babble(1.5, 1)))
    return load_library([file])


@pytest.mark.parametrize(("volume", "noise"), [(1, 0), (0.05, 0), (1, 0.01)])
def test_pauses_are_found_at_any_volume_and_in_noise(volume, noise):
    samples = joined(babble(3), silence(2), babble(3, 1)).samples[0]
    voice = prosody(mono(volume * samples + np.random.default_rng(0).normal(0, noise, len(samples))))
    speaking, stress, _ = voice.at(np.array([1.1, 3.5, 4.5, 6.1, 9.0])).T
    assert speaking.tolist() == [1, 0, 0, 1, 0] and stress[[0, 3]].min() > 0.2 and stress[[1, 2, 4]].max() < 0.01


def test_what_is_speech():
    assert prosody(babble(4)).is_speech
    noise = mono(np.random.default_rng(0).normal(0, 0.1, 4 * RATE))
    assert not any(prosody(sound).is_speech for sound in (silence(4), chord(4), noise, silence(0.001)))


def test_long_speech_is_cut_in_its_pauses_and_silence_is_skipped():
    sound = joined(babble(20), silence(1), babble(20), silence(45), babble(2))
    found = [(first / 50, len(samples) / 16000) for first, samples in pieces(sound, prosody(sound))]
    assert np.array(found) == pytest.approx(np.array([(0, 20), (21, 20), (86, 2)]), abs=0.8)


def test_hands_rest_in_pauses_with_no_speech_in_the_footage(graph):
    rule = SpeechRule(joined(babble(6), silence(3), babble(6, 1)))
    assert not footage.talks(graph.library, None, rule.transcriber.progress)
    positions = search(graph, [rule]).positions
    speeds = np.diff(positions) * at(gesture_speed(graph.library), np.nan_to_num(positions[1:]))
    assert np.nanmean(speeds[150:225]) < 0.5 * np.nanmean(np.r_[speeds[:150], speeds[225:]])


def test_the_footage_is_heard_once_and_its_pauses_serve_pauses(talker, monkeypatch):
    rule, still = SpeechRule(joined(babble(2), silence(2)), content=0), replace(talker, poses=talker.poses[[0] * 100])
    costs = rule.costs(replace(still, motion=np.zeros(100)), np.array([1.1, 3.0]))
    talking, pausing = costs.wants @ costs.traits.T
    assert pausing[42:58].max() < pausing[5:33].min() and talking[5:33].mean() < talking[42:58].min()
    monkeypatch.setattr(footage, "sound_of", None)
    assert len(footage.talks(talker, None, rule.transcriber.progress)) == 1


def test_like_words_choose_the_footage(talker):
    costs = SpeechRule(babble(8), rhythm=0, transcriber=Script()).costs(talker, np.array([1.5, 6.5]))
    music, animals = np.argmin(costs.wants @ costs.traits.T, axis=1)
    assert animals < 40 < 60 < music


def test_a_word_cues_its_gesture(graph):
    graph = replace(graph, library=replace(graph.library, names="0:10-0:12 = Spin"))
    rule = SpeechRule(babble(24), content=0, gestures=read_gestures("animal = spin"), transcriber=Script())
    assert [round(cue.at) for cue in rule.cues(graph.library)] == pytest.approx([12, 15, 18, 21], abs=1)
    rule = replace(rule, gestures=read_gestures("music animal = spin"))
    shown = search(graph, [rule]).positions
    assert 250 <= shown[9 * 25] <= 275
    with pytest.raises(UserError, match=r"No footage is tagged “bow”\. Choose from: spin"):
        replace(rule, gestures=read_gestures("animal = bow")).cues(graph.library)


def test_reading_gestures():
    wanted = (Gesture(("hello",), "wave"), Gesture(("thank", "you"), "deep bow"))
    for text in ("hello=wave, thank you=deep bow", "# mine\r\nHello! -> wave\r\n\r\n“Thank you”: deep bow;"):
        assert read_gestures(text) == wanted
    for text in ("hello wave", "hello =", "= wave", "hello = wave thanks = bow"):
        with pytest.raises(UserError, match="Write it like"):
            read_gestures(text)


def test_finding_words():
    words = [Word(word, start, start + 1) for word, start, _ in spelled("We've seen Katherine, 你好. Yes, yes!")]
    found = {text: moments(read_gestures(f"{text}=a")[0], words) for text in ("we’ve", "Catherine", "你好", "yes")}
    assert found == {"we’ve": [0], "Catherine": [11], "你好": [22], "yes": [26, 31]}
    with pytest.raises(UserError, match=r"“been” is not heard in the speech\. Choose from what is: weve seen"):
        moments(Gesture(("been",), "a"), words)


def test_whisper_hears_no_words_in_a_chord():
    sound = chord(2)
    assert Transcriber().words(sound, prosody(sound)) == []


def test_whisper_times_words(data):
    spoken = read_sound(data / "speech" / "librispeech-198.ogg")
    sound = Sound(np.insert(spoken.samples[0, :88000], [44000] * 32000, 0)[None], spoken.rate)
    starts = {word.text: word.start for word in Transcriber().words(sound, prosody(sound))}
    assert [starts["morning"], starts["will"]] == pytest.approx([2.15, 4.94], abs=0.15)


def test_make_with_speech(dancer, tmp_path, capsys):
    speech, out, report = write_wav(tmp_path / "s.wav", babble(2)), tmp_path / "o.mp4", tmp_path / "o.json"
    assert main(["make", str(dancer), "-o", str(out), "--speech", str(speech), "--draft", "--report", str(report)]) == 0
    assert len(json.loads(report.read_text())["frames"]) == 50 and read_sound(out).duration == pytest.approx(2, abs=0.1)
    assert main(["make", str(dancer), "-o", str(out), "--gestures", "hi=wave"]) == 1
    assert "Add --speech" in capsys.readouterr().err


def test_the_speech_template(host):
    write_wav(host.input / "speech.wav", joined(babble(1), silence(1), babble(1)))
    made = host.saved(host.run(workflow("api/speech-to-gesture", "RenderVideo.draft=true")))
    assert len(probe(made)) == 75 and read_sound(made).duration == pytest.approx(3, abs=0.1)


def test_a_word_cue_on_the_host(host, data):
    spoken = read_sound(data / "speech" / "librispeech-198.ogg")
    write_wav(host.input / "words.wav", Sound(spoken.samples[:, :64000], spoken.rate))
    changes = ["LoadAudio.audio=words.wav", "SpeechRule.gestures=morning = spin", "NameActions.names=0:10-0:11 = spin"]
    nodes = workflow("api/speech-to-gesture", *changes)
    (found,) = (key for key, node in nodes.items() if node["class_type"] == "VMG_RuleSearch")
    nodes = {key: node for key, node in nodes.items() if node["class_type"] != "SaveVideo"}
    nodes["shown"] = {"class_type": "PreviewAny", "inputs": {"source": [found, 1]}}
    assert 10 <= json.loads(host.run(nodes)["shown"]["text"][0])["frames"][round(2.15 * 25)][1] <= 11
