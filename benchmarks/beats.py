"""The dancer to each song: the rendered file's beat score, beside the off-beat control and the untouched footage."""

import tempfile
from pathlib import Path

from vmg.graph.graph import build_graph
from vmg.library.load import load_library
from vmg.media.audio import read_sound
from vmg.metrics.beats import beat_scores, flow_speeds
from vmg.metrics.frames import FileFrames
from vmg.metrics.subject import Subject
from vmg.metrics.variety import variety
from vmg.music import beat_times
from vmg.search.rules.music import MusicRule
from vmg.search.search import search
from vmg.transitions.render import render

from .shared import sample, songs


def main() -> None:
    graph = build_graph(load_library([sample("dancer")]))
    footage = Subject.of(graph.library.clips[0])
    speeds = flow_speeds(footage)
    for song in songs():
        sound = read_sound(song)
        path, beats = search(graph, [MusicRule(sound)]), beat_times(sound)
        with tempfile.TemporaryDirectory() as folder:
            render(path, output := Path(folder, "dance.mp4"))
            scores = beat_scores(Subject.track(FileFrames(output)), beats)
        print(
            f"{song.stem}: beat score {scores.score:.2f}, off-beat {scores.off_beat:.2f}, "
            f"untouched footage {beat_scores(footage, beats, speeds=speeds).score:.2f}, "
            f"variety {variety(path.report()):.2f}, {len(path.transitions)} transitions"
        )


if __name__ == "__main__":
    main()
