"""The host's editor in a headless Chromium.

Run this file to export each template's API twin, and to record new nodes, widgets and sockets in tests/saved.
"""

import json
import shutil
import subprocess
import sys
import tempfile
from contextlib import contextmanager
from pathlib import Path

from host import PACK, running

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser") or shutil.which("google-chrome")
NEWEST = "1.62.4"  # of the frontend; the host pins an older one
TEMPLATES = sorted((PACK / "workflows").glob("*.json"))
SHAPES = PACK / "tests" / "saved" / "nodes.json"
_OFFLINE = ["--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-quic"]
_OFFLINE += ["--no-proxy-server", "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"]
_READY = "!!(window.app?.graph && window.LiteGraph?.registered_node_types.VMG_RuleSearch)"


def newest_frontend():
    """Its folder, for the host's --front-end-root. It is installed on first use."""
    folder = PACK / ".host" / f"frontend-{NEWEST}"
    if not folder.exists():
        pip = [sys.executable, "-m", "pip", "--quiet", "install", "--no-deps", "--target", folder]
        subprocess.run([*pip, f"comfyui-frontend-package=={NEWEST}"], check=True)
    return folder / "comfyui_frontend_package" / "static"


@contextmanager
def editor(host, size=(1900, 1000), settings=None):
    """The page. Its `complaints` are the console's errors that concern the pack."""
    from playwright.sync_api import sync_playwright

    quiet = {"Comfy.TutorialCompleted": True, "Comfy.Minimap.Visible": False, "Comfy.Graph.CanvasInfo": False}
    host.call("api/settings", quiet | {"LiteGraph.Canvas.MaximumFps": 10} | (settings or {}))
    with (
        sync_playwright() as playwright,
        playwright.chromium.launch(executable_path=CHROMIUM, args=[*_OFFLINE, "--disable-gpu"]) as browser,
    ):
        page = browser.new_page(viewport={"width": size[0], "height": size[1]}, reduced_motion="reduce")
        page.set_default_timeout(300_000)
        page.complaints = []

        def hear(text):
            if any(word in text.lower() for word in ("vmg", "video-motion-graphs", "videomotiongraphs")):
                page.complaints.append(text)

        page.on("console", lambda said: said.type == "error" and hear(f"{said.text} {said.location['url']}"))
        page.on("pageerror", lambda error: hear(f"{error.message} {error.stack}"))
        page.goto(host.server)
        ready(page)
        yield page


def ready(page):
    page.wait_for_function(_READY)
    page.get_by_test_id("queue-button").wait_for()
    page.wait_for_function("app.extensionManager.workflow.activeWorkflow && !app.extensionManager.spinner")
    page.evaluate("""() => {
        window.find = type => app.graph.nodes.find(node => [type, `VMG_${type}`].includes(node.type));
        window.jobs = [];
        for (const end of ["success", "error"])
            app.api.addEventListener(`execution_${end}`, event => jobs.push(event.detail.prompt_id));
    }""")


def opened(page, template, name="test"):
    """Load a template, and give what the editor would queue."""
    text = template.read_text("utf-8") if isinstance(template, Path) else json.dumps(template)
    page.evaluate(
        "async ([text, name]) => void await app.loadGraphData(JSON.parse(text), true, true, name)", [text, name]
    )
    return queued(page)


def queued(page):
    return json.loads(page.evaluate("async () => JSON.stringify((await app.graphToPrompt()).output)"))


def run(host, page, button=None):
    """Press Run, or another button that queues a job, and give the job's outputs."""
    page.evaluate("jobs.length = 0")
    (button or page.get_by_test_id("queue-button")).click()
    return host.outputs(page.wait_for_function("jobs[0]", polling=100).json_value())


def shapes(page):
    """Of each of the pack's nodes, what a saved workflow relies on: its widgets and sockets, in order."""
    return page.evaluate("""() => Object.fromEntries(
        Object.keys(LiteGraph.registered_node_types).filter(type => type.startsWith("VMG_")).sort().map(type => {
            const node = LiteGraph.createNode(type);
            const typed = slot => `${slot.name}: ${slot.type}`;
            const saved = (node.widgets ?? []).filter(widget => widget.serialize !== false);
            const control = { name: "control", type: "-" }; // of the number before it; each frontend has its own name
            return [type, {
                widgets: saved.map(({ name }) => typed(node.inputs.find(i => i.name == name) ?? control)),
                inputs: node.inputs.filter(input => !input.widget).map(typed),
                outputs: node.outputs.map(typed),
                required: Object.keys(node.constructor.nodeData.input.required ?? {}),
            }];
        }))""")


def breaks(recorded, current):
    """What a workflow that was saved with the recorded nodes would lose."""
    found = [f"{node} is gone" for node in recorded.keys() - current.keys()]
    for node in recorded.keys() & current.keys():
        old, new = recorded[node], current[node]
        moved = [part for part in ("widgets", "inputs", "outputs") if new[part][: len(old[part])] != old[part]]
        found += [f"{node}'s {part} must begin with {old[part]}" for part in moved]
        found += [f"{node}'s {name} must be optional" for name in new["required"] if name not in old["required"]]
    return found


def twin(template):
    return template.parent / "api" / template.name


def export(page):
    def write(file, content):
        file.write_text(json.dumps(content, indent=2, ensure_ascii=False) + "\n", "utf-8")

    for file in TEMPLATES:
        write(twin(file), opened(page, file))
    if broken := breaks(json.loads(SHAPES.read_text("utf-8")), shapes(page)):
        sys.exit("\n".join(["Saved workflows would break:", *broken]))
    write(SHAPES, shapes(page))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as base, running(Path(base)) as server, editor(server) as window:
        export(window)
