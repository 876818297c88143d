"""`allot check` as a gate on files: what it must not pass, Helm, and the formats. It needs no cluster."""

import copy
import datetime
import json
import re
from xml.etree import ElementTree

import pytest
import yaml

from harness.checking import as_stream, check_report, run_allot
from harness.objects import (cluster_quota, creation_review, limit_range, manifest, pod, pod_spec, resource_quota,
                             service, workload)
from harness.programs import ROOT

HOSTILE = "a\n::error::b\r\x1b[31m</x>&\"'|`[c](d) {0} %0A @all \ufffe"


def quota(hard, used=None):
    return {**resource_quota("default", hard), **({"status": {"hard": hard, "used": used}} if used else {})}


def api(replicas, cpu="1", name="api"):
    return workload("Deployment", "default", name, replicas, {"cpu": cpu})


def annotated(obj, annotations):
    return {**obj, "metadata": {**obj["metadata"], "annotations": {**obj["metadata"].get("annotations", {}),
                                                                   **annotations}}}


def hook(events, cpu, name="hook", **annotations):
    job = manifest("batch/v1", "Job", name, spec={"template": {"spec": pod_spec({"cpu": cpu}, restartPolicy="Never")}})
    more = {f"helm.sh/hook-{key}": text for key, text in annotations.items()}
    return annotated(job, {"helm.sh/hook": events, **more})


def of_release(obj, name="shop", ns="default"):
    return annotated(obj, {"meta.helm.sh/release-name": name, "meta.helm.sh/release-namespace": ns})


def rendered(*objects):
    return "".join(f"---\n# Source: shop/templates/{obj['metadata']['name']}.yaml\n{yaml.dump(obj)}" for obj in objects)


def found(report, severity="error"):
    return [(one["rule"], one["name"]) for one in report["findings"] if one["severity"] == severity]


def used(report):
    return report["quotas"][0]["used"]


@pytest.fixture
def check(tmp_path):
    """`check(stored, manifests, *flags)` gives the JSON report. `manifests` are objects, or text."""
    def run(stored, manifests, *flags):
        (tmp_path / "state.json").write_text(as_stream(*stored))
        text = manifests if isinstance(manifests, str) else as_stream(*manifests)
        return check_report(text, "--state", tmp_path / "state.json", *flags)

    return run


def test_what_a_status_shows_beyond_the_objects_is_others_usage(check):
    stored = [quota({"requests.cpu": "6"}, {"requests.cpu": "5"}), api(2)]
    fits = check(stored, [api(3)])
    assert (found(fits), used(fits)) == ([], {"requests.cpu": "6"})
    assert "requests.cpu=3 is counted as others' usage" in fits["notes"][0]
    assert found(check(stored, [api(4)])) == [("pods-do-not-fit", "api")]
    assert found(check(stored, [quota({"requests.cpu": "7"}), api(4)])) == []
    assert found(check(stored, [quota({"requests.cpu": "7"}), api(5)])) == [("pods-do-not-fit", "api")]


@pytest.mark.parametrize("observed", [{}, {"observedGeneration": 1}, {"observedGeneration": 2}])
def test_a_cluster_quota_s_status_counts_though_it_is_behind(check, observed):
    shared = {**cluster_quota({"team": "a"}, {"pods": 3}), "status": {"used": {"pods": 3}, **observed}}
    shared["metadata"]["generation"] = 2
    member = {"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": "web", "labels": {"team": "a"}}}
    assert found(check([shared, member], [pod("web", "p")])) == [("exceeded-quota", "p")]


def test_a_hook_does_not_count_on_unseen_usage_to_end(check):
    full = quota({"requests.cpu": 3}, {"requests.cpu": 3})
    assert found(check([full], [hook("pre-install", "1")])) == [("hook-does-not-fit", "hook")]


def test_a_status_that_lags_takes_nothing_away(check):
    report = check([quota({"pods": 1}, {"pods": 0}), pod("default")], [pod("default", "second")])
    assert (found(report), report["notes"]) == ([("exceeded-quota", "second")], [])


