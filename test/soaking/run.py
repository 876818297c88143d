"""The course of a soak: each minute has writes, a fault among them, and then an audit."""

import contextlib
import os
import random
import re
import statistics
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from benchmark.process import memory_mib
from harness.allot import Allot
from harness.control_plane import ControlPlane
from harness.lab import Lab
from harness.programs import wait_for

from .faults import COMMIT_WINDOW, ENDING, FAULTS, Fault, Pair
from .recount import Series, totals
from .tenants import TREES, Tenants

SECONDS_PER_BURST = 1.2
BURSTS_PER_EDIT = 8
SPARE_MIB, SPARE_DESCRIPTORS = 2, 10


def reported(replica: Allot) -> Series:
    series: Series = {}
    lines = re.findall(r"^(allot_quota_(?!enforced)\w+|allot_namespace_used)\{(.*)\} (\S+)$",
                       replica.call("GET", "/metrics").must(), re.MULTILINE)
    for metric, text, value in lines:
        labels = dict(re.findall(r'(\w+)="([^"]*)"', text))
        series[metric, labels["namespace"], labels["name"], labels["resource"]] = round(float(value) * 1000)
    return series


def growth(samples: list[float]) -> tuple[float, float]:
    """The medians of the second and the last quarter. The first is left for caches and pools to fill."""
    quarter = max(len(samples) // 4, 1)
    return statistics.median(samples[quarter:2 * quarter] or samples), statistics.median(samples[-quarter:])


class Soak:
    def __init__(self, tenants: Tenants, pair: Pair, dice: random.Random) -> None:
        self.tenants, self.pair, self.dice = tenants, pair, dice
        self.problems: list[str] = []
        self.memory: list[float] = []
        self.descriptors: list[float] = []
        # The promise holds once an edit is a commit window old and every replica has seen it. So only time without a
        # fault counts towards that.
        self.unstable_for = dict.fromkeys(TREES, 0.0)
        self.deck: list[Fault] = []

    def complain(self, problem: str) -> None:
        print(f"{time.strftime('%T')} PROBLEM: {problem}", flush=True)
        self.problems.append(problem)

    def write_until(self, end: float, calm: bool) -> None:
        while (start := time.monotonic()) < end:
            for problem in self.tenants.write_pods({tree for tree, left in self.unstable_for.items() if left <= 0}):
                self.complain(problem)
            time.sleep(max(0, start + SECONDS_PER_BURST - time.monotonic()))
            if calm and all(replica.ready() for replica in self.pair.replicas):
                for tree in TREES:
                    self.unstable_for[tree] -= time.monotonic() - start
            if self.tenants.dice.randrange(BURSTS_PER_EDIT) == 0:
                self.unstable_for.update(dict.fromkeys(self.tenants.edit(), COMMIT_WINDOW))

    def minute(self, end: float) -> str:
        """Returns what happened. Every kind of fault comes once before any comes again."""
        self.deck = self.deck or self.dice.sample(FAULTS, len(FAULTS))
        fault, leader_first = self.deck.pop(), self.dice.random() < 0.75
        self.write_until(time.monotonic() + self.dice.uniform(3, 10), calm=True)
        leader = max(self.pair.replicas, key=lambda replica: bool(replica.owns_ledger()))
        (follower,) = set(self.pair.replicas) - {leader}
        victim = self.pair.younger if fault.__name__ in ENDING else leader if leader_first else follower
        seconds, delay = self.dice.uniform(2, 20), self.dice.uniform(0, 0.03)

        def strike() -> None:
            time.sleep(delay)
            struck.enter_context(fault(self.pair, victim))

        # From another thread, so that it meets the first burst in flight.
        with contextlib.ExitStack() as struck, ThreadPoolExecutor(1) as aside:
            striking = aside.submit(strike)
            self.write_until(time.monotonic() + seconds, calm=False)
            striking.result()
        self.write_until(end - 3, calm=True)
        self.audit()
        return f"{fault.__name__}, {'leader' if victim is leader else 'follower'}, {seconds:.0f} s"

    def differences(self) -> list[str]:
        replicas = self.pair.replicas
        for replica in replicas:
            if replica.process.poll() is not None:
                raise RuntimeError(f"allot exited with {replica.process.returncode}: see {replica.log_file}")
        if not all(replica.ready() for replica in replicas):
            return ["a replica is not ready"]
        found = [f"{metric} sums to {got}" for metric, wanted in
                 {"allot_ledger_owner": 1, "allot_is_standby": 1, "allot_open_reservations": 0}.items()
                 if (got := sum(replica.metric(metric) for replica in replicas)) != wanted]
        usage = self.tenants.usage()
        recount = {key: value for root in self.tenants.trees(time.time()) for key, value in totals(root, usage).items()}
        # Only the leader exports usage.
        for replica in filter(Allot.owns_ledger, replicas):
            seen = reported(replica)
            # A key with no `hard` may be reported too, for its floor or its cap.
            keys = {*recount, *(key for key in seen if key[0] not in ("allot_quota_used", "allot_quota_held") and
                                not key[0].endswith("_seconds"))}
            found += [f"port {replica.port} has {key} at {seen.get(key)}, and the recount {recount.get(key)}"
                      for key in sorted(keys) if seen.get(key) != recount.get(key)]
        return found

    def audit(self) -> None:
        """With no write in flight there must soon be a leader, a standby, no reservation, and the recount's totals."""
        expected = self.tenants.usage()
        self.tenants.read_back()
        if self.tenants.usage() != expected:
            self.complain("the stored pods are not those that the replies showed")
        found = ["no answer"]

        def agrees() -> bool:
            found[:] = self.differences()
            time.sleep(0.5 if found else 0)
            return not found

        try:
            wait_for("the audit", agrees, 4 * COMMIT_WINDOW)
        except AssertionError:
            self.complain("; ".join(found[:5]))
        pid = self.pair.elder.process.pid
        self.memory.append(memory_mib(pid))
        self.descriptors.append(len(os.listdir(f"/proc/{pid}/fd")))

    def conclude(self) -> None:
        counts = self.tenants.counts
        print("Replies:", ", ".join(f"{name}: {counts[name]}" for name in sorted(counts) if name != "checked"))
        print(f"Admitted writes that grew a stable tree, and were checked against its limits: {counts['checked']}")
        if not counts["checked"] or not counts["create 403"]:
            self.complain("the run never both filled a quota and checked a write")
        for name, samples, spare in [("MiB", self.memory, SPARE_MIB),
                                     ("Descriptors", self.descriptors, SPARE_DESCRIPTORS)]:
            early, late = growth(samples)
            print(f"{name} of the replica that ran throughout: {early:.1f} in the second quarter, "
                  f"{late:.1f} in the last")
            if late > early + spare:
                self.complain(f"{name} grew by more than {spare}")


def soak(folder: Path, minutes: int, seed: int, mode: str) -> bool:
    with ControlPlane() as plane, Lab(plane, folder) as lab, ThreadPoolExecutor(8) as clients:
        run = Soak(Tenants(lab, random.Random(f"writes {seed}"), clients), Pair(lab, mode), random.Random(seed))
        run.audit()
        start = time.monotonic()
        for number in range(1, minutes + 1):
            story = run.minute(start + 60 * number)
            print(f"{time.strftime('%T')} minute {number}: {story}; {len(run.tenants.pods)} pods, "
                  f"{run.tenants.counts['checked']} writes checked, {run.memory[-1]:.1f} MiB, "
                  f"{run.descriptors[-1]} descriptors", flush=True)
        run.conclude()
        # Closing a replica prints its log, which is in the folder anyway.
        with contextlib.redirect_stdout(None):
            lab.close()
    print(f"{len(run.problems)} problems." if run.problems else "No problem.")
    return not run.problems
