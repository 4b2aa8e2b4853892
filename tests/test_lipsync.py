"""Lip-sync. Tests that need a talking face take it from the `data` fixture."""

import hashlib
import json
from dataclasses import replace

import av
import cv2
import numpy as np
import pytest
import torch
from footage import Cancelled, cancel_at, cut, ffmpeg, lumas, streams
from host import workflow

from vmg import assets
from vmg.cli import main
from vmg.errors import UserError
from vmg.library.clip import Source, analyse
from vmg.lipsync.faces import Body, track_faces
from vmg.lipsync.sync import lip_sync, own_mouths
from vmg.lipsync.visemes import VISEMES, Speech, hear
from vmg.lipsync.wav2lip import mels
from vmg.lipsync.wav2lip_network import Generator, load_generator
from vmg.media.audio import Sound, read_sound
from vmg.media.video import probe
from vmg.metrics.lips import lip_scores
from vmg.speech.phonetics import LAYERS, Phonetics
from vmg.tracking import face_mesh

SMALL = "crop=800:1000:160:420,scale=384:480"


@pytest.fixture(scope="module", autouse=True)
def _models():
    assets.fetch(["face_landmark.tflite", "face_detection_full_range_sparse.tflite"])


@pytest.fixture(scope="module")
def talker(data, tmp_path_factory):
    file = tmp_path_factory.mktemp("lips") / "talker.mp4"
    where = ["-metadata", "location=+48.8577+002.2950/"]
    ffmpeg("-i", data / "footage/talker-seated.mp4", "-vf", SMALL, "-crf", 14, "-preset", "veryfast", *where, file)
    return file


@pytest.fixture(scope="module")
def clip(talker):
    return analyse(Source(talker))


@pytest.fixture(scope="module")
def engine(clip):
    return own_mouths([clip])


