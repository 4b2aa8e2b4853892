import os
from contextlib import suppress
from fractions import Fraction

import av
import cv2
import numpy as np
import pytest
from footage import Cancelled, ffmpeg, lumas, streams

from vmg.errors import UserError
from vmg.media.audio import Sound, read_sound, sound_of
from vmg.media.colour import BT601, Colour
from vmg.media.decode import Reader
from vmg.media.encode import check_output, write_video
from vmg.media.hdr import HLG, PQ, tone_mapped
from vmg.media.video import Format, probe

PATCHES = np.array([[(200, 30, 30), (30, 200, 30)], [(30, 30, 200), (230, 180, 140)]], np.uint8)
COUNTER = "color=s=64x48:r=25:d=4,geq=lum=20+2*N:cb=128:cr=128"


def patches(folder, width, height):
    image = PATCHES.repeat(-(-height // 2), 0).repeat(-(-width // 2), 1)[:height, :width]
    (folder / "in.ppm").write_bytes(b"P6 %d %d 255\n" % (width, height) + image.tobytes())
    return folder / "in.ppm"


def corners(path):
    with Reader(probe(path)) as reader:
        rgb = reader.format.colour.to_rgb(reader[0]).astype(int)
    return rgb[len(rgb) // 4 :: len(rgb) // 2, rgb.shape[1] // 4 :: rgb.shape[1] // 2]


def grey(count, format):
    return (np.full((format.height, format.width, 3), 128, np.uint8) for _ in range(count))


@pytest.mark.parametrize(
    ("size", "matrix", "levels", "tags", "layout"),
    [
        ((320, 240), "bt709", "tv", ["-colorspace", "bt709"], "yuv420p"),
        ((1280, 720), "bt601", "tv", ["-colorspace", "smpte170m"], "yuv420p"),
        ((320, 240), "bt709", "pc", ["-colorspace", "bt709", "-color_range", "pc"], "yuvj420p"),
        ((320, 240), "bt601", "pc", ["-color_range", "pc"], "yuvj422p"),
        ((320, 240), "bt709", "tv", ["-colorspace", "bt709"], "yuv420p10le"),
        ((320, 240), "bt601", "tv", [], "yuv420p"),
        ((1280, 720), "bt709", "tv", [], "yuv420p"),
        ((1058, 793), "bt709", "tv", ["-colorspace", "bt709"], "yuv444p"),
    ],
)
def test_colours_are_read_and_written_as_a_player_shows_them(tmp_path, size, matrix, levels, tags, layout):
    source, copy = tmp_path / "in.mp4", tmp_path / "out.mp4"
    scale = f"scale=out_color_matrix={matrix}:out_range={levels}:flags=accurate_rnd,format={layout}"
    untag = [] if tags else ["-bsf:v", "h264_metadata=matrix_coefficients=2", "-movflags", "-write_colr"]
    ffmpeg("-i", patches(tmp_path, *size), "-vf", scale, *tags, "-qp", 0, *untag, source)
    assert np.abs(corners(source) - PATCHES).max() <= 2
    with Reader(probe(source)) as reader:
        write_video(copy, reader.format, reader)
    assert streams(copy)["size"] == (size[0], size[1] // 2 * 2)
    flags = ["-sws_flags", "accurate_rnd+full_chroma_int"]
    shown = np.frombuffer(ffmpeg("-i", copy, *flags, "-pix_fmt", "rgb24", "-f", "rawvideo", "-"), np.uint8)
    assert np.abs(shown.reshape(-1, size[0], 3)[[60, -60]][:, [80, -80]] - PATCHES.astype(int)).max() <= 2


@pytest.mark.parametrize("turns", range(4))
@pytest.mark.parametrize("mirror", [False, True])
def test_rotation_and_mirror_tags_are_applied(tmp_path, turns, mirror):
    path = tmp_path / "phone.MOV"
    ffmpeg("-i", patches(tmp_path, 64, 48), "-pix_fmt", "yuv420p", "-qp", 0, "-f", "mov", path)
    linear = np.linalg.matrix_power([[0, 1], [-1, 0]], turns) @ np.diag([-1 if mirror else 1, 1])
    content = bytearray(path.read_bytes())
    at = content.index(b"tkhd") + 44
    content[at : at + 20] = (np.array([*linear[0], 0, *linear[1]]) << 16).astype(">i4").tobytes()
    path.write_bytes(content)
    expected = np.rot90(PATCHES, -turns)[:, :: -1 if mirror else 1]
    assert np.abs(corners(path) - expected).max() <= 3
    assert probe(path).format.width == (48 if turns % 2 else 64)


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("b-frames.mp4", ["-g", 20, "-bf", 3]),
        ("late start.mkv", ["-g", 20, "-output_ts_offset", 7.3]),
        ("broadcast.ts", ["-g", 20, "-c:v", "libx264"]),
        ("reordered.avi", ["-g", 20, "-c:v", "libx264"]),
        ("open-gop.avi", ["-g", 20, "-c:v", "mpeg4", "-bf", 2, "-q:v", 1]),
        ("open-gop.mp4", ["-c:v", "libx264", "-x264-params", "keyint=20:open-gop=1"]),
        ("unstamped.h264", ["-g", 20]),
        ("舞蹈 1.webm", ["-g", 20, "-c:v", "libvpx-vp9"]),
    ],
)
def test_any_frame_in_any_order(tmp_path, name, options):
    ffmpeg("-f", "lavfi", "-i", COUNTER, "-crf", 4, *options, tmp_path / name)
    video, truth = probe(tmp_path / name), lumas(tmp_path / name)[:, 0, 0]
    assert (len(video), video.format.fps, video.times[0]) == (100, 25, 0)
    order = [*np.random.default_rng(0).permutation(100), 99, 98, 97, 0]
    with Reader(video) as reader:
        assert [reader[index][0, 0, 0] for index in order] == truth[order].tolist()


def test_frames_hidden_by_an_edit_list_are_not_counted(tmp_path):
    ffmpeg("-f", "lavfi", "-i", COUNTER, "-qp", 1, tmp_path / "whole.mp4")
    ffmpeg("-ss", 1, "-i", tmp_path / "whole.mp4", "-c", "copy", tmp_path / "trimmed.mp4")
    with Reader(probe(tmp_path / "trimmed.mp4")) as reader:
        assert [picture[0, 0, 0] for picture in reader] == lumas(tmp_path / "whole.mp4")[25:, 0, 0].tolist()


def test_uneven_timestamps_keep_their_times(tmp_path):
    drop = ["-vf", r"select=mod(n\,7)", "-fps_mode", "vfr"]
    ffmpeg("-f", "lavfi", "-i", COUNTER, *drop, tmp_path / "uneven.mp4")
    video = probe(tmp_path / "uneven.mp4")
    assert video.format.fps == 25
    np.testing.assert_allclose(video.times, [(n - 1) / 25 for n in range(100) if n % 7])


@pytest.mark.parametrize(
    ("name", "size"),
    [
        ("dolby-vision-rotated.mov", (720, 1280)),
        ("hlg-10bit.mp4", (1920, 1080)),
        ("no-duration.webm", (1280, 720)),
        ("non-square-pixels.mp4", (1280, 360)),
        ("person.gif", (480, 270)),
        ("rotated-mirrored.mp4", (720, 1080)),
    ],
)
def test_odd_files_look_as_they_do_in_a_player(data, name, size):
    video = probe(data / "odd-files" / name)
    with Reader(video) as reader:
        assert reader[len(video) - 1].shape == (size[1], size[0], 3)
        ours = cv2.resize(video.format.colour.to_rgb(reader[0]), (32, 32), interpolation=cv2.INTER_AREA).astype(int)
    scale = "scale=32:32:flags=area+accurate_rnd+full_chroma_int" + ":in_color_matrix=bt709" * ("webm" in name)
    shown = ffmpeg("-i", video.path, "-vframes", 1, "-vf", scale, "-pix_fmt", "rgb24", "-f", "rawvideo", "-")
    theirs = np.frombuffer(shown, np.uint8).reshape(ours.shape)
    if video.hdr:  # FFmpeg's is the pale picture that no tone mapping gives
        assert np.corrcoef(ours.ravel(), theirs.ravel())[0, 1] > 0.9
        assert np.ptp(ours, axis=2).mean() > 1.15 * np.ptp(theirs, axis=2).mean()
    else:
        assert np.abs(ours - theirs).mean() < 2


@pytest.mark.parametrize(("transfer", "white", "mid_grey"), [(HLG, 0.75, 0.38), (PQ, 0.58, 0.38)])
def test_hdr_reference_levels_look_as_they_would_in_sdr(transfer, white, mid_grey):
    signal = np.array([0, mid_grey, white, 1]).repeat(2)[None].repeat(2, 0)
    neutral = np.full((1, 4), 512, np.uint16)
    rgb = tone_mapped((64 + 876 * signal).astype(np.uint16), neutral, neutral, False, transfer)[0, ::2].astype(int)
    assert np.ptp(rgb, axis=1).max() <= 1
    black, grey, paper, peak = rgb[:, 1]
    assert (black, peak) == (0, 255) and 100 < grey < 120 and 205 < paper < 235


@pytest.mark.parametrize("fps", [Fraction(16), Fraction(30000, 1001)])
def test_sound_and_picture_agree_at_the_tenth_minute(tmp_path, fps):
    format, rate = Format(16, 16, fps), 8000
    samples = np.zeros((1, 600 * rate), np.float32)
    samples[0, 599 * rate :][:20] = 0.9
    write_video(tmp_path / "long.mp4", format, grey(int(np.ceil(600 * fps)), format), Sound(samples, rate))
    video = probe(tmp_path / "long.mp4")
    assert video.format.fps == fps and abs(video.duration - 600) <= 1 / fps
    assert np.abs(read_sound(video.path).samples).argmax() / rate == pytest.approx(599, abs=0.005)


@pytest.mark.parametrize(("name", "rate", "channels"), [("a.mp4", 48000, 2), ("a.mkv", 48000, 2), ("a.mov", 44100, 6)])
def test_rate_channels_and_the_last_sound_are_kept(tmp_path, name, rate, channels):
    format, samples = Format(16, 16, Fraction(25)), np.zeros((channels, round(1.01 * rate)), np.float32)
    samples[1, -2000:] = 0.5 * np.sin(np.arange(2000) / 8)
    write_video(tmp_path / name, format, grey(26, format), Sound(samples, rate))
    sound = read_sound(tmp_path / name)
    assert (sound.rate, len(sound.samples)) == (rate, channels)
    assert np.abs(sound.samples[:, : samples.shape[1]] - samples).mean() < (1e-9 if "mkv" in name else 0.002)
    assert np.abs(sound.samples[1, samples.shape[1] - 100 : samples.shape[1]]).max() > 0.3


def test_a_rate_that_aac_lacks_is_resampled(tmp_path):
    format = Format(16, 16, Fraction(25))
    write_video(tmp_path / "a.mp4", format, grey(25, format), Sound(np.zeros((1, 37800), np.float32), 37800))
    assert streams(tmp_path / "a.mp4")["sound"] == pytest.approx(1, abs=0.03)


def test_more_channels_than_players_know_are_mixed(tmp_path):
    format = Format(16, 16, Fraction(25))
    write_video(tmp_path / "a.mkv", format, grey(25, format), Sound(np.eye(9, 8000, dtype=np.float32), 8000))
    assert read_sound(tmp_path / "a.mkv").samples[:, 8].tolist() == [pytest.approx(1 / 9)]


@pytest.mark.parametrize("name", ["a.mp4", "a.mkv", "a.ts", "a.flv"])
def test_random_damage_gives_frames_or_a_message(tmp_path, name):
    ffmpeg("-f", "lavfi", "-i", "testsrc=s=64x48:d=1", "-f", "lavfi", "-i", "sine=d=1:r=22050", file := tmp_path / name)
    whole, random, read = np.fromfile(file, np.uint8), np.random.default_rng(0), 0
    for _ in range(30):
        content = whole.copy()
        content[random.integers(len(content), size=20)] = random.integers(256, size=20)
        content.tofile(file)
        with suppress(UserError), Reader(probe(file)) as reader:
            assert all(picture.shape == (reader.format.height, reader.format.width, 3) for picture in reader)
            read += 1
            sound_of(file)
    assert read


def test_tags_in_a_windows_code_page_and_an_exact_rate(tmp_path):
    ffmpeg(
        "-f", "lavfi", "-i", "testsrc=s=64x48:d=1:r=30000/1001", "-metadata", "title=ABCD", file := tmp_path / "a.avi"
    )
    file.write_bytes(file.read_bytes().replace(b"ABCD", "舞蹈".encode("gbk")))
    assert repr(probe(file).format.fps) == "Fraction(30000, 1001)"


def test_cover_art_is_not_footage(tmp_path):
    song = tmp_path / "song.mp3"
    ffmpeg("-f", "lavfi", "-i", "sine=d=1", "-i", patches(tmp_path, 64, 48), "-map", 0, "-map", 1, song)
    assert read_sound(song).duration == pytest.approx(1, abs=0.01)
    with pytest.raises(UserError, match="has no video"):
        probe(song)


def test_unusable_sound_says_why(short_dance):
    assert sound_of(short_dance) is None
    with pytest.raises(UserError, match="no sound"):
        read_sound(short_dance)
    with pytest.raises(UserError, match="NaN"):
        Sound(np.array([[0, np.nan]], np.float32), 8000)


@pytest.mark.parametrize(("picture_starts", "sound_starts"), [(0, 0.5), (0.5, 0), (7, 7)])
def test_a_videos_sound_begins_with_its_first_picture(tmp_path, picture_starts, sound_starts):
    click = r"aevalsrc=eq(n\,8000):s=8000:d=2"
    inputs = ["-itsoffset", picture_starts, "-f", "lavfi", "-i", COUNTER, "-itsoffset", sound_starts, "-f", "lavfi"]
    ffmpeg(*inputs, "-i", click, "-copyts", "-fps_mode", "passthrough", "-c:a", "pcm_s16le", tmp_path / "a.mkv")
    heard = read_sound(tmp_path / "a.mkv").samples.argmax() / 8000
    assert heard == pytest.approx(1 + sound_starts - picture_starts, abs=0.021)


def test_songs_of_two_rates_joined_end_to_end(tmp_path):
    parts = [
        ffmpeg("-f", "lavfi", "-i", f"sine=d=1:r={rate}", "-ac", channels, "-f", "adts", "-")
        for rate, channels in ((44100, 2), (32000, 1))
    ]
    (tmp_path / "mix.aac").write_bytes(b"".join(parts))
    sound = read_sound(tmp_path / "mix.aac")
    assert (sound.rate, len(sound.samples)) == (44100, 2) and sound.duration == pytest.approx(2, abs=0.15)


@pytest.mark.parametrize("name", ["a.mp4", "a.mkv", "a.ts"])
def test_a_file_that_was_cut_short_gives_the_frames_that_it_has(tmp_path, name):
    ffmpeg(
        "-f", "lavfi", "-i", COUNTER, "-c:v", "libx264", "-g", 1, "-qp", 0, "-movflags", "faststart", tmp_path / name
    )
    truth = lumas(tmp_path / name)[:, 0, 0]
    os.truncate(tmp_path / name, (tmp_path / name).stat().st_size * 3 // 4)
    with Reader(probe(tmp_path / name)) as reader:
        shown = [picture[0, 0, 0] for picture in reader]
    whole = len(shown) - (1 if int(av.__version__.split(".")[0]) >= 19 else 2)  # PyAV 16 loses one more at the cut
    assert 50 < len(shown) < 100 and shown[:whole] == truth[:whole].tolist()


def test_lossless_output_is_exact(dancer, short_dance):
    with Reader(probe(dancer)) as source, Reader(probe(short_dance)) as copy:
        assert copy.format == source.format and copy.format.colour == Colour(BT601)
        assert np.array_equal(source[123], copy[123])


def test_a_failed_write_leaves_the_old_file_and_nothing_else(tmp_path):
    format, output = Format(16, 16, Fraction(25)), tmp_path / "out.mp4"
    output.write_bytes(b"earlier")

    def pictures():
        yield from grey(100, format)
        raise Cancelled

    with pytest.raises(Cancelled):
        write_video(output, format, pictures())
    assert list(tmp_path.iterdir()) == [output] and output.read_bytes() == b"earlier"


def test_an_output_may_not_replace_an_input(short_dance):
    with pytest.raises(UserError, match="would be lost"):
        check_output(short_dance.parent / ".." / short_dance.parent.name / short_dance.name, [short_dance])


@pytest.mark.parametrize("name", ["a.mp4", "a.mkv"])
def test_frames_can_keep_uneven_times(tmp_path, name):
    format, times = Format(16, 16, Fraction(25)), np.cumsum([0, 0.04, 0.04, 0.11, 0.02, 0.04, 0.3, 0.04])
    write_video(tmp_path / name, format, grey(8, format), Sound(np.zeros((1, 8000), np.float32), 8000), times)
    np.testing.assert_allclose(probe(tmp_path / name).times, times, atol=1e-3)
