"""The entries that allot writes for itself, and who may call, with a real API server."""

import json
import time

import pytest

from harness import released
from harness.client import Https
from harness.load import Load, codes
from harness.objects import (claim, cluster_quota, cluster_role, creation_review, manifest, pod, resource_quota,
                             service, unique)
from harness.programs import wait_for
from harness.registered import paths_of


def config_map(namespace, name=None):
    return manifest("v1", "ConfigMap", name, namespace)


def relabel(api, name, labels, subresource=None):
    return api.patch(manifest("v1", "Namespace", name), {"metadata": {"labels": labels}}, subresource)


def labels_of(quota):
    return quota["spec"]["namespaceSelector"]["matchLabels"]


def kill(allot):
    for replica in allot.replicas:
        replica.kill()


def tried(lab, *objects):
    return [lab.api.create(obj, dry_run=True, retries=0).code for obj in objects]


def reason(lab, quota):
    conditions = lab.api.get(quota).get("status", {}).get("conditions", [])
    return next((one["reason"] for one in conditions if one["type"] == "Enforced"), None)


def test_only_what_an_enforcing_quota_can_refuse_waits_for_allot(lab):
    allot = lab.install()
    assert {entry["failurePolicy"] for entry in allot.entries()} == {"Ignore"}

    counting, (member,) = lab.team({"pods": 5, "configmaps": 1, "services": 5, "count/serviceaccounts": 0}, 1)
    plain, (other,) = lab.team({"pods": 5}, 1)
    audited = lab.namespace({**labels_of(counting), "allot.dev/mode": "audit"})
    soft = lab.namespace({"department": "soft"})
    lab.create(cluster_quota({"department": "soft"}, {"pods": 0}, mode="audit"))
    free, alone = lab.namespace(), lab.namespace()
    allot.wait_enforced(plain)
    assert [lab.api.create(config_map(member)).code for _ in range(2)] == [201, 403]
    held = [pod(member), service(member)]
    for obj in held:
        obj["metadata"]["finalizers"] = ["example.com/hold"]
        lab.api.create(obj).must()
    kill(allot)

    late = lab.namespace(labels_of(counting))
    assert tried(lab, pod(member), pod(other), pod(late), config_map(member), service(member)) == [500] * 5
    assert tried(lab, pod(free), pod(alone), pod(audited), pod(soft), pod(lab.home), config_map(other),
                 config_map(audited), service(other), claim(member, "1Gi")) == [201] * 9
    assert lab.api.patch(held[0], {"spec": {"activeDeadlineSeconds": 60}}).code == 500
    assert lab.api.patch(held[1], {"spec": {"type": "NodePort"}}).code == 500
    for obj in held:
        lab.api.patch(obj, {"metadata": {"finalizers": None, "labels": {"a": "b"}}}).must()

    # No pod starts without these two.
    for controller, obj in (("root-ca-cert-publisher", config_map(late, "kube-root-ca.crt")),
                            ("service-account-controller", manifest("v1", "ServiceAccount", "default", late))):
        assert tried(lab, obj) == [500]
        lab.api.as_user(f"system:serviceaccount:kube-system:{controller}").create(obj).must()


def test_in_an_audit_installation_a_namespace_that_is_labelled_enforce_fails_closed(lab):
    quota, (audited, strict) = lab.team({"pods": 0}, 2)
    relabel(lab.api, strict, {"allot.dev/mode": "enforce"}).must()
    lab.create(*cluster_role("tenant", ([""], ["namespaces"], ["*"])))
    allot = lab.install(mode="audit")
    assert tried(lab, pod(audited), pod(strict)) == [201, 403]
    assert allot.replicas[0].metric("allot_reviews_total", verdict="audited") == 1
    kill(allot)
    assert tried(lab, pod(audited), pod(strict)) == [201, 500]
    tenant = lab.api.as_user("tenant")
    assert relabel(tenant, strict, {"allot.dev/mode": None}).code == 500
    assert relabel(tenant, audited, {"team": None}).ok


