"""A real Prometheus scrapes two replicas, loads the alerts, and answers each query of the dashboard."""

import json
import re
import shutil
import subprocess
from urllib.error import HTTPError
from urllib.parse import urlencode
from urllib.request import ProxyHandler, build_opener

import pytest
import yaml

from harness.chart import CHART
from harness.control_plane import TOKEN, ControlPlane
from harness.lab import Lab
from harness.objects import claim, cluster_quota, manifest, pod, resource_quota
from harness.organisation import fill, leader_with_standby, quota_share
from harness.programs import PREFIX, free_port, spawn, wait_for

DASHBOARD = json.loads((CHART / "files/dashboard.json").read_text())
PANELS = {panel["title"]: panel for panel in DASHBOARD["panels"] if panel["type"] != "row"}
ALERTS = CHART / "files/alerts.yaml"
GPU = "requests.nvidia.com/gpu"
POOL_GPU = f"h100.pool.allot.dev/{GPU}"


def prometheus_program():
    """From PATH, or else from conda-forge. Debian's package would start a daemon."""
    prefix = PREFIX.parent / "prometheus-2.34.0"
    if found := shutil.which("prometheus") or shutil.which("prometheus", path=prefix / "bin"):
        return found
    assert shutil.which("micromamba"), "Put prometheus or micromamba on PATH"
    subprocess.run(["micromamba", "create", "-yq", "-p", prefix, "--override-channels", "-c", "conda-forge",
                    "prometheus=2.34.0"], check=True)
    return prefix / "bin/prometheus"


class Prometheus:
    def __init__(self, lab, replicas):
        scrape = {"job_name": "allot", "scheme": "https", "honor_labels": True, "bearer_token": TOKEN,
                  "tls_config": {"ca_file": str(lab.certificate.cert)},
                  "static_configs": [{"targets": [f"127.0.0.1:{replica.port}" for replica in replicas]}]}
        (lab.folder / "prometheus.yaml").write_text(json.dumps({
            "global": {"scrape_interval": "1s", "evaluation_interval": "1s"}, "rule_files": [str(ALERTS)],
            "scrape_configs": [scrape]}))
        self.port = free_port()
        flags = [f"--config.file={lab.folder}/prometheus.yaml", f"--storage.tsdb.path={lab.folder}/series",
                 f"--web.listen-address=127.0.0.1:{self.port}"]
        self.process = spawn([prometheus_program(), *flags], lab.folder / "prometheus.log")

    def close(self):
        self.process.kill()
        self.process.wait()

    def get(self, path, **parameters):
        url = f"http://127.0.0.1:{self.port}/api/v1/{path}?{urlencode(parameters)}"
        try:
            with build_opener(ProxyHandler({})).open(url, timeout=30) as answer:
                return json.load(answer)["data"]
        except HTTPError as error:
            assert error.code == 503, f"{parameters}: {error.read().decode()}"
            raise

    def panel(self, title, team=".+"):
        """The value of each series that a panel draws, by its legend. Variables are filled in as Grafana does."""
        drawn = {}
        for target in PANELS[title]["targets"]:
            query = target["expr"].replace("$team", team).replace("$__rate_interval", "5m")
            for series in self.get("query", query=query)["result"]:
                legend = re.sub(r"{{(\w+)}}", lambda name: series["metric"][name[1]], target.get("legendFormat", ""))
                drawn[legend] = float(series["value"][1])
        return drawn


def make_department(lab):
    """Something for each panel. Returns the namespace of the share."""
    namespace, other = lab.namespace({"dept": "ml", "team": "vision"}, "vision-train"), lab.namespace({"dept": "web"})
    hard = {"requests.cpu": 10, "requests.memory": "8Gi", "requests.storage": "100Gi", GPU: 8, POOL_GPU: 4}
    root = lab.create(cluster_quota(
        {"dept": "ml"}, hard, "ml", sharesFrom=lab.home, reserve={"amounts": {"requests.cpu": 4}},
        pools={"h100": {"nodeSelector": {"matchLabels": {"gpu": "h100"}}}},
        hours={"hard": {GPU: 1000}, "withoutDeadline": "Meter"},
        perLabel=[{"pod": "user", "hard": {"requests.cpu": 16}, "unlabelled": "Together"}]))
    node = lab.create(manifest("v1", "Node", "n1"))["metadata"]["name"]
    lab.create(quota_share(root, "vision", {"team": "vision"}, floor={"requests.cpu": 4}),
               pod(namespace, requests={"cpu": 8, "memory": "2Gi"}, limits={"nvidia.com/gpu": 3}),
               claim(namespace, "10Gi"), cluster_quota({"dept": "web"}, {"cpu": 3}, "web"),
               resource_quota(other, {"pods": 2}), pod(other, requests={"cpu": 1}),
               manifest("storage.k8s.io/v1", "CSINode", node,
                        spec={"drivers": [{"name": "disk.example.com", "nodeID": node, "allocatable": {"count": 4}}]}))
    return namespace


