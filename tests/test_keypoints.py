"""Libraries from another tracker's keypoints."""

import shutil

import cartoon
import cv2
import numpy as np
import pytest
from footage import cut, lumas
from host import workflow
from test_host import node

from vmg.actions.body import UP, tracked_body
from vmg.errors import UserError
from vmg.graph.graph import build_graph
from vmg.library.clip import Source
from vmg.library.keypoints import with_keypoints
from vmg.library.load import load_library
from vmg.progress import silent
from vmg.search.path import MotionPath
from vmg.tracking import skeleton
from vmg.tracking.openpose import read_keypoints
from vmg.transitions.keypoints import openpose_frames

SCENES = [[cartoon.body(frame)] for frame in range(160)]
WRIST = skeleton.WRISTS[1], 4  # the right one, for us and for OpenPose


@pytest.fixture(scope="module")
def video(dancer, tmp_path_factory):
    return cartoon.film(tmp_path_factory.mktemp("cartoon") / "robot.mkv", SCENES)


@pytest.fixture(scope="module")
def noisy():
    """Keypoints that jitter and drop out."""
    random = np.random.default_rng(0)
    points = np.array(SCENES) + random.normal(0, 0.7, (160, 1, 18, 2))
    points[random.random((160, 1, 18)) < 0.05] = np.nan
    return cartoon.keypoints([*points[:60], [], [], *points[62:]])


def wrist_error(source):
    (track,) = source.tracks
    truth = np.array(SCENES)[track.first : track.first + len(track.poses), 0, WRIST[1]]
    return np.linalg.norm(track.poses[:, WRIST[0], :2] * 240 - truth, axis=-1).mean()


def test_the_cartoon_gets_poses_masks_speed_depth_and_jumps(video, noisy):
    robot = load_library([video], keypoints=noisy)
    truth = np.array(SCENES)[robot.frame.astype(int), 0]
    assert len(robot) >= 155 and len(robot.shots) == 1 and np.isfinite(robot.world).all()
    assert np.linalg.norm(robot.poses[:, WRIST[0], :2] - truth[:, WRIST[1]], axis=-1).mean() < 2
    for frame in (0, 30, 75):
        mask, real = cv2.resize(robot.mask(frame), (400, 240)) > 127, cartoon.outline(truth[frame])
        assert (mask & real).sum() / (mask | real).sum() > 0.75
    assert np.corrcoef(robot.motion, np.linalg.norm(np.gradient(truth, axis=0), axis=-1).mean(1))[0, 1] > 0.8
    hand = tracked_body(robot, robot.shots[0]).hands[:, 1, UP]
    assert np.corrcoef(hand, truth[:, 2, 1] - truth[:, 4, 1])[0, 1] > 0.98
    jumps = build_graph(robot).jumps
    offsets = (jumps.landing - jumps.take_off - jumps.length - 1) % 50
    assert len(offsets) and np.median(np.minimum(offsets, 50 - offsets)) <= 1


@pytest.mark.parametrize(
    "keypoints",
    [
        cartoon.keypoints(SCENES, (1 / 400, 1 / 240)),
        cartoon.keypoints(SCENES, (0.5, 0.5), (200, 120)),
        cartoon.keypoints(SCENES, (512 / 400, 512 / 240), (512, 512)),
        cartoon.keypoints(np.array(SCENES) - (80, 0), canvas=(240, 240)),
        [cartoon.keypoints(SCENES[:70]), cartoon.keypoints(SCENES[70:-1])],
        cartoon.keypoints(SCENES[::2]),
        cartoon.keypoints(SCENES[::3]),
        cartoon.keypoints(SCENES[:80]),
        cartoon.keypoints([[cartoon.body(frame)] for frame in np.arange(0, 160, 25 / 16)]),
    ],
    ids=["shares", "smaller", "stretched", "middle", "batches", "every second", "every third", "first half", "16 fps"],
)
def test_other_scales_and_rates_land_on_the_right_frames(video, keypoints):
    assert wrist_error(with_keypoints(Source(video), keypoints, silent)) < 1.2


@pytest.mark.parametrize("scenes", [SCENES[25:], SCENES])
def test_keypoints_of_a_trimmed_video_or_of_all_of_it(video, scenes):
    assert wrist_error(with_keypoints(Source(video, start=1), cartoon.keypoints(scenes), silent)) < 0.5


