"""The last release, from this repository's history, for tests of an upgrade. It is built on first use, and kept."""

import fcntl
import os
import subprocess
from pathlib import Path

from .programs import ROOT

COMMIT = "ea214d1"
FOLDER = Path.home() / ".cache" / "allot" / f"released-{COMMIT}"


def _made(path, *commands):
    """Runs the commands unless `path` exists. Of several callers, one does."""
    FOLDER.mkdir(parents=True, exist_ok=True)
    with open(FOLDER / "lock", "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        for command in [] if path.exists() else commands:
            result = subprocess.run(command, cwd=FOLDER, capture_output=True, text=True)
            assert result.returncode == 0, f"making release {COMMIT}: {command}:\n{result.stdout}{result.stderr}"
    return path


def _has_history():
    return subprocess.run(["git", "-C", ROOT, "cat-file", "-e", COMMIT], capture_output=True).returncode == 0


def source():
    assert (FOLDER / "source").exists() or _has_history(), (
        f"the tests of an upgrade build commit {COMMIT}, which this copy of the project lacks. In a shallow clone, run "
        f"`git fetch --unshallow`. Otherwise unpack that commit's files into {FOLDER / 'source'}")
    return _made(FOLDER / "source", ["git", "-C", ROOT, "archive", "-o", FOLDER / "source.tar", COMMIT],
                 ["tar", "-xf", "source.tar", "--one-top-level=unpacked"], ["mv", "unpacked", "source"])


def chart():
    return source() / "deploy" / "chart"


def binary():
    """Not optimised, which halves the time to build it."""
    return str(_made(FOLDER / "build" / "allot",
                     ["cmake", "-S", source(), "-B", "build", "-G", "Ninja", "-DCMAKE_BUILD_TYPE=None",
                      "-DALLOT_TESTS=OFF"], ["cmake", "--build", "build", "--parallel", str(os.cpu_count())]))
