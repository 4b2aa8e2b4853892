from fractions import Fraction

import av
import cv2
import numpy as np
import pytest
from footage import cut

from vmg.cli import main
from vmg.media.audio import Sound, sound_of
from vmg.media.decode import Reader
from vmg.media.encode import write_video
from vmg.media.video import Format, probe
from vmg.transitions import interpolate as module
from vmg.transitions.cadence import repeats
from vmg.transitions.course import Course
from vmg.transitions.interpolate import interpolate

pytestmark = pytest.mark.usefixtures("dancer")  # which also fetches the tracker's models
FORMAT = Format(128, 96, Fraction(25))
TEXTURE = cv2.resize(np.random.default_rng(0).integers(30, 220, (6, 30, 3), np.uint8), (480, 96))


def frames(path):
    with Reader(probe(path)) as reader:
        return np.array(list(reader))


def sliding(path, offsets, sound=None):
    """A pattern, with nobody in it, at these offsets."""
    write_video(path, FORMAT, (cv2.getRectSubPix(TEXTURE, (128, 96), (100.0 + x, 47.5)) for x in offsets), sound)
    return path


def regenerated(source, *gaps):
    output = source.with_name(f"{source.stem}-out.mkv")
    interpolate(source, gaps, output)
    return frames(output)


def error(made, real):
    """In luma, away from the sides where the pattern comes and goes."""
    return np.abs(made[..., 32:-32, 0].astype(float) - real[..., 32:-32, 0]).mean()


def faded(real, gap):
    return np.linspace(real[gap.start - 1], real[gap.stop], len(gap) + 2)[1:-1]


@pytest.fixture(scope="module")
def dance(dancer, tmp_path_factory):
    return cut(dancer, tmp_path_factory.mktemp("gaps") / "dance.mkv", range(270, 300))


def test_the_command_changes_only_the_gaps_and_keeps_the_sound(tmp_path):
    sound = Sound(np.random.default_rng(0).uniform(-0.5, 0.5, (2, 9600)).astype(np.float32), 8000)
    source, output = sliding(tmp_path / "in.mkv", range(30), sound), tmp_path / "out.mkv"
    assert main(["interpolate", str(source), "--gap", "20:3", "--gap", "5:8", "-o", str(output)]) == 0
    changed = (frames(output) != frames(source)).any(axis=(1, 2, 3))
    assert np.flatnonzero(changed).tolist() == [*range(5, 13), 20, 21, 22]
    assert probe(output).format == FORMAT
    assert np.array_equal(sound_of(output).samples, sound.samples)


def test_a_dancer_comes_out_much_nearer_the_truth_than_in_a_cross_fade(dance):
    real, gap = frames(dance), range(11, 19)
    made = regenerated(dance, gap)[gap]
    assert cv2.PSNR(made, real[gap]) > cv2.PSNR(faded(real, gap).round().astype(np.uint8), real[gap]) + 2


def test_what_the_gaps_held_makes_no_difference(dance, tmp_path):
    gaps, blanked = (range(8, 11), range(12, 14)), frames(dance)
    blanked[[*gaps[0], *gaps[1]]] = 0
    write_video(tmp_path / "blanked.mkv", probe(dance).format, blanked)
    assert np.array_equal(regenerated(tmp_path / "blanked.mkv", *gaps), regenerated(dance, *gaps))


def test_movement_keeps_its_momentum_through_a_turn(tmp_path):
    """The two ends are the same picture, so only the frames beyond them tell of the swing."""
    source, gap = sliding(tmp_path / "in.mkv", 0.2 * (np.arange(20) - 9.5) ** 2), range(6, 14)
    real = frames(source)
    assert error(regenerated(source, gap)[gap], real[gap]) < 0.3 * error(faded(real, gap), real[gap])


@pytest.mark.parametrize(
    "gaps",
    [[range(1, 2)], [range(1, 49)], [range(5, 9), range(10, 14), range(15, 19)], [range(9, 15), range(5, 11)]],
    ids=["one frame", "all but the ends", "one frame apart", "overlapping"],
)
def test_any_gaps_are_filled_with_nobody_in_view(tmp_path, gaps):
    source = sliding(tmp_path / "in.mkv", 0.25 * np.arange(50))
    made, real = regenerated(source, *gaps), frames(source)
    assert made.shape == real.shape
    assert max(map(error, made, real)) < 2


