"""The API server retries on its idle connections first, and has more of those than it has tries."""

import contextlib
import http.client
import json

import pytest

from harness.client import UNVERIFIED
from harness.objects import creation_review, pod
from harness.programs import wait_for

pytestmark = pytest.mark.concurrent

QUICK = {"lease_duration": "2s", "commit_window": "2s", "standby": "off"}


def status_of_review(connection, namespace):
    connection.request("POST", "/validate", json.dumps(creation_review(pod(namespace))))
    with connection.getresponse() as response:
        response.read()
        return response.status


def test_a_replica_that_sends_a_review_elsewhere_ends_its_idle_connections(lab):
    _, (namespace,) = lab.team({"pods": 1000}, namespaces=1)
    proxy = lab.proxy()
    old = lab.allot(kubeconfig=proxy.kubeconfig, **QUICK)
    wait_for("a leader", old.owns_ledger)
    new = lab.allot(**QUICK)
    with contextlib.ExitStack() as stack:
        used, *idle = [stack.enter_context(contextlib.closing(
            http.client.HTTPSConnection(old.host, old.port, timeout=30, context=UNVERIFIED))) for _ in range(25)]
        assert {status_of_review(connection, namespace) for connection in [used, *idle]} == {200}

        with proxy.hold_requests(""), proxy.hold_responses(""):
            wait_for("a takeover", new.owns_ledger)
            assert status_of_review(used, namespace) == 503
            assert {connection.sock.recv(1) for connection in idle} == {b""}
