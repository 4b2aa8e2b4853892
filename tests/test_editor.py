"""The templates and the views in the host's real editor, with its own frontend and with the newest."""

import json
import shutil

import cv2
import numpy as np
import pytest
from editor import (
    CHROMIUM,
    SHAPES,
    TEMPLATES,
    breaks,
    editor,
    newest_frontend,
    opened,
    queued,
    ready,
    run,
    shapes,
    twin,
)
from footage import cut, streams
from host import PACK, running

from benchmarks.editor import hour_views, show

pytestmark = pytest.mark.skipif(not CHROMIUM, reason="no Chromium was found, so the editor is not tested")
SAVED = sorted(SHAPES.parent.glob("*/*.json"))
MARKUP = "<img src=x onerror=alert(1)>"


@pytest.fixture(scope="module", params=["pinned", "newest"])
def server(request, host, tmp_path_factory):
    if request.param == "pinned":
        yield host
    else:
        with running(
            tmp_path_factory.mktemp("newest"), ["--front-end-root", newest_frontend(), "--max-upload-size", "2"]
        ) as newest:
            yield newest


@pytest.fixture(scope="module")
def window(server):
    with editor(server, (1280, 1000)) as page:
        yield page


@pytest.fixture
def page(window):
    window.complaints.clear()
    yield window
    assert not window.complaints


def start(page, name, tab="test", **values):
    """Open a template, with values such as Sample={"seconds": 3}."""
    opened(page, PACK / "workflows" / f"{name}.json", tab)
    for node, widgets in values.items():
        for widget, value in widgets.items():
            page.evaluate("([n, w, v]) => find(n).widgets.find(({name}) => name == w).value = v", [node, widget, value])


def view(page, node):
    """Bring a node into sight, and give its view."""
    page.evaluate(
        """type => {
            const node = find(type);
            app.canvas.ds.scale = 1;
            app.canvas.ds.offset = [120 - node.pos[0], 130 - node.pos[1]];
            app.canvas.setDirty(true, true);
            app.canvas.draw();
            node.widgets.find(({ name }) => name == "vmg_view").element.dataset.node = type;
        }""",
        node,
    )
    return page.locator(f".vmg-view[data-node={node}]")


def key(page, node):
    return page.evaluate("type => `${find(type).id}`", node)


def value(page, node, widget):
    return queued(page)[key(page, node)]["inputs"][widget]


def press(server, page, node, button):
    """Run as far as a node, by its own button, and give what its view then shows."""
    outputs = run(server, page, view(page, node).get_by_role("button", name=button, exact=True))
    ticket = outputs[key(page, node)]["vmg_view"][0]
    page.locator(f'[data-ticket="{ticket}"]').wait_for()
    return server.call(f"vmg/views/{ticket}")


def point(track, across, down):
    box = track.bounding_box()
    return {"position": {"x": across * box["width"], "y": down * box["height"]}}


def loaded(images):
    """The addresses of pictures, once all have arrived."""
    for image in images.all():
        images.page.wait_for_function("image => image.complete && image.naturalWidth", arg=image.element_handle())
    return images.evaluate_all("images => images.map(image => image.src)")


def faults(page):
    return page.evaluate("""() => {
        const { nodes, groups } = app.graph;
        const box = ({ pos: [x, y], size: [w, h] }, title) => [x, y - title, x + w, y + h];
        const meet = (a, b) => a[0] < b[2] && b[0] < a[2] && a[1] < b[3] && b[1] < a[3];
        const holds = (a, b) => a[0] <= b[0] && a[1] <= b[1] && a[2] >= b[2] && a[3] >= b[3];
        return nodes.flatMap(node => [
            !LiteGraph.registered_node_types[node.type] && "is missing",
            nodes.some(other => other != node && meet(box(node, 30), box(other, 30))) && "overlaps",
            !groups.some(group => holds(box(group, 0), box(node, 30))) && "is in no group",
        ].filter(Boolean).map(fault => `${node.type} ${fault}`));
    }""")


@pytest.mark.parametrize("template", TEMPLATES, ids=lambda template: template.stem)
def test_a_template_is_whole_and_tidy_and_queues_its_api_twin(page, template):
    assert opened(page, template) == json.loads(twin(template).read_text("utf-8")), "run `make workflows`"
    assert not faults(page) and page.evaluate("!!find('Note')")
    assert page.evaluate("app.canvas.ds.scale") > 8 / 14  # below which the editor draws no text
    assert template.with_suffix(".jpg").stat().st_size < 40_000


