"""Measures that need no cluster."""

import contextlib
import functools
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from statistics import median
from typing import Any

from harness.allot import Allot, as_flags
from harness.load import Load
from harness.objects import cluster_quota, creation_review, workload
from harness.programs import Certificate

from . import population
from .load import HERE, USER, Result, drive, new_pods
from .nginx import nginx
from .process import memory_mib
from .run import Run, each
from .table import Row, number, ratio


@dataclass(frozen=True)
class Memory:
    pod_kib: float
    peak_mib: float
    podless_mib: float


@functools.cache
def certificate(run: Run) -> Any:
    return Certificate(run.folder)


def surroundings(run: Run) -> Path:
    return population.as_pages(run.folder / "surroundings", population.surroundings(run.namespaces))


def large_cluster(run: Run) -> list[Path]:
    pods = population.pods(run.cached_pods, run.namespaces)
    return [surroundings(run), population.as_pages(run.folder / "pods", pods)]


@contextlib.contextmanager
def serve(run: Run, *state: Path, threads: int = 1, binary: str | None = None) -> Iterator[Any]:
    """It stores each pod that it allows, so a measure that must start from a known state starts its own."""
    tls = certificate(run)
    allot = Allot(run.folder, as_flags(state=[HERE / "state.json", *state], threads=threads, tls_cert_file=tls.cert,
                                       tls_private_key_file=tls.key), binary=binary)
    try:
        yield allot.wait_ready()
    finally:
        allot.kill()


def resident(run: Run, *state: Path, binary: str | None = None) -> tuple[float, float]:
    """MiB once that state is loaded, and at the most."""
    with serve(run, *state, threads=2, binary=binary) as allot:
        return memory_mib(allot.process.pid), memory_mib(allot.process.pid, peak=True)


def on_nginx(run: Run, request: bytes, seconds: int, for_latency: bool = False) -> Result:
    with nginx(certificate(run)) as floor:
        return drive(floor.port, [floor.pid], request, seconds, for_latency=for_latency)


def on_allot(run: Run, request: bytes, seconds: int, *state: Path, for_latency: bool = False,
             binary: str | None = None) -> Result:
    with serve(run, *state, binary=binary) as allot:
        return drive(allot.port, [allot.process.pid], request, seconds, for_latency=for_latency)


def decision(run: Run) -> Iterator[Row]:
    request = new_pods()
    contenders = {"nginx": lambda: on_nginx(run, request, run.seconds),
                  "allot": lambda: on_allot(run, request, run.seconds)}
    if run.against:
        contenders["other"] = lambda: on_allot(run, request, run.seconds, binary=run.against)
    results = run.interleave(**contenders)
    yield ratio("CPU for a decision ÷ nginx", "cpu_us", results["allot"], results["nginx"])
    if run.against:
        yield ratio("CPU for a decision ÷ the other binary's", "cpu_us", results["allot"], results["other"])


def latency(run: Run) -> Iterator[Row]:
    results = run.interleave(nginx=lambda: on_nginx(run, new_pods(), run.short_seconds, for_latency=True),
                             allot=lambda: on_allot(run, new_pods(), run.short_seconds, for_latency=True))
    yield ratio("p99 latency ÷ nginx", "p99_ms", results["allot"], results["nginx"])


def large(run: Run) -> Iterator[Row]:
    results = run.interleave(empty=lambda: on_allot(run, new_pods(), run.seconds),
                             large=lambda: on_allot(run, new_pods(), run.seconds, *large_cluster(run)))
    yield ratio("CPU for a decision in the large cluster ÷ in an empty one", "cpu_us", results["large"],
                results["empty"])


def budgets(run: Run) -> Iterator[Row]:
    def under(name: str, **shape: Any) -> Callable[[], Result]:
        state = population.as_pages(run.folder / f"budget-{name}", population.budget(**shape))
        return lambda: on_allot(run, new_pods(), run.seconds, state)

    results = run.interleave(flat=under("flat"), tree=under("tree", depth=4), pools=under("pools", pooled=True),
                             reserve=under("reserve", reserve={"amounts": dict.fromkeys(population.ROOMY, "10%")}))
    for name, where in [("tree", "at depth 4 of 1,000 shares"), ("pools", "under four pools"),
                        ("reserve", "under a reserve")]:
        yield ratio(f"CPU for a decision {where} ÷ under a flat quota", "cpu_us", results[name], results["flat"])


