"""Quota trees on a real control plane: floors under load, three kinds of user, and upgrades."""

import json
import random
import re
from datetime import datetime, timedelta, timezone

import pytest
import yaml

from harness import released
from harness.control_plane import ControlPlane
from harness.lab import Lab
from harness.load import Load, burst, codes
from harness.objects import (claim, cluster_quota, cluster_role, creation_review, manifest, pod, service, unique,
                             workload)
from harness.organisation import (applied_quota, condition, examples, fill, install_roles, kubeconfig_of,
                                  leader_with_standby, quota_share, role_binding, run_allot, wait_reason)
from harness.programs import ROOT, wait_for


def department(lab, hard, teams, **spec):
    """A ClusterQuota with a share for each of `teams`. Returns it, and by team the share and its two namespaces."""
    labels = {"dept": unique("dept")}
    root = lab.create(cluster_quota(labels, hard, sharesFrom=lab.namespace(), **spec))
    shares = {team: lab.create(quota_share(root, team, {"team": team}, **terms)) for team, terms in teams.items()}
    return root, shares, {team: [lab.namespace({**labels, "team": team}) for _ in range(2)] for team in teams}


def relabel(api, namespace, **labels):
    return api.patch(manifest("v1", "Namespace", namespace), {"metadata": {"labels": labels}})


def available(api, namespace, name):
    return (api.get(applied_quota(namespace, name)) or {}).get("status", {}).get("available")


@pytest.mark.concurrent
def test_three_teams_race_through_a_crash_and_the_last_still_gets_its_floor(lab):
    floor = {"floor": {"pods": 20}}
    teams = {"a": floor, "b": {**floor, "hard": {"pods": 30}}, "c": {**floor, "perNamespace": {"pods": 20}},
             "late": floor}
    _, _, namespaces = department(lab, {"pods": 160}, teams)
    racing = [namespace for team in "abc" for namespace in namespaces[team]]
    replicas = [lab.allot(wait=False, commit_window="10s") for _ in range(3)]
    lab.register(lab.balancer([replica.wait_ready() for replica in replicas]))
    leader = leader_with_standby(replicas)

    def create(number):
        if number == 80:
            leader.kill()
        return lab.api.create(pod(racing[number % 6]))

    assert codes(burst(create, range(300), clients=32))[201] > 40
    for namespace in racing:
        fill(lab.api, lambda: pod(namespace))
    count = {team: len(lab.api.pods(*namespaces[team])) for team in "abc"}
    assert sum(count.values()) == 140 and min(count.values()) >= 20 and count["b"] <= 30
    assert max(len(lab.api.pods(namespace)) for namespace in namespaces["c"]) <= 20
    denial = fill(lab.api, lambda: pod(namespaces["a"][0]))
    assert "kept for others: pods=20" in denial.message

    last = namespaces["late"][0]
    assert codes(burst(lambda obj: lab.api.create(obj, retries=0), [pod(last) for _ in range(20)])) == {201: 20}
    fill(lab.api, lambda: pod(last))
    assert len(lab.api.pods(last)) == 20


@pytest.mark.concurrent
def test_the_failed_writes_of_others_do_not_delay_a_floor(lab):
    _, _, namespaces = department(lab, {"pods": 20}, {"noisy": {}, "quiet": {"floor": {"pods": 8}}})
    noisy, quiet = namespaces["noisy"][0], namespaces["quiet"][0]
    lab.register(allot := lab.allot(commit_window="40s"))
    lab.other_webhook(lambda request: request["namespace"] != noisy)

    with Load(lambda _: lab.api.create(pod(noisy), retries=0)):
        allot.wait_log("has no room until other writes settle")
        assert [lab.api.create(pod(quiet), retries=0).code for _ in range(8)] == [201] * 8


