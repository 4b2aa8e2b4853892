"""A result's frames, mask and poses, and another background behind it."""

from functools import partial

import cartoon
import numpy as np
import pytest
from footage import Cancelled, cancel_at, lumas, streams
from host import workflow
from test_host import node, text

from vmg.errors import UserError
from vmg.library.clip import Source
from vmg.library.load import load_library
from vmg.media.audio import Sound
from vmg.media.encode import write_video
from vmg.media.video import Format
from vmg.search.path import MotionPath, Transition
from vmg.transitions import backdrop
from vmg.transitions.excerpt import frame_range, masked_frames, sound_during
from vmg.transitions.guide import pose_track
from vmg.transitions.keypoints import openpose_frames
from vmg.transitions.playback import pictures


def overlap(one, other):
    return (one & other).sum() / (one | other).sum()


@pytest.fixture(scope="module")
def path(library):
    """Quick movement, retimed, through a jump."""
    start = int(np.argsort(library.motion)[-80])
    positions = np.r_[start + np.arange(5) * 0.75, [np.nan] * 4, start + 12, start + 13]
    sound = Sound(np.arange(3000, dtype=np.float32)[None] / 3000, 8000)
    return MotionPath(library, positions, (Transition(5, 4, start + 3, start + 12),), sound)


def test_the_mask_fits_every_frame_and_holds_its_pose(path):
    """The dancer stands before a blue screen, which tells where she is."""
    frames = range(len(path))
    for (rgb, mask), picture, pose in zip(
        masked_frames(path, frames), pictures(path, frames), pose_track(path), strict=True
    ):
        assert np.array_equal(rgb, path.library.format.colour.to_rgb(picture))
        her = (picture[..., 1] < 165) & (np.abs(np.arange(518) - pose[23, 0]) < 130)
        assert (
            overlap(mask > 127, her) > 0.87 and mask[round(pose[11:25, 1].mean()), round(pose[23:25, 0].mean())] > 200
        )
        assert 0.05 < ((mask > 10) & (mask < 245)).sum() / her.sum() < 0.35  # a soft edge, and no more


def test_a_cartoons_mask_fits_before_a_busy_wall(dancer, tmp_path):
    scenes = [[cartoon.body(frame, 170 + frame)] for frame in range(45)]
    library = load_library([cartoon.film(tmp_path / "robot.mkv", scenes)], keypoints=cartoon.keypoints(scenes))
    masks = masked_frames(MotionPath(library, np.arange(19.0, 23), ()), range(4))
    for (_, mask), (points,) in zip(masks, scenes[19:23], strict=True):
        assert overlap(mask > 127, cartoon.outline(points)) > 0.9


def test_a_range_has_its_own_poses_and_sound(path):
    part = frame_range(path, 6, 99)
    assert part == frame_range(path, 6, 0) == range(6, 11) and openpose_frames(path, part) == openpose_frames(path)[6:]
    samples = sound_during(path, part).samples[0]
    assert len(samples) == 1600 and samples[0] == pytest.approx(1920 / 3000) and samples[-1] == 0
    with pytest.raises(UserError, match="frames 0 to 10"):
        frame_range(path, 11, 1)


def test_a_background_video_keeps_its_pace_and_repeats(path, tmp_path):
    slow = Format(64, 36, path.library.format.fps / 2)
    write_video(tmp_path / "wall.mkv", slow, (np.full((36, 64, 3), (y, 128, 128), np.uint8) for y in (100, 150, 200)))
    backdrop.render_before(path, partial(backdrop.footage, Source(tmp_path / "wall.mkv")), tmp_path / "out.mkv", True)
    backdrop.render_before(path, None, tmp_path / "mask.mkv", True)
    made, mask = lumas(tmp_path / "out.mkv"), lumas(tmp_path / "mask.mkv")
    assert made[:, 5, 5].tolist() == ([100, 100, 150, 150, 200, 200] * 2)[:11]
    assert made[mask > 230].mean() < 40 and np.abs(made - made[:, 5:6, 5:6].astype(int))[mask == 16].max() <= 1


def test_cancelling_leaves_no_file(path, tmp_path):
    with pytest.raises(Cancelled):
        backdrop.render_before(path, backdrop.green, tmp_path / "out.mp4", True, cancel_at("Rendering"))
    assert not list(tmp_path.iterdir())


def test_the_template_and_a_picture_or_a_video_as_its_background(host):
    nodes = workflow("api/replace-background", "RuleSearch.seconds=0.4", "ReplaceBackground.draft=true")
    file = host.saved(host.run(nodes))
    assert streams(file)["frames"] == 10 and streams(file)["sound"] and lumas(file)[:, 20, 20].min() > 90
    white = {"width": 31, "height": 77, "batch_size": 1, "color": 0xFFFFFF}
    nodes["white"] = {"class_type": "EmptyImage", "inputs": white}
    nodes[node(nodes, "ReplaceBackground")]["inputs"]["background"] = ["white", 0]
    assert lumas(host.saved(host.run(nodes)))[:, 20, 20].min() > 230
    path = [node(nodes, "HMInterpVFI"), 0]
    nodes["mask"] = {"class_type": "VMG_RenderMask", "inputs": {"path": path, "draft": True}}
    nodes[node(nodes, "ReplaceBackground")]["inputs"]["background"] = ["mask", 0]
    assert lumas(host.saved(host.run(nodes)))[:, 20, 20].max() < 20


def test_frames_and_masks_work_with_the_hosts_nodes_and_too_many_are_refused(host):
    nodes = workflow("api/replace-background", "RuleSearch.seconds=0.4", "ReplaceBackground.draft=true")
    save, inputs = node(nodes, "SaveVideo"), {"path": [node(nodes, "HMInterpVFI"), 0], "first_frame": 5, "frames": 81}
    nodes["frames"] = {"class_type": "VMG_ResultFrames", "inputs": inputs}
    nodes["grey"] = {"class_type": "MaskToImage", "inputs": {"mask": ["frames", 1]}}
    parts = {"images": ["grey", 0], "audio": ["frames", 3], "fps": ["frames", 4]}
    nodes |= {"video": {"class_type": "CreateVideo", "inputs": parts}, "total": text(["frames", 5])}
    nodes[save]["inputs"]["video"] = ["video", 0]
    outputs = host.run(nodes)
    masks = lumas(host.saved(outputs))
    assert masks.shape == (5, 496, 518) and 0.03 < (masks > 127).mean() < 0.2 and outputs["total"]["text"] == ["10"]

    nodes[node(nodes, "RuleSearch")]["inputs"]["seconds"], inputs["frames"] = 3600, 0
    del nodes[node(nodes, "RuleSearch")]["inputs"]["rules"]
    inputs["path"] = [node(nodes, "RuleSearch"), 0]
    with pytest.raises(UserError, match="Ask for fewer frames"):
        host.run(nodes)