def test_what_every_namespace_holds_is_counted_once(check):
    hard = {"configmaps": 9, "count/serviceaccounts": 9}
    own = [manifest("v1", "ServiceAccount", "default"), manifest("v1", "ConfigMap", "settings")]
    expected = {"configmaps": "2", "count/serviceaccounts": "1"}
    assert used(check([quota(hard)], own)) == expected
    assert used(check([quota(hard, {"configmaps": 1, "count/serviceaccounts": 1})], own)) == expected
    assert used(check([quota(hard), manifest("v1", "ConfigMap", "kube-root-ca.crt")], own)) == expected


def test_a_cluster_quota_counts_each_member_s_standard_objects(check):
    members = [{"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": name, "labels": {"team": "a"}}}
               for name in ["default", "other"]]
    report = check([cluster_quota({"team": "a"}, {"configmaps": 2}), *members], [manifest("v1", "ConfigMap", "third")])
    assert found(report) == [("exceeded-quota", "third")]


@pytest.mark.parametrize("api_version, kind, spec, makes_pods", [
    ("example.com/v1", "Cache", {"replicas": 3}, True),
    ("example.com/v1", "Cache", {"nodes": [{"resources": {"requests": {"cpu": 1}}}]}, True),
    ("helm.toolkit.fluxcd.io/v2", "HelmRelease", {"interval": "1m"}, True),
    ("cert-manager.io/v1", "Certificate", {"secretName": "tls"}, False),
    ("monitoring.coreos.com/v1", "ServiceMonitor", {"selector": {"matchLabels": {"image": "app"}}}, False),
    ("kyverno.io/v1", "Policy", {"rules": [{"validate": {"pattern": {"spec": {"containers": []}}}}]}, False),
])
def test_a_kind_that_may_make_pods_is_named_and_fails_a_strict_check(check, api_version, kind, spec, makes_pods):
    stored, custom = [quota({"pods": 1})], [manifest(api_version, kind, "it", spec=spec)]
    report = check(stored, custom)
    assert (report["findings"], any(kind in note for note in report["notes"])) == ([], makes_pods)
    assert found(check(stored, custom, "--strict")) == [("not-judged", "it")] * makes_pods


def test_a_limit_range_is_no_quota_for_a_strict_check(check):
    stored = [quota({"pods": 9}), limit_range("web", {"type": "Container", "max": {"cpu": 1}})]
    assert found(check(stored, [pod("default", "a"), pod("web", "b")], "--strict")) == [("no-quota", "b")]


def test_warnings_fail_only_on_request():
    newer = as_stream(pod("default", "p", somethingNew=True))
    assert found(check_report(newer), "warning") == [("unknown-field", "p")]
    assert run_allot("check", "--fail-on", "warning", "-", stdin=newer).returncode == 1
    assert run_allot("check", "--fail-on=warning", "--ignore=unknown-field", "-", stdin=newer).returncode == 0


def test_loopholes_are_warned_of(check):
    def ranges(*items):
        return [limit_range("default", {"type": "Container", **item}, name=f"r{n}") for n, item in enumerate(items)]

    assert found(check([], [pod("default", "p", limits={"cpu": 0})]), "warning") == [("zero-limit", "p")]
    scratch = quota({"requests.ephemeral-storage": "1Gi"})
    assert found(check([scratch], [api(1)]), "warning") == [("escapes-quota", "api")]
    assert check([scratch, *ranges({"default": {"ephemeral-storage": "1Mi"}})], [api(1)])["findings"] == []

    differing = [quota({"requests.cpu": 9}), *ranges({"default": {"cpu": 1}}, {"default": {"cpu": 2}})]
    report = check(differing, [pod("default", "p"), pod("default", "q")])
    assert (found(report, "warning"), used(report)) == ([("limit-ranges-conflict", "p")], {"requests.cpu": "4"})
    assert check(differing, [pod("default", "p", limits={"cpu": 1})])["findings"] == []


def test_allot_s_own_examples_have_no_unknown_field():
    run = run_allot("check", "-o", "json", ROOT / "deploy/example", ROOT / "deploy/chart/files")
    assert [one for one in json.loads(run.stdout)["findings"] if one["rule"].startswith("unknown")] == []


