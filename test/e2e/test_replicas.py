"""Three replicas behind a balancer keep one exact budget, whatever happens to the ledger's owner."""

import signal
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from harness.load import Load, burst, codes
from harness.objects import creation_review, manifest, pod, resource_quota
from harness.programs import wait_for

pytestmark = pytest.mark.concurrent

ROOM = 120
QUICK_FAILOVER = {"lease_duration": "2s", "commit_window": "3s"}


class Fleet:
    """Three namespaces with room for `room` pods, and three replicas, each behind an ApiProxy of its own."""

    def __init__(self, lab, room=ROOM, **options):
        self.lab = lab
        self.quota, self.namespaces = lab.team({"pods": room})
        proxies = [lab.proxy() for _ in range(3)]
        self.proxy_of = {lab.allot(wait=False, kubeconfig=proxy.kubeconfig, **options): proxy for proxy in proxies}
        self.replicas = [replica.wait_ready() for replica in self.proxy_of]
        self.balancer = lab.balancer(self.replicas)
        lab.register(self.balancer, timeoutSeconds=5)
        self.owner()

    def owner(self, besides=None):
        return wait_for("an owner", lambda: next((one for one in self.replicas
                                                  if one is not besides and one.owns_ledger()), None))

    def lease_holder(self):
        lease = self.lab.api.get(manifest("coordination.k8s.io/v1", "Lease", "allot", self.lab.home))
        return lease["spec"].get("holderIdentity")

    def create(self, number, retries=10, name=None):
        return self.lab.api.create(pod(self.namespaces[number % 3], name), retries=retries)

    def burst_with(self, fault):
        """300 creates from 32 clients. One of the clients calls `fault` when half of the room is taken."""
        def create(number):
            if number == ROOM // 2:
                fault()
            return self.create(number)

        return burst(create, range(300))

    def stored(self):
        return len(self.lab.api.pods(*self.namespaces))

    def assert_fills_exactly(self):
        """Calls that were cut off by a fault leave room, which must become usable again."""
        wait_for("the quota to be full", lambda: codes(burst(self.create, range(16))) == {403: 16})
        assert self.stored() == ROOM


class SlowWebhook:
    """Keeps pods whose name starts with "slow" from being stored, until the end of the `with`."""

    def __init__(self, fleet):
        self.fleet, self.waiting, self.released = fleet, [], threading.Event()
        fleet.lab.other_webhook(self.decide)

    def decide(self, request):
        if request["name"].startswith("slow"):
            self.waiting.append(request["name"])
            self.released.wait(25)
        return True

    def __enter__(self):
        """Takes the last 32 places in the quota, with writes that allot has allowed and that are not yet stored."""
        assert codes(burst(self.fleet.create, range(ROOM - 32))) == {201: ROOM - 32}
        owner = self.fleet.owner()
        wait_for("those to settle", lambda: owner.metric("allot_open_reservations") == 0)
        self.background = ThreadPoolExecutor(1)
        self.replies = self.background.submit(burst, lambda n: self.fleet.create(n, name=f"slow-{n}"), range(32))
        wait_for("32 writes to be allowed and delayed",
                 lambda: len(self.waiting) >= 32 and owner.metric("allot_open_reservations") == 32)
        return self

    def __exit__(self, *_):
        self.released.set()
        self.background.shutdown()


def test_300_creates_over_three_namespaces_store_exactly_120(lab):
    fleet = Fleet(lab)

    assert codes(burst(fleet.create, range(300))) == {201: ROOM, 403: 300 - ROOM}

    assert fleet.stored() == ROOM
    assert sum(replica.owns_ledger() for replica in fleet.replicas) == 1
    assert sum(bool(replica.metric("allot_reviews_total", verdict="forwarded")) for replica in fleet.replicas) == 2


@pytest.mark.parametrize("standby", ["off", "on"])
def test_the_owner_is_killed_mid_burst(lab, standby):
    """The followers have seen none of the burst, so the successor must list afresh, or know every write."""
    # The proxies share this process with 32 clients, so a list of every kind can take seconds.
    fleet = Fleet(lab, standby=standby, lease_duration="6s", commit_window="10s")
    owner = fleet.owner()
    for replica, proxy in fleet.proxy_of.items():
        if replica is not owner:
            proxy.silence(proxy.POD_WATCH)

    fleet.burst_with(owner.kill)

    fleet.assert_fills_exactly()


