"""Two replicas, and what can go wrong with them."""

import asyncio
import contextlib
import signal
from typing import Any, Callable, ContextManager, Iterator

from harness.allot import Allot
from harness.lab import Lab
from harness.network import Relay
from harness.objects import manifest

COMMIT_WINDOW = 10


class Link(Relay):  # type: ignore[misc]  # The harness has no annotations.
    """The way by which the other replica reaches one. While it is `down`, nothing passes."""

    def __init__(self) -> None:
        self.target, self.down = 0, False
        super().__init__()

    async def _serve(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        async def delay(_: bytes) -> None:
            while self.down:
                await asyncio.sleep(0.05)

        await self._splice((reader, writer), await asyncio.open_connection("127.0.0.1", self.target), delay, delay)


class Pair:
    """Only `younger` is ever ended, so that a leak in `elder` has the whole run in which to show."""

    def __init__(self, lab: Lab, mode: str) -> None:
        self.lab, self.proxy_of, self.links = lab, {}, []
        for _ in range(2):
            proxy, link = lab.proxy(), lab.closing(Link())
            replica = lab.allot(wait=False, kubeconfig=proxy.kubeconfig, advertise=f"127.0.0.1:{link.port}", mode=mode,
                                commit_window=f"{COMMIT_WINDOW}s", lease_duration="5s", shutdown_delay="1s")
            link.target = replica.port
            self.proxy_of[replica.wait_ready()] = proxy
            self.links.append(link)
        self.younger, self.elder = self.replicas = list(self.proxy_of)
        lab.register(lab.balancer(self.replicas), timeoutSeconds=5)


Fault = Callable[[Pair, Allot], ContextManager[Any]]
FAULTS: list[Fault] = []
ENDING = {"kill", "terminate", "lose_both"}  # These strike the younger replica.


def fault(steps: Callable[[Pair, Allot], Iterator[None]]) -> Fault:
    """Before its `yield` a fault begins, and after it the cause is removed."""
    FAULTS.append(contextlib.contextmanager(steps))
    return FAULTS[-1]


@fault
def kill(pair: Pair, victim: Allot) -> Iterator[None]:
    victim.kill()
    yield
    victim.start()


@fault
def terminate(pair: Pair, victim: Allot) -> Iterator[None]:
    victim.process.terminate()
    yield
    assert (code := victim.process.wait(40)) == 0, f"allot exited with {code} on SIGTERM"
    victim.start()


@fault
def freeze(pair: Pair, victim: Allot) -> Iterator[None]:
    victim.process.send_signal(signal.SIGSTOP)
    yield
    victim.process.send_signal(signal.SIGCONT)


@fault
def lose_both(pair: Pair, victim: Allot) -> Iterator[None]:
    with freeze(pair, pair.elder), kill(pair, victim):
        yield


@fault
def cut_connections(pair: Pair, victim: Allot) -> Iterator[None]:
    for relay in [pair.proxy_of[victim], *pair.links]:
        relay.cut()
    yield


@fault
def silence_watches(pair: Pair, victim: Allot) -> Iterator[None]:
    pair.proxy_of[victim].silence("watch=")
    yield
    pair.proxy_of[victim].cut()


@fault
def delay_pod_watch(pair: Pair, victim: Allot) -> Iterator[None]:
    with pair.proxy_of[victim].hold_responses(r"/api/v1/pods\?"):
        yield


@fault
def delay_lease_writes(pair: Pair, victim: Allot) -> Iterator[None]:
    with pair.proxy_of[victim].hold_requests(r"^(PUT|POST|PATCH) .*/leases"):
        yield


@fault
def lose_api_answers(pair: Pair, victim: Allot) -> Iterator[None]:
    with pair.proxy_of[victim].hold_responses(""):
        yield
        pair.proxy_of[victim].cut()


@fault
def part_replicas(pair: Pair, victim: Allot) -> Iterator[None]:
    for link in pair.links:
        link.down = True
    yield
    for link in pair.links:
        link.down = False


@fault
def delete_lease(pair: Pair, victim: Allot) -> Iterator[None]:
    pair.lab.api.delete(manifest("coordination.k8s.io/v1", "Lease", "allot", pair.lab.home)).must()
    yield
