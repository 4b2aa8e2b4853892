import shutil

import cv2
import numpy as np
import pytest
from footage import Cancelled, cancel_at, cut, ffmpeg

from vmg.errors import UserError
from vmg.library.load import load_library
from vmg.tracking import skeleton
from vmg.tracking.smoothing import smoothed

BACKDROP = (47, 224, 104)  # the dancer's blue, as Y, Cb and Cr


def hips_x(library):
    return library.poses[:, skeleton.HIPS, 0].mean(1)


def source_times(library):
    return np.array([library.source(node)[1] for node in range(len(library))]) / 25


def test_the_dancer_is_tracked_in_every_frame(library):
    assert len(library.shots) == 1 and len(library) >= 1571 and not library.notes
    first = library.poses[0]
    heights = [
        first[joints, 1].mean() for joints in ([0], *map(list, (skeleton.SHOULDERS, skeleton.HIPS, skeleton.ANKLES)))
    ]
    assert heights == sorted(heights) and 90 < library.torso < 130
    assert first[skeleton.WRISTS[0], 0] > first[skeleton.WRISTS[1], 0]  # facing us, her left is on our right
    assert 0.35 < skeleton.torso_length(library.world) < 0.65  # metres
    mask = library.mask(0) > 0
    dark = cv2.resize(library.thumbnail(0)[..., 1], mask.shape[::-1]) < 170  # not blue
    assert (mask & dark).sum() / (mask | dark).sum() > 0.75


def test_smoothing_removes_noise_without_lag():
    time = np.arange(200)
    truth = np.sin(time / 6)[:, None, None]
    seen = np.where(time[:, None, None] % 3, np.nan, truth + np.random.default_rng(0).normal(0, 0.1, truth.shape))
    track = smoothed(seen, np.diff(truth, axis=0, prepend=truth[:1]), np.full((200, 1), 30.0), 0.02)
    errors = [np.abs(np.roll(track, lag, 0) - truth)[5:-5].mean() for lag in (-1, 0, 1)]
    assert errors[1] == min(errors) < 0.045


def test_trims_need_no_new_analysis(short_dance):
    load_library([short_dance])
    library = load_library([short_dance], 2, 1, progress=cancel_at("Analysing", 1))
    assert source_times(library)[[0, -1]] == pytest.approx([2, 10.96])
    with pytest.raises(UserError, match="leaves nothing"):
        load_library([short_dance], 8, 8)


def test_cuts_and_absences_end_a_shot_and_blinks_do_not(dancer, tmp_path):
    def hide(picture, index):
        return np.full_like(picture, BACKDROP) if 80 <= index < 110 else picture

    library = load_library([cut(dancer, tmp_path / "a.mkv", [*range(40), *range(400, 500)], hide)])
    edges = np.array([library.frame[shot][[0, -1]] for shot in library.shots])
    assert np.abs(edges - [(0, 39), (40, 79), (110, 139)]).max() <= 3
    assert edges[0, 1] < 40 <= edges[1, 0] and "not seen" in library.describe()


def test_a_short_drop_out_is_bridged(dancer, tmp_path, monkeypatch):
    from vmg.tracking.follower import Follower

    look, calls = Follower.__call__, iter(range(1000))
    monkeypatch.setattr(Follower, "__call__", lambda self, p: None if next(calls) in (8, 9, 10) else look(self, p))
    library = load_library([cut(dancer, tmp_path / "a.mkv", range(1, 61))])
    assert len(library.shots) == 1 and len(library) == 60 and np.isfinite(library.poses).all()


