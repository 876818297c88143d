"""The CRDs of ClusterQuota and QuotaShare, as the API server validates them."""

import pytest

from harness.objects import cluster_quota, manifest


def expression(key, name, operator, *values):
    return {"matchExpressions": [{key: name, "operator": operator, "values": list(values)}]}


@pytest.mark.parametrize("spec", [
    {"hard": {"cpu": 1.5, "pods": 10, "memory": "1.5Gi", "limits.cpu": "500m", "count/jobs.batch": "1e3"}},
    {"namespaceSelector": {}},
    {"perNamespace": {"pods": "12.5%", "cpu": 0.5}, "sharesFrom": "leads", "mode": "warn",
     "raises": [{"by": {"pods": 2}, "until": "2027-01-08T17:00:00Z", "reason": "paper"}],
     "pools": {"h100": {"nodeSelector": {}, "taints": [{"key": "gpu", "effect": "NoSchedule"}]}}},
    {"namespaceSelector": expression("key", "team", "In", "a", "")},
    {"namespaceSelector": expression("key", "team", "DoesNotExist")},
    {"scopes": ["Terminating", "NotBestEffort"]},
    {"scopeSelector": expression("scopeName", "PriorityClass", "NotIn", "high")},
])
def test_a_valid_spec_is_stored_as_typed(lab, spec):
    quota = cluster_quota({"team": "a"}, {"pods": 1})
    quota["spec"].update(spec)
    assert lab.api.create(quota, dry_run=True).must()["spec"] == quota["spec"]


@pytest.mark.parametrize("spec, cause", [
    ({"hard": {"memory": "2GB"}}, "spec.hard.memory"),
    ({"hard": {"pods": -1}}, "spec.hard.pods"),
    ({"hard": {"pods": "-1"}}, "spec.hard.pods"),
    ({"namespaceSelector": None}, "spec.namespaceSelector: Required"),
    ({"namespaceSelector": {"matchLabels": {"team": "a b"}}}, "matchLabels.team"),
    ({"namespaceSelector": expression("key", "team", "In")}, "In and NotIn need values"),
    ({"namespaceSelector": expression("key", "team", "Exists", "a")}, "Exists and DoesNotExist take none"),
    ({"hard": {"pods": "50%"}}, "spec.hard.pods"),
    ({"raises": [{"by": {"pods": 1}, "until": "Friday"}]}, "until"),
    ({"pools": {"H.100": {"nodeSelector": {}}}}, "a pool's name"),
    ({"mode": "off"}, "Unsupported value"),
    ({"scopes": ["Sometimes"]}, "Unsupported value"),
    ({"scopes": ["BestEffort", "NotBestEffort"]}, "BestEffort and NotBestEffort conflict"),
    ({"scopeSelector": expression("scopeName", "BestEffort", "In", "a")}, "operator other than Exists"),
    ({"scopeSelector": {"matchExpressions": [{"scopeName": name, "operator": "Exists"}
                                             for name in ["Terminating", "NotTerminating"]]}}, "conflict"),
])
def test_an_invalid_spec_is_refused_with_its_cause(lab, spec, cause):
    quota = cluster_quota({"team": "a"}, {"pods": 1})
    quota["spec"].update(spec)
    reply = lab.api.create(quota, dry_run=True)
    assert reply.code == 422 and cause in reply.message


@pytest.mark.parametrize("spec, cause", [
    ({"floor": {"cpu": 1.5}, "parent": {"kind": "QuotaShare", "namespace": "leads", "name": "vision"}}, None),
    ({"floor": {"cpu": "-1"}}, "spec.floor.cpu"),
    ({"parent": None}, "spec.parent: Required"),
    ({"parent": {"kind": "ResourceQuota", "name": "ml"}}, "Unsupported value"),
    ({"parent": {"kind": "ClusterQuota", "namespace": "leads", "name": "ml"}}, "a ClusterQuota has no namespace"),
])
def test_a_share_is_validated(lab, spec, cause):
    share = manifest("allot.dev/v1alpha1", "QuotaShare", None, lab.home,
                     spec={"parent": {"kind": "ClusterQuota", "name": "ml"}, "namespaceSelector": {}, **spec})
    reply = lab.api.create(share, dry_run=True)
    assert (reply.code == 422 and cause in reply.message) if cause else reply.must()["spec"] == share["spec"]