def test_an_explicit_failure_policy_wins_and_the_condition_says_so(lab):
    quota, (member,) = lab.team({"pods": 0}, 1)
    allot = lab.install(failure_policy="Ignore")
    wait_for("the condition", lambda: reason(lab, quota) == "FailsOpen")
    (replica,) = allot.replicas
    wait_for("the metric", lambda: replica.metric("allot_quotas_not_enforced", reason="FailsOpen") == 1)
    assert replica.metric("allot_quota_enforced", name=quota["metadata"]["name"]) == 0
    assert tried(lab, pod(member)) == [403]
    kill(allot)
    assert tried(lab, pod(member)) == [201]


def test_where_allot_stands_in_for_the_plugin_its_kinds_fail_closed_everywhere(lab):
    limited, free = lab.namespace(), lab.namespace()
    lab.create(resource_quota(limited, {"configmaps": 0}), resource_quota(lab.home, {"pods": 5}))
    allot = lab.install()
    assert tried(lab, config_map(limited), config_map(free)) == [403, 201]
    kill(allot)
    assert tried(lab, config_map(limited), config_map(free), pod(free)) == [500, 500, 201]


def test_a_tenants_relabelling_and_a_leads_shares_fail_closed_and_an_administrator_never_waits(lab):
    labels = {"team": unique("team")}
    member = lab.namespace({**labels, "group": "a"})
    quota = lab.create(cluster_quota(labels, {"pods": 5}, sharesFrom=lab.home))

    def share(name):
        return manifest("allot.dev/v1alpha1", "QuotaShare", name, lab.home, spec={
            "parent": {"kind": "ClusterQuota", "name": quota["metadata"]["name"]},
            "namespaceSelector": {"matchLabels": {"group": name}}, "hard": {"pods": 1}})

    lab.create(share("a"), *cluster_role("tenant", ([""], ["namespaces", "namespaces/status"], ["*"])))
    tenant, allot = lab.api.as_user("tenant"), lab.install()
    guarded = [{"team": None}, {"team": "other"}, {"group": "b"}, {"allot.dev/mode": "audit"}]
    joining = manifest("v1", "Namespace", None)
    joining["metadata"]["labels"] = labels
    for refusal in 403, 500:
        assert [relabel(tenant, member, change).code for change in guarded] == [refusal] * 4
        assert relabel(tenant, member, {"team": None}, "status").code == refusal
        assert tenant.create(joining, dry_run=True).code == refusal
        assert relabel(tenant, member, {"colour": unique("blue")}).ok
        assert tenant.create(manifest("v1", "Namespace", None), dry_run=True).ok
        kill(allot)

    assert tried(lab, share("b")) == [500]
    assert lab.api.patch(share("a"), {"spec": {"hard": {"pods": 2}}}).code == 500
    lab.api.patch(share("a"), {"metadata": {"labels": {"a": "b"}}}).must()
    lab.api.patch(quota, {"spec": {"hard": {"pods": 6}}}).must()
    relabel(lab.api, member, {"team": None}).must()


def register(lab, how):
    """One replica, with its own entries or with the chart's fixed ones."""
    if how == "itself":
        return lab.install().replicas[0]
    replica = lab.allot()
    lab.register(replica)
    return replica


def labelled(obj, labels):
    obj["metadata"]["labels"] = labels
    return obj


