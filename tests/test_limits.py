"""What a media file cannot make the decoder do, and what is too large to accept."""

import http.server
import struct
import threading
from fractions import Fraction
from functools import partial

import av
import numpy as np
import pytest
import torch
from footage import ffmpeg

from vmg import limits
from vmg.actions.labels import read_labels, typed_labels
from vmg.actions.script import read_script
from vmg.errors import UserError
from vmg.hearing.beat_list import given_beats, parse_beats
from vmg.media.audio import Sound, read_sound
from vmg.media.encode import write_video
from vmg.media.video import Format, probe
from vmg.pickles import read_pickle
from vmg.search.rules.ban import BanRule
from vmg.search.rules.keyframes import KeyframeRule

SMALL = Format(16, 16, Fraction(25))


def grey(count):
    return [np.full((16, 16, 3), 128, np.uint8)] * count


@pytest.fixture
def served(tmp_path):
    """The address of a video in `tmp_path` on a loopback server, and the requests that it has had."""
    ffmpeg("-f", "lavfi", "-i", "testsrc=s=64x48:d=1", "-f", "lavfi", "-i", "sine=d=1", tmp_path / "private.ts")
    requests = []

    class Handler(http.server.SimpleHTTPRequestHandler):
        def log_request(self, *_):
            requests.append(self.path)

    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), partial(Handler, directory=tmp_path)) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        yield f"http://127.0.0.1:{server.server_port}/private.ts", requests
        server.shutdown()


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("list.mp4", "ffconcat version 1.0\nfile private.ts\n"),
        ("list.m3u8", "#EXTM3U\n#EXT-X-TARGETDURATION:1\n#EXTINF:1,\nprivate.ts\n#EXT-X-ENDLIST\n"),
        ("list.m3u8", "#EXTM3U\n#EXT-X-TARGETDURATION:1\n#EXTINF:1,\n{url}\n#EXT-X-ENDLIST\n"),
    ],
)
def test_a_playlist_opens_no_other_file_and_no_address(tmp_path, served, name, text):
    (url, requests), playlist = served, tmp_path / name
    playlist.write_text(text.format(url=url))
    for read in (probe, read_sound):
        with pytest.raises(UserError, match="cannot be read"):
            read(playlist)
    assert not requests
    with av.open(str(playlist), options={"protocol_whitelist": "file,http,tcp"}) as unguarded:
        assert next(unguarded.decode(video=0)).width == 64 and bool(requests) == ("url" in text)


def test_a_files_name_is_never_an_address_or_a_pattern(tmp_path, served, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in (served[0], "concat:private.ts", "file:private.ts"):
        with pytest.raises(UserError, match="no file"):
            probe(type(tmp_path)(name))
    write_video(tmp_path / "100%d.mp4", SMALL, grey(2))
    assert len(probe(tmp_path / "100%d.mp4")) == 2 and not served[1]


def test_a_reference_movie_does_not_open_the_file_that_it_names(tmp_path):
    ffmpeg("-f", "lavfi", "-i", "testsrc=s=64x48:d=1", "-pix_fmt", "yuv420p", tmp_path / "private.mov")
    content, path = (tmp_path / "private.mov").read_bytes(), b"Disk:private.mov\0\0"
    alias = bytes(14) + b"\4Disk".ljust(28, b"\0") + bytes(12) + b"\x0bprivate.mov".ljust(64, b"\0") + bytes(16)
    alias += struct.pack(">HH16xHH", 1, 1, 2, len(path)) + path + b"\xff\xff\0\0"
    alias = struct.pack(">I4s", 8 + len(alias), b"alis") + alias
    movie, at = bytearray(content[content.index(b"moov") - 4 :]), content.index(b"dref") + 16 - content.index(b"moov")
    movie[at : at + 12] = alias  # in place of the reference to the file itself
    for box in (b"moov", b"trak", b"mdia", b"minf", b"dinf", b"dref"):
        size = movie.index(box) - 4
        struct.pack_into(">I", movie, size, struct.unpack_from(">I", movie, size)[0] + len(alias) - 12)
    (tmp_path / "reference.mov").write_bytes(content[:20] + movie)
    with av.open(str(tmp_path / "reference.mov"), options={"enable_drefs": "1"}) as unguarded:
        assert next(unguarded.decode(video=0)).width == 64
    with pytest.raises(UserError):
        probe(tmp_path / "reference.mov")


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ("s=16400x16:d=0.04", "16384 a side"),
        ("s=4096x16:d=0.04,setsar=5", "16384 a side"),
        ("s=16x16:r=2000:d=0.01", "1000"),
    ],
)
def test_too_large_or_fast_a_picture(tmp_path, source, message):
    ffmpeg("-f", "lavfi", "-i", f"color={source}", "-c:v", "png", tmp_path / "a.mov")
    with pytest.raises(UserError, match=message):
        probe(tmp_path / "a.mov")


