"""What someone who knows kubectl types, from files and against a cluster."""

import json
import os
import pty
import re
import select
import subprocess

import pytest
import yaml

from harness.objects import cluster_quota, manifest, pod, resource_quota, unique, workload
from harness.organisation import run_allot
from harness.programs import allot_binary, spawn, wait_for


def labelled(obj, **labels):
    return {**obj, "metadata": {**obj["metadata"], "labels": labels}}


@pytest.fixture
def state(tmp_path):
    objects = [labelled(manifest("v1", "Namespace", "web"), team="shop"), manifest("v1", "Namespace", "jobs"),
               labelled(cluster_quota({"team": "shop"}, {"pods": 9, "requests.cpu": 4}, "shop"), owner="ops"),
               resource_quota("jobs", {"pods": 1}, "batch"), pod("web", "one", {"cpu": 1})]
    (tmp_path / "state.yaml").write_text(yaml.safe_dump_all(objects))
    return tmp_path / "state.yaml"


def test_a_quota_is_picked_by_name_or_label_and_shown_in_any_format(state):
    def names(*words):
        return [quota["name"] for quota in json.loads(run_allot("--state", state, "-ojson", "status", *words).stdout)[
            "quotas"]]

    assert sorted(names("-A")) == ["batch", "shop"]
    assert names("shop") == names("-l", "owner=ops") == names("-l", "team in (shop, x)") == ["shop"]
    assert names("-n", "jobs", "batch") == ["batch"]
    assert "'shpo'" in run_allot("status", "--state", state, "shpo", code=2).stderr.replace('"', "'")
    assert "team in" in run_allot("status", "--state", state, "-l", "team in", code=2).stderr

    def show(style):
        return run_allot("status", "--state", state, "-A", "-o", style).stdout

    assert yaml.safe_load(show("yaml")) == json.loads(show("json"))
    assert "pods=1 requests.cpu=1" in show("wide") and "pods=1 requests.cpu=1" not in show("text")


def test_help_version_and_completion():
    assert run_allot("help", "suggest").stdout == run_allot("suggest", "--help").stdout
    assert "suggest" in run_allot("help").stdout
    assert run_allot("version").stdout == run_allot("--version").stdout
    script = run_allot("completion", "bash").stdout

    def complete(*words):
        probe = f'COMP_WORDS=("$@"); COMP_CWORD={len(words)}; _allot; echo "${{COMPREPLY[@]}}"'
        return subprocess.run(["bash", "-c", script + probe, "bash", "allot", *words], capture_output=True, text=True,
                              check=True).stdout.split()

    assert complete("su") == ["suggest"]
    assert complete("-n", "web", "suggest", "--hea") == ["--headroom"]
    assert complete("status", "-o", "") == ["text", "wide", "json", "yaml"]


@pytest.mark.parametrize("shell, start_up", [("bash --norc", ""), ("fish --no-config", ""), ("zsh --no-rcs", ""),
                                             ("zsh --no-rcs", "autoload -U compinit && compinit")])
def test_tab_completes_in_a_real_shell(tmp_path, shell, start_up):
    (tmp_path / "completion").write_text(run_allot("completion", shell.split()[0]).stdout)
    (tmp_path / "allot").write_text('#!/bin/sh\necho "got $*"\n')
    (tmp_path / "allot").chmod(0o755)
    (tmp_path / "cluster.json").touch()
    completed = {"su": "suggest", "-n web suggest --hea": "-n web suggest --headroom", "status -o w": "status -o wide",
                 "check --state clu": "check --state cluster.json"}
    keys = [start_up, "source ./completion", *(f"allot {start}\t" for start in completed), "exit", ""]
    screen = subprocess.run(["script", "--quiet", "--command", shell, "/dev/null"], input="\n".join(keys), text=True,
                            capture_output=True, timeout=60, cwd=tmp_path,
                            env={"PATH": f"{tmp_path}:{os.defpath}", "HOME": str(tmp_path), "TERM": "dumb"}).stdout
    assert re.findall(r"got (.+)", screen) == list(completed.values()), screen


def test_check_takes_f_and_suggests_live_when_it_knows_no_quota(tmp_path):
    (bundle := tmp_path / "api.yaml").write_text(json.dumps(workload("Deployment", "web", "api", 2, {"cpu": 1})))
    done = run_allot("-n", "web", "check", "-f", bundle)
    assert "--live" in done.stdout + done.stderr


def test_the_current_context_another_user_and_a_namespace_that_does_not_exist(lab):
    namespace = lab.namespace()
    lab.create(resource_quota(namespace, {"pods": 1}))
    env = {"KUBECONFIG": str(lab.plane.kubeconfig), "HOME": str(lab.folder)}
    bundle = json.dumps(workload("Deployment", None, "api", 2))

    assert "1 of 2 replicas fit" in run_allot("check", "--live", "-n", namespace, "-f", "-", stdin=bundle, env=env,
                                              code=1).stdout
    assert "ResourceQuota" in run_allot("status", "-n", namespace, "--request-timeout", "30", env=env).stdout
    assert "No quota that you may see" in run_allot("--as", "nobody", "status", "-n", namespace, env=env).stdout
    assert "may not list pods" in run_allot("suggest", "--as", "nobody", "-n", namespace, env=env, code=2).stderr
    absent = unique("absent")
    for words, code in (["status"], 0), (["suggest"], 2), (["check", "--live", "-"], 0):
        done = run_allot(*words, "-n", absent, stdin=bundle, env=env, code=code)
        assert any(absent in line and ("not found" in line or "not exist" in line)
                   for line in (done.stdout + done.stderr).splitlines()), done


def test_a_watch_shows_each_change(lab):
    namespace = lab.namespace()
    lab.create(resource_quota(namespace, {"pods": 5}))
    output = lab.folder / "watch"
    watch = spawn([allot_binary(), "status", "--kubeconfig", lab.plane.kubeconfig, "-n", namespace, "-w"], output)
    lab.callback(watch.wait)
    lab.callback(watch.kill)
    wait_for("the first report", lambda: " 0%" in output.read_text())
    lab.create(pod(namespace))
    wait_for("the second", lambda: " 20%" in output.read_text())
    assert output.read_text().count("ResourceQuota") == 2


def test_a_slow_cluster_shows_progress_on_a_terminal_and_times_out(lab):
    proxy = lab.proxy()
    words = ["status", "--kubeconfig", str(proxy.kubeconfig)]
    with proxy.hold_responses(r"/pods"):
        done = run_allot(*words, "--request-timeout=1s", code=2)
        assert len(done.stderr.splitlines()) == 1 and "\r" not in done.stderr

        ours, theirs = pty.openpty()
        with subprocess.Popen([allot_binary(), *words], stdout=subprocess.DEVNULL, stderr=theirs,
                              env={**os.environ, "TERM": "xterm"}) as slow:
            try:
                wait_for("progress", lambda: select.select([ours], [], [], 0)[0] and b"pods" in os.read(ours, 4096), 20)
            finally:
                slow.kill()
                os.close(ours)
                os.close(theirs)