def test_no_widget_or_socket_has_moved(page):
    recorded, current = json.loads(SHAPES.read_text("utf-8")), shapes(page)
    assert not breaks(recorded, current)
    assert recorded == current, "run `make workflows` to record what is new"
    search = current["VMG_RuleSearch"]
    for change in ({"widgets": ["new: INT", *search["widgets"]]}, {"required": ["new"]}, {"outputs": []}):
        assert breaks(recorded, current | {"VMG_RuleSearch": search | change})


def test_workflows_saved_with_earlier_releases_open_whole_and_are_accepted(page, server, dancer):
    shutil.copy(dancer, server.input / "any.avi")
    jobs = []
    for file in SAVED:
        saved = json.loads(file.read_text("utf-8"))
        jobs += [now := opened(page, saved["workflow"]), saved["queued"]]
        assert [fault for fault in faults(page) if "no group" not in fault] == [], file.name
        for name, node in saved["queued"].items():
            assert node["inputs"].items() <= now[name]["inputs"].items(), (file.name, node["class_type"])
    for node in (node for job in jobs for node in job.values()):
        node["inputs"] |= {"audio": "any.avi"} if node["class_type"] == "LoadAudio" else {}
    slow = json.loads((PACK / "workflows" / "api" / "seamless-loop.json").read_text("utf-8"))
    next(node for node in slow.values() if "loop" in node["inputs"])["inputs"] |= {"seconds": 3000, "loop": False}
    try:
        assert all(server.queue(job) for job in (slow, *jobs))  # the first holds the others back from running
    finally:
        server.call("queue", {"clear": True})
        while server.call("queue")["queue_running"]:
            server.call("interrupt", {})
            page.wait_for_timeout(100)


def test_the_main_template_plays_and_its_views_outlast_a_reload_and_a_cached_run(page, server):
    start(page, "music-to-dance", "reloaded", Sample={"seconds": 2})
    outputs = run(server, page)
    assert streams(server.saved(outputs))["frames"] == 50
    view(page, "RuleSearch")
    page.wait_for_function("find('SaveVideo').videoContainer?.querySelector('video')?.duration > 1.9")

    def check():
        for node in ("LoadVideoLibrary", "BuildMotionGraph", "RuleSearch"):
            ticket = outputs[key(page, node)]["vmg_view"][0]
            view(page, node).and_(page.locator(f'[data-ticket="{ticket}"]')).wait_for()
            assert loaded(view(page, node).locator(".vmg-still:visible img"))

    page.wait_for_function(
        "Object.keys(localStorage).some(key => key.includes('DraftIndex') && localStorage[key].includes('reloaded'))"
    )
    page.reload()
    ready(page)
    page.wait_for_function("find('RuleSearch')")
    check()
    start(page, "music-to-dance", Sample={"seconds": 2})
    assert run(server, page) == outputs
    check()


def test_hovering_over_a_jump_shows_both_frames(page, server):
    start(page, "seamless-loop")
    jumps = press(server, page, "BuildMotionGraph", "Build")["jumps"]
    _, take_off, _, landing, _ = max(jumps, key=lambda jump: jump[3] - jump[1])
    shown = view(page, "BuildMotionGraph")
    shown.locator(".vmg-track").hover(**point(shown.locator(".vmg-track"), (take_off + landing) / 2 / 62.88, 0.01))
    ends = [float(src.split("time=")[1]) for src in loaded(shown.locator(".vmg-still img"))]
    assert ends in [[jump[1], jump[3]] for jump in jumps] and ends[1] - ends[0] > 25
    with page.expect_download() as download:
        shown.get_by_text("Export GraphML").click()
    assert b"<graphml" in download.value.path().read_bytes()


