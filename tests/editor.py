"""The host's editor in a headless Chromium. Run this file to export each template's API twin."""

import json
import shutil
import tempfile
from contextlib import contextmanager
from pathlib import Path

from host import PACK, running

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser") or shutil.which("google-chrome")
TEMPLATES = sorted((PACK / "workflows").glob("*.json"))
_OFFLINE = ["--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-quic"]


@contextmanager
def editor(host):
    from playwright.sync_api import sync_playwright

    host.call("api/settings", {"Comfy.TutorialCompleted": True})
    with (
        sync_playwright() as playwright,
        playwright.chromium.launch(executable_path=CHROMIUM, args=_OFFLINE) as browser,
    ):
        page = browser.new_page(viewport={"width": 1900, "height": 1000})
        page.set_default_timeout(300_000)
        page.route(lambda url: not url.startswith(host.server), lambda route: route.abort())
        page.goto(host.server)
        page.wait_for_function("!!(window.app?.graph && window.LiteGraph?.registered_node_types.VMG_RuleSearch)")
        page.get_by_test_id("queue-button").wait_for()
        yield page


def opened(page, template):
    """Load a template, and give what the editor would queue."""
    page.evaluate("graph => app.loadGraphData(graph)", json.loads(template.read_text("utf-8")))
    return page.evaluate("async () => (await app.graphToPrompt()).output")


def twin(template):
    return template.parent / "api" / template.name


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as base, running(Path(base)) as server, editor(server) as window:
        for file in TEMPLATES:
            twin(file).write_text(json.dumps(opened(window, file), indent=2, ensure_ascii=False) + "\n", "utf-8")