@pytest.fixture(scope="module")
def speech(data):
    """Four seconds of another voice, then three of silence, then two more."""
    sound = read_sound(data / "speech/librispeech-198.ogg")
    first, second = np.split(sound.samples[:, sound.rate // 2 : 13 * sound.rate // 2], [4 * sound.rate], axis=1)
    return Sound(np.hstack([first, np.zeros((len(first), 3 * sound.rate), "f4"), second]), sound.rate)


@pytest.fixture(scope="module")
def result(clip, engine, speech, talker):
    file = talker.with_name("result.mkv")
    notes = lip_sync(Body.of(clip), speech, engine, file)
    return track_faces(replace(Body.of(clip), video=probe(file))), notes


def test_the_lips_follow_the_new_speech_and_not_the_old(result, clip, speech, talker):
    ours = lip_scores(result[0], speech)
    assert ours.correlation > 0.6 and abs(ours.lag) <= 0.04
    assert lip_scores(track_faces(Body.of(clip)), speech).correlation < 0.4
    assert lip_scores(result[0], read_sound(talker)).correlation < 0.4


def test_the_lips_close_in_silence_after_the_end_and_on_p_b_m(result, speech):
    faces, notes = result
    closed = face_mesh.opening(faces.meshes) < 0.03
    assert closed[(faces.times >= 4) & (faces.times < 7)].mean() >= 0.95
    assert closed[faces.times > 9.1].all() and "1.0 s shorter" in notes[-1]
    pressed = hear(speech).pressed(faces.times) == 1
    assert pressed.sum() >= 5 and closed[pressed].mean() >= 0.7 and closed[faces.times < 4].mean() < 0.35


def test_only_the_lower_face_changes(result, clip, talker):
    meshes, touched = track_faces(Body.of(clip)).meshes, lumas(talker) != lumas(result[0].body.video.path)
    assert touched.any((1, 2)).mean() > 0.95
    for mesh, frame in zip(meshes, touched, strict=True):
        offsets = (np.argwhere(frame)[:, ::-1] - mesh[face_mesh.EYES, :2].mean(0)) / face_mesh.size(mesh)
        across, down = face_mesh.axes(mesh)[:2, :2] @ offsets.T
        assert (np.abs(across) < 1.2).all() and (down > 0.2).all() and (down < 1.9).all()


def test_the_score_finds_a_delay(clip, talker):
    faces, sound = track_faces(Body.of(clip)), read_sound(talker)
    late = Sound(np.pad(sound.samples, ((0, 0), (sound.rate // 5, 0))), sound.rate)
    assert lip_scores(faces, late).lag - lip_scores(faces, sound).lag == pytest.approx(-0.2, abs=0.03)


@pytest.mark.parametrize(
    ("sound", "note", "learned"),
    [
        (["-af", "adelay=300:all=1"], "s late: corrected", True),
        (["-af", "areverse"], "cannot be matched", False),
        (["-an"], "no speech", False),
    ],
)
def test_footage_that_is_offset_dubbed_or_mute(talker, clip, engine, speech, tmp_path, sound, note, learned):
    ffmpeg("-i", talker, "-c:v", "copy", *sound, tmp_path / "other.mp4")
    other = own_mouths([replace(clip, video=probe(tmp_path / "other.mp4"))])
    assert note in other.notes[0] and (other.mouths.articulation.habits is not None) == learned
    heard, times = hear(speech), np.arange(100) / 25
    openings = (e.mouths.articulation.shapes(heard, times)[:, 0] for e in (engine, other))
    assert np.corrcoef(*openings)[0, 1] > 0.75


def test_a_covered_mouth_and_an_empty_frame_pass_through_with_an_eased_change(talker, clip, engine, speech, tmp_path):
    meshes = track_faces(Body.of(clip)).meshes

    def hide(picture, index):
        if 20 <= index < 30:
            centre = meshes[index, face_mesh.OUTER, :2].mean(0).astype(int).tolist()
            return cv2.ellipse(picture.copy(), centre, (30, 18), 20, 0, 360, (165, 118, 146), -1)
        return np.full_like(picture, 128) if 50 <= index < 55 else picture

    source, output = cut(talker, tmp_path / "hidden.mkv", range(75), hide), tmp_path / "out.mkv"
    notes = lip_sync(Body.of(analyse(Source(source))), speech, engine, output)
    change = np.abs(lumas(source).astype(int) - lumas(output)).sum((1, 2))
    assert not change[20:30].any() and not change[50:55].any() and change[5:12].all() and change[37:44].all()
    eased = np.flatnonzero(change[:20])[-1]
    assert change[eased] < 0.5 * change[eased - 4]
    assert "left as filmed" in notes[0] and "6.0 s longer" in notes[1]
    assert len(probe(output)) == 75 and np.array_equal(read_sound(output).samples, speech.samples)


def test_the_command_follows_the_chosen_person_and_drops_the_location(talker, data, tmp_path):
    pair, output = tmp_path / "two.mov", tmp_path / "out.mkv"
    beside = "[1:v]crop=800:1000:140:330,scale=384:480,fps=25[other];[other][0:v]hstack"
    ffmpeg("-i", talker, "-i", data / "footage/talker-gestures.mp4", "-filter_complex", beside, "-t", 2, "-an", pair)
    voice = data / "speech/librispeech-3436.ogg"
    assert main(list(map(str, ["lipsync", pair, voice, "--person", 2, "-o", output]))) == 0
    touched = (lumas(pair) != lumas(output)).any((0, 1))
    assert touched[384:].any() and not touched[:384].any()
    with av.open(str(pair)) as before, av.open(str(output)) as after:
        assert "48.85" in str(before.metadata)
        assert "48.85" not in str(after.metadata) and "Synthesised" in str(after.metadata)


def test_a_close_up_without_a_body_is_found(clip):
    body = replace(Body.of(clip), frames=range(10), poses=np.full((10, 33, 3), np.nan))
    assert np.abs(track_faces(body).meshes - track_faces(Body.of(clip)).meshes[:10]).mean() < 1


def test_cancelling_leaves_no_file(clip, engine, speech, tmp_path):
    with pytest.raises(Cancelled):
        lip_sync(Body.of(clip), speech, engine, tmp_path / "out.mp4", cancel_at("Rendering"))
    assert not list(tmp_path.iterdir())


def test_a_face_that_never_talks_is_refused_with_the_reason(talker, dancer, tmp_path):
    with pytest.raises(UserError, match="never opens"):
        own_mouths([analyse(Source(cut(talker, tmp_path / "still.mkv", [0] * 20)))])
    with pytest.raises(UserError, match="No mouth can be seen"):
        own_mouths([analyse(Source(cut(dancer, tmp_path / "empty.mkv", range(20), lambda p, _: 0 * p + 128)))])


def test_make_lip_syncs_speech_by_default(talker, data, tmp_path, capsys):
    make = ["make", talker, "--speech", data / "speech/librispeech-198.ogg", "--no-content", "--seconds", 4]
    assert main(list(map(str, [*make, "--strictness", 0, "-o", tmp_path / "out.mp4"]))) == 0
    made = streams(tmp_path / "out.mp4")
    assert made["frames"] == 100 and made["sound"] == pytest.approx(4, abs=0.05)
    assert main(list(map(str, ["metrics", tmp_path / "out.mp4", tmp_path / "out.mp4", "--only", "lips"]))) == 0
    scores = json.loads(capsys.readouterr().out)
    assert scores["lip_sync"] > 0.6 and abs(scores["lip_lag"]) <= 0.04


def test_the_template_makes_a_talking_presenter(host, talker, data):
    (host.input / "presenter.mp4").write_bytes(talker.read_bytes())
    ffmpeg("-i", data / "speech/librispeech-198.ogg", "-t", 4, host.input / "lines.wav")
    changes = "LoadVideoLibrary.footage=presenter.mp4", "LoadAudio.audio=lines.wav", "SpeechRule.content=0"
    saved = host.saved(host.run(workflow("api/talking-presenter", *changes)))
    assert streams(saved)["frames"] == 100
    assert lip_scores(track_faces(Body.of(analyse(Source(saved)))), read_sound(saved)).correlation > 0.6
    with av.open(str(saved)) as container:
        assert "Synthesised" in container.metadata["comment"] and "location" not in container.metadata


def test_a_short_pause_is_a_breath_and_a_long_one_is_silence():
    speaking = np.repeat([True, False, True, False, True], [50, 20, 50, 100, 50])
    speech = Speech(np.zeros((len(speaking), 512)), speaking)
    speech.__dict__["visemes"] = np.eye(len(VISEMES))[np.where(speaking, -1, 0)]
    assert speech.silent(np.array([0.5, 1.2, 2.0, 2.44, 4.36, 5.0, 6.0])).round(2).tolist() == [0, 0, 0, 1, 1, 0, 1]


def test_phonetics_equals_whispers_own_layers():
    from vmg.speech.whisper import Whisper

    samples = np.random.default_rng(0).normal(0, 0.1, 480_000).astype("f4") * np.sin(
        np.arange(480_000, dtype="f4") / 900
    )
    theirs = torch.nn.functional.layer_norm(Whisper().features(samples)[LAYERS][0], (512,))
    with torch.inference_mode():
        assert torch.allclose(Phonetics()(torch.from_numpy(samples)), theirs, atol=2e-3)


@pytest.fixture(scope="module")
def checkpoint(tmp_path_factory):
    """Random weights, saved as the publisher saves them."""
    torch.manual_seed(0)
    weights = {f"module.{name}": tensor for name, tensor in Generator().state_dict().items()}
    file = tmp_path_factory.mktemp("wav2lip") / "random.pth"
    torch.save({"state_dict": weights, "global_step": 1}, file, _use_new_zipfile_serialization=False)
    return file


def test_wav2lip_has_the_published_names_and_shapes(checkpoint):
    layout = sorted((name, tuple(tensor.shape)) for name, tensor in load_generator(checkpoint).state_dict().items())
    assert len(layout) == 352 and hashlib.sha256(repr(layout).encode()).hexdigest().startswith("82903e2a109163fd")


def test_wav2lips_mels_have_80_columns_a_second_and_a_tone_in_its_band():
    columns = mels(np.pad(np.sin(np.arange(8000) * 2 * np.pi * 1000 / 16000), (0, 8000)))
    assert columns.shape == (80, 81) and columns[:, 20].argmax() == 25 and (columns[:, 60] == -4).all()


def test_a_wrong_wav2lip_checkpoint_is_refused(checkpoint, tmp_path):
    torch.save({"state_dict": {"other": torch.zeros(1)}}, tmp_path / "other.pth")
    torch.save({"state_dict": tmp_path}, tmp_path / "object.pth")
    (tmp_path / "cut.pth").write_bytes(checkpoint.read_bytes()[:100_000])
    for name in ("other.pth", "object.pth", "cut.pth"):
        with pytest.raises(UserError, match=f"{name} is (not a Wav2Lip checkpoint|damaged, or holds more)"):
            load_generator(tmp_path / name)


def test_wav2lip_paints_only_the_mouth(checkpoint, talker, tmp_path):
    source, output = cut(talker, tmp_path / "short.mkv", range(10)), tmp_path / "out.mkv"
    assert main(list(map(str, ["lipsync", source, talker, "--wav2lip", checkpoint, "-o", output]))) == 0
    meshes = track_faces(Body.of(analyse(Source(source)))).meshes
    for mesh, frame in zip(meshes, lumas(source) != lumas(output), strict=True):
        apart = np.linalg.norm(np.argwhere(frame)[:, ::-1] - mesh[face_mesh.OUTER, :2].mean(0), axis=1)
        assert len(apart) > 300 and apart.max() < 0.75 * face_mesh.size(mesh)


@pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a GPU")
def test_wav2lip_on_a_gpu_agrees_with_the_cpu(checkpoint):
    network, inputs = load_generator(checkpoint), (torch.randn(2, 1, 80, 16), torch.rand(2, 6, 96, 96))
    assert torch.allclose(network(*inputs), network.cuda()(*(x.cuda() for x in inputs)).cpu(), atol=1e-2)
