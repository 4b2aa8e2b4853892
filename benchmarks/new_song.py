"""A new song on analysed footage in a running ComfyUI, beside FFmpeg's re-encode of as many frames."""

import shutil
import tempfile
from functools import partial
from pathlib import Path

from tests.host import Host, running, workflow
from vmg.media.video import probe

from .shared import data, ffmpeg, sample, songs, timed


def dance(host: Host, footage: Path, song: Path, seconds: float) -> int:
    """Queue the template, wait for Save Video, and count the frames."""
    for file in (footage, song):
        if not (host.input / file.name).exists():
            shutil.copy(file, host.input)
    nodes = workflow("api/music-to-dance", f"LoadVideoLibrary.footage={footage.name}", f"RuleSearch.seconds={seconds}")
    nodes["song"] = {"class_type": "LoadAudio", "inputs": {"audio": song.name}}
    next(node for node in nodes.values() if node["class_type"] == "VMG_MusicRule")["inputs"]["audio"] = ["song", 0]
    return len(probe(host.saved(host.run(nodes))))


def main() -> None:
    warm_up, *new = sorted(songs(), key=lambda song: -song.stat().st_size)
    with tempfile.TemporaryDirectory() as name, running(Path(name)) as host:
        for footage, played, seconds in [(sample("dancer"), new, 0), (data("footage/talker-seated.mp4"), new[:1], 20)]:
            dance(host, footage, warm_up, 4)
            for song in played:
                ours, count = timed(partial(dance, host, footage, song, seconds))
                encode = "-an", "-frames:v", count, "-c:v", "libx264", "-crf", 18, f"{name}/again.mp4"
                theirs, _ = timed(partial(ffmpeg, "-stream_loop", -1, "-i", footage, *encode))
                job = f"{footage.name}, {song.stem}, {count} frames"
                print(f"{job}: {ours:.1f} s, FFmpeg {theirs:.1f} s: {ours / theirs:.2f}×")


if __name__ == "__main__":
    main()