@pytest.fixture(scope="module")
def crossing(dancer, tmp_path_factory):
    """The dancer walks right, in front of a smaller double in red who walks left."""

    def stage(picture, index):
        figure, scene = picture[70:, 170:350], np.full((496, 640, 3), BACKDROP, np.uint8)
        double = np.where(figure[..., 1:2] < 170, (figure * (1, 0, 0) + (60, 100, 210)).clip(0, 255), figure)
        for layer, x in [
            (cv2.resize(double.astype(np.uint8), None, fx=0.85, fy=0.85), 430 - 5 * index),
            (figure, 40 + 5 * index),
        ]:
            np.copyto(scene[-len(layer) :, x : x + layer.shape[1]], layer, where=layer[..., 1:2] < 190)
        return scene

    return cut(dancer, tmp_path_factory.mktemp("two") / "two.mkv", np.arange(80) // 3, stage)


@pytest.mark.parametrize(("person", "start", "step"), [(0, 130, 5), (1, 130, 5), (2, 506, -5)])
def test_one_person_is_followed_through_a_crossing(crossing, person, start, step):
    library = load_library([crossing], person=person)
    assert library.frame[0] < 4 and library.frame[-1] > 75 and len(library) > 50
    assert np.abs(hips_x(library) - (start + step * library.frame)).max() < 60


def test_a_person_who_is_not_there(crossing):
    with pytest.raises(UserError, match="at most 2"):
        load_library([crossing], person=4)


def test_a_folder_of_mixed_clips(dancer, short_dance, tmp_path):
    shutil.copy(short_dance, tmp_path / "长 clip.MKV")
    cut(dancer, tmp_path / "slow.mov", range(0, 90, 2), lambda picture, _: cv2.resize(picture, (260, 248)), fps=12.5)
    cut(dancer, tmp_path / "tall.mp4", range(30), lambda picture, _: picture[:, 130:390])
    for junk in (".DS_Store", "._slow.mov", "notes.txt", "broken.mp4"):
        (tmp_path / junk).write_bytes(b"\0\5\x16\7")
    library = load_library([tmp_path])
    assert [clip.video.path.name for clip in library.clips] == ["slow.mov", "长 clip.MKV"]
    assert (library.format.width, library.fps) == (518, 25)
    assert [note.split()[2] for note in library.notes] == ["broken.mp4", "tall.mp4"]
    slow, full = (library.poses[library.clip == clip][:89, :, :2] for clip in (0, 1))
    assert np.median(np.abs(slow - full)) < 0.04 * library.torso


def test_uneven_video_is_evened_out(short_dance, tmp_path):
    ffmpeg("-t", 3, "-i", short_dance, "-vf", r"select=mod(n+1\,5)", "-fps_mode", "vfr", tmp_path / "uneven.mp4")
    library = load_library([tmp_path / "uneven.mp4"])
    times = library.clips[0].video.times
    np.testing.assert_allclose(np.diff(np.interp(library.frame, np.arange(len(times)), times)), 0.04, atol=1e-6)


def test_unusable_footage_says_what_to_film(dancer, tmp_path):
    with pytest.raises(UserError, match=r"No person.*Film"):
        load_library([cut(dancer, tmp_path / "room.mp4", range(40), lambda picture, _: picture[:, :120])])
    with pytest.raises(UserError, match=r"too short.*Film"):
        load_library([cut(dancer, tmp_path / "second.mp4", range(25))])
    with pytest.raises(UserError, match="no file or folder"):
        load_library([tmp_path / "missing.mp4"])


def test_the_cache_goes_by_content_and_mends_itself(dancer, tmp_path, monkeypatch):
    monkeypatch.setenv("VMG_CACHE", str(tmp_path / "cache"))
    clip, entries = cut(dancer, tmp_path / "a.mkv", range(45)), tmp_path / "cache" / "analyses"
    with pytest.raises(Cancelled):
        load_library([clip], progress=cancel_at("Analysing", 20))
    assert not list(entries.iterdir())

    first = load_library([clip]).poses
    clip = clip.rename(tmp_path / "b.mkv")
    moved = load_library([clip], progress=cancel_at("Analysing", 1)).poses
    assert np.array_equal(first, moved)

    (entry,) = entries.iterdir()
    content = entry.read_bytes()
    entry.write_bytes(content[:5000] + bytes(100) + content[5100:])
    mended = load_library([clip])
    assert all(mended.thumbnail(node).size and mended.mask(node).size for node in range(len(mended)))
    assert np.array_equal(first, mended.poses) and entry.read_bytes()[5000:5100] != bytes(100)

    monkeypatch.setenv("VMG_CACHE_GB", str(1.5 * len(content) / 1e9))
    other = load_library([cut(dancer, clip, range(300, 345))])
    assert np.abs(other.poses - first).max() > 20 and len(list(entries.iterdir())) == 2  # both are in use
    del mended, other
    load_library([cut(dancer, clip, range(600, 645))])
    assert len(list(entries.iterdir())) == 1
