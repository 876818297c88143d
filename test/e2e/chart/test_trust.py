"""What allot makes of an API server, a Lease and a network that mislead it."""

import itertools
import json
import os
import subprocess
import time

import pytest

from harness.control_plane import TOKEN
from harness.faults import FaultyProxy
from harness.load import burst, codes
from harness.objects import creation_review, manifest, pod, resource_quota
from harness.programs import allot_binary, wait_for
from harness.reviews import ask

pytestmark = pytest.mark.concurrent

QUICK = {"lease_duration": "2s", "commit_window": "2s", "standby": "off"}
POD_LIST = r"/api/v1/pods\?limit="


def leading(allot):
    wait_for("a leader", allot.owns_ledger)
    return allot


def lease(lab):
    return manifest("coordination.k8s.io/v1", "Lease", "allot", lab.home)


def team(lab, room, stored=0):
    _, (namespace,) = lab.team({"pods": room}, namespaces=1)
    for _ in range(stored):
        lab.create(pod(namespace))
    return namespace


def assert_sends_elsewhere(allot, namespace):
    reply = allot.call("POST", "/validate", creation_review(pod(namespace)))
    assert (reply.code, reply.headers["Retry-After"], reply.headers["Connection"]) == (503, "0", "close")


def test_the_api_servers_connection_leaves_a_leader_that_is_cut_off(lab):
    namespace, proxy = team(lab, 1000), lab.proxy()
    old = leading(lab.allot(kubeconfig=proxy.kubeconfig, **QUICK))
    new = lab.allot(**QUICK)
    lab.register(lab.balancer([old, new]))
    lab.api.create(pod(namespace)).must()
    assert old.metric("allot_reviews_total") and not new.metric("allot_reviews_total")

    with proxy.hold_requests(""), proxy.hold_responses(""):
        leading(new)
        assert codes(lab.api.create(pod(namespace), retries=0) for _ in range(5)) == {201: 5}
        assert_sends_elsewhere(old, namespace)


def test_a_follower_takes_over_though_many_of_its_calls_for_the_lease_fail(lab):
    proxy, calls = FaultyProxy(lab), itertools.count()
    old = leading(lab.allot(**QUICK))
    new = lab.allot(kubeconfig=proxy.kubeconfig, **QUICK)

    with proxy.answering("/leases.*watch=", 500), proxy.answering("GET .*/leases", 500, when=lambda: next(calls) % 2):
        old.kill()
        wait_for("a takeover", lambda: new.metric("allot_takeovers_total", way="slow"), 30)

    assert proxy.faked


def test_a_handover_survives_the_loss_of_the_answer_to_the_write_that_takes_it(lab):
    namespace, proxy = team(lab, 1), FaultyProxy(lab)
    old = leading(lab.allot(commit_window=None, standby="off"))
    new = lab.allot(commit_window=None, kubeconfig=proxy.kubeconfig)
    assert ask(old, namespace) == 200

    proxy.lose_next_answer("PUT .*/leases/allot")
    old.stop()

    assert leading(new).metric("allot_takeovers_total") == new.metric("allot_takeovers_total", way="handover") == 1
    assert proxy.lost
    assert ask(new, namespace) == 429


def test_a_deleted_lease_is_no_first_start(lab):
    namespace = lab.namespace()
    lab.create(resource_quota(namespace, {"pods": 1}))
    allot = leading(lab.allot(commit_window=None))
    assert ask(allot, namespace) == 200
    allot.kill()

    lab.api.delete(lease(lab)).must()
    allot.start().wait_ready()

    allot.wait_log("took the Lease without a handover")
    assert ask(allot, namespace) == 429


def test_a_late_renewal_does_not_bring_back_a_deleted_lease(lab):
    proxy = lab.proxy()
    allot = leading(lab.allot(kubeconfig=proxy.kubeconfig))

    with proxy.hold_requests("PUT .*/leases/allot"):
        wait_for("a renewal", lambda: any(request.startswith("PUT") for request in proxy.waiting))
        lab.api.delete(lease(lab)).must()

    allot.wait_log("lost the Lease, which was deleted")
    assert [code for request, code in proxy.answers if request.startswith("PUT") and code == 201] == []


def test_a_404_from_a_proxy_neither_empties_the_cache_nor_lifts_a_quota(lab):
    namespace, proxy = team(lab, 3, stored=3), FaultyProxy(lab)
    allot = leading(lab.allot(kubeconfig=proxy.kubeconfig, commit_window=None))

    with proxy.answering(r"/(pods|clusterquotas)\?", 404, "404 page not found"):
        proxy.cut()
        answers = set()
        wait_for("three of each", lambda: answers.add(ask(allot, namespace)) or all(
            sum(kind in request for request in proxy.faked) >= 3 for kind in ["/pods?", "/clusterquotas?"]))

    assert answers == {403}


def test_a_404_from_a_proxy_does_not_show_that_a_write_failed(lab):
    namespace, proxy = team(lab, 1), FaultyProxy(lab)
    allot = leading(lab.allot(kubeconfig=proxy.kubeconfig, commit_window="1s"))

    with proxy.answering(r"/pods/unseen$", 404, "404 page not found"):
        assert ask(allot, namespace, "unseen") == 200
        wait_for("a second lookup", lambda: len(proxy.faked) >= 2)
        assert ask(allot, namespace) == 429

    wait_for("the API server's own word", lambda: allot.metric("allot_open_reservations") == 0)


