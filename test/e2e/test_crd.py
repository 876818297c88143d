"""The ClusterQuota CRD, as the API server validates it."""

import pytest

from harness.objects import cluster_quota


def expression(key, name, operator, *values):
    return {"matchExpressions": [{key: name, "operator": operator, "values": list(values)}]}


@pytest.mark.parametrize("spec", [
    {"hard": {"cpu": 1.5, "pods": 10, "memory": "1.5Gi", "limits.cpu": "500m", "count/jobs.batch": "1e3"}},
    {"namespaceSelector": {}},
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
