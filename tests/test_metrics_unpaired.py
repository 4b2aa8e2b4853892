"""The scores that need no ground truth, and the command."""

import argparse
import json
import subprocess
import sys
from pathlib import Path

import cv2
import numpy as np
import pytest
from footage import cut

from vmg.errors import UserError
from vmg.library.clip import Source, analyse
from vmg.media.audio import Sound
from vmg.metrics import command
from vmg.metrics.beats import alignment, beat_scores, motion_beats
from vmg.metrics.blending import linear_share
from vmg.metrics.frames import ArrayFrames, FileFrames
from vmg.metrics.ghosting import ghosting, worst
from vmg.metrics.plot import SHADES
from vmg.metrics.report import read_report, transitions
from vmg.metrics.score import Request, score
from vmg.metrics.seams import Reference, Series
from vmg.metrics.subject import Subject
from vmg.metrics.variety import variety
from vmg.progress import silent

WINDOW = range(9, 21)
JUMPS = [(110, 200), (140, 60), (230, 170)]
FADE, CUT = np.clip((np.arange(30) - 8) / 13, 0, 1), (np.arange(30) >= 15).astype(float)


@pytest.fixture(scope="module")
def dance(short_dance):
    return Subject.track(FileFrames(short_dance))


@pytest.fixture(scope="module")
def reference(dance):
    return Reference([dance])


def joined(dance, first, second, shares):
    """30 frames that go from one part of the dance to another, tracked afresh as a result would be."""
    streams = (dance.frames.rgb(range(start, start + len(shares))) for start in (first, second))
    images = [cv2.addWeighted(a, 1 - share, b, share, 0) for a, b, share in zip(*streams, shares, strict=True)]
    return Subject.track(ArrayFrames(images))


@pytest.fixture(scope="module")
def fades(dance):
    return [joined(dance, *jump, FADE) for jump in JUMPS]


def test_real_footage_passes_about_96_percent_of_the_time(reference, dance):
    (shot,) = dance.shots
    windows = [range(start, start + 12) for start in shot[6:-17]]
    softness, jolt = np.transpose(list(map(Series(dance, shot).ratios, windows)))
    least, most = reference.limits(12)
    assert np.mean((softness > least) & (jolt < most)) == pytest.approx(0.96, abs=0.01)
    (seam,) = reference.score(dance, [windows[80]])  # reading only the frames around it changes nothing
    assert (seam.softness, seam.jolt) == pytest.approx((softness[80], jolt[80]))


def test_cross_fades_are_too_soft_and_cuts_jolt(reference, dance, fades):
    for fade, jump in zip(fades, JUMPS, strict=True):
        (faded,), (hard,) = reference.score(fade, [WINDOW]), reference.score(joined(dance, *jump, CUT), [WINDOW])
        assert faded.softness < faded.softness_limit and not faded.hidden
        assert hard.jolt > hard.jolt_limit and not hard.hidden


def textured(gains, shifts):
    """A subject that fills the picture with one texture, at each frame's contrast and offset."""
    texture = cv2.GaussianBlur(np.random.default_rng(0).normal(0, 200, (96, 96)), (0, 0), 2)
    greys = [128 + gain * np.roll(texture, shift, axis=1) for gain, shift in zip(gains, shifts, strict=True)]
    poses = np.zeros((len(greys), 33, 3))
    poses[:, 23:25] = 96
    return Subject(ArrayFrames(np.repeat(np.array(greys)[..., None] / 255, 3, axis=-1)), poses, (range(len(greys)),))


def test_half_the_contrast_is_a_quarter_of_the_gradient_energy():
    gains = np.ones(30)
    gains[[5, 12, 24]] = 0.1, 0.5, 0.1  # the first and last are one frame too far away to count
    softness, _ = Series(textured(gains, np.zeros(30, int)), range(30)).ratios(WINDOW)
    assert softness == pytest.approx(0.25, rel=0.02)


@pytest.mark.parametrize("frame", [WINDOW.start, 15, WINDOW.stop])
def test_jolt_is_the_ratio_of_sudden_steps_even_at_the_windows_edges(frame):
    steps = np.zeros(30, int)
    steps[[5, frame]] = 1, 3
    _, jolt = Series(textured(np.ones(30), steps.cumsum()), range(30)).ratios(WINDOW)
    assert jolt == pytest.approx(3, rel=0.15)