def test_a_click_on_the_timeline_bans_a_jump_or_pins_a_frame(page, server):
    start(page, "seamless-loop", RuleSearch={"seconds": 0})
    before = press(server, page, "RuleSearch", "Search")
    shown, count, jump = view(page, "RuleSearch"), len(before["frames"]), before["transitions"][0]
    track = shown.locator(".vmg-track")
    track.click(**point(track, (jump["first"] + jump["length"] / 2) / count, 0.7))
    assert value(page, "RuleSearch", "bans") == f"{jump['from'][1]:g}>{jump['to'][1]:g}"
    banned = press(server, page, "RuleSearch", "Search")
    for other in banned["transitions"]:
        assert max(abs(other[end][1] - jump[end][1]) for end in ("from", "to")) > 0.4

    frame = next(frame for frame in range(300, count) if all(banned["frames"][frame - 12 : frame + 12]))
    track.click(**point(track, frame / count, 0.7))
    at, source = map(float, value(page, "RuleSearch", "keyframes").split("; ")[-1].split("="))
    assert abs(at * 25 - frame) < 3 and banned["frames"][round(at * 25)][1] == source
    page.wait_for_function(
        "([image, end]) => image.src.endsWith(end)", arg=[shown.locator("img").first.element_handle(), f"={source:.3f}"]
    )
    page.evaluate("find('RuleSearch').widgets.find(({ name }) => name == 'seed').value = 5")
    assert value(page, "RuleSearch", "seconds") == count / 25
    opened(page, page.evaluate("JSON.parse(JSON.stringify(app.graph.serialize()))"))
    pinned = press(server, page, "RuleSearch", "Search")["frames"]
    assert pinned != banned["frames"] and len(pinned) == count and pinned[round(at * 25)][1] == source

    for _ in ("the ban", "the first frame", "the pin"):
        view(page, "RuleSearch").locator(".vmg-chips button").first.click()
    assert value(page, "RuleSearch", "bans") == value(page, "RuleSearch", "keyframes") == ""


def test_a_segment_is_renamed_beside_its_pictures(page, server):
    start(page, "action-to-motion", NameActions={"names": "A = rest, B = old; 23-30 = open"})
    press(server, page, "NameActions", "Find actions")
    shown = view(page, "NameActions")
    assert shown.get_by_label("Name of B", exact=True).input_value() == "old"
    shown.get_by_label("Name of B", exact=True).fill("turn; " + MARKUP)
    shown.get_by_label("Name of A", exact=True).fill("")
    shown.get_by_label("Name of C", exact=True).fill("$& bow")
    tags = {row["segment"]: row["tags"] for row in press(server, page, "NameActions", "Find actions")["segments"]}
    assert [tags[name] for name in ("A1", "B2", "C1", "")] == [
        [],
        ["turn <img src x onerror alert(1)>"],
        ["$& bow"],
        ["open"],
    ]
    assert not shown.locator("img:not(.vmg-thumbnail)").count()


@pytest.fixture(scope="module")
def couple(dancer, tmp_path_factory):
    """The dancer on the left and a smaller double in red on the right. Both leave in the last second."""

    def stage(picture, index):
        scene, figure = (
            np.full((248, 320, 3), picture[40, 100]),
            cv2.resize(picture[70:, 170:350], None, fx=0.5, fy=0.5),
        )
        double = np.where(figure[..., 1:2] < 170, (figure * (1, 0, 0) + (60, 100, 210)).clip(0, 255), figure)
        for layer, x in [(figure, 30), (cv2.resize(double.astype(np.uint8), None, fx=0.85, fy=0.85), 210)] * (
            index < 50
        ):
            np.copyto(scene[-len(layer) :, x : x + layer.shape[1]], layer, where=layer[..., 1:2] < 190)
        return scene

    return cut(dancer, tmp_path_factory.mktemp("couple") / "couple & co.mp4", range(75), stage)


def test_upload_see_where_tracking_was_lost_and_choose_the_person(page, server, couple):
    start(page, "seamless-loop")
    with page.expect_file_chooser() as chooser:
        view(page, "LoadVideoLibrary").get_by_text("Upload…").click()
    chooser.value.set_files(couple)
    view(page, "LoadVideoLibrary").get_by_text("couple & co.mp4 is uploaded").wait_for()
    (lost,) = press(server, page, "LoadVideoLibrary", "Analyse")["lost"]
    assert lost == pytest.approx([0, 2, 3], abs=0.15)
    shown = view(page, "LoadVideoLibrary")
    shown.locator(".vmg-track").hover(**point(shown.locator(".vmg-track"), 0.9, 0.5))
    assert "not tracked" in shown.locator("figcaption").inner_text()

    def skeleton_x():
        address = f"{server.server}/vmg/views/{shown.get_attribute('data-ticket')}/picture?time=1&skeleton"
        image = cv2.imdecode(np.frombuffer(page.request.get(address).body(), np.uint8), cv2.IMREAD_COLOR)
        return np.nonzero(image[..., 1] > 200)[1].mean() / image.shape[1]

    assert skeleton_x() < 0.4
    shown.get_by_text("Choose the person").click()
    shown.get_by_text("Person 2").click()
    press(server, page, "LoadVideoLibrary", "Analyse")
    assert skeleton_x() > 0.6