def test_an_ignored_finding_is_counted(check):
    stored, silenced = [quota({"pods": 1})], annotated(api(2), {"allot.dev/ignore": "zero-limit, pods-do-not-fit"})
    for report in check(stored, [silenced]), check(stored, [api(2)], "--ignore", "pods-do-not-fit"):
        assert (report["findings"], report["ignored"]) == ([], 1)
    assert found(check(stored, [silenced, api(2, name="other")])) == [("pods-do-not-fit", "other")]
    misspelt = check(stored, [annotated(api(2), {"allot.dev/ignore": "pods-dont-fit"})])
    assert (found(misspelt), found(misspelt, "warning")) == ([("pods-do-not-fit", "api")], [("no-effect", "api")])
    assert run_allot("check", "--ignore", "pods-dont-fit", "-", stdin=as_stream(api(2))).returncode == 2


def test_ignoring_a_field_does_not_ignore_the_object(check):
    odd = api(2)
    odd["spec"]["pause"] = True
    assert found(check([quota({"pods": 1})], [odd])) == [("unknown-field", "api")]
    assert found(check([quota({"pods": 1})], [odd], "--ignore", "unknown-field")) == [("pods-do-not-fit", "api")]


def test_the_webhook_ignores_nothing(serve, tmp_path):
    (tmp_path / "state.json").write_text(as_stream(quota({"pods": 0})))
    review = creation_review(annotated(pod("default"), {"allot.dev/ignore": "exceeded-quota"}))
    assert not serve(state=tmp_path / "state.json").review(review)["allowed"]


def test_a_service_keeps_the_node_ports_that_it_has(check):
    def front(*ports, **spec):
        return service("default", "front", **{"type": "LoadBalancer", "ports": list(ports), **spec})

    web, more = {"name": "web", "port": 80}, {"name": "more", "port": 81}
    stored = [quota({"services.nodeports": 9}), front({**web, "nodePort": 30080})]
    for manifests, ports in [(front(web, more), "2"), (front(web, more, allocateLoadBalancerNodePorts=False), "1"),
                             (front(web, type="ClusterIP"), "0")]:
        assert used(check(stored, [manifests])) == {"services.nodeports": ports}


@pytest.mark.parametrize("events, cpu, fits", [
    ("pre-upgrade", "1", True), ("pre-upgrade", "1001m", False), ("post-upgrade", "3", True),
    ("post-upgrade", "3001m", False), ("pre-install, pre-upgrade", "2", False), ("pre-install", "9", True),
    ("pre-delete", "9", True), ("post-rollback", "9", True), ("test", "9", True), ("test-success", "9", True),
])
@pytest.mark.parametrize("flags", [[], ["--release", "shop"]])
def test_a_hook_must_fit_beside_the_release_of_its_time(check, events, cpu, fits, flags):
    stored = [quota({"requests.cpu": 4}, {"requests.cpu": 3}), of_release(api(3))]
    report = check(stored, [api(1), hook(events, cpu)], *flags)
    assert (found(report), used(report)) == ([] if fits else [("hook-does-not-fit", "hook")], {"requests.cpu": "1"})


def test_hooks_take_turns_and_leave_their_objects(check):
    hooks = [hook("pre-install", "2", "a"), hook("pre-install", "2", "b", **{"delete-policy": "hook-succeeded"})]
    report = check([quota({"requests.cpu": 2, "count/jobs.batch": 2, "count/pods": 9})], [*hooks, api(2)])
    assert (found(report), used(report)) == ([], {"requests.cpu": "2", "count/jobs.batch": "1", "count/pods": "3"})
    hooks[1] = hook("pre-install", "2", "b", weight="-1")
    assert found(check([quota({"count/jobs.batch": 1})], hooks)) == [("exceeded-quota", "a")]


def test_a_test_hook_is_a_warning_at_most(check):
    slip = json.loads(json.dumps(hook("test", "1")).replace("requests", "request"))
    report = check([quota({"requests.cpu": 1})], [slip])
    assert found(report) == [] and ("unknown-field", "hook") in found(report, "warning")


