import gc
import hashlib
import http.server
import os
import shutil
import subprocess
import sys
import threading
from dataclasses import replace
from functools import partial
from pathlib import Path

import pytest
from footage import Cancelled, cancel_at

from vmg import assets
from vmg.errors import UserError
from vmg.library import digests
from vmg.library.scratch import Scratch, scratch_edition

CONTENT = bytes(range(256)) * 2000


@pytest.fixture
def published(tmp_path, monkeypatch):
    """A file that a server on loopback offers, and that the manifest lists."""
    (tmp_path / "model.bin").write_bytes(CONTENT)
    handler = partial(http.server.SimpleHTTPRequestHandler, directory=tmp_path)
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        url = f"http://127.0.0.1:{server.server_port}/model.bin"
        asset = assets.Asset("model.bin", url, "1", hashlib.sha256(CONTENT).hexdigest(), len(CONTENT), "", "")
        monkeypatch.setattr(assets, "manifest", lambda: {asset.name: asset})
        monkeypatch.setenv("VMG_MODELS", str(tmp_path / "models"))
        yield tmp_path / "model.bin"
        server.shutdown()


def test_a_missing_or_damaged_file_is_downloaded(published):
    path = assets.require("model.bin")
    assert path.read_bytes() == CONTENT
    path.write_bytes(CONTENT[:99])
    assert assets.fetch(["model.bin"])[0].read_bytes() == CONTENT
    published.unlink()
    assert assets.require("model.bin") == path


@pytest.mark.parametrize("fault", [Path.unlink, lambda file: file.write_bytes(CONTENT[:-1])])
def test_a_failed_download_names_the_file_its_source_and_its_place(published, fault):
    fault(published)
    with pytest.raises(UserError) as error:
        assets.require("model.bin")
    assert assets.manifest()["model.bin"].url in str(error.value)
    assert str(assets.models_folder() / "model.bin") in str(error.value)
    assert not list(assets.models_folder().glob("*"))


def test_a_cancelled_download_leaves_nothing(published):
    with pytest.raises(Cancelled):
        assets.require("model.bin", cancel_at("Downloading"))
    assert not list(assets.models_folder().iterdir())


def test_a_huge_model_comes_only_when_asked_for_by_name(published, monkeypatch):
    shards = [replace(assets.manifest()["model.bin"], name=f"huge/unet/{part}.bin") for part in "ab"]
    monkeypatch.setattr(assets, "manifest", lambda: {shard.name: shard for shard in shards})
    monkeypatch.setattr(assets, "_UNASKED", len(CONTENT) + 1)
    with pytest.raises(UserError, match="`vmg fetch huge`"):
        assets.require("huge/unet/a.bin")
    with pytest.raises(UserError, match=r"Choose from: huge\."):
        assets.fetch(["hug"])
    assert assets.fetch(["huge"]) == [assets.require(shard.name) for shard in shards]


def test_a_large_file_is_read_again_only_when_it_has_changed(published, monkeypatch):
    monkeypatch.setattr(digests, "_LARGE", 1000)
    path, stages = assets.require("model.bin"), []
    os.utime(path, (1e9, 1e9))
    for _ in range(3):
        assets.require("model.bin", lambda stage, *_: stages.append(stage))
    assert stages == ["Reading model.bin"]
    path.write_bytes(CONTENT[::-1])
    os.utime(path, (2e9, 2e9))
    assert assets.require("model.bin").read_bytes() == CONTENT


def test_scratch_files_go_with_their_names_and_with_dead_processes(tmp_path, monkeypatch):
    monkeypatch.setenv("VMG_CACHE", str(tmp_path))
    script = "import os; from vmg.library.scratch import Scratch; print(Scratch.new('.mp4'), flush=True); os._exit(0)"
    left_behind = Path(subprocess.check_output([sys.executable, "-c", script], text=True).strip()).parent
    assert left_behind.exists()
    name = Scratch.new(".mp4")
    path = Path(str(name))
    path.touch()
    gc.collect()
    assert path.exists() and not left_behind.exists()
    del name
    assert not path.exists()
    edition = scratch_edition()
    shutil.rmtree(tmp_path / "scratch")
    assert Path(Scratch.new(".mp4")).parent.exists() and scratch_edition() == edition + 1


def test_a_download_that_was_killed_is_cleared_up_by_the_next(published):
    script = f"""
import os
from vmg.assets import Asset, manifest, require
manifest()["model.bin"] = {assets.manifest()["model.bin"]!r}
require("model.bin", lambda stage, done, total: done > total / 2 and os._exit(9))
"""
    assert subprocess.run([sys.executable, "-c", script]).returncode == 9
    assert not (assets.models_folder() / "model.bin").exists() and list(assets.models_folder().iterdir())
    assert [assets.require("model.bin")] == list(assets.models_folder().iterdir())
