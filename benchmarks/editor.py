"""What the pack adds to the host's start, and how quick the views are on an hour of footage. Needs Chromium."""

import json
import re
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Any
from urllib.parse import parse_qsl, urlsplit

import numpy as np

from vmg.actions.sheet import Entry
from vmg.graph.graph import MotionGraph
from vmg.library.clip import Clip
from vmg.library.load import load_library
from vmg.media.audio import Sound
from vmg.search.path import MotionPath, Transition
from vmg.views.connections import graph_view
from vmg.views.footage import library_view, segments_view
from vmg.views.pictures import picture
from vmg.views.shelf import Data
from vmg.views.timeline import timeline_view

from .shared import sample
from .synthetic import synthetic_graph

HOUR, FPS = 3600, 30
_START = """
import asyncio, sys, time
sys.argv[1:] = ["--cpu"]
import comfy.options; comfy.options.enable_args_parsing()
import utils.install_util, nodes, server
async def main():
    server.PromptServer(asyncio.get_running_loop())
    await nodes.init_extra_nodes(init_custom_nodes=False, init_api_nodes=False)
    start = time.thread_time()
    assert await nodes.load_custom_node({pack!r})
    print("took", time.thread_time() - start)
asyncio.run(main())
"""
_GESTURE = """async ([type, fields]) => {
    const track = document.querySelector(".vmg-track"), { left, top, width } = track.getBoundingClientRect();
    for (let step = 0; step < 20; step++) {
        const place = { clientX: left + (width * (step + 0.5)) / 20, clientY: top + 30, ...fields };
        track.dispatchEvent(new WheelEvent(type, place));
        await new Promise(requestAnimationFrame);
    }
}"""


def hour_views(clip: Clip) -> dict[str, Callable[[], Data]]:
    """By node: an hour of synthetic footage with 12 jumps a second, and an hour's result with a jump every 2 s."""
    graph = synthetic_graph(0, HOUR, 12 * HOUR, shots=40, fps=FPS)
    count, shots = len(graph.library), tuple(range(shot.start, shot.stop - FPS) for shot in graph.library.shots)
    long = replace(clip, video=replace(clip.video, times=np.arange(count) / FPS), frames=range(count), shots=shots)
    library = replace(graph.library, clips=(long,))
    random = np.random.default_rng(0)
    positions = (random.integers(count - 60, size=(HOUR // 2, 1)) + np.r_[np.arange(50), [np.nan] * 10]).ravel()
    jumps = [Transition(at - 10, 10, int(positions[at - 11]), int(positions[at])) for at in range(60, count, 60)]
    sound = Sound(random.random((1, 8000 * HOUR), np.float32), 8000)
    path = MotionPath(library, positions[:-10], tuple(jumps), sound)
    report = path.report()
    segments = [Entry(range(90 * n, 90 * n + 90), f"{'ABCDEFGH'[n % 8]}{n}", (), "", "moves") for n in range(1200)]
    return {
        "LoadVideoLibrary": lambda: library_view(library),
        "BuildMotionGraph": lambda: graph_view(MotionGraph(library, graph.jumps)),
        "NameActions": lambda: segments_view(library, segments),
        "RuleSearch": lambda: timeline_view(path, report, ()),
    }


def show(page: Any, node: str, data: Data, clip: Clip) -> list[float]:
    """Put a view alone in the editor, with the clip's pictures over and over. Gives the times that are asked for."""
    asked: list[float] = []

    def answer(route: Any) -> None:
        if query := dict(parse_qsl(urlsplit(route.request.url).query)):
            asked.append(float(query["time"]))
            route.fulfill(body=picture(clip, asked[-1] % clip.video.duration), content_type="image/jpeg")
        else:
            route.fulfill(json=data)

    page.route(re.compile(f"/vmg/views/{node}"), answer)
    page.evaluate(
        """type => {
            app.graph.clear();
            Object.assign(app.canvas.ds, { scale: 1, offset: [100, 130] });
            app.graph.add(LiteGraph.createNode(`VMG_${type}`));
            find(type).onExecuted({ vmg_view: [type] });
        }""",
        node,
    )
    page.locator(f".vmg-view[data-ticket={node}] img").first.wait_for()
    return asked


def main() -> None:
    sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
    from editor import editor
    from host import COMFYUI, PACK, running

    command = [sys.executable, "-c", _START.format(pack=str(PACK))]
    said = subprocess.run(command, cwd=COMFYUI, check=True, capture_output=True, text=True).stdout
    print(f"The pack adds {float(said.split()[-1]):.3f} s of CPU to the host's start (target 0.2)")

    (clip,) = load_library([sample("dancer")]).clips
    with tempfile.TemporaryDirectory() as base, running(Path(base)) as host, editor(host) as page:
        browser = page.context.new_cdp_session(page)
        browser.send("Performance.enable", {"timeDomain": "threadTicks"})

        def busy(action: Callable[..., object], *arguments: object) -> float:
            """Milliseconds of CPU on the page's main thread, the editor's own work included."""

            def total() -> float:
                metrics = browser.send("Performance.getMetrics")["metrics"]
                return next(metric["value"] for metric in metrics if metric["name"] == "TaskDuration")

            before = total()
            action(*arguments)
            return 1000 * (total() - before)

        for node, make in hour_views(clip).items():
            start, data = time.process_time(), make()
            line = f"{node}: {time.process_time() - start:.2f} s for {len(json.dumps(data)) / 1e6:.2f} MB"
            line += f", {busy(show, page, node, data, clip):.0f} ms to add the node and open"
            if node != "NameActions":
                line += f", {busy(page.evaluate, _GESTURE, ['pointermove', {}]) / 20:.1f} ms a pointer move"
                line += f", {busy(page.evaluate, _GESTURE, ['wheel', {'deltaY': -1}]) / 20:.1f} ms a zoom step"
            print(line)


if __name__ == "__main__":
    main()
