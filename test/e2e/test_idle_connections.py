"""The API server retries on its idle connections first, and has more of those than it has tries."""

import pytest

from harness.load import burst, codes
from harness.objects import pod
from harness.programs import wait_for

pytestmark = pytest.mark.concurrent

QUICK = {"lease_duration": "2s", "commit_window": "2s", "standby": "off"}


def test_many_idle_connections_to_a_replica_that_is_cut_off_fail_no_write(lab):
    _, (namespace,) = lab.team({"pods": 1000}, namespaces=1)
    proxy = lab.proxy()
    old = lab.allot(kubeconfig=proxy.kubeconfig, **QUICK)
    wait_for("a leader", old.owns_ledger)
    new = lab.allot(**QUICK)
    balancer = lab.balancer([old, new])
    balancer.replicas = [old]
    lab.register(balancer)
    assert codes(burst(lab.api.create, [pod(namespace) for _ in range(80)], clients=40)) == {201: 80}

    with proxy.hold_requests(""), proxy.hold_responses(""):
        wait_for("a takeover", new.owns_ledger)
        balancer.replicas = [new]
        assert codes(lab.api.create(pod(namespace), retries=0) for _ in range(5)) == {201: 5}
        assert old.metric("allot_reviews_total", verdict="sent_elsewhere")
