"""The example, served as the README says, from the checkout and from an installation."""

import json
import re
import subprocess
from pathlib import Path

import pytest

from harness.programs import ROOT, allot_binary, free_port, spawn, wait_for

BUILD = Path(allot_binary()).parent


@pytest.mark.skipif(BUILD != ROOT / "build", reason="run-local builds and serves build/allot")
def test_run_local_prints_one_curl_line_that_is_allowed_and_one_that_is_denied(tmp_path):
    log = tmp_path / "log"
    process = spawn([ROOT / "deploy/run-local", free_port()], log)

    def printed():
        assert process.poll() is None, log.read_text()
        lines = re.findall(r"^curl .*/validate$", log.read_text(), re.MULTILINE)
        return len(lines) == 2 and lines

    try:
        lines = wait_for("two curl lines", printed, 900)
        allowed, denied = (json.loads(subprocess.check_output(["bash", "-c", line], cwd=tmp_path))["response"]
                           for line in lines)
    finally:
        process.terminate()
    assert process.wait(30) == 0
    assert allowed["allowed"]
    assert not denied["allowed"] and "exceeded quota: shop" in denied["status"]["message"]


@pytest.mark.parametrize("review, cause", [
    ("denied-by-floor", "used: requests.cpu=11, kept for others: requests.cpu=4, reserve: requests.cpu=2"),
    ("denied-by-reserve", "used: requests.cpu=11, reserve: requests.cpu=2, limited: requests.cpu=20"),
    ("denied-by-user", "limited: requests.cpu=4 (a QuotaShare in ml-admin, and its limit for user=bob)")])
def test_the_example_has_a_floor_a_reserve_and_a_cap_for_each_user(serve, review, cause):
    assert f"{review}.json" in (ROOT / "deploy/run-local").read_text()
    answer = serve(state=ROOT / "deploy/example").review((ROOT / f"deploy/reviews/{review}.json").read_bytes())
    assert not answer["allowed"] and cause in answer["status"]["message"]


def test_an_installation_has_the_kubectl_plugin_and_the_example(tmp_path):
    subprocess.run(["cmake", "--install", BUILD, "--prefix", tmp_path], check=True, capture_output=True)

    def plugin(*arguments):
        return subprocess.check_output([tmp_path / "bin/kubectl-allot", *arguments], cwd=tmp_path, text=True)

    assert re.search(r"\d+\.\d+\.\d+", plugin("--version"))
    assert "shop" in plugin("status", "--state", "share/allot/example", "-A")
