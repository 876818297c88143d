"""Two replicas with the default Lease lose their leader, under load and with 100 slow writes in flight."""

import contextlib
import signal
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from harness import released
from harness.faults import Link
from harness.load import Load, burst, codes
from harness.objects import creation_review, manifest, pod, service
from harness.programs import allot_binary, wait_for
from harness.reviews import ask, owned

pytestmark = pytest.mark.concurrent

SLOW = 100


class Pair:
    """Replicas behind a balancer, one for each dict of options. `roomy` is a namespace whose quota never fills."""

    def __init__(self, lab, each=({}, {}), **options):
        self.lab, self.waiting, self.released = lab, set(), threading.Event()
        _, (self.roomy,) = lab.team({"pods": "1M"}, namespaces=1)
        self.replicas = [lab.allot(**{"commit_window": None, **options, **own}) for own in each]
        self.balancer = lab.balancer(self.replicas)
        lab.register(self.balancer)
        lab.other_webhook(self._delay)

    def _delay(self, request):
        if request["name"].startswith("slow"):
            self.waiting.add(request["name"])
            self.released.wait(29)
        return True

    def running(self):
        return [replica for replica in self.replicas if replica.process.poll() is None]

    def other(self, replica):
        return self.replicas[1 - self.replicas.index(replica)]

    def leader(self, metric="allot_ledger_owner"):
        return wait_for(metric, lambda: next((one for one in self.running() if one.metric(metric)), None), 90)

    def leader_with_standby(self):
        return self.leader("allot_has_standby")

    def lease(self):
        return self.lab.api.get(manifest("coordination.k8s.io/v1", "Lease", "allot", self.lab.home))

    def load(self, retries=0):
        return Load(lambda _: self.lab.api.create(pod(self.roomy), retries=retries), clients=2, pause=0.1)

    def assert_never_slow(self):
        assert not any(replica.metric("allot_takeovers_total", way="slow") for replica in self.running())

    @contextlib.contextmanager
    def slow_writes(self):
        """Fills a new quota with writes that are allowed and not stored, while other clients contend for their room.

        Yields a namespace of it and those clients. Afterwards the slow writes are stored, and nothing else may be.
        """
        api = self.lab.api
        _, namespaces = self.lab.team({"pods": SLOW, "services": 0}, namespaces=2)
        for replica in self.running():
            for namespace in namespaces:
                wait_for("the quota", lambda: not replica.review(creation_review(service(namespace)))["allowed"])
        self.waiting.clear()
        self.released.clear()

        def contend(number):
            return api.create(owned(pod(namespaces[number % 2])), retries=0)

        with ThreadPoolExecutor(2 * SLOW) as pool, contextlib.ExitStack() as stack:
            stack.callback(self.released.set)
            slow = []

            def add(count):
                for number in range(len(slow), len(slow) + count):
                    slow.append(pool.submit(api.create, pod(namespaces[number % 2], f"slow-{number}")))
                wait_for("writes to be delayed", lambda: len(self.waiting) == len(slow))

            while len(slow) < SLOW:
                add(20)
            # On a busy machine one may have met a pause, and it cannot try again while it is delayed.
            wait_for("a full quota", lambda: ask(self.leader(), namespaces[0], dry_run=True) == 429 or add(1))
            with Load(contend, clients=2) as contenders:
                contenders.wait_more(2, code=429)
                yield namespaces[0], contenders
                contenders.wait_more(4, code=429)
                self.released.set()
                assert codes(write.result() for write in slow)[201] == SLOW
                contenders.wait_more(2, code=403)
        assert 201 not in codes(contenders.replies)
        assert len(api.pods(*namespaces)) == SLOW

    def assert_refills_exactly(self, namespace):
        """After `slow_writes`, no room is lost: five deletes make room for five of twenty creates."""
        api = self.lab.api
        for gone in api.pods(namespace)[:5]:
            api.delete(gone).must()
        replies = []
        wait_for("five creates", lambda: replies.extend(burst(api.create, [pod(namespace) for _ in range(20)]))
                 or codes(replies)[201] >= 5)
        assert api.create(pod(namespace)).code == 403
        assert codes(replies)[201] == 5


def test_the_standby_takes_over_from_a_killed_leader_ten_times_in_a_row(lab):
    pair = Pair(lab)

    with pair.load() as load:
        for _ in range(10):
            pair.leader_with_standby()
            with pair.slow_writes() as (namespace, _):
                leader = pair.leader_with_standby()
                successor = pair.other(leader)
                before = successor.metric("allot_takeovers_total", way="standby")
                leader.kill()
                wait_for("a takeover", lambda: successor.metric("allot_takeovers_total", way="standby") > before)
                load.wait_more(2, code=201)
                pair.assert_never_slow()
            leader.start().wait_ready()

    pair.assert_refills_exactly(namespace)


