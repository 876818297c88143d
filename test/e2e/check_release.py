"""The files that deploy/release made. They take long to make, so this runs only by name:

    /usr/bin/python3 -m pytest test/e2e/check_release.py

RELEASE names their folder, if it is not build/release.
"""

import json
import os
import platform
import re
import shutil
import subprocess
import sys
import tarfile
from pathlib import Path

import pytest
import yaml

from harness.installation import Installation
from harness.objects import pod
from harness.programs import ROOT

RELEASE = Path(os.environ.get("RELEASE", ROOT / "build/release"))
NATIVE, OTHER, EMULATOR = (("arm64", "amd64", "qemu-x86_64-static") if platform.machine() == "aarch64"
                           else ("amd64", "arm64", "qemu-aarch64-static"))
CASES = [json.loads(line) for file in sorted((ROOT / "test/cases").glob("*.jsonl"))
         for line in file.read_text().splitlines()]
# Answers each question for an IPv4 address with the one given, for as long as the command runs.
WITH_DNS = r"""
import socket, subprocess, sys, threading
server = socket.socket(type=socket.SOCK_DGRAM)
server.bind(("127.0.0.1", 53))
def serve():
    while True:
        query, client = server.recvfrom(512)
        question = query[12:query.index(0, 12) + 5]
        found = question[-3] == 1
        answer = bytes.fromhex("c00c 0001 0001 00000001 0004") + socket.inet_aton(sys.argv[1])
        server.sendto(query[:2] + bytes([0x81, 0x80, 0, 1, 0, found, 0, 0, 0, 0]) + question + answer * found, client)
threading.Thread(target=serve, daemon=True).start()
sys.exit(subprocess.call(sys.argv[2:]))
"""


def the(pattern):
    (found,) = RELEASE.glob(pattern)
    return found


def unpack(architecture, folder):
    subprocess.run(["tar", "-xzf", the(f"allot-cli-*-{architecture}.tar.gz"), "-C", folder], check=True)
    return folder


@pytest.fixture(scope="module")
def binaries(tmp_path_factory):
    return {name: unpack(name, tmp_path_factory.mktemp(name)) / "allot" for name in (NATIVE, OTHER)}


@pytest.fixture(scope="module")
def installed(node):
    image = the("*.oci.tar")
    node.import_archive(image)
    installation = Installation(node)
    installation.install("--rollback-on-failure", chart=the("*.tgz"), tag="")
    installation.wait_settled()
    return installation


def test_the_checksums_and_the_krew_manifest_fit_the_files():
    subprocess.run(["sha256sum", "--check", "--quiet", "SHA256SUMS"], cwd=RELEASE, check=True)
    sums = {name: digest for digest, name in map(str.split, the("SHA256SUMS").read_text().splitlines())}
    assert {*sums, "SHA256SUMS"} == {file.name for file in RELEASE.iterdir()}
    platforms = yaml.safe_load(the("allot.yaml").read_text())["spec"]["platforms"]
    assert [sums[Path(one["uri"]).name] == one["sha256"] for one in platforms] == [True, True]
    for one in platforms:
        with tarfile.open(RELEASE / Path(one["uri"]).name) as archive:
            assert archive.getmember("LICENSE").isfile()


def test_the_deb_serves_and_gives_the_commit(tmp_path):
    subprocess.run(["dpkg-deb", "--extract", the("*.deb"), tmp_path], check=True)
    allot = tmp_path / "usr/bin/allot"
    assert re.search(r"\([0-9a-f]{12}", subprocess.check_output([allot, "--version"], text=True))
    assert "--listen" in subprocess.check_output([allot, "serve", "--help"], text=True)


@pytest.mark.parametrize("case", CASES, ids=lambda case: case["name"])
def test_both_architectures_say_the_same(binaries, case, tmp_path):
    for name, text in case["files"].items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text)

    def check(*program):
        result = subprocess.run([*program, "check", *case["args"]], cwd=tmp_path, capture_output=True, text=True,
                                input=case["files"].get("stdin", ""))
        return result.returncode, result.stdout, result.stderr

    native = check(binaries[NATIVE])
    assert native[0] == case["exit"] and check(EMULATOR, binaries[OTHER]) == native


def test_the_image_enforces_on_a_node(installed):
    assert [installed.create(name, dry_run=True).code for name in ("busy", "full")] == [201, 403]


@pytest.mark.parametrize("way", ["address", "hosts", "dns", "plugin"])
def test_the_cli_reads_a_cluster_from_an_empty_root(installed, tmp_path, way):
    node, root = installed.node, unpack(NATIVE, tmp_path)
    settings = yaml.safe_load(node.kubeconfig.read_text())
    cluster, user = settings["clusters"][0]["cluster"], settings["users"][0]["user"]

    def add(path, text=None):
        target = root / path.lstrip("/")
        target.parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(path, target) if text is None else target.write_text(text)

    add(cluster["certificate-authority"])
    add("/pod.json", json.dumps(pod("full")))
    if way in ("hosts", "dns"):
        cluster["server"] = cluster["server"].replace(node.api.host, "kubernetes.default.svc")
        add("/etc/nsswitch.conf", "hosts: mdns4_minimal resolve\n")
        add("/etc/hosts", f"{node.api.host} kubernetes.default.svc\n" * (way == "hosts"))
        add("/etc/resolv.conf", "nameserver 127.0.0.1\n")
    if way == "plugin":
        for path in ["/bin/cat", *re.findall(r"/\S+", subprocess.check_output(["ldd", "/bin/cat"], text=True))]:
            add(path)
        version = "client.authentication.k8s.io/v1"
        add("/credential", json.dumps({"apiVersion": version, "kind": "ExecCredential",
                                       "status": {"token": user.pop("token")}}))
        user["exec"] = {"apiVersion": version, "command": "cat", "args": ["/credential"], "interactiveMode": "Never"}
    add("/kubeconfig", json.dumps(settings))

    def run(*words):
        beside = [sys.executable, "-c", WITH_DNS, node.api.host] * (way == "dns")
        return node.run(*beside, "chroot", root, *words, "--kubeconfig=/kubeconfig", check=False)

    checked, shown = run("/allot", "check", "/pod.json"), run("/kubectl-allot", "status", "-A")
    assert checked.returncode == 1 and "exceeded quota: full" in checked.stdout, checked
    assert shown.returncode == 0 and "busy" in shown.stdout, shown
