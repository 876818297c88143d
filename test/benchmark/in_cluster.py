"""Measures against a real control plane that holds many pods."""

import contextlib
import functools
import http.client
import re
import time
import urllib.parse
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import Any

from harness.client import UNVERIFIED
from harness.control_plane import TOKEN
from harness.load import burst
from harness.objects import manifest, resource_quota
from harness.programs import wait_for

from . import population
from .labs import POLICY, governed_namespace, open_lab, serving, submitted_pod
from .load import COUNTER, HEAD_START, Result, drive, pod_review, post
from .process import memory_mib
from .run import Run, each
from .standalone import stall
from .table import Row, ratio


@dataclass(frozen=True)
class Start:
    seconds: float
    resident_mib: float = 0
    peak_mib: float = 0


def start(lab: Any) -> Start:
    began = time.monotonic()
    with serving(lab) as allot:
        seconds = time.monotonic() - began
        wait_for("the ledger's owner", allot.owns_ledger)
        return Start(seconds, memory_mib(allot.process.pid), memory_mib(allot.process.pid, peak=True))


def read_list(port: int, path: str = "/api/v1/pods") -> Start:
    """Asks for the same pages as allot does, and parses nothing."""
    began, token = time.monotonic(), ""
    with contextlib.closing(http.client.HTTPSConnection("127.0.0.1", port, context=UNVERIFIED)) as connection:
        while True:
            connection.request("GET", f"{path}?limit=250&continue={urllib.parse.quote(token)}",
                               headers={"Authorization": f"Bearer {TOKEN}"})
            more = re.search(rb'"continue":"([^"]+)"', connection.getresponse().read())
            if not more:
                return Start(time.monotonic() - began)
            token = more[1].decode()


def fill(run: Run, lab: Any, before_pods: Callable[[], object] = lambda: None) -> None:
    """Stores `run.pods` pods of full size, under 100 quotas."""
    namespaces = 100
    governed_namespace(lab, "bench", POLICY)
    for index in range(namespaces):
        governed_namespace(lab, f"ns-{index}", [resource_quota(None, population.ROOMY)])
    before_pods()

    def create(varied: Any) -> Any:
        pod = submitted_pod("", "")
        pod["metadata"].update(varied["metadata"])
        for container, source in zip(pod["spec"]["containers"], varied["spec"]["containers"]):
            container["resources"] = source["resources"]
        pod["spec"]["volumes"] += varied["spec"].get("volumes", [])
        pod["spec"]["nodeName"] = varied["spec"]["nodeName"]
        return lab.api.create(pod)

    for reply in burst(create, population.pods(run.pods, namespaces), clients=8):
        reply.must()
    lab.api.create(submitted_pod("bench", pod_review()["request"]["name"])).must()


@functools.cache
def filled(run: Run) -> tuple[Any, list[Start]]:
    """A filled lab, and how allot started on it while it had no pods."""
    lab = open_lab(run, run)
    idle: list[Start] = []
    fill(run, lab, lambda: idle.extend(start(lab) for _ in range(run.rounds)))
    return lab, idle


def listing(run: Run) -> Iterator[Row]:
    lab, idle = filled(run)
    results = run.interleave(allot=lambda: start(lab), list=lambda: read_list(lab.api.port))
    yield Row("MiB when idle in a cluster", each(idle, "resident_mib"), "100 quotas, no pods")
    yield Row(f"Peak MiB while listing {run.pods:,} pods", each(results["allot"], "peak_mib"))
    yield ratio(f"Time to ready ÷ the API server's time to list {run.pods:,} pods", "seconds", results["allot"],
                results["list"])


def stored_pod_again(lab: Any) -> bytes:
    """Reviews that no write follows would use up the reservations. That of a stored pod is judged, and holds none."""
    review = pod_review()
    request = review["request"]
    request["uid"] = f"00000000-0000-4000-8000-{COUNTER}"
    request["object"]["metadata"]["uid"] = lab.api.get(request["object"])["metadata"]["uid"]
    return post("/validate", review)


def forwarding(run: Run) -> Iterator[Row]:
    lab, _ = filled(run)
    with serving(lab, threads=1) as owner:
        wait_for("the ledger's owner", owner.owns_ledger)
        with serving(lab, threads=1) as follower:
            def through(replica: Any, connections: int) -> Result:
                pids = [owner.process.pid, follower.process.pid]
                return drive(replica.port, pids, stored_pod_again(lab), run.short_seconds, connections,
                             for_latency=connections == 1)

            through(follower, 1)
            if not follower.metric("allot_reviews_total", verdict="forwarded"):
                raise RuntimeError("the follower forwards nothing")
            for what, field, connections in [("CPU of both replicas", "cpu_us", 32), ("median latency", "p50_ms", 1)]:
                results = run.interleave(direct=functools.partial(through, owner, connections),
                                         forwarded=functools.partial(through, follower, connections))
                yield ratio(f"Forwarded by a follower ÷ direct: {what}", field, results["forwarded"], results["direct"])


@dataclass(eq=False)
class Upstream:
    """The API server that a Balancer leads to."""

    port: int
    host: str = "127.0.0.1"

    def ready(self, timeout: float = 0) -> bool:
        return True


def relist(run: Run) -> Iterator[Row]:
    """An API server that has just started has no history, so watches that move to it get 410 and list again."""
    lab, _ = filled(run)
    spare, upstream = lab.second_api_server(), Upstream(lab.api.port)
    network = lab.balancer([upstream])
    kubeconfig = lab.plane.write_kubeconfig(run.folder / "kubeconfig", network.port)

    def move_to(server: Any) -> None:
        upstream.port = server.port
        network.cut()

    def pages_served() -> int:
        counts = re.findall(r'^apiserver_request_total\{code="200".*resource="pods".*verb="LIST".* (\d+)$',
                            spare.call("GET", "/metrics").must(), re.MULTILINE)
        return sum(map(int, counts))

    def reviews_during(allot: Any, event: Callable[[], object]) -> Result:
        with ThreadPoolExecutor(1) as pool:
            pool.submit(time.sleep, HEAD_START + 0.1)
            happening = pool.submit(event)
            result = drive(allot.port, [], stored_pod_again(lab), run.seconds, connections=4, for_latency=True)
            happening.result()
            return result

    during: list[Result] = []
    otherwise: list[Result] = []
    for _ in range(2 * run.rounds):
        move_to(lab.api)
        with serving(lab, kubeconfig=kubeconfig) as allot:
            wait_for("the ledger's owner", allot.owns_ledger)
            lab.api.create(manifest("v1", "ConfigMap", None, "bench")).must()  # Moves history on.
            spare.restart()
            before = pages_served()
            result = reviews_during(allot, lambda: move_to(spare))
            # A bookmark that came while the API server started spares the watch its relist.
            if pages_served() > before:
                during.append(result)
                otherwise.append(reviews_during(allot, lambda: read_list(network.port)))
        if len(during) == run.rounds:
            break
    else:
        raise RuntimeError("too few relists happened during the load")
    network.close()
    yield stall(f"a relist of {run.pods:,} pods", during, otherwise, "while another client lists them")


GROUPS = {group.__name__: group for group in [listing, forwarding, relist]}