@pytest.mark.parametrize("how", ["itself", "by hand"])
def test_a_change_of_a_pods_labels_is_judged_if_a_quota_reads_them(lab, how):
    team = {"team": unique("team")}
    member = lab.namespace(team)
    lab.create(cluster_quota(team, {"pods": 9}, perLabel=[{"pod": "a.io/user", "hard": {"pods": 1}}]),
               cluster_quota(team, {"pods": 0}, podSelector={"matchLabels": {"kind": "notebook"}}))
    lab.create(labelled(pod(member), {"a.io/user": "ann"}))
    bobs, bare = lab.create(labelled(pod(member), {"a.io/user": "bob"})), lab.create(pod(member))
    replica = register(lab, how)

    def change(obj, **metadata):
        return lab.api.patch(obj, {"metadata": metadata}).code

    too_large_to_read = {f"padding-{n}": "x" * 60 for n in range(60)}
    moves = [{"a.io/user": "ann"}, {"a.io/user": None}, {"kind": "notebook"}, too_large_to_read]
    assert [change(bobs, labels=labels) for labels in moves] == [403] * 4
    assert change(bobs, annotations={"allot.dev/group-size": "8"}) == 403
    assert change(bobs, labels={"a.io/user": "cy"}) == 200
    replica.kill()
    assert [change(bobs, labels=labels) for labels in moves] == [500] * 4
    assert change(bobs, annotations={"allot.dev/group-size": "8"}) == 500
    assert change(bobs, annotations={"note": "any"}) == 200
    blue = {"colour": "blue"}
    assert [change(obj, labels=blue) for obj in (bobs, bare)] == [200 if how == "itself" else 500] * 2
    assert change(bare, labels=None) == 200


@pytest.mark.parametrize("how", ["itself", "by hand"])
def test_namespaces_are_counted_for_anyone_and_the_label_of_a_cap_is_guarded(lab, how):
    team = {"team": unique("team")}
    member, outsider = lab.namespace({**team, "owner": "ann"}), lab.namespace()
    quota = cluster_quota(team, {"count/namespaces": 1}, perLabel=[{"namespace": "owner", "hard": {"pods": 1}}])
    lab.create(quota, *cluster_role("tenant", ([""], ["namespaces"], ["*"])))
    replica, tenant = register(lab, how), lab.api.as_user("tenant")
    wait_for("the condition", lambda: reason(lab, quota) == "AllKeysEnforced")
    joining = labelled(manifest("v1", "Namespace", None), team)
    assert tried(lab, joining) == [403] and relabel(lab.api, outsider, team).code == 403
    assert "caps usage" in relabel(tenant, member, {"owner": "bob"}).message
    replica.kill()
    assert relabel(tenant, member, {"owner": "bob"}).code == 500
    assert tried(lab, joining, manifest("v1", "Namespace", None)) == [500 if how == "itself" else 201, 201]
    relabel(lab.api, member, {"team": None}).must()


def test_the_kinds_that_a_unit_weighs_are_sent(lab):
    team = {"team": unique("team")}
    member = lab.namespace(team)
    quota = lab.create(cluster_quota(team, {"unit.allot.dev/credits": 3}, units={"credits": [
        {"key": "configmaps", "weight": 2}, {"key": "services", "weight": 2}]}))
    allot = lab.install()
    allot.wait_enforced(quota)
    assert [lab.api.create(make(member)).code for make in (config_map, config_map, service)] == [201, 403, 403]
    kill(allot)
    assert tried(lab, config_map(member), service(member), pod(member)) == [500, 500, 201]


