"""`allot convert`, and how `check` and `status` read other tools' quotas.

No other tool runs here. Each expected verdict is model-labelled, from that tool's documentation and source.
"""

import json

import pytest
import yaml

from harness.checking import as_stream, check_report, run_allot
from harness.objects import cluster_role, manifest, pod, resource_quota, service, unique
from harness.programs import wait_for

CAPSULE = "capsule.clastix.io/v1beta2"
HNC = "hnc.x-k8s.io/v1alpha2"
OPENSHIFT = "quota.openshift.io/v1"
PROJECT = "field.cattle.io/projectId"
TENANT = "capsule.clastix.io/tenant"


def namespace(name, labels=None, annotations=None):
    made = manifest("v1", "Namespace", name)
    made["metadata"].update(labels=labels or {}, annotations=annotations or {})
    return made


def cpu(ns, amount, **spec):
    return pod(ns, None, {"cpu": amount}, **spec)


def openshift(selector, hard, name="shop", **quota):
    return manifest(OPENSHIFT, "ClusterResourceQuota", name,
                    spec={"selector": selector, "quota": {"hard": hard, **quota}})


def hierarchical(ns, hard):
    return manifest(HNC, "HierarchicalResourceQuota", "total", ns, spec={"hard": hard})


def below(name, *ancestors):
    return namespace(name, {f"{up}.tree.hnc.x-k8s.io/depth": str(depth) for depth, up in enumerate([name, *ancestors])})


def tenant(**spec):
    return manifest(CAPSULE, "Tenant", "oil", spec=spec)


def pool(**spec):
    return manifest(CAPSULE, "ResourcePool", "pool", spec={
        "selectors": [{"matchLabels": {"team": "shop"}}], "quota": {"hard": {"requests.cpu": "4"}}, **spec})


def pool_claim(ns, amount, second):
    made = manifest(CAPSULE, "ResourcePoolClaim", f"claim-{second}", ns,
                    spec={"pool": "pool", "claim": {"requests.cpu": amount}})
    made["metadata"]["creationTimestamp"] = f"2026-01-01T00:00:{second:02}Z"
    return made


def labelled(obj, **labels):
    return {**obj, "metadata": {**obj["metadata"], "labels": labels}}


def project(**spec):
    return manifest("management.cattle.io/v3", "Project", "p-abc", "c-1", spec={
        "clusterName": "c-1", "displayName": "Shop", "resourceQuota": {"limit": {"requestsCpu": "5000m"}},
        "namespaceDefaultResourceQuota": {"limit": {"requestsCpu": "1000m"}}, **spec})


def in_project(name, **limit):
    return namespace(name, {PROJECT: "p-abc"},
                     {PROJECT: "c-1:p-abc", "field.cattle.io/resourceQuota": json.dumps({"limit": limit})})


SHOP = [namespace("a", {"team": "shop"}, {"openshift.io/requester": "kube:ann"}), namespace("b", {"team": "shop"}),
        namespace("c", {"team": "blog"}, {"openshift.io/requester": "kube:ann"}), namespace("d", {"tier": "gold"})]
OIL = [namespace("a", {TENANT: "oil"}), namespace("b", {TENANT: "oil", "env": "dev"}), namespace("c", {TENANT: "gas"})]
BY_TEAM = {"labels": {"matchLabels": {"team": "shop"}}}
BY_REQUESTER = {"annotations": {"openshift.io/requester": "kube:ann"}}
TWO_CPU = {"requests.cpu": "2"}

