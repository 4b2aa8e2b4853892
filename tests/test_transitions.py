import threading
from dataclasses import replace

import cv2
import numpy as np
import pytest
from footage import Cancelled, cancel_at, lumas, streams

from vmg.defaults import GuideMethod
from vmg.media.colour import exposed
from vmg.media.decode import Reader
from vmg.metrics.frames import FileFrames
from vmg.metrics.seams import Series
from vmg.metrics.subject import Subject
from vmg.search.path import MotionPath, Transition
from vmg.transitions import inbetween
from vmg.transitions.engine import Streams, cross_fade, easing, hard_cut
from vmg.transitions.guide import pose_track, with_guides
from vmg.transitions.keypoints import guide_pictures, openpose_frames
from vmg.transitions.morph import morph
from vmg.transitions.render import render
from vmg.transitions.retime import between


def error(one, other):
    return np.abs(one.astype(int) - other).mean()


@pytest.fixture(scope="module")
def path(library):
    """Retimed footage, one jump between two rests, and real footage."""
    positions = np.r_[1500 + np.arange(56) * 6 / 7, 1548 + np.arange(8), [np.nan] * 12, 1076 + np.arange(10)]
    return MotionPath(library, positions, (Transition(64, 12, 1555, 1076),))


@pytest.fixture(scope="module")
def figure(library):
    """Gives the dancer, and her pose, moved right by some pixels before a still wall."""
    with Reader(library.clips[0].video) as reader:
        picture = reader[10]
    wall = cv2.resize(np.random.default_rng(0).integers(90, 150, (40, 40, 3), np.uint8), (518, 496))

    def moved(pixels):
        shifted = np.roll(picture, pixels, axis=1)
        return np.where(shifted[..., 1:2] < 190, shifted, wall), library.poses[10, :, :2] + (pixels, 0)

    return moved


def middle(engine, one, other, guide):
    poses = (np.stack([pose] * 3) for pose in (one[1], other[1], guide))
    return list(engine(Streams(iter([(one[0], other[0])] * 3), *poses)))[1]()


def test_cubic_guides_are_exact_for_steady_movement_and_keep_momentum():
    track = np.arange(12.0)[:, None, None] * np.ones((33, 3))
    gap = inbetween.Gap(track[:3], track[9:], 6, 25)
    np.testing.assert_allclose([inbetween.linear(gap), inbetween.cubic(gap)], [track[3:9, :, :2]] * 2)
    there_and_back = inbetween.Gap(track[:3], track[2::-1], 6, 25)
    assert inbetween.cubic(there_and_back).max() > 3.5 and inbetween.linear(there_and_back).max() == pytest.approx(2)


@pytest.mark.parametrize("method", GuideMethod)
def test_guides_join_the_real_poses(path, method):
    guided = with_guides(path, method)
    assert guided.transitions[0].guide.shape == (12, 33, 2)
    assert np.abs(np.diff(pose_track(guided)[62:78, :, :2], axis=0)).max() < 0.04 * path.library.torso


def test_keypoints_and_skeletons(path):
    frames, (picture,) = openpose_frames(path), guide_pictures(path)
    body = np.reshape(frames[-1]["people"][0]["pose_keypoints_2d"], (18, 3))
    assert len(frames) == len(path) and frames[0]["canvas_width"] == 518 and picture.any()
    np.testing.assert_allclose(body[[0, 4, 7, 10, 17]], path.library.poses[1085, [0, 16, 15, 28, 7]], atol=0.01)


def test_the_morph_moves_the_person_and_leaves_the_wall(figure):
    (truth, pose), ends = figure(10), (figure(0), figure(20))
    made = middle(morph, *ends, pose)
    assert error(made, truth) < 0.5 * error(middle(cross_fade, *ends, pose), truth)
    assert error(made[:, :170, 0], truth[:, :170, 0]) < 0.05


def test_the_morph_follows_its_guide(figure):
    still, (truth, guide) = figure(0), figure(8)
    on_her = (truth[..., 0] < 60) | (still[0][..., 0] < 60)
    assert error(middle(morph, still, still, guide)[on_her], truth[on_her]) < 0.4 * error(
        still[0][on_her], truth[on_her]
    )


def test_exposure_eases_across_the_whole_picture(figure):
    picture, pose = figure(0)
    made = middle(morph, (picture, pose), (exposed(picture, 1.2), pose), pose)
    assert error(made, exposed(picture, 1.2**0.5)) < 0.7


def test_what_only_one_side_has_is_shown_whole_or_not_at_all(figure):
    picture, pose = figure(0)
    x, y = pose[11:25].mean(0).astype(int).tolist()
    marked = cv2.circle(picture.copy(), (x, y), 12, (220, 128, 128), -1)
    drawings = morph(Streams(iter([(picture, marked)] * 8), *[np.stack([pose] * 8)] * 3))
    brightest = np.array([drawing()[y - 40 : y + 40, x - 25 : x + 25, 0].max() for drawing in drawings])
    dark = picture[y - 40 : y + 40, x - 25 : x + 25, 0].max()
    shares = ((brightest.astype(int) - dark) / (220 - dark)).clip(0, 1)
    np.testing.assert_allclose(shares, easing(8).round(), atol=0.05)


def test_a_frame_between_two_is_nearer_the_truth_than_either_or_their_mix(library):
    with Reader(library.clips[0].video) as reader:
        first, truth, last = (
            reader[index] for index in library.frame[np.argsort(library.motion)[-100]].astype(int) + np.arange(3)
        )
    rivals = first, last, cv2.addWeighted(first, 0.5, last, 0.5, 0)
    assert error(between(first, last, 0.5), truth) < 0.85 * min(error(rival, truth) for rival in rivals)


def test_rendering_keeps_real_frames_exact_and_doubles_none(path, tmp_path):
    render(path, tmp_path / "out.mkv")
    frames = lumas(tmp_path / "out.mkv")
    assert len(frames) == len(path)
    with Reader(path.library.clips[0].video) as reader:
        for index in (0, 7, 63, 76, 85):
            assert np.array_equal(frames[index], reader[round(path.library.source(path.positions[index])[1])][..., 0])
    assert np.diff(frames[:40], axis=0).any(axis=(1, 2)).all()


def test_the_morph_is_sharper_than_a_fade_and_smoother_than_a_cut(path, tmp_path):
    ratios = {}
    for engine in (morph, cross_fade, hard_cut):
        render(replace(path, engine=engine), tmp_path / "out.mkv")
        result = Subject(FileFrames(tmp_path / "out.mkv"), pose_track(path))
        ratios[engine] = Series(result, range(58, 82)).ratios(range(64, 76))
    assert ratios[morph][0] > max(0.9, ratios[cross_fade][0]) and ratios[morph][1] < ratios[hard_cut][1] / 2


def test_a_draft_is_the_same_path_in_small(path, tmp_path):
    render(path, tmp_path / "draft.mp4", draft=True)
    found = streams(tmp_path / "draft.mp4")
    assert found["frames"] == len(path) and found["size"][0] < 300


def test_cancelling_leaves_no_file_and_no_thread(path, tmp_path):
    before = set(threading.enumerate())
    with pytest.raises(Cancelled):
        render(path, tmp_path / "out.mp4", progress=cancel_at("Rendering", 60))
    assert not list(tmp_path.iterdir()) and set(threading.enumerate()) <= before
