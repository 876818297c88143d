"""The cases in test/cases: files and flags for `allot check`, each with the right answer. They need no cluster."""

import json
import os
import subprocess
from pathlib import Path

import pytest

from harness.programs import ROOT, allot_binary, tool

CASES = {f"{file.stem}/{case['name']}": case for file in sorted((ROOT / "test/cases").glob("*.jsonl"))
         for case in map(json.loads, file.read_text().splitlines())}


def test_every_line_is_a_case_of_its_own():
    assert len(CASES) == sum(len(file.read_text().splitlines()) for file in (ROOT / "test/cases").glob("*.jsonl")) > 0


@pytest.mark.parametrize("case", CASES.values(), ids=CASES.keys())
def test_case(case, tmp_path):
    run_case(case, tmp_path, str(Path(tool("kubectl")).parent))


@pytest.mark.parametrize("name", ["strict-passes-what-it-did-not-render", "kustomize-input-judged-as-final"])
def test_case_with_no_renderer(name, tmp_path):
    run_case(CASES[f"gate/{name}"], tmp_path, str(tmp_path))


def run_case(case, tmp_path, path):
    for name, text in case["files"].items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text)
    run = subprocess.run([allot_binary(), "check", *case["args"]], cwd=tmp_path, input=case["files"].get("stdin", ""),
                         capture_output=True, text=True, timeout=60, env={**os.environ, "PATH": path})
    said = run.stdout + run.stderr
    lacking = [text for text in case["contains"] if text not in said]
    unwanted = [text for text in case["lacks"] if text in said]
    assert (run.returncode, lacking, unwanted) == (case["exit"], [], []), f"{case['why']}\n{said}"