def test_a_leader_allows_nothing_that_neither_its_standby_nor_the_lease_knows_of(lab):
    proxies = [lab.proxy(), lab.proxy()]
    pair = Pair(lab, [{"kubeconfig": proxy.kubeconfig} for proxy in proxies])
    leader = pair.leader_with_standby()
    standby = pair.other(leader)

    with proxies[pair.replicas.index(leader)].hold_requests("/leases/"):
        standby.process.send_signal(signal.SIGSTOP)
        answer = ask(leader, pair.roomy)
    wait_for("it to go on alone", lambda: ask(leader, pair.roomy) == 200)
    standby.process.send_signal(signal.SIGCONT)

    assert answer in (429, 503)


def test_a_frozen_leader_is_replaced_and_allows_nothing_when_it_wakes(lab):
    """It wakes within its Lease, with room in its cache and no news from the API server."""
    _, (small,) = lab.team({"pods": 1}, namespaces=1)
    proxies = [lab.proxy(), lab.proxy()]
    pair = Pair(lab, [{"kubeconfig": proxy.kubeconfig} for proxy in proxies])

    with pair.load() as load, pair.slow_writes() as (namespace, _):
        frozen = pair.leader_with_standby()
        successor = pair.other(frozen)
        with proxies[pair.replicas.index(frozen)].hold_responses(""):
            frozen.process.send_signal(signal.SIGSTOP)
            wait_for("the successor to give the room away", lambda: ask(successor, small, "first") == 200)
            frozen.process.send_signal(signal.SIGCONT)
            assert {ask(frozen, small) for _ in range(3)} <= {429, 503}
        frozen.wait_log("lost the Lease")
        load.wait_more(4, code=201)

    assert successor.metric("allot_takeovers_total", way="standby") >= 1
    pair.leader_with_standby()
    pair.assert_never_slow()
    pair.assert_refills_exactly(namespace)


def test_a_leader_that_loses_the_api_server_tells_its_standby_to_take_over(lab):
    proxies = [lab.proxy(), lab.proxy()]
    pair = Pair(lab, [{"kubeconfig": proxy.kubeconfig} for proxy in proxies])

    with pair.load() as load, contextlib.ExitStack() as outage, pair.slow_writes():
        cut_off = pair.leader_with_standby()
        proxy = proxies[pair.replicas.index(cut_off)]
        outage.enter_context(proxy.hold_requests(""))
        outage.enter_context(proxy.hold_responses(""))
        wait_for("a successor", pair.other(cut_off).owns_ledger)
        load.wait_more(4, code=201)
        wait_for("the old leader to pass reviews on", lambda: ask(cut_off, pair.roomy) == 200)
        pair.assert_never_slow()


def test_the_link_between_the_two_breaks_while_both_reach_the_api_server(lab):
    links = [lab.closing(Link()), lab.closing(Link())]
    pair = Pair(lab, [{"advertise": link.address} for link in links])
    for link, replica in zip(links, pair.replicas):
        link.target = replica

    with pair.load() as load, pair.slow_writes() as (namespace, _):
        pair.leader_with_standby()
        with links[0].broken(), links[1].broken():
            wait_for("the standby to leave the Lease",
                     lambda: "allot.dev/standby" not in pair.lease()["metadata"]["annotations"])
            # Either may have won the Lease.
            wait_for("the follower to send reviews elsewhere",
                     lambda: ask(pair.other(pair.leader()), pair.roomy) == 503)
            load.wait_more(4, code=201)
            assert codes(lab.api.create(pod(pair.roomy)) for _ in range(10)) == {201: 10}
        pair.leader_with_standby()

    pair.assert_never_slow()
    pair.assert_refills_exactly(namespace)


def test_a_standby_catches_up_in_pieces_over_a_slow_link(lab):
    link = lab.closing(Link())
    pair = Pair(lab, [{"advertise": link.address}])
    leader = link.target = pair.leader()
    assert {ask(leader, pair.roomy) for _ in range(1100)} == {200}

    link.delay = 0.2
    standby = lab.allot(commit_window=None)
    pair.leader_with_standby()
    link.delay = 0
    wait_for("a forwarded review", lambda: ask(standby, pair.roomy) == 200)
    held = leader.metric("allot_open_reservations")
    leader.kill()

    wait_for("a takeover", lambda: standby.metric("allot_takeovers_total", way="standby"))
    assert standby.metric("allot_open_reservations") == held > 1100


def test_a_write_of_the_lease_counts_though_its_answer_never_comes(lab):
    proxy = lab.proxy()
    pair = Pair(lab, [{"kubeconfig": proxy.kubeconfig}], lease_duration="4s")
    leader = pair.leader()

    with proxy.hold_responses("PUT .*/leases/"):
        renewals = set()
        wait_for("more renewals than fit in a term", lambda: renewals.add(pair.lease()["spec"]["renewTime"])
                 or len(renewals) > 6)
        assert ask(leader, pair.roomy) == 200


