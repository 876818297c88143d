"""`allot check` on folders: kustomizations, charts and files that cannot be read. It needs no cluster."""

import json
import subprocess
from pathlib import Path

import pytest
import yaml

from harness.objects import resource_quota, workload
from harness.programs import allot_binary, tool

QUOTA = yaml.dump(resource_quota("default", {"requests.cpu": 4}))


def api(replicas, name="api"):
    return yaml.dump(workload("Deployment", None, name, replicas, {"cpu": 1}))


def overlay(replicas):
    return f"resources: [../base]\nreplicas: [{{name: api, count: {replicas}}}]\n"


BASE = {"app/base/api.yaml": api(9), "app/base/kustomization.yaml": "resources: [api.yaml]\n"}


class Repository:
    """A folder of files, and a PATH that has only the programs that a test puts there."""

    def __init__(self, folder):
        self.root, self.programs = folder / "repo", folder / "bin"
        self.programs.mkdir()

    def write(self, files):
        for name, text in files.items():
            (self.root / name).parent.mkdir(parents=True, exist_ok=True)
            (self.root / name).write_text(text)

    def install(self, name, script=None):
        if script is None:
            (self.programs / name).symlink_to(tool(name))
        else:
            (self.programs / name).write_text(f"#!/bin/sh\nPATH=/usr/bin:/bin\n{script}\n")
            (self.programs / name).chmod(0o755)

    def run(self, *words):
        return subprocess.run([allot_binary(), "check", *words], cwd=self.root, capture_output=True, text=True,
                              timeout=120, env={"PATH": str(self.programs), "HOME": str(self.programs)})

    def report(self, *words):
        run = self.run("-o", "json", *words)
        assert run.returncode in (0, 1), run.stderr
        report = json.loads(run.stdout)
        report["errors"] = [(one["rule"], one["file"]) for one in report["findings"] if one["severity"] == "error"]
        assert run.returncode == bool(report["errors"])
        return report


@pytest.fixture
def repository(tmp_path):
    return Repository(tmp_path)


def fits(report):
    return [(one.get("bundle"), one["fit"], one["replicas"]) for one in report["workloads"]]


@pytest.mark.parametrize("quota", [["quota.yaml"], ["--state", "quota.yaml"]], ids=["among the manifests", "stored"])
def test_each_outermost_kustomization_is_a_bundle_of_its_own(repository, quota):
    repository.install("kubectl")
    repository.write({**BASE, "quota.yaml": QUOTA, "app/dev/kustomization.yaml": overlay(3),
                      "app/prod/kustomization.yaml": overlay(5), "app/test/kustomization.yaml": overlay(2)})
    report = repository.report("--strict", *quota, "app")
    assert report["errors"] == [("pods-do-not-fit", "app/prod/kustomization.yaml")]
    assert fits(report) == [("app/dev", 3, 3), ("app/prod", 4, 5), ("app/test", 2, 2)]
    assert fits(repository.report(*quota, "app/base")) == [("app/base", 4, 9)]


def test_with_no_renderer_a_kustomization_is_not_judged(repository):
    repository.write({**BASE, "quota.yaml": QUOTA, "app/prod/kustomization.yaml": overlay(1)})
    report = repository.report("--state", "quota.yaml", "app")
    assert (report["findings"], report["workloads"]) == ([], [])
    assert "`kubectl kustomize app/prod`" in report["notes"][0]
    assert repository.report("--state", "quota.yaml", "--strict", "app")["errors"] == [
        ("not-judged", "app/prod/kustomization.yaml")]


@pytest.mark.parametrize("base, cause, flag", [
    ("resources: ['https://example.invalid/app?ref=v1']", "from the network", "--remote-bases"),
    ("resources: ['git@example.invalid:team/app']", "from the network", "--remote-bases"),
    ("resources: [github.com/team/app/base]", "from the network", "--remote-bases"),
    ("patches: [{path: 'https://example.invalid/patch.yaml'}]", "from the network", "--remote-bases"),
    ("transformers: [remote-patch.yaml]", "from the network", "--remote-bases"),
    ("helmCharts: [{name: shop}]", "has a Helm chart", "--render-charts"),
    ("generators: [plugin.yaml]", "needs a plugin", None),
    ("resources: [../../quota.yaml]", "outside its folder", None),
])
def test_what_a_base_needs_is_not_done_unless_asked(repository, base, cause, flag):
    repository.install("kustomize", "touch ran")
    repository.write({
        "quota.yaml": QUOTA, "app/base/kustomization.yaml": base, "app/prod/kustomization.yaml": overlay(1),
        "app/base/plugin.yaml": "{apiVersion: viaduct.ai/v1, kind: ksops, metadata: {name: a}}",
        "app/base/remote-patch.yaml": "{apiVersion: builtin, kind: PatchTransformer, metadata: {name: a}, "
                                      "path: 'https://example.invalid/patch.yaml'}"})
    (omission,) = repository.report("app")["notJudged"]
    assert omission["file"] == "app/prod/kustomization.yaml" and cause in omission["cause"]
    assert not (repository.root / "ran").exists()
    if flag:
        repository.run(flag, "app")
        assert (repository.root / "ran").exists()


