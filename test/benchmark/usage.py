"""What it costs to record usage, and to report it."""

import contextlib
import datetime
import json
import os
import time
from collections.abc import Iterator
from typing import Any
from unittest import mock

from harness.load import burst
from harness.objects import manifest
from harness.programs import allot_binary, wait_for

from . import population
from .creates import busy_rounds
from .growth import compare, running
from .labs import open_lab, pod_entries, register, replicas, serving, writes_a_second, writes_of
from .load import turn
from .process import memory_mib
from .run import Run, each
from .table import Row


def store_teams(run: Run, lab: Any) -> None:
    """The large cluster's ClusterQuotas, shares and namespaces, and `run.pods` pods that have started."""
    def start(pod: Any) -> Any:
        del pod["metadata"]["uid"]
        lab.api.create(pod).must()
        return lab.api.patch(pod, {"status": {"phase": "Running", "startTime": population.timestamp()}}, "status")

    objects = list(population.surroundings(run.namespaces))
    for kind in ["Namespace", "ClusterQuota", "QuotaShare"]:
        for reply in burst(lab.api.create, [obj for obj in objects if obj["kind"] == kind], clients=8):
            reply.must()
    for reply in burst(start, population.pods(run.pods, run.namespaces), clients=8):
        reply.must()


def records(run: Run) -> Iterator[Row]:
    """While every ClusterQuota's first record is due, which is when most are written."""
    def resident(binary: str) -> float:
        with mock.patch.dict(os.environ, ALLOT=binary), serving(lab) as allot:
            wait_for("a leader", allot.owns_ledger)
            time.sleep(run.seconds)
            return memory_mib(allot.process.pid)

    made_of = f"{run.namespaces // 10:,} ClusterQuotas"
    with contextlib.ExitStack() as stack:
        lab = open_lab(stack, run)
        entries = pod_entries(lab)  # Later, the allot that plans them would write every record as it stops.
        store_teams(run, lab)
        with replicas(lab, 2) as pair:
            wait_for("the first record", lambda: writes_of(lab, "usagerecords"))
            yield Row("UsageRecord writes a second",
                      [writes_a_second(run, lab, "usagerecords") for _ in range(run.rounds)], made_of)
            register(lab, entries, pair)
            results = busy_rounds(run, lab, f"ns-1{turn(20)}")
            yield Row("etcd revisions for a create meanwhile", each(results, "revisions"), made_of)
        stored = lab.api.list("allot.dev/v1alpha1", "UsageRecord")
        sizes = [len(json.dumps(record, separators=(",", ":"))) for record in stored]
        yield Row("KiB of the largest record", [max(sizes) / 1024], f"{len(sizes):,} records")
        if run.against:
            ours, theirs = resident(allot_binary()), resident(run.against)
            yield Row("Memory of the leader there ÷ the other binary's", [ours / theirs],
                      f"{ours:.0f} ÷ {theirs:.0f} MiB")


def past_records(teams: int, months: list[datetime.date]) -> Iterator[Any]:
    """For each team: each day of the ClusterQuota and its two shares, and the month of its ten namespaces."""
    def row(cells: int, **key: str) -> Any:
        return {**key, "seconds": [str(86_400 * (1 + cell)) for cell in range(cells)], "peaks": ["40"] * cells}

    for month in months:
        days = ((month + datetime.timedelta(31)).replace(day=1) - month).days
        for team in range(teams):
            shares = [f"ns-{team}/{stage}" for stage in ["live", "test"]]
            rows = [made for key in population.ROOMY for made in [
                row(days, resource=key), *(row(days, resource=key, share=share) for share in shares),
                *(row(1, resource=key, share=shares[index % 2], namespace=f"ns-{team + index * teams}")
                  for index in range(10))]]
            yield manifest("allot.dev/v1alpha1", "UsageRecord", f"team-{team}.{month:%Y-%m}", spec={
                "version": 1, "quota": f"team-{team}", "month": f"{month:%Y-%m}", "rows": rows,
                "from": f"{month}T00:00:00Z", "until": f"{month + datetime.timedelta(days)}T00:00:00Z"})


def usage(run: Run) -> Iterator[Row]:
    months = [datetime.date.today().replace(day=1)]
    while len(months) <= 13:
        months.append((months[-1] - datetime.timedelta(1)).replace(day=1))

    def reporting(past: list[datetime.date]) -> Any:
        state = population.as_pages(run.folder / f"records-{len(past)}", past_records(run.namespaces // 10, past))
        return running(run, "usage", "--state", state, "--since", f"{past[-1]:%Y-%m}", "--until", f"{past[0]:%Y-%m}")

    yield from compare(run, f"`allot usage` of {run.namespaces // 10:,} ClusterQuotas over 13 months ÷ one",
                       reporting(months[1:]), reporting(months[1:2]))


GROUPS = {group.__name__: group for group in [records, usage]}