def labels(run: Run) -> Iterator[Row]:
    def pages(name: str, objects: Iterable[Any]) -> Path:
        return population.as_pages(run.folder / f"labels-{name}", objects)

    def deciding(user: str, *state: Path) -> Callable[[], Result]:
        return lambda: on_allot(run, new_pods(user=user), run.seconds, *state)

    flat = pages("flat", population.budget())
    capped = pages("capped", [population.namespace("bench", {"dept": "bench"}),
                              population.for_each_user("bench", {"dept": "bench"})])
    known = pages("known", population.users_pods(10_000, 10_000, "bench"))
    results = run.interleave(flat=deciding(USER, flat, known), capped=deciding(USER, capped, known))
    yield ratio("CPU for a decision under 10,000 label values and a unit of 8 terms ÷ under a flat quota", "cpu_us",
                results["capped"], results["flat"])

    count = run.cached_pods // 3
    hub = pages("hub", [population.namespace("hub", {"dept": "hub"}), population.for_each_user("hub", {"dept": "hub"})])
    usual, invented = (pages(f"users-{users}", population.users_pods(count, users, "hub"))
                       for users in [count // 15, count])
    results = run.interleave(usual=deciding(USER, capped, hub, usual), invented=deciding(USER, capped, hub, invented))
    yield ratio("CPU for a decision beside a tenant with a value for each pod ÷ for 15 pods", "cpu_us",
                results["invented"], results["usual"])
    podless = resident(run, hub)[0]
    for state, values in [(usual, "for 15 pods"), (invented, "for each pod")]:
        yield Row(f"KiB for a cached pod, with a label value {values}",
                  [(resident(run, hub, state)[0] - podless) * 1024 / count], f"{count:,} pods")


def handshake(run: Run) -> Iterator[Row]:
    request = new_pods("Connection: close")
    results = run.interleave(nginx=lambda: on_nginx(run, request, run.short_seconds),
                             allot=lambda: on_allot(run, request, run.short_seconds))
    yield ratio("CPU for a decision on a new TLS connection ÷ nginx", "cpu_us", results["allot"], results["nginx"])


def stall(event: str, during: list[Result], otherwise: list[Result], yardstick: str = "without") -> Row:
    row = ratio(f"p99 during {event} ÷ {yardstick}", "p99_ms", during, otherwise)
    slowest = [number(median(each(results, "slowest_ms"))) for results in (during, otherwise)]
    return Row(row.measure, row.values, f"{row.made_of}; slowest {slowest[0]} and {slowest[1]} ms")


def review_of(obj: Any, old: Any = None) -> Any:
    review = creation_review({**obj, "metadata": {"namespace": "", **obj["metadata"]}})
    group, _, version = obj["apiVersion"].rpartition("/")
    for field in ["kind", "resource"]:
        review["request"][field].update(group=group, version=version)
    review["request"].update(object=obj, oldObject=old, operation="UPDATE" if old else "CREATE")
    return review


def stalls(run: Run) -> Iterator[Row]:
    def edit(turn: int) -> Any:
        """Moves a ClusterQuota from one tenth of the cluster to another."""
        old, new = (cluster_quota({"division": f"division-{n % 10}"}, population.ROOMY, "team-0")
                    for n in (turn, turn + 1))
        return review_of(new, old)

    def forecast(turn: int) -> Any:
        """A DaemonSet, which is matched against every node, or as many replicas as an integer holds."""
        obj = workload("DaemonSet" if turn % 2 else "Deployment", "ns-1", "agent", 2_000_000_000, {"cpu": "1"})
        obj["spec"]["template"]["spec"]["nodeSelector"] = {"kubernetes.io/os": "linux"}
        review = review_of(obj)
        review["request"]["dryRun"] = True
        return review

    with serve(run, *large_cluster(run), threads=2) as allot:
        def beside(event: Callable[[int], Any]) -> Result:
            with Load(event, clients=1, pause=0.2) as events:
                result = drive(allot.port, [], new_pods(), run.short_seconds, connections=4, for_latency=True)
            if not events.replies or not all(reply.ok for reply in events.replies):
                raise RuntimeError(f"the events failed: {events.replies}")
            return result

        results = run.interleave(
            quiet=lambda: beside(lambda _: allot.call("GET", "/healthz")),
            edit=lambda: beside(lambda turn: allot.call("POST", "/validate", edit(turn))),
            forecast=lambda: beside(lambda turn: allot.call("POST", "/validate", forecast(turn))))
    yield stall("ClusterQuota edits", results["edit"], results["quiet"])
    yield stall("forecasts", results["forecast"], results["quiet"])


def state(run: Run) -> Iterator[Row]:
    def measure(binary: str | None) -> Memory:
        podless, _ = resident(run, surroundings(run), binary=binary)
        full, peak = resident(run, *large_cluster(run), binary=binary)
        return Memory((full - podless) * 1024 / run.cached_pods, peak, podless)

    # Memory hardly varies, so one round is enough.
    ours = measure(None)
    yield Row("KiB for a cached pod", [ours.pod_kib], f"{run.cached_pods:,} pods")
    yield Row("Peak MiB for the large cluster", [ours.peak_mib], f"{number(ours.podless_mib)} MiB without its pods")
    if run.against:
        other = measure(run.against)
        yield ratio("Memory for a cached pod ÷ the other binary's", "pod_kib", [ours], [other])
        yield ratio("Peak memory for the large cluster ÷ the other binary's", "peak_mib", [ours], [other])


GROUPS = {group.__name__: group for group in [decision, latency, large, budgets, labels, handshake, stalls, state]}