def test_limits_come_only_from_inside_shots():
    steps = np.zeros(60, int)
    steps[30] = 4
    across = textured(np.ones(60), steps.cumsum())
    apart = Subject(across.frames, across.poses, (range(30), range(30, 60)))
    assert Reference([across]).limits(8)[1] > 100
    assert Reference([apart]).limits(8) == pytest.approx((1, 1))
    with pytest.raises(UserError, match="no shot of 32 frames"):
        Reference([apart]).limits(20)


def test_cross_fades_ghost_far_more_than_real_footage(dance, fades):
    real = worst(ghosting(dance), [range(start, start + 12) for start in range(0, 288, 12)])
    faded = [worst(ghosting(fade), [WINDOW])[0] for fade in fades]
    assert min(faded) > max(np.nanmax(real), 3 * np.nanmedian(real))


def test_alignment_is_a_gaussian_of_the_nearest_distance():
    assert alignment(np.array([1.0, 2.05, 2.9]), np.array([0.2, 1, 2, 3])) == pytest.approx(
        np.exp([0, -0.5, -2]).mean()
    )
    assert alignment(np.array([1.0]), np.zeros(0)) == 0


@pytest.mark.parametrize("fps", [25, 60])
def test_motion_beats_are_where_a_pendulum_turns(fps):
    times = np.arange(4 * fps) / fps
    speeds = np.abs(np.diff(np.sin(np.pi * times / 0.6)))
    assert motion_beats(speeds, times, fps) == pytest.approx(np.arange(0.3, 3.7, 0.6), abs=0.6 / fps)


def test_a_dancer_who_stops_on_the_beat_scores_high_and_the_control_low(short_dance, tmp_path):
    phase = np.arange(8, 83) / 15  # a beat every 0.6 s, the first at 0.28 s
    frames = 150 + np.round(6 * (1 - np.cos(np.pi * phase))).astype(int)
    subject = Subject.track(FileFrames(cut(short_dance, tmp_path / "swing.mkv", frames.tolist())))
    scores = beat_scores(subject, np.arange(0.28, 9, 0.6))
    assert min(scores.score, scores.music_to_joints, scores.joints_to_music) > 0.7 and scores.off_beat < 0.1


def test_variety_counts_nearest_frames_of_each_clip():
    frames = [[0, 0.0], [0, 0.01], [0, 0.03], None, None, [1, 0.04], None, [0, 0.04]]
    report = {"fps": 25.0, "frames": frames, "library_frames": 100}
    assert (variety(report), variety(report | {"library_frames": 4})) == (3 / 8, 3 / 4)
    assert transitions(report) == [range(3, 5), range(6, 7)]


@pytest.mark.parametrize(("error", "share"), [(0, 1), (0.0009, 1), (0.0011, 0)])
def test_linear_blending_explains_a_parabola_up_to_the_threshold(error, share):
    steps = np.arange(1, 13)
    bend = np.sqrt(2 * error / np.mean((steps * (13 - steps)) ** 2))  # x only, so half the coordinates are exact
    poses = np.ones((40, 33, 3))
    poses[..., 0] = 200 * (bend * np.arange(40) ** 2 + 0.01 * np.arange(40))[:, None]
    poses[::2, 30] = 999, 999, 0  # a hidden landmark does not count
    assert linear_share([Subject(ArrayFrames(np.zeros((40, 10, 200, 3))), poses, (range(40),))]) == share


def test_a_trimmed_clip_keeps_its_poses_beside_its_frames(short_dance, dance):
    part = Subject.of(analyse(Source(short_dance, 2.0, 10.0)))
    assert len(part.frames) == 200
    np.testing.assert_array_equal(part.poses[7], dance.poses[57])
    np.testing.assert_array_equal(next(part.frames.rgb([7])), next(dance.frames.rgb([57])))