def test_a_standby_that_was_given_up_takes_the_slow_way(lab):
    """It is frozen while the slow writes are allowed, and wakes to a dead leader with its session still open."""
    pair = Pair(lab, commit_window="12s")
    leader = pair.leader_with_standby()
    standby = pair.other(leader)
    standby.process.send_signal(signal.SIGSTOP)
    pair.replicas = [leader]
    assert ask(leader, pair.roomy) == 200
    assert leader.metric("allot_has_standby") == 0
    wait_for("the balancer to notice", lambda: not pair.balancer.ready[standby])
    pair.balancer.cut()

    with pair.load() as load:
        with pair.slow_writes() as (namespace, _):
            leader.kill()
            standby.process.send_signal(signal.SIGCONT)
            pair.replicas = [standby]
            wait_for("the slow way", lambda: standby.metric("allot_waiting_after_crash"))
            assert ask(standby, pair.roomy) == 429
        load.wait_more(2, code=201)

    assert standby.metric("allot_takeovers_total", way="slow") == 1
    pair.assert_refills_exactly(namespace)


def test_a_leader_hands_over_on_sigterm_before_it_drains(lab):
    pair = Pair(lab, shutdown_delay="1h")

    with pair.load(retries=10) as load, pair.slow_writes() as (_, contenders):
        leader = pair.leader_with_standby()
        leader.process.terminate()
        wait_for("a successor", pair.other(leader).owns_ledger)
        load.wait_more(4)
        assert not leader.ready()
        wait_for("the old leader to pass reviews on", lambda: ask(leader, pair.roomy) == 200)

    assert set(codes(load.replies)) == {201}
    assert set(codes(contenders.replies)) == {429, 403}
    pair.assert_never_slow()
    leader.stop()
    pair.other(leader).kill()


@pytest.mark.parametrize("count", [1, 2])
def test_stopping_every_replica_at_once_leaves_a_lease_that_a_successor_starts_from(lab, count):
    pair = Pair(lab, each=[{}] * count)

    with pair.load() as load, pair.slow_writes() as (namespace, _):
        for replica in pair.replicas:
            replica.process.terminate()
        assert [replica.process.wait(40) for replica in pair.replicas] == [0] * count
        assert not pair.lease()["spec"]["holderIdentity"]
        new = pair.replicas[0].start().wait_ready()
        load.wait_more(2, code=201)
        assert new.metric("allot_takeovers_total") == new.metric("allot_takeovers_total", way="handover") == 1

    pair.assert_refills_exactly(namespace)


def test_after_crash_admit_reserves_at_once_and_says_what_it_risks(lab):
    _, (namespace,) = lab.team({"pods": 2}, namespaces=1)
    lab.create(pod(namespace))
    allot = lab.allot(after_crash="admit", lease_duration="2s", commit_window=None)
    wait_for("a leader", allot.owns_ledger)
    assert "warnings" not in allot.review(creation_review(pod(namespace)))

    allot.kill()
    allot.start().wait_ready()
    wait_for("a leader", allot.owns_ledger)

    response = allot.review(creation_review(pod(namespace)))
    assert response["allowed"] and "--after-crash=admit" in response["warnings"][0]
    assert ask(allot, namespace) == 429, "what it allows itself is still reserved"
    assert allot.metric("allot_admitting_after_crash") == 1
    assert allot.metric("allot_takeovers_total") == allot.metric("allot_takeovers_total", way="admit") == 1
    allot.wait_log("warn.* admits at once by --after-crash=admit")


def test_only_a_replica_may_become_the_standby(lab):
    allot = lab.allot()
    wait_for("a leader", allot.owns_ledger)

    assert allot.call("POST", "/standby", {"from": "127.0.0.1:1_stranger"}).code == 403

    assert allot.metric("allot_has_standby") == 0


def test_a_rolling_upgrade_from_the_last_release_and_back_fails_no_call(lab, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setenv("ALLOT", released.binary())
        pair = Pair(lab, shutdown_delay="1500ms")

    def replace(replica, binary):
        with pair.slow_writes() as (_, contenders):
            replica.stop()
            load.wait_more(4)
        assert set(codes(contenders.replies)) == {429, 403}
        replica.binary = binary
        replica.start().wait_ready()
        wait_for("it to be in the balancer", lambda: pair.balancer.ready[replica])

    with pair.load(retries=10) as load:
        first = pair.leader()
        replace(pair.other(first), allot_binary())
        replace(first, allot_binary())
        leader = pair.leader_with_standby()
        replace(leader, released.binary())
        replace(pair.other(leader), released.binary())

    assert set(codes(load.replies)) == {201}
    assert not any(replica.log_lines("without a handover") for replica in pair.replicas)