def test_a_follower_with_an_old_cache_forwards_or_sends_reviews_elsewhere(lab):
    full, proxy = team(lab, 1, stored=1), lab.proxy()
    labels = {"team": full}
    late = lab.namespace(labels)
    leader = leading(lab.allot())
    follower = lab.allot(kubeconfig=proxy.kubeconfig)
    wait_for("a standby", lambda: leader.metric("allot_has_standby"))

    with proxy.hold_requests(""), proxy.hold_responses(""):
        lab.api.delete(lab.api.pods(full)[0]).must()
        lab.create(resource_quota(late, {"pods": 0}))
        wait_for("the follower to be unready", lambda: not follower.ready())

        assert (ask(follower, full), ask(follower, late)) == (200, 403)
        leader.kill()
        assert_sends_elsewhere(follower, late)


def test_a_watch_that_keeps_ending_at_once_is_not_trusted(lab):
    namespace, proxy = team(lab, 10), FaultyProxy(lab)
    allot = leading(lab.allot(kubeconfig=proxy.kubeconfig))

    with proxy.answering(proxy.POD_WATCH, 200):
        wait_for("allot to be unready", lambda: not allot.ready())
        assert allot.metric("allot_cache_age_seconds", resource="pods") >= 5
        assert_sends_elsewhere(allot, namespace)

    allot.wait_log("ended the watch at once")
    wait_for("allot to recover", lambda: ask(allot, namespace) == 200)


def test_a_watch_that_waits_in_a_queue_is_not_listed_again(lab):
    proxy = FaultyProxy(lab)
    allot = lab.allot(kubeconfig=proxy.kubeconfig)
    lists = proxy.count(POD_LIST)

    with proxy.hold_requests(proxy.POD_WATCH):
        wait_for("the next watch", lambda: any("/pods?" in request for request in proxy.waiting))
        watches = proxy.count(proxy.POD_WATCH)
        time.sleep(6)

    wait_for("the watch after it", lambda: proxy.count(proxy.POD_WATCH) >= watches + 2)
    assert proxy.count(POD_LIST) == lists
    assert allot.log_lines("silent|cannot watch pods") == []


def test_half_a_surrogate_pair_in_a_stored_object_does_not_break_its_watch(lab):
    key = "gpu.deviceclass.resource.k8s.io/devices"
    quota, (namespace,) = lab.team({key: 5}, namespaces=1)

    def store_claim():
        lab.create(manifest("resource.k8s.io/v1", "ResourceClaim", None, namespace, spec={"devices": {
            "requests": [{"name": "one", "exactly": {"deviceClassName": "gpu"}}],
            "config": [{"opaque": {"driver": "gpu.example.com", "parameters": {"text": "\ud83d"}}}]}}))

    store_claim()
    allot = lab.allot()
    store_claim()

    wait_for("both to count", lambda: allot.metric("allot_quota_used", name=quota["metadata"]["name"]) == 2)


def test_a_log_that_nobody_reads_stops_nothing_and_counts_what_it_drops(lab):
    namespace = team(lab, 0)
    allot = lab.allot()
    allot.stop()
    pipe, log = lab.folder / "pipe", allot.log_file
    os.mkfifo(pipe)
    lab.callback(os.close, os.open(pipe, os.O_RDONLY | os.O_NONBLOCK))
    allot.log_file = pipe
    allot.start()
    allot.log_file = log
    leading(allot.wait_ready())

    assert set(burst(lambda _: ask(allot, namespace), range(2600), clients=2)) == {403}

    assert allot.metric("allot_log_lines_dropped_total") > 0
    renewed = lab.api.get(lease(lab))["spec"]["renewTime"]
    wait_for("a renewal", lambda: lab.api.get(lease(lab))["spec"]["renewTime"] != renewed)


def test_a_token_file_that_cannot_be_read_is_a_warning(lab):
    token, proxy = lab.folder / "token", FaultyProxy(lab)
    token.write_text(TOKEN)
    allot = lab.allot(kubeconfig=lab.plane.write_kubeconfig(proxy.kubeconfig, proxy.port, {"tokenFile": str(token)}))

    token.unlink()

    with proxy.answering("/leases", 401):
        allot.wait_log(f"warn.* keeping the old credentials.*{token}")


def test_a_credential_plugin_that_fails_is_not_believed_where_children_are_reaped_unasked(lab):
    version = "client.authentication.k8s.io/v1"
    credential = json.dumps({"apiVersion": version, "kind": "ExecCredential", "status": {"token": TOKEN}})
    user = {"exec": {"apiVersion": version, "command": "sh", "args": ["-c", 'echo "$0"; exit 3', credential],
                     "interactiveMode": "Never"}}
    kubeconfig = lab.plane.write_kubeconfig(lab.folder / "kubeconfig", user=user)

    result = subprocess.run(["env", "--ignore-signal=CHLD", allot_binary(), "status", "--kubeconfig", kubeconfig],
                            capture_output=True, text=True, timeout=60)

    assert result.returncode == 2
    assert "exit code 3" in result.stderr or "cannot wait for it" in result.stderr


def test_a_list_that_starts_again_forgets_its_first_attempt(lab):
    namespace, proxy = team(lab, 1000), FaultyProxy(lab)
    assert codes(burst(lab.api.create, [pod(namespace, f"pod-{n:03}") for n in range(251)])) == {201: 251}
    first, expiries = pod(namespace, "pod-000"), iter([True])

    def expire_once():
        return next(expiries, False) and lab.api.delete(first).ok

    with proxy.answering(r"/pods\?.*continue=", 410, when=expire_once):
        result = subprocess.run([allot_binary(), "status", "--kubeconfig", proxy.kubeconfig, "-n", namespace],
                                capture_output=True, text=True, timeout=60)

    assert len(proxy.faked) == 1
    assert "250" in result.stdout.split() and "251" not in result.stdout.split(), result