def test_the_manuals_example_as_an_administrator_a_lead_and_a_tenant(lab):
    (root,), shares = examples("trees.md")
    lab.component("kube-controller-manager", "--controllers=clusterrole-aggregation,namespace")
    lab.register(allot := lab.allot(kubeconfig=install_roles(lab)))
    lena, tom = lab.api.as_user("lena"), lab.api.as_user("tom")

    # The administrator sets the total.
    lab.namespace(name="ml-admin")
    for name in ["vision-train", "vision-serve", "speech-dev"]:
        lab.namespace({"dept": "ml", "team": name.split("-")[0]}, name)
    other, (foreign,) = lab.team({"requests.cpu": 5}, namespaces=1)
    lab.create(root, role_binding("ml-admin", "allot-lead", "lena"), role_binding("vision-train", "edit", "tom"),
               *(obj for user in ["lena", "tom"] for obj in cluster_role(user, ([""], ["namespaces"],
                                                                                ["create", "patch"]))))
    lab.create({**role_binding(None, "view", "auditor"), "kind": "ClusterRoleBinding"})
    wait_reason(lab, root, "AllKeysEnforced")
    wait_for("the roles to apply", lambda: tom.send("GET", "/apis/allot.dev/v1alpha1/namespaces/vision-train/"
                                                           "appliedquotas/ml").ok)

    # The lead divides it, and can do no more.
    for share in shares:
        assert lena.create(share).ok
        lab.callback(lab.api.delete, share)
        wait_reason(lab, share, "Funded", "FloorFunded")
    vision, speech = shares
    assert lena.patch(root, {"spec": {"hard": {"requests.cpu": 200}}}).code == 403
    assert "leaves the floor of QuotaShare ml-admin/vision short" in lena.patch(
        vision, {"spec": {"floor": {"requests.cpu": 81}}}).message
    grab = quota_share(root, "grab", {}, hard={"pods": 0})
    grab["spec"]["parent"]["name"] = other["metadata"]["name"]
    assert "binds no one" in " ".join(lena.create(grab).warnings)
    wait_reason(lab, grab, "NoParent")
    assert lab.api.create(pod(foreign, requests={"cpu": 1})).ok
    lena.delete(grab).must()

    new = manifest("v1", "Namespace", unique("speech"))
    new["metadata"]["labels"] = {"dept": "ml", "team": "speech"}
    name = new["metadata"]["name"]
    assert "needs the right to update" in tom.create(new).message
    assert lena.create(new).ok and relabel(lena, name, team="vision").ok
    for namespace, labels in [(name, {"dept": None}), (name, {"allot.dev/mode": "audit"}), (foreign, {"dept": "ml"})]:
        assert "needs the right to update clusterquotas" in relabel(lena, namespace, **labels).message

    # The tenant sees what is left, and can change none of it.
    lab.api.create(pod("vision-serve", requests={"cpu": 45})).must()
    wait_for("the AppliedQuota", lambda: available(tom, "vision-train", "ml") == {"requests.cpu": "35"})
    applied = tom.get(applied_quota("vision-train", "ml"))
    assert [(one["name"], one["used"], one["held"]) for one in applied["status"]["nodes"]] == [
        ("vision", {"requests.cpu": "45"}, {"requests.cpu": "45"}),
        ("ml", {"requests.cpu": "45"}, {"requests.cpu": "65"})]
    assert tom.patch(applied, {"status": {"available": {"requests.cpu": "99"}}}).code == 403
    assert tom.patch(vision, {"spec": {"floor": {"requests.cpu": 80}}}).code == 403
    assert [tom.send("GET", f"/apis/allot.dev/v1alpha1/{path}").code
            for path in ["clusterquotas", "namespaces/speech-dev/appliedquotas"]] == [403, 403]
    assert "needs the right to update" in relabel(tom, "vision-train", team=None).message

    manual = (ROOT / "docs" / "trees.md").read_text()
    denial = tom.create(pod("vision-train", requests={"cpu": 40}))
    assert re.sub(r"\d namespaces", "3 namespaces", denial.message.split("request: ")[1]) in manual
    assert "limit for each namespace" in lab.api.create(pod("vision-serve", requests={"cpu": 6})).message
    table = lab.kubectl("-n", "vision-train", "--as", "tom", "get", "appliedquota").stdout
    assert re.search(r"ml +enforce +requests.cpu: 35 ", table), table

    def answers(kubeconfig):
        source = ["--kubeconfig", kubeconfig, "-n", "vision-train"]
        status = json.loads(run_allot("status", *source, "-o", "json").stdout)
        bundle = json.dumps(workload("Deployment", "vision-train", "trainer", 5, {"cpu": 10}))
        report = run_allot("check", *source, "-", stdin=bundle, code=1).stdout
        figures = ["name", "hard", "floor", "used", "held", "available", "perNamespace"]
        return (status["room"], [{key: quota[key] for key in figures} for quota in status["quotas"]],
                [line for line in report.splitlines() if "error:" in line])

    room, _, (error,) = of_tenant = answers(kubeconfig_of(lab, "tom"))
    assert of_tenant == answers(lab.plane.kubeconfig) == answers(kubeconfig_of(lab, "auditor"))

    def seen_by_lead():
        kubeconfig = kubeconfig_of(lab, "lena", "ml-admin")
        report = json.loads(run_allot("status", "--kubeconfig", kubeconfig, "-o", "json").stdout)
        return {quota["name"]: [quota[key].get("requests.cpu") for key in ["floor", "used", "available"]]
                for quota in report["quotas"]}

    wait_for("the lead's view", lambda: seen_by_lead() == {"vision": ["30", "45", "35"], "speech": ["20", "0", "40"]})
    assert room == [{"name": "ml", "available": {"requests.cpu": "35"}}] and "3 of 5 replicas fit" in error
    assert tom.create(pod("vision-train", requests={"cpu": 35})).ok
    wait_for("the tenant's own write to show", lambda: available(tom, "vision-train", "ml") == {"requests.cpu": "0"})
    assert lab.api.create(pod("speech-dev", requests={"cpu": 20})).ok
    wait_for("the metrics", lambda: allot.metric("allot_quota_used", kind="QuotaShare", name="speech") == 20)
    assert allot.metric("allot_quota_floor", name="vision") == 30
    assert allot.metric("allot_namespace_used", namespace="vision-serve", share="ml-admin/vision") == 45
    listed = lab.kubectl("get", "allot", "-A", "-o", "name").stdout.split()
    assert {"clusterquota.allot.dev/ml", "quotashare.allot.dev/speech", "appliedquota.allot.dev/ml"} <= set(listed)

    # An AppliedQuota goes when its namespace leaves, and holds up no deletion.
    relabel(lab.api, "speech-dev", dept=None).must()
    wait_for("the AppliedQuota to go", lambda: available(lab.api, "speech-dev", "ml") is None)
    assert available(lab.api, name, "ml")
    lab.api.delete(new).must()
    wait_for("the namespace to go", lambda: lab.api.get(new) is None)
    assert not allot.log_lines("forbidden")