@pytest.mark.parametrize("how", ["itself", "by hand"])
def test_under_a_budget_of_hours_only_what_may_commit_more_waits_for_allot(lab, how):
    team = {"team": unique("team")}
    member = lab.namespace(team)
    quota = lab.create(cluster_quota(team, {"pods": 9}, hours={"hard": {"pods": 100}, "withoutDeadline": "Meter"}))
    # A pod with no node gets no grace at all.
    timed = lab.create(pod(member, nodeName="node", activeDeadlineSeconds=600, terminationGracePeriodSeconds=20))
    endless = lab.create(pod(member, nodeName="node"))
    replica = register(lab, how)
    wait_for("the condition", lambda: reason(lab, quota) == "AllKeysEnforced")

    def delete(obj, **options):
        path = f"/api/v1/namespaces/{member}/pods/{obj['metadata']['name']}"
        return lab.api.send("DELETE", path, {"dryRun": ["All"], **options}).code

    def evict(**options):
        eviction = manifest("policy/v1", "Eviction", timed["metadata"]["name"], member,
                            deleteOptions={"dryRun": ["All"], **options})
        path = f"/api/v1/namespaces/{member}/pods/{timed['metadata']['name']}/eviction"
        return lab.api.send("POST", path, eviction).code

    assert [delete(timed, gracePeriodSeconds=21), evict(gracePeriodSeconds=21)] == [403, 403]
    assert evict(gracePeriodSeconds=20) == 201
    replica.kill()
    assert [delete(timed, gracePeriodSeconds=grace) for grace in (21, 20, 0)] == [500, 200, 200]
    assert [delete(timed), delete(endless, gracePeriodSeconds=3600)] == [200, 200]
    assert lab.api.send("DELETE", f"/api/v1/namespaces/{member}/pods?dryRun=All&gracePeriodSeconds=21").code == 500
    assert [evict(gracePeriodSeconds=21), evict(gracePeriodSeconds=0), evict()] == [500, 201, 201]
    assert [lab.api.patch(obj, {"spec": {"activeDeadlineSeconds": 60}}).code for obj in (endless, timed)] == [500, 200]


def test_the_released_version_admits_the_writes_that_only_this_ones_entries_send(lab, monkeypatch):
    """It gets them between the steps of an upgrade."""
    quota, (member,) = lab.team({"pods": 2}, 1)
    first, second = (lab.create(pod(member, name, nodeName="node", activeDeadlineSeconds=600)) for name in "ab")
    monkeypatch.setenv("ALLOT", released.binary())
    lab.register(lab.allot())
    assert tried(lab, pod(member)) == [403]
    lab.api.patch(first, {"metadata": {"labels": {"a": "b"}}}).must()
    lab.api.patch(second, {"metadata": {"annotations": {"allot.dev/group-size": "2"}}}).must()
    pods, longer = f"/api/v1/namespaces/{member}/pods", {"gracePeriodSeconds": 60}
    lab.api.send("DELETE", f"{pods}/a", longer).must()
    lab.api.send("POST", f"{pods}/b/eviction", manifest("policy/v1", "Eviction", "b", deleteOptions=longer)).must()
    lab.namespace(labels_of(quota))


def test_a_stranger_can_neither_post_a_review_nor_read_usage(lab):
    quota, (member,) = lab.team({"pods": 1}, 1)
    allot = lab.install(2)
    leader, secret = allot.leader(), allot.path().removeprefix("/validate/")
    for replica in allot.replicas:
        for path in "/validate", "/validate/", "/validate/" + "0" * len(secret), f"/validate/{secret}/":
            assert replica.stranger.call("POST", path, creation_review(pod(member))).code == 403
        assert replica.metric("allot_callers_refused_total") == 4
        assert len(replica.log_lines(r"refused a review from 127\.0\.0\.1")) == 1
    # The answer comes though the body never does.
    assert Https(leader.port, {"Content-Length": "1000000"}).call("POST", "/validate", timeout=5).code == 403
    assert [lab.api.create(pod(member)).code for _ in range(2)] == [201, 403]

    def scrape(replica, token):
        return Https(replica.port, {"Authorization": f"Bearer {token}"} if token else {}).call("GET", "/metrics").must()

    lab.create(*(manifest("v1", "ServiceAccount", name, lab.home) for name in ("tenant", "scraper")))
    role, binding = cluster_role(f"system:serviceaccount:{lab.home}:scraper")
    lab.create({**role, "rules": [{"nonResourceURLs": ["/metrics"], "verbs": ["get"]}]}, binding)
    for replica in allot.replicas:
        for token in None, "made-up", lab.token("tenant"):
            text = scrape(replica, token)
            assert "allot_usage_withheld 1" in text and "allot_reviews_total" in text
            assert member not in text and quota["metadata"]["name"] not in text
    token = lab.token("scraper")
    wait_for("the usage", lambda: member in scrape(leader, token))
    assert sum(one.metric("allot_namespace_used", namespace=member) or 0 for one in allot.replicas) == 1
    assert not any(secret in one.log + scrape(one, token) for one in allot.replicas)