def test_the_first_hooks_run_before_the_chart_s_own_quota(check):
    chart = rendered(quota({"requests.cpu": 9}), hook("pre-upgrade", "2"), hook("post-upgrade", "2", "later"))
    report = check([of_release(quota({"requests.cpu": 1}))], chart, "--release", "shop")
    assert found(report) == [("hook-does-not-fit", "hook")]


def test_an_upgrade_removes_only_what_its_release_made(check):
    def config(name):
        return manifest("v1", "ConfigMap", name, "default")

    stored = [quota({"configmaps": 9, "secrets": 20}), of_release(config("goes")), of_release(config("stays")),
              of_release(config("another"), "blog"), of_release(config("namesake"), ns="other"), config("plain"),
              annotated(of_release(config("kept")), {"helm.sh/resource-policy": "keep"})]
    assert used(check(stored, [config("stays")])) == {"configmaps": "7", "secrets": "0"}
    assert used(check(stored, [config("stays")], "--release", "shop")) == {"configmaps": "6", "secrets": "1"}
    history = [manifest("v1", "Secret", f"sh.helm.release.v1.shop.v{revision}") for revision in range(3, 13)]
    assert used(check(stored + history, [config("stays")], "--release", "shop"))["secrets"] == "10"
    assert used(check(stored + history[1:], [config("stays")], "--release", "shop"))["secrets"] == "10"


@pytest.mark.parametrize("status", [None, {"requests.cpu": 3}])
def test_a_renamed_workload_gets_the_room_of_the_old(check, status):
    stored = [quota({"requests.cpu": 3}, status), of_release(api(3))]
    assert found(check(stored, [api(3, name="backend")])) == [("pods-do-not-fit", "backend")]
    assert found(check(stored, [api(3, name="backend")], "--release", "shop")) == []


def test_an_object_that_goes_frees_its_place_too_late(check):
    stored = [quota({"services": 1}), of_release(service("default", "old"))]
    assert found(check(stored, [service("default", "new")], "--release", "shop")) == [("exceeded-quota", "new")]


def test_a_finding_points_at_its_template(check):
    text = "Pulled: example.com/shop:1\nDigest: sha256:0\n" + rendered(pod("default", "a"), pod("default", "b"))
    text += "---\n" + yaml.dump(pod("default", "c"))
    assert [one["file"] for one in check([quota({"pods": 0})], text)["errors"]] == [
        "shop/templates/a.yaml", "shop/templates/b.yaml", "<stdin>"]
    first = check([quota({"pods": 0})], text, "--chart", "./charts/web/")["errors"][0]
    assert (first["file"], first["renderedAt"]) == ("charts/web/templates/a.yaml", "<stdin>:5")


@pytest.fixture
def hostile(tmp_path):
    """`hostile(format, *flags)` is the report on an error and a warning, whose file and names are hard to print."""
    name = "a,b:c %0A<&|`\n.yaml"
    (tmp_path / name).write_text(as_stream(resource_quota("default", {"count/widgets.example.com": 0}),
                                           manifest("example.com/v1", "Widget", HOSTILE),
                                           {**service("default", "web"), "spec": {HOSTILE: 1}},
                                           manifest("example.com/v1", HOSTILE, "it", spec={"replicas": 1})))

    def run(form, *flags):
        done = run_allot("check", "-o", form, *flags, name, cwd=tmp_path)
        assert (done.returncode, done.stderr) == (1, "")
        assert not re.search(r"[\x00-\x09\x0b-\x1f]", done.stdout)
        return done.stdout

    return run


def test_text_has_one_line_for_a_finding(hostile):
    lines = hostile("text").split("\n")
    assert lines[0].endswith(" [exceeded-quota]") and lines[1].endswith(" [unknown-field]") and lines[2] == ""
    assert not any(line.startswith("::") for line in lines)


def test_json_is_exact(hostile):
    assert json.loads(hostile("json"))["findings"][0]["name"] == HOSTILE


