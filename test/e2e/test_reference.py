"""The manual names every command, flag, metric, alert and field that there is, and no other."""

import re
import subprocess

import yaml

from harness.control_plane import CRDS
from harness.programs import ROOT, allot_binary

PAGE = (ROOT / "docs/reference.md").read_text() + (ROOT / "docs/server.md").read_text()
SECTIONS = dict(re.findall(r"^## (.*)\n((?:(?!## ).*\n)*)", PAGE, re.MULTILINE))
MONITORING = (ROOT / "docs/monitoring.md").read_text()
FLAG = r"(?<![\w-])--?[A-Za-z][a-z-]*"


def help_of(*command):
    return subprocess.run([allot_binary(), *command, "--help"], capture_output=True, text=True, check=True).stdout


def in_first_column(section):
    return set(re.findall(FLAG, " ".join(re.findall(r"^\| (`.*?) \|", SECTIONS[section], re.MULTILINE))))


def test_each_command_has_the_flags_of_its_help():
    commands = set(re.findall(r"^  ([a-z]+)  ", help_of().split("Subcommands:")[1], re.MULTILINE))
    assert commands == set(re.findall(r"^allot ([a-z]+)", PAGE, re.MULTILINE)) - {"help"}

    shared = in_first_column("Source")
    for command in sorted(commands - {"completion", "version"}):
        names = " ".join(re.findall(r"^  (-\S+)", help_of(command), re.MULTILINE))
        assert set(re.findall(FLAG, names)) - shared - {"-h", "--help"} == in_first_column(f"`allot {command}`")


def test_the_chart_has_the_version_of_the_program():
    printed = subprocess.check_output([allot_binary(), "--version"], text=True).split()[1]
    chart = yaml.safe_load((ROOT / "deploy/chart/Chart.yaml").read_text())
    assert chart["version"] == chart["appVersion"] == printed
    assert f"\n## {printed}\n" in (ROOT / "docs/changelog.md").read_text()


def metrics_of_the_source():
    source = "".join(file.read_text() for file in (ROOT / "server").rglob("*.cpp"))
    return set(re.findall(r'"(allot_\w+)"', source))


def test_the_metrics_are_those_of_the_source():
    assert metrics_of_the_source() == set(re.findall(r"`(allot_\w+)`", MONITORING.partition("\n## Metrics\n")[2]))


def test_the_alerts_are_those_of_the_chart_and_read_only_real_metrics():
    alerts = (ROOT / "deploy/chart/files/alerts.yaml").read_text()
    rules = [rule for group in yaml.safe_load(alerts)["groups"] for rule in group["rules"]]
    listed = re.findall(r"^\| (\w+) \| `(Allot\w+)`", MONITORING, re.MULTILINE)
    assert sorted(listed) == sorted((rule["labels"]["severity"], rule["alert"]) for rule in rules)
    assert {name.removesuffix("_bucket") for name in re.findall(r"allot_\w+", alerts)} <= metrics_of_the_source()


def test_each_field_of_a_cluster_quota_is_in_the_table_of_fields():
    schema = CRDS["clusterquotas"]["spec"]["versions"][0]["schema"]["openAPIV3Schema"]
    table = (ROOT / "docs/policies.md").read_text().partition("\n## Fields\n\n")[2].partition("\n\n")[0]
    listed = re.findall(r"`(\w+)`", " ".join(row.split("|")[1] for row in table.splitlines()))
    assert sorted(listed) == sorted(schema["properties"]["spec"]["properties"])