def test_dropped_files_may_be_larger_than_the_host_takes(page, server):
    """The host with the newest frontend takes 2 MB."""
    start(page, "seamless-loop")
    shown = view(page, "LoadVideoLibrary")

    def drop(files):
        script = """files => files.reduce((transfer, [name, mebibytes]) => {
            const pieces = Array.from({ length: mebibytes }, (_, index) => new Uint8Array(1 << 20).fill(index));
            return transfer.items.add(new File(pieces, name)) && transfer;
        }, new DataTransfer())"""
        shown.dispatch_event("drop", {"dataTransfer": page.evaluate_handle(script, files)})

    drop([["fine.mp4", 1], [f"{MARKUP}.txt", 1]])
    assert "onerror=alert(1)_.txt” is not a video" in shown.locator(".vmg-message:visible").inner_text()
    assert not list(server.input.glob(".vmg-uploads/*")) and "400" in page.complaints.pop()
    drop([["long.MOV", 10], ["short.mp4", 1]])
    page.wait_for_function("find('LoadVideoLibrary').widgets[0].value == 'clips/'")
    stored = np.fromfile(server.input / "clips" / "long.MOV", np.uint8)
    assert (stored.reshape(10, 1 << 20) == np.arange(10, dtype=np.uint8)[:, None]).all()
    shutil.rmtree(server.input / "clips")


def test_any_nodes_text_and_tables_are_shown_as_text(page, server):
    page.evaluate("""() => {
        app.graph.clear();
        const [image, metrics] = ["EmptyImage", "VMG_Metrics"].map(type => LiteGraph.createNode(type));
        [image, metrics].forEach(node => app.graph.add(node));
        image.pos = [600, 0];
        ["generated", "real"].forEach(input => image.connect(0, metrics, metrics.findInputSlot(input)));
        metrics.widgets.find(({ name }) => name == "measures").value = "psnr";
    }""")
    run(server, page)
    shown = view(page, "Metrics")
    assert "psnr" in shown.locator("table").inner_text().lower()
    page.wait_for_function("find('Metrics').imgs?.length")
    output = {"text": [MARKUP], "vmg_table": [{"head": [MARKUP], "rows": [[MARKUP]]}]}
    page.evaluate("output => find('Metrics').onExecuted(output)", output)
    assert shown.inner_text().count(MARKUP) == 3 and not shown.locator("img").count()
    assert "vmg_view" not in queued(page)[key(page, "Metrics")]["inputs"]


@pytest.fixture
def modern(page):
    """The editor with Nodes 2.0, in its light theme."""
    change = """([vue, theme]) => app.extensionManager.setting.set("Comfy.VueNodes.Enabled", vue)
        .then(() => app.extensionManager.setting.set("Comfy.ColorPalette", theme))"""
    page.evaluate("app.graph.clear()")
    page.evaluate(change, [True, "light"])
    yield page
    page.evaluate("app.graph.clear()")
    page.evaluate(change, [False, "dark"])


def test_with_nodes_2_an_answer_has_its_evidence_and_a_click_pins(modern, server):
    start(modern, "ask-about-motion", HuMoConQA={"question": "When does she first raise her arms?"})
    run(server, modern)
    assert "frames" in modern.locator(".lg-node .vmg-view table").inner_text()
    modern.wait_for_function("document.querySelector('.lg-node img[src*=\"/view?\"]')?.naturalWidth")
    assert view(modern, "HuMoConQA").evaluate("view => getComputedStyle(view).color") == "rgb(31, 35, 40)"

    start(modern, "seamless-loop", RuleSearch={"seconds": 2, "loop": False})
    frames = press(server, modern, "RuleSearch", "Search")["frames"]
    track = view(modern, "RuleSearch").locator(".vmg-track")
    track.click(**point(track, 0.51, 0.7))
    assert value(modern, "RuleSearch", "keyframes") == f"1={frames[25][1]:g}"


@pytest.fixture(scope="module")
def hour(library):
    return {node: make() for node, make in hour_views(library.clips[0]).items()}


def test_an_hour_of_footage_costs_only_what_is_in_sight(page, library, hour):
    for node, data in hour.items():
        data["clips"][0]["name"] = data["summary"] = MARKUP
        asked = show(page, node, data, library.clips[0])
        shown = page.locator(f"[data-ticket={node}]")
        if node == "BuildMotionGraph":
            shown.get_by_text("The best 400 of 43200").wait_for()
            assert MARKUP in shown.inner_text()
        page.wait_for_timeout(300)
        assert 0 < len(asked) < 60 and shown.locator("*").count() < 200
        page.unroute_all(behavior="wait")
