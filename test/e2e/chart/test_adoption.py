"""From installed to enforcing: suggestions, who would be refused, Events, and the truth about enforcement."""

import contextlib
import json
import re
import time

import pytest
import yaml

from harness.control_plane import ControlPlane
from harness.lab import Lab
from harness.load import burst
from harness.objects import (claim, cluster_quota, creation_review, manifest, pod, resource_quota, service, unique,
                             workload)
from harness.organisation import install_roles, leader_with_standby, run_allot, run_pods, wait_reason
from harness.programs import wait_for


def relabel(lab, namespace, **labels):
    return lab.api.patch(manifest("v1", "Namespace", namespace), {"metadata": {"labels": labels}})


def events(lab, namespace):
    """Those of allot, as (reason, kind, name)."""
    return {(event["reason"], event["involvedObject"]["kind"], event["involvedObject"]["name"])
            for event in lab.api.list("v1", "Event", namespace) if event["source"].get("component") == "allot"}


def as_deployment(workload):
    """A refusal names a ReplicaSet, and not its Deployment, if the review came before allot's watch had brought it."""
    return re.sub(r"^ReplicaSet/(.*)-\w+$", r"Deployment/\1", workload)


def told_of(lab, reason, *namespaces):
    """The workloads that have an Event with this reason, as Kind/name."""
    return {as_deployment(f"{kind}/{name}") for namespace in namespaces
            for its_reason, kind, name in events(lab, namespace) if its_reason == reason}


def apply(lab, text):
    done = lab.kubectl("apply", "-f", "-", stdin=text)
    assert done.returncode == 0, done.stderr
    for obj in yaml.safe_load_all(text):
        lab.callback(lab.api.delete, obj)
    return done


def status(lab, *words):
    return json.loads(run_allot("status", "--kubeconfig", lab.plane.kubeconfig, "-o", "json", *words).stdout)


def restart_pods(lab, obj):
    marked = {"metadata": {"annotations": {"kubectl.kubernetes.io/restartedAt": unique("time")}}}
    return lab.api.patch(obj, {"spec": {"template": marked}})


def wait_rolled_out(lab, obj):
    def is_done():
        run_pods(lab, obj["metadata"]["namespace"])
        stored = lab.api.get(obj)
        state = stored["status"]
        counts = {state.get(count) for count in ["replicas", "updatedReplicas", "readyReplicas"]}
        return (state.get("observedGeneration"), counts) == (stored["metadata"]["generation"],
                                                             {stored["spec"]["replicas"]})

    wait_for(f"{obj['metadata']['name']} to roll out", is_done)


def test_the_real_controllers_install_and_roll_a_bundle_under_its_suggestion(stock_lab):
    lab = stock_lab
    namespace = lab.namespace()
    size = {"cpu": "330m", "memory": "300Mi"}
    workloads = [workload("Deployment", namespace, "api", 3, size),
                 workload("Deployment", namespace, "worker", 1, {"cpu": "1100m", "memory": "70Mi"}),
                 workload("Deployment", namespace, "bare", 2),
                 workload("StatefulSet", namespace, "db", 2, size, volumeClaimTemplates=[claim(None, "5Gi", "data")])]
    scaler = manifest("autoscaling/v2", "HorizontalPodAutoscaler", "api", namespace, spec={
        "maxReplicas": 5, "scaleTargetRef": {"apiVersion": "apps/v1", "kind": "Deployment", "name": "api"}})
    bundle = lab.folder / "bundle.yaml"
    bundle.write_text(yaml.safe_dump_all([*workloads, scaler, service(namespace, "api", type="NodePort")]))

    suggestion = run_allot("suggest", "--state", bundle, "--headroom", 0).stdout
    assert "Deployment/bare (app)" in suggestion
    run_allot("check", "--fail-on", "warning", bundle, "-", stdin=suggestion, code=0)
    lab.register(lab.allot())
    apply(lab, suggestion)
    quota = resource_quota(namespace, {}, "suggested")
    wait_for("the plugins to know both", lambda: lab.api.get(quota)["status"].get("used") and lab.api.create(
        pod(namespace), dry_run=True).ok)

    assert "Warning" not in apply(lab, bundle.read_text()).stderr
    lab.api.patch(workloads[0], {"spec": {"replicas": 5}}).must()
    for obj in workloads:
        wait_rolled_out(lab, obj)
    before = {each["metadata"]["uid"] for each in lab.api.pods(namespace)}
    for obj in workloads:
        restart_pods(lab, obj).must()
        wait_rolled_out(lab, obj)
    assert len(before) == 10 and before.isdisjoint(each["metadata"]["uid"] for each in lab.api.pods(namespace))

    live = run_allot("suggest", "--kubeconfig", lab.plane.kubeconfig, "-n", namespace, "--headroom", 0).stdout
    assert f"# requests.cpu: 3610m stored + 1100m to roll out Deployment {namespace}/worker = 4710m" in live
    assert "LimitRange" not in live and "requests.cpu: \"5\"" in live and "requests.cpu: \"5\"" in suggestion


