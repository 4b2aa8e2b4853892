"""The manual stays true."""

import re
import subprocess
import sys
from urllib.parse import unquote

import pytest
from footage import streams
from host import PACK

from vmg.assets import manifest

PAGES = [PACK / "README.md", PACK / "CHANGELOG.md", *sorted((PACK / "docs").glob("*.md"))]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_and_named_source_files_exist(page):
    text = page.read_text("utf-8")
    for target, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", text):
        file = page.parent / unquote(target) if target else page
        assert file.exists(), target
        if anchor:
            headings = re.findall(r"(?m)^#+ (.*)", file.read_text("utf-8"))
            assert anchor in [re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings]
    for name in re.findall(r"`((?:vmg|nodes|tools|benchmarks|tests|workflows)/[\w/.-]*)`", text):
        assert (PACK / name).exists(), name


def test_every_model_is_in_the_manual():
    page = (PACK / "docs" / "models.md").read_text("utf-8")
    assert [name for name in manifest() if f"`{name.split('/')[0]}`" not in page] == []


def test_the_api_example_uploads_runs_and_downloads(host, dancer, tmp_path):
    (program,) = re.findall(r"(?s)```python\n(.*?)```", (PACK / "docs" / "api.md").read_text("utf-8"))
    subprocess.run([sys.executable, "-c", program, host.server, dancer, tmp_path / "loop.mp4"], cwd=PACK, check=True)
    assert streams(tmp_path / "loop.mp4")["frames"] == 200
