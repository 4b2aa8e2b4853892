import os
from pathlib import Path

import pytest
from footage import cut
from host import running
from hypothesis import settings

from vmg import assets
from vmg.graph.graph import build_graph
from vmg.library.load import load_library

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=60)
settings.load_profile("seeded")


@pytest.fixture(scope="session", autouse=True)
def _own_cache(tmp_path_factory):
    os.environ["VMG_CACHE"] = os.environ.get("VMG_TEST_CACHE") or str(tmp_path_factory.mktemp("cache"))


@pytest.fixture(scope="session")
def dancer():
    return assets.fetch(["dancer.avi", "pose_detection.tflite", "pose_landmark_full.tflite"])[0]


@pytest.fixture(scope="session")
def short_dance(dancer, tmp_path_factory):
    return cut(dancer, tmp_path_factory.mktemp("footage") / "dance.mkv", range(300))


@pytest.fixture(scope="session")
def library(dancer):
    """The whole dancer."""
    return load_library([dancer])


@pytest.fixture(scope="session")
def graph(library):
    return build_graph(library)


@pytest.fixture(scope="session")
def data():
    """The folder of further footage, music and odd files."""
    if not os.environ.get("VMG_TEST_DATA"):
        pytest.skip("VMG_TEST_DATA names no folder")
    return Path(os.environ["VMG_TEST_DATA"])


@pytest.fixture(scope="session")
def host(dancer, tmp_path_factory):
    """A real ComfyUI, shared by all the tests."""
    with running(tmp_path_factory.mktemp("host")) as server:
        yield server


@pytest.fixture
def empty_cache(tmp_path, monkeypatch):
    """The folder of this test's own cache entries."""
    monkeypatch.setenv("VMG_CACHE", str(tmp_path / "cache"))
    return tmp_path / "cache" / "analyses"
