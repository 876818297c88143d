"""Measures that need no cluster."""

import contextlib
import functools
from collections.abc import Callable, Iterator
from pathlib import Path
from statistics import median
from typing import Any

from harness.allot import Allot, as_flags
from harness.load import Load
from harness.objects import cluster_quota, creation_review, workload
from harness.programs import Certificate

from . import population
from .load import HERE, Result, drive, new_pods
from .nginx import nginx
from .process import memory_mib
from .run import Run, each
from .table import Row, number, ratio


@functools.cache
def certificate(run: Run) -> Any:
    return Certificate(run.folder)


def surroundings(run: Run) -> Path:
    return population.as_pages(run.folder / "surroundings", population.surroundings())


def large_cluster(run: Run) -> list[Path]:
    return [surroundings(run), population.as_pages(run.folder / "pods", population.pods(population.PODS))]


@contextlib.contextmanager
def serve(run: Run, *state: Path, threads: int = 1) -> Iterator[Any]:
    """It stores each pod that it allows, so a measure that must start from a known state starts its own."""
    tls = certificate(run)
    allot = Allot(run.folder, as_flags(state=[HERE / "state.json", *state], threads=threads, tls_cert_file=tls.cert,
                                       tls_private_key_file=tls.key))
    try:
        yield allot.wait_ready()
    finally:
        allot.kill()


def on_nginx(run: Run, request: bytes, seconds: int, for_latency: bool = False) -> Result:
    with nginx(certificate(run)) as floor:
        return drive(floor.port, [floor.pid], request, seconds, for_latency=for_latency)


def on_allot(run: Run, request: bytes, seconds: int, *state: Path, for_latency: bool = False) -> Result:
    with serve(run, *state) as allot:
        return drive(allot.port, [allot.process.pid], request, seconds, for_latency=for_latency)


def decision(run: Run) -> Iterator[Row]:
    request = new_pods()
    results = run.interleave(nginx=lambda: on_nginx(run, request, run.seconds),
                             empty=lambda: on_allot(run, request, run.seconds),
                             large=lambda: on_allot(run, request, run.seconds, *large_cluster(run)))
    delays = run.interleave(nginx=lambda: on_nginx(run, request, run.short_seconds, for_latency=True),
                            allot=lambda: on_allot(run, request, run.short_seconds, for_latency=True))
    yield ratio("CPU per pod decision ÷ nginx", "cpu_us", results["empty"], results["nginx"])
    yield ratio("p99 latency ÷ nginx", "p99_ms", delays["allot"], delays["nginx"])
    yield ratio("CPU per decision in the large cluster ÷ in an empty one", "cpu_us", results["large"],
                results["empty"])


def budgets(run: Run) -> Iterator[Row]:
    def under(name: str, **shape: Any) -> Callable[[], Result]:
        state = population.as_pages(run.folder / f"budget-{name}", population.budget(**shape))
        return lambda: on_allot(run, new_pods(), run.seconds, state)

    results = run.interleave(flat=under("flat"), tree=under("tree", depth=4), pools=under("pools", pooled=True))
    yield ratio("CPU per decision at depth 4 of 1,000 shares ÷ under a flat ClusterQuota", "cpu_us", results["tree"],
                results["flat"])
    yield ratio("CPU per decision under four pools ÷ under none", "cpu_us", results["pools"], results["flat"])


def handshake(run: Run) -> Iterator[Row]:
    request = new_pods("Connection: close")
    results = run.interleave(nginx=lambda: on_nginx(run, request, run.short_seconds),
                             allot=lambda: on_allot(run, request, run.short_seconds))
    yield ratio("CPU per decision on a new TLS connection ÷ nginx", "cpu_us", results["allot"], results["nginx"])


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
    def resident(*paths: Path) -> tuple[float, float]:
        with serve(run, *paths, threads=2) as allot:
            return memory_mib(allot.process.pid), memory_mib(allot.process.pid, peak=True)

    results = run.interleave(podless=lambda: resident(surroundings(run)), full=lambda: resident(*large_cluster(run)))
    per_pod = [(full - podless) * 1024 / population.PODS
               for (full, _), (podless, _) in zip(results["full"], results["podless"])]
    yield Row("KiB per cached pod", per_pod, f"{population.PODS:,} pods")
    yield Row("Peak MiB for the large cluster", [peak for _, peak in results["full"]],
              f"{number(results['podless'][0][0])} MiB without its pods")


GROUPS = {group.__name__: group for group in [decision, budgets, handshake, stalls, state]}