@pytest.fixture
def lab_with_named_controllers(kubernetes, tmp_path):
    """Only Kubernetes' own controllers may take a reserve, and those of `stock_lab` write as the administrator."""
    with ControlPlane(plugins=True) as plane, Lab(plane, tmp_path) as lab:
        lab.component("kube-controller-manager", "--use-service-account-credentials",
                      "--controllers=deployment,replicaset,garbagecollector")
        yield lab


def test_from_audit_to_enforce_all_that_is_refused_was_listed(lab_with_named_controllers):
    lab, label, team = lab_with_named_controllers, unique("team"), unique("shop")
    web, jobs = (lab.namespace({label: team}) for _ in range(2))
    size = {"cpu": "500m", "memory": "128Mi"}
    api, bare = workload("Deployment", web, "api", 2, size), workload("Deployment", jobs, "bare", 1)
    lab.create(api, bare)
    kubeconfig = install_roles(lab)
    replicas = lab.install(2, kubeconfig=kubeconfig, mode="audit", log_format="json").replicas
    for obj in api, bare:
        wait_rolled_out(lab, obj)

    # The operator applies the quota, and leaves out the LimitRange that came with it.
    offered, quota = yaml.safe_load_all(
        run_allot("suggest", "--kubeconfig", lab.plane.kubeconfig, "--by", label, "--headroom", 0).stdout)
    assert (offered["kind"], offered["metadata"]["namespace"]) == ("LimitRange", jobs)
    lab.create(quota)
    wait_reason(lab, quota, "AuditMode")
    assert re.search(rf"{team} +2 +False .* audit", lab.kubectl("get", "clusterquota", team).stdout)
    report = status(lab, team)
    assert [each["name"] for each in report["atRisk"]] == ["bare"] and report["blocked"] == []

    # Audit mode refuses nothing, tells the tenant nothing, and remembers through a restart.
    big = lab.create(workload("Deployment", web, "big", 1, {"cpu": 9, "memory": "1Mi"}))
    assert restart_pods(lab, bare).warnings == []
    for obj in big, bare:
        wait_rolled_out(lab, obj)
    for reply in burst(lab.api.create, [pod(jobs, f"lone-{n}") for n in range(6)], clients=6):
        assert reply.ok and reply.warnings == []
        lab.api.delete(reply.body)

    def would_refuse():
        return {(each["namespace"], as_deployment(each["workload"]), each["key"], each["count"])
                for each in lab.api.get(quota)["status"].get("wouldRefuse", [])}

    # With no headroom, all that is left of `pods` is the reserve for rollouts.
    expected = {(web, "Deployment/big", "pods", 1), (jobs, "Deployment/bare", "requests.cpu", 1),
                *((jobs, f"Pod/lone-{n}", "requests.cpu", 1) for n in range(6))}
    with contextlib.suppress(AssertionError):  # The comparison below says more.
        wait_for("the summary", lambda: would_refuse() == expected, 30)
    assert would_refuse() == expected
    wait_for("an Event for the operator", lambda: "Deployment/big" in told_of(lab, "WouldBeRefused", lab.home))
    assert events(lab, web) == events(lab, jobs) == set()
    assert sum(one.metric("allot_refusals_total", name=team, namespace=web, mode="audit") or 0 for one in replicas) == 1
    (line,) = [json.loads(line) for one in replicas for line in one.log_lines(f'"would deny".*"{web}".*"big-.*"key"')]
    assert (line["quota"], line["key"]) == (team, "pods") and line["workload"].startswith("ReplicaSet/big-")

    for one in replicas:
        one.stop()
    assert status(lab, team)["quotas"][0]["enforced"]["stale"]
    for one in replicas:
        one.start().wait_ready()
    leader_with_standby(replicas)
    lab.api.create(pod(jobs, "lone-0")).must()
    wait_for("the count to go on", lambda: (jobs, "Pod/lone-0", "requests.cpu", 2) in would_refuse())
    assert len(would_refuse()) == len(expected)
    lab.api.delete(pod(jobs, "lone-0"))

    # Enforce with nothing fixed.
    lab.api.delete(big).must()
    wait_for("its pod to go", lambda: len(lab.api.pods(web)) == 2)
    report = status(lab, team)
    assert not report["quotas"][0]["enforced"]["stale"]
    listed = {each["name"] for each in report["atRisk"] + report["blocked"]}
    for one in replicas:
        one.stop()
        one.flags = [flag.replace("--mode=audit", "--mode=enforce") for flag in one.flags]
        one.start().wait_ready()
    wait_reason(lab, quota, "AllKeysEnforced")
    restart_pods(lab, api).must()
    wait_rolled_out(lab, api)
    assert "must specify" in " ".join(restart_pods(lab, bare).warnings)
    wait_for("an Event for the tenant", lambda: ("Blocked", "Deployment", "bare") in events(lab, jobs))
    assert told_of(lab, "Blocked", web, jobs) == {"Deployment/bare"} and listed == {"bare"}

    lab.create(offered)
    wait_rolled_out(lab, bare)
    report = status(lab, team)
    assert report["atRisk"] == report["blocked"] == [], json.dumps(report)
    assert would_refuse() == set()