def test_a_raise_is_told_of_before_it_ends_and_then_evicts_nothing(lab):
    def raises(seconds):
        until = datetime.now(timezone.utc) + timedelta(seconds=seconds)
        return [{"by": {"pods": 2}, "until": until.strftime("%Y-%m-%dT%H:%M:%SZ"), "reason": "paper"}]

    root, shares, namespaces = department(lab, {"pods": 10}, {"a": {"hard": {"pods": 1}, "raises": raises(3600)}})
    namespace = namespaces["a"][0]
    lab.register(allot := lab.allot())
    assert "limited: pods=3" in fill(lab.api, lambda: pod(namespace)).message

    def reasons():
        return {event["reason"] for event in lab.api.list("v1", "Event", namespace)}

    wait_for("an Event for the tenant", lambda: "RaiseEnding" in reasons())
    assert allot.metric("allot_quota_raise_in_use_end_timestamp_seconds", name="a")
    assert "which leaves 1, and 3 is used" in run_allot("status", "--kubeconfig", lab.plane.kubeconfig, "-n",
                                                        namespace).stdout

    lab.api.patch(shares["a"], {"spec": {"raises": raises(2)}}).must()
    wait_for("the raise to end", lambda: {"RaiseEnded", "OverLimit"} <= reasons())
    assert "limited: pods=1" in lab.api.create(pod(namespace)).message
    assert len(lab.api.pods(namespace)) == 3


def test_what_no_webhook_saw_is_safe_and_its_status_says_why(lab):
    root, shares, namespaces = department(lab, {"pods": 10}, {"a": {"floor": {"pods": 7}}, "b": {"floor": {"pods": 7}}})
    home = root["spec"]["sharesFrom"]
    twin = lab.create(quota_share(root, "twin", {"team": "a"}, hard={"pods": 0}))
    loop = quota_share(root, "loop", {}, hard={"pods": 0}, sharesFrom=home)
    loop["spec"]["parent"] = {"kind": "QuotaShare", "name": "loop"}
    stray = quota_share(root, "stray", {}, hard={"pods": 0})
    stray["metadata"]["namespace"] = namespaces["a"][0]
    lab.create(loop, stray)
    lab.register(lab.allot())

    assert "3 of its floor of pods=7" in wait_reason(lab, shares["b"], "FloorShort", "FloorFunded")["message"]
    wait_reason(lab, twin, "Overlap", "SoleSelector")
    assert "cycle" in wait_reason(lab, loop, "NoParent")["message"]
    assert f"sharesFrom {home}" in wait_reason(lab, stray, "NoParent")["message"]
    fill(lab.api, lambda: pod(namespaces["a"][0]))
    assert len(lab.api.pods(*namespaces["a"])) == 7


