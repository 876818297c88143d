"""Real control planes, and allot on them with the flags that the chart gives it."""

import contextlib
import json
import re
import time
from collections.abc import Iterator
from typing import Any

from harness.control_plane import ControlPlane
from harness.lab import Lab
from harness.programs import wait_for

from .load import HERE, pod_review
from .run import Run

POLICY = [obj for obj in json.loads((HERE / "state.json").read_text())["items"] if obj["kind"] != "Namespace"]


def open_lab(stack: contextlib.ExitStack, run: Run, **options: Any) -> Any:
    # Never closed: the whole control plane is thrown away, which is quicker than deleting its pods.
    return Lab(stack.enter_context(ControlPlane(as_deployed=True, **options)), run.folder)


@contextlib.contextmanager
def serving(lab: Any, **options: Any) -> Iterator[Any]:
    allot = lab.allot(wait=False, commit_window=None, resource_quota="enforce", **options)
    try:
        while not allot.ready():  # More often than the harness would, since this wait is measured.
            if allot.process.poll() is not None:
                raise RuntimeError(allot.log)
            time.sleep(0.01)
        yield allot
    finally:
        if allot.process.poll() is None:
            allot.stop()


def governed_namespace(lab: Any, name: str, policy: list[Any]) -> None:
    lab.namespace(name=name)
    for obj in policy:
        lab.api.create({**obj, "metadata": {**obj["metadata"], "namespace": name}}).must()


def submitted_pod(namespace: str, name: str) -> Any:
    pod = pod_review()["request"]["object"]
    kept = {field: pod["metadata"][field] for field in ["labels", "annotations", "ownerReferences"]}
    return {**pod, "metadata": {"name": name, "namespace": namespace, **kept}}


@contextlib.contextmanager
def replicas(lab: Any, count: int, standby: bool = True, **first: Any) -> Iterator[list[Any]]:
    """The first leads, and takes the further options."""
    with contextlib.ExitStack() as stack:
        switch = "on" if standby else "off"
        leader = stack.enter_context(serving(lab, standby=switch, **first))
        wait_for("a leader", leader.owns_ledger, 90)
        others = [stack.enter_context(serving(lab, standby=switch)) for _ in range(count - 1)]
        if others and standby:
            wait_for("a standby", lambda: leader.metric("allot_has_standby"))
        yield [leader, *others]


def revision(lab: Any) -> int:
    """etcd's, which every write moves on by one."""
    return int(lab.api.call("GET", "/api/v1/namespaces?limit=1").must()["metadata"]["resourceVersion"])


def writes_of(lab: Any, resource: str) -> int:
    pattern = rf'^apiserver_request_total\{{.*resource="{resource}".*verb="(?:APPLY|POST|PUT|PATCH)".* (\d+)$'
    series = re.findall(pattern, lab.api.call("GET", "/metrics").must(), re.MULTILINE)
    return sum(map(int, series))