def test_github_gets_one_command_for_a_finding(hostile):
    *commands, summary = hostile("github").splitlines()
    assert [line.split(" ")[0] for line in commands] == ["::error", "::warning", "::notice", "::notice"]
    assert commands[0].startswith(
        r"::error file=a%2Cb%3Ac %250A<&|`\n.yaml,line=2,title=allot exceeded-quota::Widget/a")
    assert "%0A" not in "".join(commands) and summary.startswith("Checked 4 objects")


def test_sarif_has_a_result_for_a_finding(hostile):
    log = json.loads(hostile("sarif"))
    (run,) = log["runs"]
    assert log["version"] == "2.1.0"
    assert [(one["level"], one["ruleId"], run["tool"]["driver"]["rules"][one["ruleIndex"]]["id"])
            for one in run["results"]] == [("error", *["exceeded-quota"] * 2), ("warning", *["unknown-field"] * 2)]
    assert all(rule[key]["text"] for rule in run["tool"]["driver"]["rules"]
               for key in ["shortDescription", "fullDescription", "help"])
    assert run["results"][0]["locations"] == [{"physicalLocation": {
        "artifactLocation": {"uri": "a%2Cb%3Ac%20%250A%3C%26%7C%60%0A.yaml"}, "region": {"startLine": 2}}}]
    assert r"\[c\](d) {{0}}" in run["results"][0]["message"]["text"]


@pytest.mark.parametrize("fail_on, second", [("error", "skipped"), ("warning", "failure")])
def test_junit_has_a_case_for_a_finding(hostile, fail_on, second):
    (suite,) = ElementTree.fromstring(hostile("junit", "--fail-on", fail_on))
    tags = [child.tag for case in suite for child in case]
    assert tags == ["failure", second, "system-out"]
    counts = [int(suite.get(key)) for key in ["tests", "failures", "skipped"]]
    assert counts == [3, tags.count("failure"), tags.count("skipped")]
    assert "</x>&\"'" in suite[0].get("name")


def test_markdown_keeps_text_in_code_spans(hostile):
    text = hostile("markdown")
    assert not re.search(r"[<&@\[%]", re.sub("`[^`\n]*`", "", text))
    assert [line.count("|") for line in text.splitlines() if line.startswith(("| error", "| warning"))] == [5, 5]


def test_markdown_shows_usage_before_and_after(tmp_path):
    (tmp_path / "state.json").write_text(as_stream(quota({"requests.memory": "4Gi"}, {"requests.memory": "1Gi"})))
    run = run_allot("check", "-o", "markdown", "--state", tmp_path / "state.json", "-",
                    stdin=as_stream(pod("default", "p", {"memory": "1.2Gi"})))
    assert "| `ResourceQuota default/quota` | `requests.memory` | 4Gi | 1Gi | **2.2Gi** | 1.8Gi |" in run.stdout


def test_a_snapshot_s_age_is_told(check):
    taken = datetime.datetime.now(datetime.timezone.utc) - datetime.timedelta(days=3, hours=1)
    header = manifest("allot.dev/v1alpha1", "Snapshot", "snapshot", version=1, currentNamespace="web",
                      takenAt=f"{taken:%Y-%m-%dT%H:%M:%SZ}")
    report = check([header], [pod(None)])
    assert report["notes"][0] == f"The snapshot is 3 days old: it was taken at {header['takenAt']}."
    assert "No quota or LimitRange is known for namespace web." in report["notes"]
    newer = copy.deepcopy(header) | {"version": 2}
    with pytest.raises(AssertionError, match="version: is not a format that this release reads"):
        check([newer], [pod(None)])


def test_the_manual_has_an_entry_for_each_rule():
    rules = json.loads(run_allot("check", "-o", "sarif", "-", stdin=as_stream(pod(None))).stdout)["runs"][0]["tool"]
    section = (ROOT / "docs/ci/check-rules.md").read_text().split("\n## Rules\n")[1].split("\n## ")[0]
    entries = re.findall(r"^\| `([a-z-]+)` \|", section, re.M)
    assert sorted(entries) == sorted(one["id"] for one in rules["driver"]["rules"])
