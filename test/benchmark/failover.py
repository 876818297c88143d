"""For how long creates pause when the leader fails, with default flags and 100 slow writes in flight."""

import contextlib
import itertools
import signal
import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import Any

from harness.lab import Lab
from harness.load import Load, attempt
from harness.objects import pod
from harness.programs import wait_for

from .labs import open_lab, replicas
from .run import Run, each
from .table import Row

SLOW_WRITES = 100


@dataclass(frozen=True)
class Failover:
    takeover: float  # Seconds until the successor reserves.
    pause: float  # The longest time between two stored creates.


def fail_over(lab: Any, fault: Callable[[Any, Any], contextlib.AbstractContextManager[object]]) -> Failover:
    stored: list[float] = []
    arrived, released = threading.Semaphore(0), threading.Event()

    def create(_: int) -> Any:
        reply = lab.api.create(pod(namespace), retries=0)
        if reply.ok:
            stored.append(time.monotonic())
        return reply

    def hold_slow_writes(request: Any) -> bool:
        if request["name"].startswith("slow-"):
            arrived.release()
            released.wait(25)
        return True

    with contextlib.ExitStack() as stack:
        stack.enter_context(contextlib.redirect_stdout(None))  # A Lab prints its logs as it closes.
        stack.enter_context(lab)
        _, (namespace,) = lab.team({"pods": "1M"}, 1)
        network = lab.proxy()
        leader, successor = stack.enter_context(replicas(lab, 2, kubeconfig=network.kubeconfig))
        lab.register(lab.balancer([leader, successor]), timeoutSeconds=3)
        lab.other_webhook(hold_slow_writes)
        pool = stack.enter_context(ThreadPoolExecutor(SLOW_WRITES))
        stack.callback(released.set)
        for index in range(SLOW_WRITES):
            pool.submit(attempt, lab.api.create, pod(namespace, f"slow-{index}"))
            arrived.acquire(timeout=10)
        with Load(create, clients=8, pause=0.02) as load:
            load.wait_more(50, 201)
            stored[:-1], began = [], time.monotonic()
            with fault(leader, network):
                while not successor.owns_ledger():
                    time.sleep(0.01)
                takeover = time.monotonic() - began
                wait_for("creates to go on", lambda: sum(at > began + takeover for at in stored) > 50)
    return Failover(takeover, max(later - earlier for earlier, later in itertools.pairwise(sorted(stored))))


@contextlib.contextmanager
def killed(leader: Any, _: Any) -> Iterator[None]:
    leader.kill()
    yield


@contextlib.contextmanager
def stopped(leader: Any, _: Any) -> Iterator[None]:
    leader.process.terminate()
    yield


@contextlib.contextmanager
def frozen(leader: Any, _: Any) -> Iterator[None]:
    leader.process.send_signal(signal.SIGSTOP)
    yield
    leader.process.send_signal(signal.SIGCONT)


@contextlib.contextmanager
def cut_off(_: Any, network: Any) -> Iterator[None]:
    with network.hold_requests(""), network.hold_responses(""):
        yield


def failover(run: Run) -> Iterator[Row]:
    with contextlib.ExitStack() as stack:
        plane = open_lab(stack, run).plane
        for fault in [stopped, killed, frozen, cut_off]:
            results = [fail_over(Lab(plane, run.folder), fault) for _ in range(run.rounds)]
            measure = f"Seconds, with the leader {fault.__name__.replace('_', ' ')}"
            yield Row(f"{measure}: until its successor reserves", each(results, "takeover"))
            yield Row(f"{measure}: longest pause in creates", each(results, "pause"))


GROUPS = {"failover": failover}
