"""Load from wrk."""

import json
import os
import secrets
import subprocess
import tempfile
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from .process import cpu_seconds, wake_ups

HERE = Path(__file__).resolve().parent
COUNTER = "@" * 12
USER = "~" * 4  # It gives way to 0000, 0001 and so on, and starts again after 9999.
HEAD_START = 0.5  # Seconds.


@dataclass(frozen=True)
class Result:
    per_second: float
    p50_ms: float
    p99_ms: float
    slowest_ms: float
    cpu_us: float  # Of the servers, for each request.
    wake_ups: float  # The same.
    revisions: float = 0  # Of etcd, for each request.


def turn(count: int) -> str:
    """A mark that gives way to 00, 01 and so on, and starts again after `count` requests. It is as wide as they are."""
    return "^" + chr(ord("A") + count)


def pod_review() -> Any:
    """As a real API server sent it, for a ReplicaSet's pod with two containers."""
    return json.loads((HERE / "pod-review.json").read_text())


def post(path: str, body: Any, *headers: str) -> bytes:
    text = json.dumps(body, separators=(",", ":"))
    return "\r\n".join([f"POST {path} HTTP/1.1", "Host: 127.0.0.1", "User-Agent: kube-apiserver-admission",
                        f"Content-Length: {len(text)}", "Accept: application/json, */*",
                        "Content-Type: application/json", *headers, "", text]).encode()


def new_pods(*headers: str, **labels: str) -> bytes:
    """Reviews of pods whose names and uids never repeat."""
    review, run = pod_review(), secrets.token_hex(4)
    request, metadata = review["request"], review["request"]["object"]["metadata"]
    request["uid"], metadata["uid"] = f"{run}-0000-4000-8000-{COUNTER}", f"{run}-0001-4000-8000-{COUNTER}"
    request["name"] = metadata["name"] = f"pod-{run}-{COUNTER}"
    metadata["labels"].update(labels)
    return post("/validate", review, "Accept-Encoding: gzip", *headers)


def drive(port: int, pids: Sequence[int], request: bytes, seconds: int, connections: int = 32,
          expected: str = '"allowed":true', for_latency: bool = False, warm_up: int = 0) -> Result:
    """Sends `request` over and over to a loopback port. Any other answer than `expected` ends the benchmark.

    The first handshakes must not count as the cost of requests, so CPU is measured from the tenth answer on each
    connection. Nor as their delay, so `for_latency` holds the first requests back, at the price of a slower wrk.
    """
    warm_up = warm_up or (10 * connections if pids and b"Connection: close" not in request else 1)
    environment = {**os.environ, "CONNECTIONS": str(connections), "HEAD_START_MS": str(for_latency * HEAD_START * 1000)}
    with tempfile.NamedTemporaryFile() as file:
        file.write(request)
        file.flush()
        command = ["wrk", "-t1", f"-c{connections}", f"-d{seconds}s", "--timeout=30s", "-s", str(HERE / "load.lua"),
                   f"https://127.0.0.1:{port}", "--", file.name, expected, str(warm_up)]
        with subprocess.Popen(command, stdout=subprocess.PIPE, text=True, env=environment) as wrk:
            assert wrk.stdout
            if "warm\n" not in wrk.stdout:
                raise RuntimeError(f"port {port} gave fewer than {warm_up} answers")
            before, woken_before = sum(map(cpu_seconds, pids)), sum(map(wake_ups, pids))
            output = wrk.stdout.read()
        spent, woken = sum(map(cpu_seconds, pids)) - before, sum(map(wake_ups, pids)) - woken_before
    *figures, example = output.partition("\nresult ")[2].split(" ", 6)
    requests, micros, p50, p99, slowest, failed = map(int, figures)
    if failed:
        raise RuntimeError(f"{failed} of {requests} requests failed: {example}")
    counted = requests - warm_up
    return Result(requests / micros * 1e6, p50 / 1000, p99 / 1000, slowest / 1000, spent / counted * 1e6,
                  woken / counted)