@pytest.fixture(scope="module")
def prometheus(kubernetes, tmp_path_factory):
    """On a control plane of its own, since the panels would show what other tests have left."""
    with ControlPlane() as plane, Lab(plane, tmp_path_factory.mktemp("dashboard")) as lab:
        namespace = make_department(lab)
        replicas = lab.install(replicas=2).replicas
        leader_with_standby(replicas)
        server = lab.closing(Prometheus(lab, replicas))

        def has_seen_refusals():
            fill(lab.api, lambda: pod(namespace, requests={"cpu": 3, "memory": "1Gi"}))
            return any(server.panel("Refusals a minute").values()) and server.panel("Replicas") == {"": 2}

        wait_for("Prometheus to see refusals", has_seen_refusals)
        yield server


def test_the_dashboard_opens_with_teams(prometheus):
    assert [panel["title"] for panel in DASHBOARD["panels"][:2]] == ["Teams", "CPU, in cores"]
    picker = next(one for one in DASHBOARD["templating"]["list"] if one["name"] == "team")
    series, label = re.fullmatch(r"label_values\((.*), (\w+)\)", picker["query"]).groups()
    assert prometheus.get(f"label/{label}/values", **{"match[]": series}) == ["ml", "vision", "web"]


@pytest.mark.parametrize("title", PANELS)
def test_each_query_of_a_panel_draws_something(prometheus, title):
    for target in PANELS[title]["targets"]:
        query = target["expr"].replace("$team", ".+").replace("$__rate_interval", "5m")
        wait_for(query, lambda: prometheus.get("query", query=query)["result"], 15)


def test_the_panels_show_one_teams_usage_against_its_limits(prometheus):
    def panel(title, team="ml"):
        return prometheus.panel(title, team)

    assert panel("CPU, in cores") == {"ml requests.cpu": 8, "ml requests.cpu limit": 10}
    assert panel("CPU, in cores", "(vision|web)") == {"vision requests.cpu": 8, "web cpu": 1, "web cpu limit": 3}
    assert panel("Memory") == {"ml requests.memory": 2 << 30, "ml requests.memory limit": 8 << 30}
    assert panel("Storage") == {"ml requests.storage": 10 << 30, "ml requests.storage limit": 100 << 30}
    assert panel("GPUs and other devices") == {f"ml {GPU}": 3, f"ml {GPU} limit": 8,
                                               f"ml {POOL_GPU}": 3, f"ml {POOL_GPU} limit": 4}
    assert panel("Hours left in this period") == {f"ml {GPU}": pytest.approx(1000, abs=1)}
    assert list(panel("Fullest limits").items())[0] == ("ml requests.cpu", 0.8)
    assert list(panel("Refusals a minute")) == ["ml: vision-train (enforce)"]
    assert panel("Largest namespaces", "vision")["ml: vision-train requests.cpu"] == 0.8
    assert panel("Shares against their floors", "vision") == {"vision requests.cpu": 2}
    assert panel("Reserve in use") == {"ml requests.cpu": 0.5}
    assert panel("The fullest user") == {"ml: user requests.cpu": 0.5}
    assert [panel(title) for title in ["Leaders", "Standbys", "Quotas not enforced"]] == [{"": 1}, {"": 1}, {"": 0}]


def test_each_alert_is_evaluated_without_an_error(prometheus):
    def evaluated():
        rules = [rule for group in prometheus.get("rules")["groups"] for rule in group["rules"]]
        return all(rule["health"] != "unknown" for rule in rules) and {rule["name"]: rule["health"] for rule in rules}

    written = [rule["alert"] for group in yaml.safe_load(ALERTS.read_text())["groups"] for rule in group["rules"]]
    assert wait_for("the alerts to be evaluated", evaluated) == dict.fromkeys(written, "ok")