@pytest.mark.parametrize("script, words", [
    ("exec sleep 60", "did not end within 1s"),
    ("echo '# Warning: old' >&2; echo 'Error: no such base' >&2; exit 3", "failed (exit code 3): Error: no such base"),
    ("kill -KILL $$", "killed by signal 9"),
    ("exec yes 'a: b'", "printed more than 64 MiB"),
    ("exec yes oops >&2", "printed more than 64 MiB"),
    ("echo 'kind: [Pod'", "of what it renders"),
])
def test_a_renderer_that_goes_wrong_is_an_error_among_the_rest(repository, script, words):
    repository.install("kustomize", script)
    repository.write({**BASE, "quota.yaml": QUOTA, "plain.yaml": api(5)})
    report = repository.report("--render-timeout=1s" if "sleep" in script else "--render-timeout=60s", ".")
    assert report["errors"] == [("pods-do-not-fit", "./plain.yaml"), ("unreadable", "./app/base/kustomization.yaml")]
    assert words in report["findings"][-1]["message"]


def test_a_missing_file_is_named_without_kustomize_s_chain_of_causes(repository):
    repository.install("kubectl")
    repository.write({"app/base/kustomization.yaml": "resources: [api.yaml]",
                      "app/prod/kustomization.yaml": overlay(1)})
    assert [one["message"] for one in repository.report(".")["findings"]] == [
        "`kubectl kustomize ./app/prod` failed (exit code 1): app/base/api.yaml: no such file or directory"]


def test_kustomizations_that_use_each_other_are_an_error(repository):
    repository.install("kubectl")
    repository.write({"a/kustomization.yaml": "resources: [../b]", "b/kustomization.yaml": "resources: [../a]"})
    assert repository.report(".")["errors"] == [("unreadable", "./a/kustomization.yaml")]


@pytest.mark.parametrize("name", ["--help", "a b; touch ran $(touch ran) `touch ran`", "github.com/team/app"])
def test_a_folder_s_name_is_only_an_argument(repository, name):
    repository.install("kustomize", """printf '%s\\n' "$@" > arguments""")
    repository.write({f"{name}/kustomization.yaml": "resources: []"})
    repository.run(f"--filename={name}")
    assert (repository.root / "arguments").read_text().splitlines() == ["build", f"./{name}"]
    assert not (repository.root / "ran").exists()


def test_a_chart_is_rendered_only_when_asked(repository):
    repository.install("helm")
    repository.write({"quota.yaml": QUOTA, "charts/web/Chart.yaml": "{apiVersion: v2, name: shop, version: 1.0.0}",
                      "charts/web/values.yaml": "replicas: 5",
                      "charts/web/templates/api.yaml": api(77).replace("77", "{{ .Values.replicas }}")})
    assert "`helm template ./charts/web`" in " ".join(repository.report(".")["notes"])
    assert repository.report("--strict", ".")["errors"] == [("not-judged", "./charts/web/Chart.yaml")]
    for flags in [], ["--release", "shop"]:
        assert repository.report("--render-charts", *flags, ".")["errors"] == [
            ("pods-do-not-fit", "charts/web/templates/api.yaml")]
    alone = repository.run("charts")
    assert alone.returncode == 2 and "`helm template charts/web`" in alone.stderr


NO_MANIFESTS = {
    "values-prod.yaml": "kind: Deployment\nmetadata: {}\nreplicas: 3\n",
    "prod.yaml": "image: {tag: 1}\nkind: StatefulSet\n",
    "dashboard.json": '{"title": "x", "panels": [{"kind": "a", "spec": {}, "metadata": {}}]}',
    "tsconfig.json": '{\n// A comment\n"strict": true,}',
    "playbook.yml": "- hosts: all\n",
    "helmfile.yaml": "releases:\n{{ range .Values }}\n- name: {{ . }}\n{{ end }}\n",
    "skaffold.yaml": "apiVersion: skaffold/v4beta1\nkind: Config\nmetadata: {name: x}\n",
    "kind.yaml": "apiVersion: kind.x-k8s.io/v1alpha4\nkind: Cluster\nnodes: []\n",
    "istio.yaml": "apiVersion: install.istio.io/v1alpha1\nkind: IstioOperator\nspec: {profile: demo}\n",
    "catalog-info.yaml": "apiVersion: backstage.io/v1alpha1\nkind: Component\nmetadata: {name: x, title: X}\n",
}