# The other tool's objects, the rest of the cluster, writes that each fit, and writes that each do not.
VERDICTS = {
    "openshift sums over labels": (
        [openshift(BY_TEAM, TWO_CPU)], [*SHOP, cpu("a", "1")],
        [cpu("b", "1"), cpu("c", "9")], [cpu("b", "1001m"), pod("b")]),
    "openshift sums over annotations": (
        [openshift(BY_REQUESTER, TWO_CPU)], [*SHOP, cpu("a", "1")],
        [cpu("c", "1"), cpu("b", "9")], [cpu("c", "1001m")]),
    "openshift needs both to match": (
        [openshift({**BY_TEAM, **BY_REQUESTER}, TWO_CPU)], SHOP, [cpu("b", "9"), cpu("c", "9")], [cpu("a", "3")]),
    "openshift keeps scopes": (
        [openshift(BY_TEAM, TWO_CPU, scopes=["Terminating"])], SHOP,
        [cpu("a", "9")], [cpu("a", "3", activeDeadlineSeconds=60)]),
    "openshift counts image streams": (
        [openshift(BY_TEAM, {"openshift.io/imagestreams": "1"})],
        [*SHOP, manifest("image.openshift.io/v1", "ImageStream", "one", "a")],
        [manifest("image.openshift.io/v1", "ImageStream", "two", "c")],
        [manifest("image.openshift.io/v1", "ImageStream", "two", "b")]),
    "hnc binds a subtree, and every ancestor's quota holds": (
        [hierarchical("org", {"requests.cpu": "4"}), hierarchical("team", TWO_CPU)],
        [below("org"), below("team", "org"), below("dev", "team", "org"), below("peer", "org"), below("other"),
         cpu("team", "1")],
        [cpu("dev", "1"), cpu("peer", "3"), cpu("other", "9")], [cpu("dev", "1001m"), cpu("org", "3001m")]),
    "a tenant's quota is a sum by default": (
        [tenant(resourceQuotas={"items": [{"hard": TWO_CPU}, {"hard": {"services": "0"}}]})], [*OIL, cpu("a", "1")],
        [cpu("b", "1"), cpu("c", "9")], [cpu("b", "1001m"), service("b")]),
    "a tenant's quota for each namespace": (
        [tenant(resourceQuotas={"scope": "Namespace", "items": [{"hard": TWO_CPU}]})], [*OIL, cpu("a", "2")],
        [cpu("b", "2")], [cpu("a", "1m"), cpu("b", "2001m")]),
    "a tenant's items keep their own scopes": (
        [tenant(resourceQuotas={"items": [{"hard": {"requests.cpu": "1"}, "scopes": ["Terminating"]},
                                          {"hard": TWO_CPU}]})], OIL,
        [cpu("a", "2")], [cpu("a", "2", activeDeadlineSeconds=60), cpu("a", "3")]),
    "a tenant's rule binds some of its namespaces": (
        [tenant(rules=[{"namespaceSelector": {"matchLabels": {"env": "dev"}},
                        "quota": [{"name": "dev", "hard": TWO_CPU}]}])], OIL,
        [cpu("a", "9"), cpu("b", "2")], [cpu("b", "3")]),
    "a tenant's number of namespaces": (
        [tenant(namespaceOptions={"quota": 2})], OIL,
        [namespace("e", {TENANT: "gas"})], [namespace("e", {TENANT: "oil"})]),
    "a custom quota sums over the pods that it selects": (
        [manifest(CAPSULE, "GlobalCustomQuota", "notebooks", spec={
            "limit": "2", "scopeSelectors": [{"matchLabels": {"app": "notebook"}}], "sources": [
                {"apiVersion": "v1", "kind": "Pod", "path": ".spec.containers[*].resources.requests.cpu"}]})],
        [*SHOP, labelled(cpu("a", "1"), app="notebook")],
        [labelled(cpu("c", "1"), app="notebook"), cpu("c", "9")], [labelled(cpu("c", "2"), app="notebook")]),
    "a custom quota counts in its namespace": (
        [manifest(CAPSULE, "CustomQuota", "services", "a", spec={
            "limit": "1", "sources": [{"apiVersion": "v1", "kind": "Service", "op": "count"}]})],
        [*SHOP, service("a")], [service("b")], [service("a")]),
    "a key that limits nothing is left out": (
        [openshift(BY_TEAM, {**TWO_CPU, "limits.nvidia.com/gpu": "0"})], SHOP,
        [pod("a", None, {"cpu": "2"}, {"nvidia.com/gpu": "1"})], [cpu("a", "3")]),
    "any of a global quota's selectors will do": (
        [manifest(CAPSULE, "GlobalResourceQuota", "all", spec={
            "namespaceSelectors": [{"matchLabels": {"team": "blog"}}, {"matchLabels": {"tier": "gold"}}],
            "quota": {"hard": TWO_CPU}})], [*SHOP, cpu("c", "1")], [cpu("d", "1"), cpu("a", "9")], [cpu("d", "2")]),
    "a pool's total holds over values of one label": (
        [pool(selectors=[{"matchLabels": {"team": "shop"}}, {"matchLabels": {"team": "blog"}}])],
        [*SHOP, cpu("c", "3")], [cpu("a", "1"), cpu("d", "9")], [cpu("a", "2")]),
    "a claim adds to a pool's default, unless it is queued": (
        [pool(defaults={"requests.cpu": "500m"}), pool_claim("a", "2", 2), pool_claim("b", "3", 1)], SHOP,
        [cpu("b", "3500m"), cpu("a", "500m")], [cpu("b", "3501m"), cpu("a", "501m")]),
    "a small claim passes a queued one": (
        [pool(config={"defaultsZero": True}), pool_claim("a", "5", 1), pool_claim("b", "1", 2)], SHOP,
        [cpu("b", "1")], [cpu("a", "1m"), cpu("b", "1001m")]),
    "but not in an ordered queue": (
        [pool(config={"defaultsZero": True, "orderedQueue": True}), pool_claim("a", "5", 1), pool_claim("b", "1", 2)],
        SHOP, [cpu("c", "9")], [cpu("b", "1m")]),
    "rancher's default, and overrides of the keys that it has": (
        [project()], [in_project("a", requestsCpu="1"), in_project("b", requestsCpu="3", pods="0"),
                      in_project("c", requestsCpu="500m"), namespace("d")],
        [cpu("a", "1"), cpu("b", "3"), cpu("c", "500m"), cpu("d", "9")],
        [cpu("a", "1001m"), cpu("b", "3001m"), cpu("c", "501m")]),
    "rancher's total, and extended keys": (
        [project(resourceQuota={"limit": {"requestsCpu": "1500m", "extended": {"count/services": "0"}}})],
        [in_project("a"), in_project("b"), cpu("a", "1")], [cpu("b", "500m")], [cpu("b", "501m"), service("b")]),
    "a profile binds its own namespace": (
        [manifest("kubeflow.org/v1", "Profile", "a", spec={"resourceQuotaSpec": {"hard": TWO_CPU}})], SHOP,
        [cpu("a", "2"), cpu("b", "9")], [cpu("a", "3")]),
}


