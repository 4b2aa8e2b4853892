"""Every feature that needs no large model, through the command and through its node, on a small and a large clip.

A cold run finds nothing of its own in the cache. Nodes are timed with a new seed, sound or question. Each time is also
given as a multiple of the time that FFmpeg takes to re-encode as many frames as the job writes or reads.
"""

import os
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from tests.host import Host, running, workflow
from vmg.client import Workflow

from .shared import data, ffmpeg, sample, timed

SECONDS = 8


@dataclass(frozen=True)
class Feature:
    name: str
    command: Sequence[object]
    nodes: Workflow | None = None
    cold: bool = False  # whether it has work of its own to cache


def features(clip: Path, short: Path, speech: Path, song: Path, output: Path, talks: bool) -> Iterator[Feature]:
    """`short` is the clip's first seconds."""
    make = ["make", clip, "--seconds", SECONDS, "-o", output]

    def template(name: str, *changes: str) -> Workflow:
        return workflow(f"api/{name}", f"LoadVideoLibrary.footage={clip.name}", *changes)

    def search(name: str, *changes: str) -> Workflow:
        return template(name, f"RuleSearch.seconds={SECONDS}", *changes)

    def node(kind: str, **inputs: object) -> dict[str, object]:
        return {"class_type": kind, "inputs": inputs}

    yield Feature("Loop", [*make, "--loop"], search("seamless-loop"), cold=True)
    dance = search("music-to-dance") | {"song": node("LoadAudio", audio=song.name)}
    next(n for n in dance.values() if n["class_type"] == "VMG_MusicRule")["inputs"]["audio"] = ["song", 0]
    yield Feature("Music", [*make, "--music", song], dance)
    yield Feature(
        "Keyframes", [*make, "--keyframes", "0=2, 5=8"], search("keyframes", "KeyframeRule.keyframes=0=2, 5=8")
    )
    yield Feature(
        "Actions",
        [*make, "--actions", "A 4s"],
        search("action-to-motion", "NameActions.names=", "ActionRule.actions=A 4s"),
    )
    words = "moves the hands for 4 s"
    yield Feature("Text", [*make, "--text", words], search("text-to-motion", f"TextRule.text={words}"))
    heard = f"LoadAudio.audio={speech.name}"
    yield Feature("Speech", [*make, "--speech", speech, "--no-lipsync"], search("speech-to-gesture", heard), cold=True)
    if talks:
        yield Feature("Speech and lips", [*make, "--speech", speech], search("talking-presenter", heard), cold=True)
        lips = {
            "video": node("LoadVideo", file=short.name),
            "audio": node("LoadAudio", audio=speech.name),
            "lips": node(
                "VMG_LipSync", video=["video", 0], audio=["audio", 0], engine="(the person's own mouth)", person=0
            ),
            "save": node("SaveVideo", video=["lips", 0], filename_prefix="lips", format="auto", codec="auto"),
        }
        yield Feature("Lip-sync", ["lipsync", short, speech, "-o", output], lips, cold=True)
    yield Feature("Interpolate", ["interpolate", short, "--gap", "40:8", "--gap", "120:8", "-o", output])
    yield Feature("PSNR and MOVIE", ["metrics", short, output, "--only", "psnr,movie"])
    question = "How many times do they raise a hand?"
    asking = workflow("api/ask-about-motion", f"HuMoConQA.file={short.name}", f"HuMoConQA.question={question}")
    yield Feature("Question", ["ask", short, question], asking, cold=True)


def command(arguments: Sequence[object], cache: Path) -> float:
    run = [sys.executable, "-m", "vmg", *map(str, arguments)]
    return timed(
        partial(subprocess.run, run, env=os.environ | {"VMG_CACHE": str(cache)}, check=True, capture_output=True)
    )[0]


def on_host(host: Host, nodes: Workflow) -> float:
    """The second of two runs, in which the nodes from the search on have new work."""
    host.run(nodes)
    for inputs in (node["inputs"] for node in nodes.values()):
        if "seed" in inputs:
            inputs["seed"] += 1
        if "question" in inputs:
            inputs["question"] = "Which hand moves more?"
    if "lips" in nodes:  # it has no seed
        trim = {"audio": ["audio", 0], "start_index": 0.1, "duration": SECONDS}
        nodes["trimmed"] = {"class_type": "TrimAudioDuration", "inputs": trim}
        nodes["lips"]["inputs"]["audio"] = ["trimmed", 0]
    return timed(partial(host.run, nodes))[0]


def main() -> None:
    with tempfile.TemporaryDirectory() as name, running(Path(name), environment={"VMG_CACHE": f"{name}/cache"}) as host:
        speech, song, cache = host.input / "speech.wav", host.input / "song.wav", Path(name, "cache")
        ffmpeg("-i", data("speech/librispeech-3436.ogg"), "-t", SECONDS, speech)
        ffmpeg("-i", data("music/vibe-ace.ogg"), "-t", SECONDS, song)
        for source, talks in (sample("pianist"), False), (data("footage/talker-gestures.mp4"), True):
            clip, short = Path(shutil.copy(source, host.input)), host.input / f"{source.stem}-short.mp4"
            baseline, _ = timed(partial(ffmpeg, "-i", clip, "-t", SECONDS, "-c:v", "libx264", "-crf", 18, short))
            print(f"\n{source.name}: FFmpeg takes {baseline:.1f} s\n| | Cold command | Warm command | Warm node |")
            for feature in features(clip, short, speech, song, Path(name, "out.mp4"), talks):
                cold = command(feature.command, cache) if feature.cold else None
                times = cold, command(feature.command, cache), feature.nodes and on_host(host, feature.nodes)
                cells = (f"{seconds:.1f} s, {seconds / baseline:.1f}×" if seconds else "" for seconds in times)
                print(f"| {feature.name} | {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main()