@pytest.mark.parametrize(
    ("keypoints", "message"),
    [
        (cartoon.keypoints(SCENES[20:90]), "do not follow the person"),
        (cartoon.keypoints(SCENES, canvas=(290, 240)), "uncropped"),
        (cartoon.keypoints(SCENES[::10]), "too far apart"),
        (cartoon.keypoints([[]] * 160), "nobody"),
        ([], "nobody"),
        ([{"people": []}], "not OpenPose"),
        ("text", "not OpenPose"),
        (cartoon.keypoints([[np.ones((5, 2))]]), "not OpenPose"),
    ],
)
def test_keypoints_that_do_not_fit_are_refused(video, keypoints, message):
    with pytest.raises(UserError, match=message):
        load_library([video], keypoints=keypoints)


def test_hands_go_to_the_nearest_wrist_and_unsure_points_are_unseen():
    points = cartoon.body(0)
    (frame,) = cartoon.keypoints([[points]])
    person = frame["people"][0]
    person["hand_left_keypoints_2d"] = [*(points[4] + 3), 0.9] * 21
    person["pose_keypoints_2d"][:3], person["pose_keypoints_2d"][-3:] = (50, 50, 0.1), (-1, -1, 0.9)
    pose = read_keypoints(frame)[0][0][0] * (400, 240)
    np.testing.assert_allclose(pose[skeleton.INDEXES[1]], points[4] + 3)
    assert np.isnan(pose[[skeleton.INDEXES[0], skeleton.NOSE, skeleton.EARS[0]]]).all()


def test_a_figure_seen_from_the_waist_up_still_has_a_torso(video):
    upper = np.array(SCENES)
    upper[:, :, 8:14] = np.nan
    (track,) = with_keypoints(Source(video), cartoon.keypoints(upper), silent).tracks
    assert skeleton.torso_length(track.poses[..., :2]) * 240 == pytest.approx(56, rel=0.2)
    assert np.isfinite(track.world).all() and track.poses[:, skeleton.ANKLES, 2].max() < 0.5


@pytest.mark.parametrize(("person", "index"), [(0, 0), (1, 1)])
def test_one_of_two_who_cross_is_followed_in_whatever_order_they_come(dancer, tmp_path, person, index):
    scenes = np.array([[cartoon.body(f, 300 - 3 * f), cartoon.body(f + 20, 100 + 3 * f, 46)] for f in range(66)])
    shuffled = np.array([figures[:: (-1) ** (frame // 2)] for frame, figures in enumerate(scenes)])
    video = cartoon.film(tmp_path / "two.mkv", scenes)
    library = load_library([video], person=person, keypoints=cartoon.keypoints(shuffled))
    errors = np.abs(library.poses[:, skeleton.NOSE, :2] - scenes[library.frame.astype(int), index, 0]).max(1)
    assert library.frame[-1] > 60 and len(library) > 50 and errors.max() < 10


def test_real_footage_gives_much_the_same_library_as_our_own_tracking(library, dancer, tmp_path):
    nodes = np.searchsorted(library.frame, range(600, 660))
    keypoints = openpose_frames(MotionPath(library, nodes.astype(float), ()))
    given = load_library([cut(dancer, tmp_path / "part.mkv", range(600, 660))], keypoints=keypoints)
    assert len(given) == 60 and np.corrcoef(given.motion, library.motion[nodes])[0, 1] > 0.9
    one, other = given.mask(30) > 0, library.mask(nodes[30]) > 0
    assert (one & other).sum() / (one | other).sum() > 0.8


def test_a_cartoon_is_refused_by_the_host_until_it_has_keypoints_and_then_loops(host, video, noisy):
    shutil.copy(video, host.input)
    nodes = workflow("api/seamless-loop", f"LoadVideoLibrary.footage={video.name}", "RuleSearch.seconds=4")
    with pytest.raises(UserError, match="SDPose or DWPose"):
        host.run(nodes)
    nodes[node(nodes, "LoadVideoLibrary")]["inputs"]["keypoints"] = {"__value__": noisy}
    made = lumas(host.saved(host.run(nodes))).astype(int)
    steps, real = (
        np.abs(np.diff(frames, axis=0)).mean((1, 2)) for frames in (made[[*range(100), 0]], lumas(video).astype(int))
    )
    assert len(made) == 100 and steps.max() < 1.6 * real.max()