def test_what_is_no_manifest_is_skipped_in_a_folder_and_refused_by_name(repository):
    repository.write({**NO_MANIFESTS, "empty.yaml": "# Nothing yet\n", "quota.yaml": QUOTA, "api.yaml": api(2)})
    report = repository.report("--strict", ".")
    assert report["findings"] == [] and len(report["notes"]) == 2
    assert {Path(one["file"]).name: one["cause"] for one in report["skipped"]} == {
        "empty.yaml": "empty", **dict.fromkeys(NO_MANIFESTS, "no manifest")}
    for name in NO_MANIFESTS:
        run = repository.run(name, "api.yaml")
        assert run.returncode == 2 and run.stderr.startswith(f"allot: {name}:") and "2/2" in run.stdout, name


@pytest.mark.parametrize("files, cause", [
    ({"odd.yaml": "\0GITCRYPT\0\1\2"}, "encrypted"),
    ({"odd.yaml": "apiVersion: ENC[AES256_GCM,data:YQ==]\nkind: ENC[AES256_GCM,data:Yg==]\n"}, "encrypted"),
    ({"odd.yaml": api(77, "odd").replace("77", "${REPLICAS}")}, "a variable"),
    ({"odd.yaml": "{apiVersion: v1, kind: ConfigMap, metadata: {name: a, namespace: '${NS}'}}"}, "a variable"),
    ({"odd.yaml": "apiVersion: v1\nkind: Pod\nmetadata:\n  name: {{ .Name }}\n"}, "a template"),
    ({"templates/odd.yaml": "apiVersion: v1\nkind: Pod\nmetadata: {name: null}\n"}, "a template"),
    ({"x/kustomization.yaml": "resources:\n{% for one in all %}\n- {{ one }}\n{% endfor %}\n"}, "a template"),
    ({"odd.yaml.j2": api(9), "values.yaml.gotmpl": "replicas: {{ .Size }}"}, "a template"),
    ({"odd.jsonnet": "(import 'app.libsonnet')(9)", "app.libsonnet": "function(size) {}", "x/a.jsonnet": "{}",
      "x/kustomization.yaml": "configMapGenerator: [{name: a, files: [a.jsonnet]}]"}, "a Jsonnet program"),
    ({"x/odd.yaml": api(9), "x/kustomization.yaml": "resources: []"}, "none names it"),
    ({"x/kustomization.yaml": "kind: Component"}, "uses the component"),
])
def test_an_odd_file_hides_no_finding_and_fails_a_strict_check(repository, files, cause):
    repository.install("kustomize", "true")
    repository.write({**files, "quota.yaml": QUOTA, "z.yaml": api(5)})
    report = repository.report(".")
    assert report["errors"] == [("pods-do-not-fit", "./z.yaml")]
    assert [cause in one["cause"] for one in report["notJudged"]] == [True]
    assert repository.report("--strict", "--exclude", "z.yaml", ".")["errors"] == [("not-judged", f"./{[*files][0]}")]


@pytest.mark.parametrize("text", [
    "apiVersion: v1\nkind: Pod\nmetadata:\n  name: a\n spec: {}\n",
    "kind: Pod\nmetadata: {name: a}\n",
    "apiVersion: v1\nKind: Pod\nmetadata: {name: a}\n",
    "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: a}\n---\nreplicas: 3\n",
    "apiVersion: v1\nkind: Pod\n",
    '{"apiVersion": "v1", "kind": "Pod", "metadata": {',
    "replicas: 3\n---\napiVersion: v1\nkind: ConfigMap\nmetadata: {name: a}\n",
    None,
])
def test_a_broken_manifest_in_a_folder_is_an_error_among_the_rest(repository, text):
    repository.write({"quota.yaml": QUOTA, "z.yaml": api(5)})
    if text is None:
        (repository.root / "broken.yaml").symlink_to("gone")
    else:
        repository.write({"broken.yaml": text})
    assert repository.report(".")["errors"] == [("pods-do-not-fit", "./z.yaml"), ("unreadable", "./broken.yaml")]


@pytest.mark.parametrize("path, if_read", [("top", 1), ("./top/", 1), ("top/old/x/broken.yaml", 2)])
def test_exclude_leaves_paths_out(repository, path, if_read):
    repository.write({"top/api.yaml": api(1), "top/old/x/broken.yaml": "apiVersion: v1\nkind: Pod\n"})
    for glob, code in [("old", 0), ("old/", 0), ("top/old", 0), ("./top/old/*", 0), ("**/old/**", 0),
                       ("bro*.yaml", 0), ("*/x/*.yaml", 0), ("ol", if_read), ("*.json", if_read)]:
        assert repository.run("--exclude", glob, path, "top/api.yaml").returncode == code, glob