def convert(*objects, flags=(), code=0):
    run = run_allot("convert", *flags, "-", stdin=as_stream(*objects))
    assert run.returncode == code, run.stderr
    return run


def quotas_in(text):
    return [document for document in yaml.safe_load_all(text) if document]


@pytest.fixture
def state(tmp_path):
    """`state(*objects)` gives the flags for a cluster that holds them."""
    def write(*objects):
        (tmp_path / "state.json").write_text(as_stream(*objects))
        return "--state", tmp_path / "state.json"

    return write


@pytest.mark.parametrize("theirs, rest, fitting, refused", VERDICTS.values(), ids=VERDICTS.keys())
def test_a_quota_gives_its_tool_s_verdicts_converted_and_as_it_is(state, theirs, rest, fitting, refused):
    converted = quotas_in(convert(*theirs, *rest, flags=["--strict"]).stdout)
    counted = "--counted-resources=imagestreams.image.openshift.io"
    assert check_report(as_stream(*converted), counted, *state(*rest))["errors"] == []
    for quotas in converted, theirs:
        flags = state(*quotas, *rest)
        for write in fitting + refused:
            errors = check_report(as_stream(write), *flags)["errors"]
            assert ["quota: " in error["message"] for error in errors] == [True] * (write in refused), write


@pytest.mark.parametrize("theirs", [
    tenant(limitRanges={"items": [{"limits": [{"type": "Container", "defaultRequest": {"cpu": "1500m"}}]}]}),
    project(resourceQuota=None, containerDefaultResourceLimit={"requestsCpu": "1500m", "limitsMemory": "1Gi"}),
], ids=["capsule", "rancher"])
def test_default_sizes_are_carried_over(state, theirs):
    rest = [namespace("a", {TENANT: "oil", PROJECT: "p-abc"}), resource_quota("a", TWO_CPU)]
    for quotas in quotas_in(convert(theirs, *rest, flags=["--strict"]).stdout), [theirs]:
        errors = check_report(as_stream(pod("a"), pod("a")), *state(*quotas, *rest))["errors"]
        assert ["requested: requests.cpu=1500m" in error["message"] for error in errors] == [True]


