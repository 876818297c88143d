"""What allot says at `kubectl apply` is what the real controllers then do, with the built-in plugins on."""

import json

import pytest

from harness.objects import limit_range, manifest, pod_spec, workload
from harness.programs import wait_for
from harness.tenant import HALF, Tenant


@pytest.fixture
def tenant(stock_lab):
    allot = stock_lab.allot()
    stock_lab.register(allot)
    return lambda hard, labels=None: Tenant(stock_lab, allot, hard, labels)


def test_apply_and_scale_warn_of_the_replicas_that_will_not_start(tenant):
    team = tenant({"requests.cpu": "1"})
    assert team.apply(team.deployment(5)) == [
        "api: 2 of 5 replicas fit: each needs requests.cpu=500m, and quota q has 1 of 1 free. Raise q to 2500m."]
    team.settle(["500m"] * 2, "exceeded quota")

    team.lab.api.patch(team.quota, {"spec": {"hard": {"requests.cpu": "2500m"}}}).must()
    team.settle(["500m"] * 5)
    team.wait_until_cached(2.5)
    assert team.kubectl("scale", "deployment/api", "--replicas=7") == [
        "api: 5 of 7 replicas fit: each needs requests.cpu=500m, and quota q has 2500m of 2500m free, counting what it"
        " holds now. Raise q to 3500m."]
    team.settle(["500m"] * 5, "used: requests.cpu=2500m")
    assert team.kubectl("scale", "deployment/api", "--replicas=6") == []

    assert team.kubectl("patch", "quota/q", "-p", '{"spec": {"hard": {"requests.cpu": "2"}}}') == [
        "api: the pods of this Deployment could no longer be recreated: 4 of 6 replicas fit: each needs"
        " requests.cpu=500m, and quota q has 2 of 2 free, counting what it holds now. Raise q to 3."]


def test_a_strict_namespace_denies_what_could_never_run(tenant):
    team = tenant({"requests.cpu": "1"}, {"allot.dev/workloads": "strict"})
    denied = team.lab.kubectl("apply", "-f", "-", stdin=json.dumps(team.deployment(5)))
    assert denied.returncode == 1
    assert f"denied the request: {team.name}/api: 2 of 5 replicas fit" in denied.stderr
    assert team.lab.api.get(team.deployment(5)) is None

    assert team.apply(team.deployment(1)) == []
    team.settle(["500m"])
    team.wait_until_cached(0.5)
    assert "2 of 9 replicas fit" in team.kubectl("scale", "deployment/api", "--replicas=9")[0]
    assert team.apply(team.deployment(8)) == []


def test_a_rollout_stops_where_the_forecast_says_and_its_fix_works(tenant):
    team = tenant({"requests.cpu": "2250m"})
    assert team.apply(team.deployment(3)) == []
    team.settle(["500m"] * 3)
    team.wait_until_cached(1.5)
    assert team.apply(team.deployment(3, {"cpu": "750m"})) == [
        "api: rollout is stuck at 1 of 3 replicas: it needs requests.cpu=750m more, and quota q has 500m of 2250m free."
        " Set maxUnavailable: 1 or raise q to 2750m."]
    team.settle(["500m", "500m", "750m"], "used: requests.cpu=1750m")

    assert team.apply(team.deployment(3, {"cpu": "750m"}, strategy={"rollingUpdate": {"maxUnavailable": 1}})) == []
    team.settle(["750m"] * 3)


def test_claims_jobs_and_limit_ranges(tenant):
    team = tenant({"requests.storage": "25Gi"})
    data = {"metadata": {"name": "data"},
            "spec": {"accessModes": ["ReadWriteOnce"], "resources": {"requests": {"storage": "10Gi"}}}}
    assert team.apply(workload("StatefulSet", team.name, "db", 3, HALF, volumeClaimTemplates=[data])) == [
        "db: 2 of 3 replicas fit: each needs requests.storage=10Gi, and quota q has 25Gi of 25Gi free."
        " Raise q to 30Gi."]
    team.settle(["500m"] * 2, "exceeded quota")

    team = tenant({"pods": "1"})
    job = manifest("batch/v1", "Job", "work", team.name,
                   spec={"parallelism": 3, "template": {"spec": pod_spec(HALF, restartPolicy="Never")}})
    assert team.apply(job) == [
        "work: 1 of 3 replicas fit: each needs pods=1, and quota q has 1 of 1 free. Pods will wait their turn."
        " Raise q to 3."]
    team.settle(["500m"], "exceeded quota")

    team = tenant({"pods": "9"})
    team.lab.create(limit_range(team.name, {"type": "Container", "default": {"cpu": "200m"}}))
    wait_for("allot to see the LimitRange", lambda: team.lab.api.create(team.deployment(1), dry_run=True).warnings)
    assert team.apply(team.deployment(1)) == [
        "api: 0 of 1 replicas fit: container app requests cpu=500m, above the default limit of 200m that LimitRange"
        " limits gives it. Set limits.cpu."]
    team.settle([], "must be less than or equal to cpu limit")
