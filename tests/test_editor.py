"""The templates in the host's real editor."""

import json

import pytest
from editor import CHROMIUM, TEMPLATES, editor, opened, twin
from footage import streams
from host import PACK

pytestmark = pytest.mark.skipif(not CHROMIUM, reason="no Chromium was found, so the editor is not tested")


@pytest.fixture(scope="module")
def page(host):
    with editor(host) as window:
        yield window


@pytest.mark.parametrize("template", TEMPLATES, ids=lambda template: template.stem)
def test_a_template_queues_its_api_twin(page, template):
    assert opened(page, template) == json.loads(twin(template).read_text("utf-8")), "run `make workflows`"


def test_the_main_template_runs_as_opened(host, page):
    opened(page, PACK / "workflows" / "music-to-dance.json")
    page.evaluate("""() => {
        app.graph.nodes.find(node => node.type == "VMG_Sample").widgets[0].value = 3;
        for (const end of ["success", "error"])
            app.api.addEventListener(`execution_${end}`, e => window.job = e.detail);
    }""")
    page.get_by_test_id("queue-button").click()
    job = page.wait_for_function("window.job?.prompt_id").json_value()
    assert streams(host.saved(host.outputs(job)))["frames"] == 75
