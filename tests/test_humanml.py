"""HumanML3D's format, and the clips that questions are about."""

import numpy as np
import pytest
from puppet import perform, routine, seen_from

from vmg.ask.answer import ask
from vmg.ask.clip import library_clip, open_clip
from vmg.errors import UserError
from vmg.library.clip import Source
from vmg.mocap import humanml

POINTS = routine(perform("walk", 2), perform("raise", 2, side="left"))
JOINTS = humanml.from_landmarks(POINTS)[np.arange(0, len(POINTS) - 1, 1.5).astype(int)]


def test_the_numbers_mean_what_the_data_set_says():
    features = humanml.to_features(JOINTS)
    joints = humanml.to_joints(features)
    assert features.shape == (len(JOINTS) - 1, 263)
    assert np.allclose(humanml.to_features(joints), features[:-1], atol=2e-3)
    assert np.allclose(features[:, 3], joints[:, 0, 1])
    steps = features[:-1, 193:259].reshape(-1, 22, 3)
    assert np.allclose(np.linalg.norm(steps, axis=-1), np.linalg.norm(np.diff(joints, axis=0), axis=-1), atol=1e-5)
    assert features[:40, 2].mean() * 20 == pytest.approx(1.05, abs=0.1)  # metres a second, forwards
    assert features[-20:, 259:].all() and not features[:40, 259:].all()
    columns = features[:, 67:193].reshape(-1, 2, 3)
    assert np.allclose(columns @ columns.swapaxes(1, 2), np.eye(2), atol=1e-5)


def test_place_heading_and_unit_do_not_matter():
    assert np.allclose(humanml.to_features(100 * seen_from(JOINTS, 2.2) + 7), humanml.to_features(JOINTS), atol=1e-4)


def test_a_full_turn_comes_back():
    turning = np.stack([seen_from(JOINTS[-1], angle) for angle in np.linspace(0, 7, 120)])
    hands = humanml.to_joints(humanml.to_features(turning))[:, 20:]
    across, true = hands[:, 0] - hands[:, 1], turning[:-1, 20] - turning[:-1, 21]
    assert np.allclose(across / np.linalg.norm(across[0]), true / np.linalg.norm(true[0]), atol=0.02)


@pytest.mark.parametrize(
    ("name", "values"),
    [
        ("vectors.npy", humanml.to_features(JOINTS)),
        ("joints.npy", JOINTS),
        ("motion_sequences/12/joints.npy", np.roll(humanml.from_landmarks(POINTS), 1, axis=-1)),
    ],
)
def test_each_kind_of_array_gives_the_same_motion(tmp_path, name, values):
    (file := tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
    np.save(file, values)
    clip = open_clip(file)
    assert clip.duration == pytest.approx(len(POINTS) / 30, abs=0.15)
    assert abs(len(clip.features()) - len(JOINTS)) <= 2
    assert ask(clip, "What happens?").text == "The person walks forward, then raises the left arm twice."
    frames = clip.key_frames((320, 256))
    assert frames.shape == (8, 256, 320, 3) and len({frame.tobytes() for frame in frames}) > 4


@pytest.mark.parametrize(
    ("values", "message"),
    [
        (np.zeros((40, 251)), "shape"),
        (np.full((40, 263), np.nan), "finite"),
        (np.random.default_rng(0).normal(size=(40, 263)), "Std.npy"),
        (np.array({"motion": 1}), "Cannot read"),
    ],
)
def test_other_arrays_are_refused(tmp_path, values, message):
    np.save(tmp_path / "a.npy", values)
    with pytest.raises(UserError, match=message):
        open_clip(tmp_path / "a.npy")


def test_a_trim_and_a_library_show_the_same_frames_and_motion(dancer, library):
    whole, part = library_clip(library), open_clip(Source(dancer, 4, 44))
    assert np.array_equal(part.frames([5.0, 1.0]), whole.frames([9.0, 5.0]))
    assert part.features().shape == (799, 263)
    wrists = humanml.to_joints(part.features())[:, 20:, 1]
    assert wrists[100].min() > 1.7 > 1.1 > wrists[-10].max()  # overhead at 9 s, and hanging at 43.5 s