def test_the_owner_is_stopped_past_its_lease_and_resumed(lab):
    """It wakes up with room in its cache and no news from the API server, so only its own clock can stop it."""
    fleet = Fleet(lab, standby="off", **QUICK_FAILOVER)
    owner = fleet.owner()

    fleet.burst_with(lambda: (owner.process.send_signal(signal.SIGSTOP), fleet.proxy_of[owner].silence("")))
    fleet.assert_fills_exactly()

    with fleet.proxy_of[owner].hold_responses(""):
        owner.process.send_signal(signal.SIGCONT)
        woken = owner.call("POST", "/validate", creation_review(pod(fleet.namespaces[0])))
        assert woken.code == 503 or not woken.must()["response"]["allowed"]
        assert 201 not in codes(burst(lambda number: fleet.create(number, retries=0), range(32)))
    fleet.proxy_of[owner].cut()
    fleet.assert_fills_exactly()


def test_the_owners_watch_is_held_back_past_the_commit_window(lab):
    """Silence proves nothing: the reservations must outlive the window."""
    fleet = Fleet(lab, commit_window="2s")
    proxy = fleet.proxy_of[fleet.owner()]

    with proxy.hold_responses(r"/api/v1/pods\?"):
        assert codes(burst(fleet.create, range(ROOM))) == {201: ROOM}
        # Each refusal takes a second, so these last for about three windows.
        assert 201 not in codes(burst(lambda number: fleet.create(number, retries=0), range(300 - ROOM)))

    fleet.assert_fills_exactly()


def test_a_slow_webhook_delays_commits_across_a_failover(lab):
    """No list can show these writes, so the successor must wait out the commit window."""
    fleet = Fleet(lab, lease_duration="2s", commit_window="7s", standby="off")
    owner, holder = fleet.owner(), fleet.lease_holder()

    with SlowWebhook(fleet) as slow:
        owner.kill()
        # The promise holds only for writes that commit within the window.
        latest = time.monotonic() + 5.5
        with Load(lambda number: fleet.create(number, retries=0)):
            wait_for("a successor", lambda: fleet.lease_holder() != holder or time.monotonic() > latest)
            time.sleep(max(0, min(1.5, latest - time.monotonic())))
            slow.released.set()

    assert codes(slow.replies.result())[201] > 0
    fleet.assert_fills_exactly()


def test_open_reservations_pass_to_the_successor_in_a_clean_handover(lab):
    fleet = Fleet(lab, commit_window="40s", shutdown_delay="1s", standby="off")
    owner = fleet.owner()

    with SlowWebhook(fleet) as slow:
        owner.stop()
        assert fleet.owner(besides=owner).metric("allot_open_reservations") == 32
        assert codes(burst(lambda number: fleet.create(number, retries=0), range(8))) == {429: 8}

    assert codes(slow.replies.result()) == {201: 32}
    fleet.assert_fills_exactly()


def test_restarting_every_replica_under_load_fails_no_call_and_pauses_under_2_seconds(lab):
    fleet = Fleet(lab, room=100_000, commit_window="40s", shutdown_delay="1s")
    admitted_at = []

    def probe(number):
        reply = fleet.create(number, retries=0)
        if reply.ok:
            admitted_at.append(time.monotonic())
        return reply

    with Load(fleet.create, pause=0.2) as clients, Load(probe, clients=2, pause=0.1) as probes:
        waiting = list(fleet.replicas)
        while waiting:
            clients.wait_more(10)
            # The owner goes first where it can, for the most handovers.
            replica = max(waiting, key=lambda one: one.owns_ledger())
            waiting.remove(replica)
            replica.stop()
            replica.start().wait_ready()
        probes.wait_more(5, code=201)

    assert [reply for reply in clients.replies if not reply.ok] == []
    assert set(codes(probes.replies)) <= {201, 429}
    pause = max(later - earlier for earlier, later in zip(admitted_at, admitted_at[1:]))
    print(f"longest pause: {pause:.2f} s")
    assert pause < 2


def test_two_api_servers_cause_no_conflict_and_a_pod_costs_one_revision(lab):
    servers = [lab.api, lab.second_api_server()]
    _, (namespace,) = lab.team({"pods": 10_000}, namespaces=1)
    lab.create(resource_quota(namespace, {"pods": 10_000}))
    lab.register(lab.balancer([lab.allot() for _ in range(3)]))

    def revision():
        return int(lab.api.send("GET", "/api/v1/namespaces?limit=1").must()["metadata"]["resourceVersion"])

    before = revision()
    replies = burst(lambda number: servers[number % 2].create(pod(namespace)), range(600))
    per_pod = (revision() - before) / 600

    print(f"revisions per pod: {per_pod:.3f}")
    assert codes(replies) == {201: 600}
    assert per_pod <= 1.05
