"""Running `allot check`."""

import json
import subprocess

from .programs import allot_binary


def run_allot(*words, stdin="", cwd=None):
    return subprocess.run([allot_binary(), *map(str, words)], input=stdin, cwd=cwd, capture_output=True, text=True,
                          timeout=120)


def as_stream(*objects):
    return "\n".join(map(json.dumps, objects))


def check_report(manifests, *flags):
    """The JSON report on the text `manifests`, with its findings of that severity under `errors`."""
    run = run_allot("check", "-o", "json", *flags, "-", stdin=manifests)
    assert run.returncode in (0, 1), run.stderr
    report = json.loads(run.stdout)
    report["errors"] = [finding for finding in report["findings"] if finding["severity"] == "error"]
    assert run.returncode == bool(report["errors"])
    return report
