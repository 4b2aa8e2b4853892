"""`make installs`: try each way in which users get the pack, from the last commit and outside the checkout.

Arguments name other Pythons for the clean environments. Each takes some minutes and several gigabytes.
"""

import os
import subprocess
import sys
import tempfile
from itertools import cycle
from pathlib import Path

import host
from footage import streams

from vmg import assets

PLATFORMS = ("x86_64-pc-windows-msvc", "aarch64-apple-darwin")
VERSIONS = ("3.10", "3.11", "3.12", "3.13")


def run(*command, cwd=host.PACK):
    return subprocess.check_output(list(map(str, command)), cwd=cwd, text=True)


def wheels_resolve():
    os.environ["MACOSX_DEPLOYMENT_TARGET"] = "14.0"
    resolve = [sys.executable, "-m", "uv", "pip", "compile", "requirements.txt", "--quiet", "--only-binary=:all:"]
    for platform in PLATFORMS:
        for version in VERSIONS:
            pins = run(
                *resolve, "--no-annotate", "--no-header", "--python-platform", platform, "--python-version", version
            )
            print(f"{platform}, Python {version}: {len(pins.split())} wheels")


def archive_runs(folder):
    """The registry takes the tracked files, less those that .comfyignore matches."""
    pack = folder / "host" / "custom_nodes" / "my pack-v1.2"
    run("git", "clone", "--quiet", ".", pack)
    for name in run("git", "ls-files", "--cached", "--ignored", "--exclude-from=.comfyignore", cwd=pack).splitlines():
        (pack / name).unlink()
    with host.running(folder / "host", linked=False) as server:
        assert "music-to-dance" in server.call("api/workflow_templates")[pack.name]
        saved = server.saved(server.run(host.workflow("api/music-to-dance", "Sample.seconds=4")))
        assert streams(saved)["frames"] == 100
    print("The registry's archive runs the main template.")


def package_runs(python, package, folder):
    run(python, "-m", "venv", folder)
    programs = folder / ("Scripts" if sys.platform == "win32" else "bin")
    run(programs / "python", "-m", "pip", "install", "--quiet", "--no-compile", package, cwd=folder)
    run(
        programs / "vmg",
        "make",
        *assets.fetch(["dancer.avi"]),
        "--bpm",
        112,
        "--seconds",
        4,
        "-o",
        "out.mp4",
        cwd=folder,
    )
    assert streams(folder / "out.mp4")["frames"] == 100
    print(f"{run(python, '--version').strip()} runs `vmg make` from {package}")


if __name__ == "__main__":
    wheels_resolve()
    with tempfile.TemporaryDirectory() as name:
        archive_runs(Path(name))
        source = f"git+{host.PACK.as_uri()}"
        run(sys.executable, "-m", "pip", "wheel", "--quiet", "--no-deps", "--wheel-dir", name, source)
        for package, python in zip([*Path(name).glob("*.whl"), source], cycle(sys.argv[1:] or [sys.executable])):
            with tempfile.TemporaryDirectory() as environment:
                package_runs(python, package, Path(environment))