def test_nobody_in_view_leaves_the_pixel_scores_but_has_no_box(dancer):
    blank = [ArrayFrames(np.zeros((4, 65, 65, 3), np.uint8))]
    silence = Sound(np.zeros((1, 8000), np.float32), 8000)
    scores = score(Request(blank, blank, sound=silence, measures=["psnr", "beats", "ghosting"]))
    assert list(scores.numbers) == ["psnr"] and "No person" in scores.unavailable["beat_score"]
    with pytest.raises(UserError, match="No person"):
        score(Request(blank, blank, measures=["psnr"], box=True))


def test_progress_can_cancel():
    def cancel(stage, done, total):
        if done == 2:
            raise KeyboardInterrupt

    blank = [ArrayFrames(np.zeros((4, 8, 8, 3), np.uint8))]
    with pytest.raises(KeyboardInterrupt):
        score(Request(blank, blank, measures=["psnr"]), progress=cancel)


def run(*arguments):
    parser = argparse.ArgumentParser()
    command.add_arguments(parser)
    command.run(parser.parse_args(list(map(str, arguments))), silent)


def test_the_command_scores_a_result_from_its_report(dancer, short_dance, tmp_path, capsys):
    shown = [*range(100, 150), *range(220, 250)]
    frames = [None if 14 <= at < 22 or 46 <= at < 54 else [0, frame / 25] for at, frame in enumerate(shown)]
    report, picture = tmp_path / "report.json", tmp_path / "plot.png"
    report.write_text(json.dumps({"fps": 25.0, "library_frames": 300, "frames": frames}))
    result = cut(short_dance, tmp_path / "result.mkv", shown)
    run(short_dance, result, "--report", report, "--music", dancer, "--plot", picture)
    scores = json.loads(capsys.readouterr().out)
    assert [seam["hidden"] for seam in scores["seams"]] == [True, False]
    assert (scores["hidden_seams"], scores["variety"]) == (0.5, 0.8)
    assert {name for name in scores if scores[name] is None} == set(scores["unavailable"]) >= {"psnr", "lpips", "fvd"}
    assert all(0 <= scores[name] <= 1 for name in ("beat_score", "ghosting", "ghosting_real", "linear_blending_real"))
    assert {name: len(values) for name, values in scores["per_frame"].items()} == {"motion": 80, "ghosting": 80}
    row = cv2.imread(str(picture))[100, :, ::-1]
    hidden, visible = (np.flatnonzero((row == SHADES[kind]).all(axis=1)) for kind in ("hidden seam", "visible seam"))
    assert hidden.max() < len(row) / 2 < visible.min()
    with pytest.raises(UserError, match=r"80 frames.* 300"):
        run(short_dance, short_dance, "--report", report)


def test_the_command_compares_folders(short_dance, tmp_path, capsys):
    for folder, start in [("real", 150), ("made", 151)]:
        for name in "ab":
            cut(short_dance, tmp_path / folder / f"{name}.mkv", range(start, start + 3))
    results = []
    for options in [], ["--box"]:
        run(tmp_path / "real", tmp_path / "made", "--only", "psnr,fvd", *options)
        results.append(json.loads(capsys.readouterr().out))
    assert 15 < results[1]["psnr"] < results[0]["psnr"] < 60
    assert results[0]["frames"] == 6 and "at least 64 clips" in results[0]["unavailable"]["fvd"]


@pytest.mark.parametrize("options", [["--only", "ssim"], ["--plot", "plot.txt"], ["--device", "abacus"]])
def test_the_command_explains_bad_options(short_dance, options):
    with pytest.raises(UserError, match=options[1]):
        run(short_dance, short_dance, *options)


@pytest.mark.parametrize("text", ["", "[]", '{"fps": 0, "frames": []}', '{"fps": 25, "frames": [[0, "a"]]}'])
def test_a_file_that_is_no_report_is_refused(text, tmp_path):
    (tmp_path / "report.json").write_text(text)
    with pytest.raises(UserError, match="not a report"):
        read_report(tmp_path / "report.json")


def test_only_the_networks_import_torch():
    code = "import sys, vmg.metrics.command; assert 'numpy' not in sys.modules; import vmg.metrics.score; "
    subprocess.run(
        [sys.executable, "-c", code + "assert 'torch' not in sys.modules"], check=True, cwd=Path(__file__).parents[1]
    )