@pytest.mark.parametrize("side", [2, 18])
def test_a_tiny_still_video_stays_as_it_is(tmp_path, side):
    write_video(tmp_path / "in.mkv", Format(side, side, Fraction(25)), np.full((12, side, side, 3), 90, np.uint8))
    assert (regenerated(tmp_path / "in.mkv", range(4, 8)) == 90).all()


def test_the_pattern_of_repeated_frames_goes_on_through_a_gap(tmp_path):
    source, gap = sliding(tmp_path / "in.mkv", 2 * (np.arange(50) * 4 // 5)), range(21, 29)
    made, real = regenerated(source, gap), frames(source)
    assert np.array_equal(made[21], made[20]) and np.array_equal(made[26], made[25])
    assert error(made[gap], real[gap]) < 1


@pytest.mark.parametrize("changes", [[], [0.0] * 60, [3.0] * 20 + [0.0] + [3.0] * 39, [9.0, 1, 1, 1] * 15])
def test_stillness_a_stray_repeat_and_keyframes_are_no_pattern(changes):
    assert not repeats(dict(enumerate(changes)), range(26, 34), np.arange(60)).any()


def test_a_course_follows_a_steady_acceleration():
    times = np.array([-1, -2, -3, 9, 10, 11, 12])
    course = Course([np.full((5, 7, 2), 0.1 * time**2, np.float32) for time in times], times, 4)
    assert course(4) == pytest.approx(1.6, abs=0.2)  # a straight line gives 3.6


def test_a_varying_frame_rate_keeps_its_duration_and_places_frames_by_their_times(tmp_path):
    ticks = np.delete(np.arange(40), [13, 14, 15, 30])
    real = frames(sliding(tmp_path / "even.mkv", ticks))
    with av.open(tmp_path / "in.mkv", "w") as container:
        stream = container.add_stream("ffv1", 25, width=128, height=96, pix_fmt="yuv444p")
        for tick, picture in zip(ticks, real, strict=True):
            frame = av.VideoFrame.from_ndarray(picture.transpose(2, 0, 1).copy(), "yuv444p")
            frame.pts, frame.time_base = tick, Fraction(1, 25)
            container.mux(stream.encode(frame))
        container.mux(stream.encode())
    assert error(regenerated(tmp_path / "in.mkv", range(10, 16))[10:16], real[10:16]) < 1.5
    assert probe(tmp_path / "in-out.mkv").duration == pytest.approx(1.6, abs=0.02)


def test_frames_are_written_while_later_ones_are_still_unread(tmp_path, monkeypatch):
    read, leads = [0], []

    class Watched(Reader):
        def __getitem__(self, index):
            read[0] = index
            return super().__getitem__(index)

    monkeypatch.setattr(module, "Reader", Watched)
    source = sliding(tmp_path / "in.mkv", 0.5 * np.arange(200))
    interpolate(
        source, [range(100, 108)], tmp_path / "out.mp4", lambda stage, done, _: leads.append((stage, read[0] - done))
    )
    assert max(lead for stage, lead in leads[-190:] if stage == "Rendering") < 50


@pytest.mark.parametrize(
    ("video", "gap", "output", "message"),
    [
        ("in.mkv", "0:3", "out.mkv", "a real frame on each side"),
        ("in.mkv", "7:3", "out.mkv", "frames 0 to 9"),
        ("in.mkv", f"2:{10**30}", "out.mkv", "frames 0 to 9"),
        ("in.mkv", "2:3", "out.gif", "End its name with .mp4"),
        ("in.mkv", "2:3", "in.mkv", "in.mkv"),
        ("absent.mkv", "2:3", "out.mkv", "absent.mkv"),
    ],
)
def test_a_mistake_is_one_message_and_writes_nothing(tmp_path, capsys, video, gap, output, message):
    before = sliding(tmp_path / "in.mkv", range(10)).read_bytes()
    assert main(["interpolate", str(tmp_path / video), "--gap", gap, "-o", str(tmp_path / output)]) == 1
    (line,) = capsys.readouterr().err.splitlines()
    assert message in line
    assert [path.read_bytes() for path in tmp_path.iterdir()] == [before]


@pytest.mark.parametrize("gap", ["5", "5:0", "5:-2", "a:b", "1.5:2", ":"])
def test_a_misspelt_gap_is_answered_with_an_example(capsys, gap):
    with pytest.raises(SystemExit, match="2"):
        main(["interpolate", "in.mp4", "--gap", gap, "-o", "out.mp4"])
    assert "such as 120:8" in capsys.readouterr().err