def test_a_quota_among_the_manifests_binds_them_and_replaces_the_stored_one(state):
    def errors(amount, *flags):
        return check_report(as_stream(openshift(BY_TEAM, TWO_CPU), *SHOP[:1], cpu("a", amount)), *flags)["errors"]

    assert errors("2", "--strict") == [] and len(errors("3")) == 1
    assert errors("2", *state(openshift(BY_TEAM, {"requests.cpu": "1"}))) == []


def test_the_output_is_as_a_person_would_write_it():
    assert convert(openshift(BY_TEAM, {"pods": 10}), flags=["--mode", "audit"]).stdout == """\
---
# From OpenShift's ClusterResourceQuota shop.
apiVersion: allot.dev/v1alpha1
kind: ClusterQuota
metadata:
  name: shop
spec:
  mode: audit
  namespaceSelector:
    matchLabels:
      team: shop
  hard:
    pods: "10"
"""


LOSSES = {
    "annotation openshift.io/requester": openshift(BY_REQUESTER, TWO_CPU),
    "spec.quota.hart": openshift(BY_TEAM, {}, hart=TWO_CPU),
    "any of several selectors": pool(selectors=[{"matchLabels": {"a": "1"}}, {"matchLabels": {"b": "1"}}]),
    'ResourcePool "pool" is not in the input': pool_claim("a", "1", 1),
    "by fields of objects": manifest(CAPSULE, "CustomQuota", "volumes", "a", spec={"limit": "1Gi"}),
    "spec.resourceQuota.limit.requestsGpu": manifest("management.cattle.io/v3", "Project", "p-abc", "c-1",
                                                     spec={"resourceQuota": {"limit": {"requestsGpu": "1"}}}),
}


@pytest.mark.parametrize("cause, theirs", LOSSES.items(), ids=LOSSES.keys())
def test_a_limit_that_is_not_carried_over_is_named_by_every_command(state, cause, theirs):
    run = convert(theirs)
    assert quotas_in(run.stdout) == [] and cause in run.stdout and cause in run.stderr
    convert(theirs, flags=["--strict"], code=1)
    bundle = as_stream(resource_quota("a", TWO_CPU), cpu("a", "1"))
    assert cause in run_allot("check", *state(theirs), "-", stdin=bundle).stdout
    assert [error["rule"] for error in check_report(bundle, "--strict", *state(theirs))["errors"]] == ["not-judged"]
    assert cause in run_allot("status", *state(theirs), "-n", "a").stdout


def test_what_is_no_quota_is_named_and_stays_with_capsule():
    run = convert(tenant(owners=[{"kind": "User", "name": "ann"}], nodeSelector={"pool": "oil"}, cordoned=False,
                         resourceQuotas={"items": [{"hard": TWO_CPU}]}), flags=["--strict"])
    assert "stay with Capsule: spec.owners, spec.nodeSelector.\n" in run.stdout and "allot-lead" in run.stdout


def test_names_do_not_collide_and_stay_text():
    hostile = openshift(BY_TEAM, TWO_CPU, name="x\nkind: Pod\x1b:")
    run = convert(hostile, hierarchical("a", TWO_CPU), openshift(BY_TEAM, TWO_CPU, name="a-total"))
    assert [quota["metadata"]["name"] for quota in quotas_in(run.stdout)] == ["a-total", "x-kind--pod", "a-total-hnc"]
    assert "\x1b" not in run.stdout


@pytest.mark.parametrize("broken, cause", [
    (openshift(BY_TEAM, {"memory": "2GB"}), 'spec.quota.hard.memory: "2GB" is not a quantity'),
    (openshift({}, TWO_CPU), "spec.selector: needs labels or annotations"),
    (openshift({"matchLabels": {"team": "shop"}}, TWO_CPU), "spec.selector.matchLabels: is not a field"),
    (openshift(BY_TEAM, TWO_CPU, scopes=["Forever"]), '"Forever" is not a scope'),
    (tenant(resourceQuotas={"scope": "tenant"}), "use Tenant or Namespace"),
])
def test_a_quota_that_cannot_be_read_prints_nothing(state, broken, cause):
    run = convert(hierarchical("a", TWO_CPU), broken, code=2)
    assert run.stdout == "" and run.stderr.startswith("allot: <stdin>:2: ") and cause in run.stderr
    assert cause in run_allot("check", *state(broken), "-", stdin=as_stream(cpu("a", "1"))).stdout


