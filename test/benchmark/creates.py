"""Real writes of pods, through a real API server."""

import contextlib
import dataclasses
import functools
import secrets
import time
import uuid
from collections.abc import Iterator, Sequence
from typing import Any

from harness.client import object_path
from harness.control_plane import TOKEN
from harness.load import Load, burst
from harness.objects import cluster_quota, manifest
from harness.programs import wait_for

from . import population
from .labs import (POLICY, governed_namespace, open_lab, pod_entries, register, replicas, revision, submitted_pod,
                   writes_a_second)
from .load import COUNTER, Result, drive, post, turn
from .nginx import ECHO, nginx
from .process import cpu_seconds
from .run import Run, each
from .table import Row, ratio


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
    time.sleep(0.3)  # For the creates that wrk dropped as it ended.
    return dataclasses.replace(result, revisions=(revision(lab) - before) / (pods_created(lab) - created))


def busy_rounds(run: Run, lab: Any, namespace: str) -> list[Result]:
    create_pods(run, lab, [], 8, namespace)  # An API server is slow at first.
    return [create_pods(run, lab, [], 32, namespace) for _ in range(run.rounds)]


def creates(run: Run) -> Iterator[Row]:
    with contextlib.ExitStack() as stack:
        labs = {name: open_lab(stack, run, plugins=name == "plugin", controllers=["resourcequota"] * (name == "plugin"))
                for name in ["plugin", "null", "alone", "pair"]}
        for lab in labs.values():
            governed_namespace(lab, "bench", POLICY)
            governed_namespace(lab, "free", [])
        # The plugin ignores a quota until the controller has filled in its status.
        wait_for("the quota's status",
                 lambda: labs["plugin"].api.list("v1", "ResourceQuota", "bench")[0]["status"].get("hard"))
        entries = pod_entries(labs["null"])
        null = stack.enter_context(nginx(labs["null"].certificate, ECHO))
        register(labs["null"], entries, [null])
        pids: dict[str, list[int]] = {"plugin": [], "null": [null.pid]}
        for name, count in [("alone", 1), ("pair", 2)]:
            running = stack.enter_context(replicas(labs[name], count))
            register(labs[name], entries, running)
            pids[name] = [replica.process.pid for replica in running]

        def rounds(names: Sequence[str], clients: int, namespace: str = "bench") -> dict[str, list[Result]]:
            return run.interleave(**{
                name: functools.partial(create_pods, run, labs[name], pids[name], clients, namespace)
                for name in names})

        def rates(measure: str, results: dict[str, list[Result]]) -> Iterator[Row]:
            for name, yardstick in [("plugin", "the built-in plugin"), ("null", "a webhook that does nothing")]:
                if name in results:
                    yield ratio(f"Creates a second, {measure} ÷ {yardstick}", "per_second", results["pair"],
                                results[name])

        for name, lab in labs.items():
            create_pods(run, lab, pids[name], 8)  # An API server is slow at first.
        # An API server slows as it fills, so the rounds that all take part in come first.
        busy = rounds(list(labs), 32)
        yield from rates("32 clients", busy)
        measure = "CPU of two replicas for a create"
        yield ratio(f"{measure} ÷ a webhook that does nothing", "cpu_us", busy["pair"], busy["null"])
        yield ratio(f"{measure} ÷ one replica alone", "cpu_us", busy["pair"], busy["alone"])
        yield Row("Wake-ups of two replicas for a create", each(busy["pair"], "wake_ups"))
        yield Row("etcd revisions for a create", each(busy["pair"], "revisions"))
        yield from rates("32 clients, no quota", rounds(["null", "pair"], 32, "free"))
        yield from rates("1 client", rounds(["plugin", "null", "pair"], 1))


def live_one_life(api: Any, number: int) -> Any:
    """The writes of a controller, the scheduler and a kubelet for one pod."""
    pod = submitted_pod("bench", f"pod-{secrets.token_hex(8)}")
    labels = {"half": f"{number % 2:02}"}
    pod["metadata"]["labels"].update(labels)
    binding = manifest("v1", "Binding", pod["metadata"]["name"], "bench", target={"kind": "Node", "name": "node"})
    binding["metadata"].update(uid=api.create(pod).must()["metadata"]["uid"], labels=labels)
    api.send("POST", object_path(pod, "binding"), binding).must()

    def report(**status: Any) -> None:
        api.patch(pod, {"status": status}, "status", "strategic-merge").must()

    report(startTime=population.timestamp(), conditions=[{"type": "Initialized", "status": "True"}])
    report(phase="Running", podIP="10.0.0.1")
    report(conditions=[{"type": "Ready", "status": "True"}])
    api.delete(pod, grace=30).must()
    report(phase="Succeeded")
    return api.delete(pod)


def life(run: Run) -> Iterator[Row]:
    def spend(lab: Any, pids: Sequence[int]) -> tuple[float, float]:
        """The API server's and the replicas' microseconds for each pod."""
        def spent() -> tuple[float, float]:
            return cpu_seconds(lab.api.process.pid), sum(map(cpu_seconds, pids))

        before = spent()
        with Load(functools.partial(live_one_life, lab.api), clients=8, pause=0) as load:
            time.sleep(run.seconds)
        after, lives = spent(), len([reply.must() for reply in load.replies])
        return (after[0] - before[0]) / lives * 1e6, (after[1] - before[1]) / lives * 1e6

    with contextlib.ExitStack() as stack:
        bare, lab = open_lab(stack, run), open_lab(stack, run)
        for one in [bare, lab]:
            governed_namespace(one, "bench", POLICY)
        entries = pod_entries(lab)
        running = stack.enter_context(replicas(lab, 2))
        register(lab, entries, running)
        contenders = {"bare": functools.partial(spend, bare, []),
                      "allot": functools.partial(spend, lab, [replica.process.pid for replica in running])}
        for warm_up in contenders.values():
            warm_up()
        results = run.interleave(**contenders)
    without, server, ours = ([result[index] / 1000 for result in results[name]]
                             for name, index in [("bare", 0), ("allot", 0), ("allot", 1)])
    yield Row("CPU for a pod's life, in ms: the API server without allot", without)
    yield Row("CPU for a pod's life, in ms: added to the API server", [a - b for a, b in zip(server, without)])
    yield Row("CPU for a pod's life, in ms: two replicas", ours)


def members(run: Run) -> Iterator[Row]:
    """While the AppliedQuotas of a new ClusterQuota are still to be written, which is when most writes are due."""
    with contextlib.ExitStack() as stack:
        lab = open_lab(stack, run)
        namespaces = (population.namespace(f"member-{index:02}", {"dept": "wide"}) for index in range(run.namespaces))
        for reply in burst(lab.api.create, namespaces, clients=8):
            reply.must()
        lab.api.create(cluster_quota({"dept": "wide"}, population.ROOMY, "wide")).must()
        entries = pod_entries(lab)
        register(lab, entries, stack.enter_context(replicas(lab, 2)))
        rates = [writes_a_second(run, lab, "appliedquotas") for _ in range(run.rounds)]
        results = busy_rounds(run, lab, f"member-{turn(20)}")
    made_of = f"{run.namespaces:,} member namespaces"
    yield Row("AppliedQuota writes a second", rates, made_of)
    yield Row("etcd revisions for a create in 20 members", each(results, "revisions"), made_of)


GROUPS = {group.__name__: group for group in [creates, life, members]}
