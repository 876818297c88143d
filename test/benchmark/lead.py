"""What a lead with the worst shares that the limits allow costs another tenant."""

import contextlib
from collections.abc import Iterator
from typing import Any

from harness.load import Load, burst
from harness.objects import cluster_quota, creation_review, pod
from harness.programs import wait_for

from . import population
from .in_cluster import Start, fill, read_list, start, stored_pod_again
from .labs import open_lab, replicas
from .load import Result, drive
from .process import memory_mib
from .run import Run, each
from .standalone import stall
from .table import Row, ratio

DEPTH, SHARES = 8, 4096
# So many fill nearly all that allot keeps of one namespace's shares.
EXCLUDED_TEAMS = 700


def worst_shares(count: int) -> Iterator[Any]:
    """A member fits only the last share on each level, so it is tested against all. The very last allows no pod."""
    all_but = {"key": "team", "operator": "NotIn", "values": [f"t{n:04}" for n in reversed(range(EXCLUDED_TEAMS))]}
    parent, width = {"kind": "ClusterQuota", "name": "led"}, count // DEPTH
    for level in range(DEPTH):
        home = f"lead-{level}"
        for index in range(width - 1):
            yield population.share(home, f"share-{index:03}", parent, {}, hard=population.ROOMY, sharesFrom=home,
                                   namespaceSelector={"matchExpressions": [all_but]})
        yield population.share(home, "the-last", parent, {"team": "t0000"}, sharesFrom=f"lead-{level + 1}",
                               hard={"pods": 0 if level == DEPTH - 1 else 1000})
        parent = {"kind": "QuotaShare", "namespace": home, "name": "the-last"}


def lead(run: Run) -> Iterator[Row]:
    def store(objects: list[Any]) -> None:
        for reply in burst(lab.api.create, objects, clients=8):
            reply.must()

    @contextlib.contextmanager
    def edits() -> Iterator[None]:
        with Load(lambda turn: lab.api.patch(shares[0], {"spec": {"hard": {"pods": turn}}}), 1, 0.5) as load:
            yield
            load.wait_more(1)
        for reply in load.replies:
            reply.must()

    def restart_during_edits() -> Start:
        with edits():
            return start(lab)

    def quiet() -> Result:
        return drive(allot.port, [], stored_pod_again(lab), run.seconds, connections=4, for_latency=True)

    def beside() -> Result:
        with edits():
            return quiet()

    shares = list(worst_shares(max(2 * DEPTH, round(SHARES * run.scale))))
    with contextlib.ExitStack() as stack:
        lab = open_lab(stack, run)
        fill(run, lab)
        store([*(population.namespace(f"lead-{level}", {}) for level in range(DEPTH)),
               *(population.namespace(f"led-{index}", {"dept": "led", "team": "t0000"})
                 for index in range(run.namespaces // 10)),
               cluster_quota({"dept": "led"}, population.ROOMY, "led", sharesFrom="lead-0")])
        before = [start(lab) for _ in range(run.rounds)]
        store(shares)
        after = run.interleave(allot=restart_during_edits,
                               list=lambda: read_list(lab.api.port, "/apis/allot.dev/v1alpha1/quotashares"))
        yield ratio(f"Time to ready with a lead's {len(shares):,} shares ÷ without", "seconds", after["allot"], before)
        yield Row("Seconds that the API server takes to list those shares", each(after["list"], "seconds"))

        (allot,) = stack.enter_context(replicas(lab, 1))
        wait_for("the deepest share to bind", lambda: "the-last" in allot.review(creation_review(pod(
            "led-0", None, {"cpu": 1, "memory": 1}, {"memory": 1}))).get("status", {}).get("message", ""))
        if allot.metric("allot_objects_not_kept_whole"):
            raise RuntimeError("the lead's shares are past a limit, so allot has not kept them all")
        lab.register(allot, timeoutSeconds=30)
        results = run.interleave(quiet=quiet, beside=beside)
        yield stall("that lead's edits", results["beside"], results["quiet"])
        yield Row("Peak MiB with that lead's shares", [memory_mib(allot.process.pid, peak=True)])


GROUPS = {"neighbour-lead": lead}