def test_input_without_such_a_quota_is_an_error():
    assert "found no quota" in convert(*SHOP, code=2).stderr


def test_files_need_not_show_the_labels_that_a_tool_sets(state):
    flags = state(hierarchical("org", TWO_CPU), manifest(HNC, "SubnamespaceAnchor", "team", "org"), namespace("org"),
                  manifest(HNC, "HierarchyConfiguration", "hierarchy", "dev", spec={"parent": "team"}), project(),
                  namespace("shop", annotations={PROJECT: "c-1:p-abc"}))
    for ns, errors in {"org": 1, "team": 1, "dev": 1, "shop": 1, "other": 0}.items():
        assert len(check_report(as_stream(cpu(ns, "3")), *flags)["errors"]) == errors, ns


def test_a_tenant_s_copy_counts_what_its_status_shows(state):
    applied = manifest(OPENSHIFT, "AppliedClusterResourceQuota", "shop", "a",
                       spec=openshift(BY_REQUESTER, TWO_CPU)["spec"],
                       status={"total": {"used": {"requests.cpu": "1500m"}}})
    assert check_report(as_stream(cpu("a", "500m")), *state(applied))["errors"] == []
    assert len(check_report(as_stream(cpu("a", "501m")), *state(applied))["errors"]) == 1


def status_of(ns, *flags):
    return run_allot("status", "-n", ns, "-o", "json", *flags).stdout


def definition(api_version, kind, scope):
    (group, version), plural = api_version.split("/"), kind.lower() + "s"
    schema = {"openAPIV3Schema": {"type": "object", "x-kubernetes-preserve-unknown-fields": True}}
    return manifest("apiextensions.k8s.io/v1", "CustomResourceDefinition", f"{plural}.{group}", spec={
        "group": group, "scope": scope, "names": {"kind": kind, "plural": plural},
        "versions": [{"name": version, "served": True, "storage": True, "schema": schema}]})


def test_a_cluster_s_quotas_reach_every_command(lab):
    lab.create(definition(OPENSHIFT, "ClusterResourceQuota", "Cluster"))
    labels = {"team": unique("team")}
    ns, sibling = lab.namespace(labels), lab.namespace(labels)
    theirs = openshift({"labels": {"matchLabels": labels}}, TWO_CPU)
    cluster, snapshot = ["--kubeconfig", lab.plane.kubeconfig], lab.folder / "snapshot.json"
    wait_for("the kind to be served", lambda: lab.api.create(theirs, dry_run=True).ok)
    lab.create(theirs, cpu(sibling, "1"))
    wait_for("discovery", lambda: run_allot("convert", *cluster).returncode == 0)

    assert run_allot("snapshot", *cluster, "-n", ns, snapshot).returncode == 0
    for source in cluster, ["--state", snapshot]:
        assert check_report(as_stream(cpu(ns, "1")), *source)["errors"] == []
        assert len(check_report(as_stream(cpu(ns, "1001m")), *source)["errors"]) == 1
        assert "OpenShift enforces it as ClusterResourceQuota shop" in status_of(ns, *source)

    # A project's user may read only the copy in that project.
    def viewer_sees(text):
        return text in status_of(ns, *cluster, "--as", "viewer")

    lab.create(definition(OPENSHIFT, "AppliedClusterResourceQuota", "Namespaced"),
               *cluster_role("viewer", ([""], ["*"], ["get", "list"])))
    wait_for("the hidden kind to be named", lambda: viewer_sees("may not list clusterresourcequotas"))
    lab.create(manifest(OPENSHIFT, "AppliedClusterResourceQuota", "shop", ns, spec=theirs["spec"]),
               *cluster_role("viewer", (["quota.openshift.io"], ["appliedclusterresourcequotas"], ["list"])))
    wait_for("the copy to be read", lambda: viewer_sees("OpenShift enforces it"))

    printed = quotas_in(run_allot("convert", *cluster).stdout)
    assert [quota["metadata"]["name"] for quota in printed] == ["shop"]
    for others, rest, _, _ in VERDICTS.values():
        for quota in quotas_in(convert(*others, *rest).stdout):
            assert lab.api.create(quota, dry_run=True).must()["spec"] == quota["spec"]
