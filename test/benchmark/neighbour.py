"""What the worst tenant that the limits allow costs another one."""

import contextlib
import json
from collections.abc import Iterator
from typing import Any

from harness.load import Load
from harness.objects import limit_range, pod, resource_quota, workload

from . import population
from .in_cluster import stored_pod_again
from .labs import POLICY, governed_namespace, open_lab, replicas, submitted_pod
from .load import Result, drive, pod_review
from .process import memory_mib
from .run import Run
from .standalone import review_of, stall
from .table import Row

HOME = "worst"
AMOUNTS = {"cpu": "1m", "memory": "1Mi"}


def wide(obj: Any, containers: int) -> Any:
    spec = obj["spec"].get("template", obj)["spec"]
    spec["containers"] = [{"name": f"c{index}", "image": "a", "resources": {"requests": AMOUNTS, "limits": AMOUNTS}}
                          for index in range(containers)]
    return obj


def long_affinity(name: str, values: int) -> Any:
    obj = workload("Deployment", HOME, name, 0)
    term = {"matchExpressions": [{"key": "zone", "operator": "In", "values": ["a"] * values}]}
    obj["spec"]["template"]["spec"]["affinity"] = {
        "nodeAffinity": {"requiredDuringSchedulingIgnoredDuringExecution": {"nodeSelectorTerms": [term]}}}
    return obj


def worst_objects() -> Iterator[Any]:
    """The large ones are nearly the most that etcd stores."""
    keys = {f"x.io/r{index}": "1" for index in range(3000)}
    yield limit_range(HOME, {"type": "Container", "max": {"cpu": "8", "memory": "8Gi", **keys}})
    yield from (resource_quota(HOME, population.ROOMY, f"quota-{index}") for index in range(2000))
    yield from (long_affinity(f"long-{index}", 300_000) for index in range(40))
    yield from (wide(workload("Deployment", HOME, f"wide-{index}", 0), 3000) for index in range(20))


def worst_reviews() -> list[bytes]:
    """Large ones, and small ones that meet all 2,000 quotas and hold a reservation that no write ends."""
    objects = [wide(workload("Deployment", HOME, "new", 1000), 3000), wide(pod(HOME), 10_000),
               long_affinity("new", 700_000), *(pod(HOME, None, AMOUNTS, AMOUNTS) for _ in range(29))]
    return [json.dumps(review_of(obj), separators=(",", ":")).encode() for obj in objects]


def neighbour(run: Run) -> Iterator[Row]:
    with contextlib.ExitStack() as stack:
        lab, reviews = open_lab(stack, run), worst_reviews()
        governed_namespace(lab, "bench", POLICY)
        lab.api.create(submitted_pod("bench", pod_review()["request"]["name"])).must()
        (allot,) = stack.enter_context(replicas(lab, 1))
        governed_namespace(lab, HOME, list(worst_objects()))

        def quiet() -> Result:
            return drive(allot.port, [], stored_pod_again(lab), run.seconds, connections=4, for_latency=True)

        def beside() -> Result:
            with Load(lambda turn: allot.call("POST", "/validate", reviews[turn % len(reviews)]), 4, 0.01) as load:
                result = quiet()
            if not load.replies or {reply.code for reply in load.replies} - {200, 429}:
                raise RuntimeError(f"the tenant's reviews failed: {load.replies}")
            return result

        results = run.interleave(quiet=quiet, beside=beside)
        peak = memory_mib(allot.process.pid, peak=True)
    yield stall("another tenant's worst reviews", results["beside"], results["quiet"])
    yield Row("Peak MiB with that tenant's objects and reviews", [peak])


GROUPS = {"neighbour-tenant": neighbour}