def test_a_released_cluster_quota_gives_the_released_verdicts(serve, tmp_path, monkeypatch):
    dice = random.Random(18)
    spaces = [manifest("v1", "Namespace", f"ns-{n}") for n in range(6)]
    for n, space in enumerate(spaces):
        space["metadata"]["labels"] = {"team": "ab"[n % 2], "tier": "xwz"[n % 3]}
    quotas = [cluster_quota({"team": "a"}, {"cpu": 20, "requests.cpu": "19500m", "requests.storage": "40Gi"}, "a"),
              cluster_quota({"team": "b"}, {"limits.memory": "24Gi", "requests.nvidia.com/gpu": 4}, "b"),
              cluster_quota({"tier": "x"}, {"pods": 5}, "short", scopes=["Terminating"]),
              cluster_quota({}, {"pods": 70, "services": 9, "persistentvolumeclaims": 12}, "all")]
    (tmp_path / "state.yaml").write_text(yaml.safe_dump_all(spaces + quotas))

    def some_write(name):
        namespace = dice.choice(spaces)["metadata"]["name"]
        limits = dict(dice.sample([("cpu", dice.choice(["250m", 1, 2])), ("memory", "1Gi"), ("nvidia.com/gpu", 1)], 2))
        terms = dice.choice([{}, {"activeDeadlineSeconds": 60}])
        return dice.choice([pod(namespace, name, limits, limits, **terms)] * 4
                           + [service(namespace, name), claim(namespace, "7Gi", name)])

    def verdicts():
        answers = map(serve(state=tmp_path / "state.yaml", shutdown_delay="0s").review, reviews)
        return [(answer["allowed"], answer.get("status")) for answer in answers]

    reviews = [creation_review(some_write(f"n{n}")) for n in range(400)]
    now = verdicts()
    with monkeypatch.context() as patch:
        patch.setenv("ALLOT", released.binary())
        assert now == verdicts()
    refusers = {re.search(r"quota: (\w+)", status["message"])[1] for allowed, status in now if not allowed}
    assert refusers == {"a", "b", "short", "all"}


def test_before_the_new_crds_are_applied_it_enforces_and_says_what_is_missing(kubernetes, tmp_path):
    crd = yaml.safe_load((released.chart() / "crds" / "clusterquotas.yaml").read_text())
    with ControlPlane(crds=[crd]) as plane, Lab(plane, tmp_path) as lab:
        quota, (first, second) = lab.team({"pods": 2, "requests.cpu": "1500m"}, namespaces=2)
        lab.create(pod(first, requests={"cpu": 1}))
        proxy = lab.proxy()
        lab.register(allot := lab.allot(kubeconfig=proxy.kubeconfig, lease_duration="2s"))

        name = quota["metadata"]["name"]
        assert lab.api.create(pod(second, requests={"cpu": 1})).message.endswith(
            f"exceeded quota: {name}, requested: requests.cpu=1, used: requests.cpu=1, limited: requests.cpu=1500m "
            "(a ClusterQuota, shared by 2 namespaces)")
        assert "must specify requests.cpu for: app" in lab.api.create(pod(second)).message
        assert lab.api.create(pod(second, requests={"cpu": "500m"})).ok
        for missing in ["quotashares", "appliedquotas"]:
            allot.wait_log(f"does not serve {missing}.allot.dev")
        assert f"ClusterQuota {name}" in run_allot("status", "--kubeconfig", plane.kubeconfig, "-n", first).stdout

        # The pruned status never equals the one that was sent, which must not make it write for ever.
        def requests(start):
            return sum(request.startswith(start) for request, _ in proxy.answers)

        def is_quiet():
            writes, renewals = requests("PATCH /apis/allot.dev"), requests("PUT /apis/coordination")
            wait_for("time to pass", lambda: requests("PUT /apis/coordination") >= renewals + 5)
            return requests("PATCH /apis/allot.dev") == writes

        wait_reason(lab, quota, "AllKeysEnforced")
        wait_for("the status writes to end", is_quiet)

        assert plane.kubectl("apply", "--server-side", "--force-conflicts", "-f",
                             ROOT / "deploy/chart/crds").returncode == 0
        wait_for("the new CRD", lambda: "sharesFrom" in lab.api.patch(
            quota, {"spec": {"sharesFrom": first, "hard": {"pods": 9}}}).must()["spec"])
        share = quota_share(lab.api.get(quota), "all", {}, hard={"pods": 2})
        wait_for("shares to be served", lambda: lab.api.create(share).ok)
        wait_for("the share's status", lambda: condition(lab, share).get("status") == "True")
        assert "exceeded quota: all" in lab.api.create(pod(first, requests={"cpu": 0})).message
        wait_for("an AppliedQuota", lambda: available(lab.api, first, name) == {"pods": "0", "requests.cpu": "0"})