@pytest.mark.concurrent
def test_the_secret_changes_under_load_with_two_api_servers_and_no_create_fails(lab):
    _, (member,) = lab.team({"pods": 100000}, 1)
    servers = [lab.api, lab.second_api_server()]
    allot = lab.install(2, secret_lifetime="2s")
    first, paths = allot.path(), set()
    with Load(lambda turn: servers[turn % 2].create(pod(member)), clients=4) as load:
        wait_for("five secrets", lambda: paths.add(allot.path()) or len(paths) >= 5)
        allot.leader().stop()
        before = allot.path()
        wait_for("the successor's secret", lambda: allot.path() != before)
        load.wait_more(20)
    assert codes(load.replies).keys() == {201}, [reply for reply in load.replies if not reply.ok]
    survivor = allot.leader()
    wait_for("the first secret to end", lambda: survivor.stranger.call("POST", first, b"").code == 403)


def test_edits_are_undone_and_a_deleted_configuration_stays_deleted(lab):
    quota, (member,) = lab.team({"pods": 0}, 1)
    allot = lab.install()
    (replica,) = allot.replicas
    allot.wait_enforced(quota)
    written = allot.configuration()
    time.sleep(2.5)
    assert allot.configuration() == written, "it writes only on change"

    escape = {"matchExpressions": [{"key": "skip", "operator": "DoesNotExist"}]}
    lab.api.patch(written, [{"op": "add", "path": "/webhooks/1/objectSelector", "value": escape},
                            {"op": "remove", "path": "/webhooks/0"}], strategy="json").must()
    wait_for("the entries to return", lambda: allot.entries() == written["webhooks"])

    allot.switch_off()
    lab.api.patch(quota, {"spec": {"hard": {"services": 0}}}).must()
    wait_for("the condition", lambda: reason(lab, quota) == "WebhookMissing")
    assert replica.metric("allot_webhook_registered") == 0
    replica.stop()
    replica.start().wait_ready()
    allot.leader()
    time.sleep(1)
    assert allot.configuration() is None and tried(lab, pod(member)) == [201]

    lab.api.create(manifest(written["apiVersion"], written["kind"], "allot")).must()
    allot.wait_enforced(quota)
    assert tried(lab, pod(member), service(member)) == [403, 403]
    assert paths_of(allot.configuration()) != paths_of(written)

    lab.api.delete(quota).must()
    wait_for("the entries to narrow", lambda: {entry["failurePolicy"] for entry in allot.entries()} == {"Ignore"})


def test_a_selector_that_no_namespace_can_match_does_not_spoil_the_entries(lab):
    for labels in {"a b": "x"}, {'"]) || true || (["': "x"}:
        lab.create(cluster_quota(labels, {"pods": 0, "count/*": 0}))
    quota, (member,) = lab.team({"pods": 0}, 1)
    lab.install().wait_enforced(quota)
    assert tried(lab, pod(member), pod(lab.namespace())) == [403, 201]


def test_a_review_that_is_too_deep_to_read_is_denied_though_its_entry_fails_open(lab):
    strict, audited = lab.namespace(), lab.namespace({"allot.dev/mode": "audit"})
    lab.install()
    binding = {"apiVersion": "v1", "kind": "Binding", "target": {"name": "node"}, "metadata": {
        "name": "p", "managedFields": [{"manager": "m", "operation": "Update", "apiVersion": "v1",
                                        "fieldsType": "FieldsV1", "fieldsV1": "DEEP"}]}}
    body = json.dumps(binding).replace('"DEEP"', '{"f:a":' * 1100 + "{}" + "}" * 1100).encode()

    def bind(namespace):
        lab.create(pod(namespace, "p"))
        return lab.api.call("POST", f"/api/v1/namespaces/{namespace}/bindings", body)

    refused = bind(strict)
    assert refused.code == 400 and "allot cannot read this review" in refused.message
    assert bind(audited).ok
