"""Real pod creates, through a real API server."""

import contextlib
import dataclasses
import functools
import secrets
import time
import uuid
from collections.abc import Iterator, Sequence
from typing import Any

from harness.control_plane import TOKEN
from harness.load import burst
from harness.objects import cluster_quota
from harness.programs import wait_for

from . import population
from .labs import POLICY, governed_namespace, open_lab, replicas, revision, submitted_pod, writes_of
from .load import COUNTER, Result, drive, post, turn
from .nginx import ECHO, nginx
from .run import Run, each
from .table import Row, ratio


def register(lab: Any, targets: Sequence[Any]) -> None:
    """Pods go to the first and the last target in turn, by a label. A proxy in between would cost as much as they."""
    for half, target in enumerate([targets[0], targets[-1]]):
        configuration = lab.register(target, f"allot-{half}")
        selector = {"matchExpressions": [{"key": "half", "operator": "In" if half else "NotIn", "values": ["01"]}]}
        lab.api.patch(configuration, {"webhooks": [{"name": webhook["name"], "objectSelector": selector}
                                                   for webhook in configuration["webhooks"][:-1]]},
                      strategy="strategic-merge").must()


def pods_created(lab: Any) -> int:
    page = lab.api.call("GET", "/api/v1/pods?limit=1").must()
    return len(page["items"]) + int(page["metadata"].get("remainingItemCount", 0))


def create_pods(run: Run, lab: Any, pids: Sequence[int], clients: int, namespace: str = "bench") -> Result:
    pod = submitted_pod(namespace, f"pod-{secrets.token_hex(4)}-{COUNTER}")
    pod["metadata"]["labels"]["half"] = turn(2)
    pod["metadata"]["ownerReferences"][0]["uid"] = str(uuid.uuid4())
    request = post(f"/api/v1/namespaces/{namespace}/pods", pod, f"Authorization: Bearer {TOKEN}")
    before, created = revision(lab), pods_created(lab)
    result = drive(lab.api.port, pids, request, run.seconds, clients, expected='"kind":"Pod"', warm_up=1)
    time.sleep(0.5)  # For the creates that wrk dropped as it ended.
    return dataclasses.replace(result, revisions=(revision(lab) - before) / (pods_created(lab) - created))


def creates(run: Run) -> Iterator[Row]:
    with contextlib.ExitStack() as stack:
        labs = {name: open_lab(stack, run, plugins=name == "plugin", controllers=["resourcequota"] * (name == "plugin"))
                for name in ["plugin", "null", "alone", "pair", "standby"]}
        for lab in labs.values():
            governed_namespace(lab, "bench", POLICY)
        # The plugin ignores a quota until the controller has filled in its status.
        wait_for("the quota's status",
                 lambda: labs["plugin"].api.list("v1", "ResourceQuota", "bench")[0]["status"].get("hard"))
        null = stack.enter_context(nginx(labs["null"].certificate, ECHO))
        register(labs["null"], [null])
        pids: dict[str, list[int]] = {"plugin": [], "null": [null.pid]}
        for name, count in [("alone", 1), ("pair", 2), ("standby", 2)]:
            running = stack.enter_context(replicas(labs[name], count, standby=name != "pair"))
            register(labs[name], running)
            pids[name] = [replica.process.pid for replica in running]

        def rounds(clients: int, *names: str) -> dict[str, list[Result]]:
            return run.interleave(**{name: functools.partial(create_pods, run, labs[name], pids[name], clients)
                                     for name in names})

        for name, lab in labs.items():
            create_pods(run, lab, pids[name], 8)  # An API server is slow at first.
        # An API server slows as it fills, so the rounds that all take part in come first.
        results_of_32 = rounds(32, *labs)
        for clients, results in [(1, rounds(1, "plugin", "null", "standby")), (32, results_of_32)]:
            measure = f"Pod creates a second, {clients} at a time"
            yield ratio(f"{measure} ÷ the built-in plugin", "per_second", results["standby"], results["plugin"])
            yield ratio(f"{measure} ÷ a webhook that does nothing", "per_second", results["standby"], results["null"])
        ours = results["standby"]
        yield ratio(f"{measure} ÷ two replicas with no standby", "per_second", ours, results["pair"])
        yield ratio("CPU of both replicas per pod create ÷ a webhook that does nothing", "cpu_us", ours,
                    results["null"])
        yield ratio("CPU of both replicas per pod create ÷ one replica alone", "cpu_us", ours, results["alone"])
        yield Row("etcd revisions per pod create", each(ours, "revisions"))


def members(run: Run) -> Iterator[Row]:
    """While the AppliedQuotas of a new ClusterQuota are still to be written, which is when most writes are due."""
    with contextlib.ExitStack() as stack:
        lab = open_lab(stack, run)
        namespaces = (population.namespace(f"member-{index:02}", {"dept": "wide"})
                      for index in range(population.NAMESPACES))
        for reply in burst(lab.api.create, namespaces, clients=8):
            reply.must()
        lab.api.create(cluster_quota({"dept": "wide"}, population.ROOMY, "wide")).must()
        register(lab, stack.enter_context(replicas(lab, 2)))

        def idle() -> float:
            before, began = writes_of(lab, "appliedquotas"), time.monotonic()
            time.sleep(run.seconds)
            return (writes_of(lab, "appliedquotas") - before) / (time.monotonic() - began)

        rates = [idle() for _ in range(run.rounds)]
        results = [create_pods(run, lab, [], 32, f"member-{turn(20)}") for _ in range(run.rounds)]
    made_of = f"{population.NAMESPACES:,} member namespaces"
    yield Row("AppliedQuota writes a second", rates, made_of)
    yield Row("etcd revisions per pod create in 20 of them", each(results, "revisions"), made_of)


GROUPS = {group.__name__: group for group in [creates, members]}