def test_too_long_a_video_or_sound_is_refused_by_its_header(tmp_path):
    sound = Sound(np.zeros((1, 80), np.float32), 8000)
    write_video(tmp_path / "a.mkv", SMALL, grey(3), sound, np.array([0, 1, 13 * 3600]))
    with pytest.raises(UserError, match="12 hours"):
        probe(tmp_path / "a.mkv")
    with pytest.raises(UserError, match="6 hours"):
        read_sound(tmp_path / "a.mkv")


def test_a_sound_that_outgrows_its_header(tmp_path, monkeypatch):
    (tmp_path / "a.flac").write_bytes(ffmpeg("-f", "lavfi", "-i", "sine=d=2", "-f", "flac", "-"))
    monkeypatch.setattr(limits, "SAMPLES", 50_000)
    with pytest.raises(UserError, match="too long"):
        read_sound(tmp_path / "a.flac")


@pytest.mark.parametrize(
    ("read", "item", "times"),
    [
        (read_script, "wave,", 5001),
        (read_script, "wave x999,", 6),
        (read_script, "1", 100_000),
        (KeyframeRule.parse, "1=2, ", 5001),
        (KeyframeRule.parse, "1 ", 100_000),
        (BanRule.parse, "1-2;", 5001),
        (typed_labels, "A = wave\n", 5001),
        (typed_labels, "1", 100_000),
        (parse_beats, "1\n", 3_000_000),
    ],
)
def test_too_long_a_list(read, item, times):
    with pytest.raises(UserError, match="the limit is"):
        read(item * times)


def test_too_large_a_text_file(tmp_path):
    (file := tmp_path / "a.csv").write_bytes(bytes(limits.TEXT_BYTES + 1))
    for read in (read_labels, partial(given_beats, "")):
        with pytest.raises(UserError, match="the limit is"):
            read(file)
    (file := tmp_path / "a.json").write_text("[" * 100_000)
    with pytest.raises(UserError, match="Cannot read tags"):
        read_labels(file)


class _Trap:
    def __init__(self, file):
        self.file = file

    def __reduce__(self):
        return open, (str(self.file), "w")


@pytest.mark.filterwarnings("ignore")
def test_a_pickle_gives_tensors_and_runs_nothing(tmp_path, monkeypatch):
    torch.save({"a": torch.ones(1)}, plain := tmp_path / "plain.pth")
    torch.save({"a": _Trap(tmp_path / "ran")}, tmp_path / "trap.pth")
    torch.jit.script(torch.nn.ReLU()).save(tmp_path / "script.pth")
    for name in ("trap.pth", "script.pth"):
        with pytest.raises(UserError, match="more than tensors"):
            read_pickle(tmp_path / name)
    assert read_pickle(plain)["a"] == 1 and not (tmp_path / "ran").exists()
    monkeypatch.setattr(torch, "__version__", type(torch.__version__)("2.5.1+cu121"))
    with pytest.raises(UserError, match="Update torch"):
        read_pickle(plain)
    assert read_pickle(plain, verified=True)["a"] == 1