def test_each_reason_for_not_enforced_appears_and_clears(lab):
    labels = {"team": unique("team")}
    member, exempt = lab.namespace(labels), lab.namespace()
    quota = lab.create(cluster_quota(labels, {"pods": 0, "secrets": 1}))
    name = quota["metadata"]["name"]
    allot = lab.allot(counted_resources="configmaps")
    wait_reason(lab, quota, "WebhookMissing")
    configuration = lab.register(allot, exempt={"namespaces": [exempt]})

    def edit(**spec):
        return lab.api.patch(quota, {"spec": spec})

    def cleared():
        assert wait_reason(lab, quota, "AllKeysEnforced")["status"] == "True"
        assert lab.api.create(pod(member), dry_run=True).code == 403

    def shown(reason):
        assert wait_reason(lab, quota, reason)["status"] == "False"
        text = run_allot("status", "--kubeconfig", lab.plane.kubeconfig, name).stdout
        assert f"Enforced: False ({reason})" in text
        return text + lab.kubectl("get", "clusterquota", name).stdout

    # A stored key that cannot bind stays and can be edited round, and cannot be brought back.
    shown("KeysNotEnforced")
    edit(hard={"services": 1}).must()
    edit(hard={"secrets": None}).must()
    assert "Add secrets to" in edit(hard={"secrets": 1}).message
    cleared()

    edit(mode="audit").must()
    assert "Mode: audit" in shown("AuditMode")
    assert lab.api.create(pod(member), dry_run=True).warnings == []
    edit(mode=None).must()
    cleared()

    relabel(lab, member, **{"allot.dev/mode": "warn"}).must()
    assert "Mode: warn" in shown("WarnMode")
    (warning,) = lab.api.create(pod(member, "let-in")).warnings
    assert "exceeded quota" in warning and "nothing was refused" in warning
    wait_for("an Event for the tenant", lambda: ("WouldBeRefused", "Pod", "let-in") in events(lab, member))
    relabel(lab, member, **{"allot.dev/mode": None}).must()
    cleared()

    assert "matches no namespace" in " ".join(edit(namespaceSelector={"matchLabels": {"team": "nobody"}}).warnings)
    shown("NoMembers")
    relabel(lab, exempt, team="nobody").must()
    text = shown("MembersExempt")
    assert f"Exempt: {exempt}" in text and text.rstrip().endswith(exempt)
    edit(namespaceSelector={"matchLabels": labels}).must()
    cleared()

    escape = {"matchExpressions": [{"key": "skip", "operator": "DoesNotExist"}]}
    for selector, check in (escape, lambda: shown("WebhookEdited")), ({}, cleared):
        lab.api.patch(configuration, [{"op": "add", "path": "/webhooks/0/objectSelector", "value": selector}],
                      strategy="json").must()
        check()

    lab.api.delete(configuration).must()
    shown("WebhookMissing")
    allot.stop()
    assert "Enforced: Unknown (Stale)" in run_allot("status", "--kubeconfig", lab.plane.kubeconfig, name).stdout


def test_an_administrator_hears_of_a_misspelt_label(lab):
    namespace = lab.namespace()
    lab.register(lab.allot())
    assert "label allot.dev/mdoe has no effect" in " ".join(relabel(lab, namespace, **{"allot.dev/mdoe": "x"}).warnings)
    assert "Use enforce, warn or audit" in " ".join(relabel(lab, namespace, **{"allot.dev/mode": "on"}).warnings)
    assert relabel(lab, namespace, team="a").warnings == []


@pytest.mark.concurrent
@pytest.mark.parametrize("mode", ["enforce", "warn"])
def test_a_flood_of_refusals_causes_few_writes(lab, mode):
    quota, (namespace,) = lab.team({"pods": 1}, namespaces=1)
    lab.create(pod(namespace))
    proxy = lab.proxy()
    allot = lab.allot(kubeconfig=proxy.kubeconfig, mode=mode)
    wait_for("the tenant to hear that it is full",
             lambda: ("NearlyFull", "AppliedQuota", quota["metadata"]["name"]) in events(lab, namespace))

    def flood(number):
        obj = pod(namespace)
        obj["metadata"]["ownerReferences"] = [{"apiVersion": "batch/v1", "kind": "Job", "name": f"job-{number}",
                                               "uid": unique("uid"), "controller": True}]
        return allot.review(creation_review(obj))["allowed"]

    def writes():
        return sum(request.startswith(("POST", "PATCH", "DELETE")) and (namespace in request or "/status" in request)
                   for request, _ in proxy.answers)

    before, began = writes(), time.monotonic()
    assert set(burst(flood, range(2000), clients=4)) == {mode == "warn"}
    wait_for("an Event", lambda: any(kind == "Job" for _, kind, _ in events(lab, namespace)))
    # A burst of ten Events; then each second one Event, one status and at most one AppliedQuota.
    assert writes() - before <= 12 + 3 * (time.monotonic() - began)
    assert len(lab.api.get(quota)["status"].get("wouldRefuse", [])) <= 100
