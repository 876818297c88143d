"""Real control planes, and allot on them with the flags that the chart gives it."""

import contextlib
import json
import re
import time
from collections.abc import Iterator, Sequence
from typing import Any

from harness.control_plane import ControlPlane
from harness.lab import Lab
from harness.objects import manifest
from harness.programs import free_port, wait_for
from harness.registered import CONFIGURATION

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


def pod_entries(lab: Any) -> list[Any]:
    """The webhook entries for pods and bindings that allot registers for the lab's quotas."""
    configuration = lab.api.create(manifest(*CONFIGURATION, "allot")).must()
    with serving(lab, register=f"https://127.0.0.1:{free_port()}", webhook_timeout="30s"):
        entries = wait_for("allot's entries", lambda: lab.api.get(configuration).get("webhooks"))
    lab.api.delete(configuration).must()
    return [entry for entry in entries
            if any(resource.startswith("pods") for rule in entry["rules"] for resource in rule["resources"])]


def register(lab: Any, entries: Sequence[Any], targets: Sequence[Any]) -> None:
    """Pods go to the first or the last target, by their label `half`. A proxy in between would cost as much as they."""
    for half, target in enumerate([targets[0], targets[-1]]):
        selector = {"matchExpressions": [{"key": "half", "operator": "In" if half else "NotIn", "values": ["01"]}]}
        lab._register(f"allot-{half}", [{**entry, "objectSelector": selector} for entry in entries], target.port, True)


def governed_namespace(lab: Any, name: str, policy: list[Any]) -> None:
    lab.namespace(name=name)
    for obj in policy:
        lab.api.create({**obj, "metadata": {**obj["metadata"], "namespace": name}}).must()


def submitted_pod(namespace: str, name: str) -> Any:
    pod = pod_review()["request"]["object"]
    kept = {field: pod["metadata"][field] for field in ["labels", "annotations", "ownerReferences"]}
    return {**pod, "metadata": {"name": name, "namespace": namespace, **kept}}


@contextlib.contextmanager
def replicas(lab: Any, count: int, **first: Any) -> Iterator[list[Any]]:
    """The first leads, and takes the further options."""
    with contextlib.ExitStack() as stack:
        leader = stack.enter_context(serving(lab, **first))
        wait_for("a leader", leader.owns_ledger, 90)
        others = [stack.enter_context(serving(lab)) for _ in range(count - 1)]
        if others:
            wait_for("a standby", lambda: leader.metric("allot_has_standby"))
        yield [leader, *others]


def revision(lab: Any) -> int:
    """etcd's, which every write moves on by one."""
    return int(lab.api.call("GET", "/api/v1/namespaces?limit=1").must()["metadata"]["resourceVersion"])


def writes_of(lab: Any, resource: str) -> int:
    pattern = rf'^apiserver_request_total\{{.*resource="{resource}".*verb="(?:APPLY|POST|PUT|PATCH)".* (\d+)$'
    series = re.findall(pattern, lab.api.call("GET", "/metrics").must(), re.MULTILINE)
    return sum(map(int, series))


def writes_a_second(run: Run, lab: Any, resource: str) -> float:
    before, began = writes_of(lab, resource), time.monotonic()
    time.sleep(run.seconds)
    return (writes_of(lab, resource) - before) / (time.monotonic() - began)
