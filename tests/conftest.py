import os

import pytest
from footage import cut

from vmg import assets


@pytest.fixture(scope="session", autouse=True)
def _own_cache(tmp_path_factory):
    os.environ["VMG_CACHE"] = str(tmp_path_factory.mktemp("cache"))


@pytest.fixture(scope="session")
def dancer():
    return assets.fetch(assets.manifest().keys() & {"dancer.avi", "pose_detection.tflite", "pose_landmark_full.tflite"}) and assets.require("dancer.avi")


@pytest.fixture(scope="session")
def short_dance(dancer, tmp_path_factory):
    return cut(dancer, tmp_path_factory.mktemp("footage") / "dance.mkv", range(300))
