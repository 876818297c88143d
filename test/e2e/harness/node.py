"""A one-node cluster with a real kubelet, from test/node-cluster. It has a network of its own, with no way out."""

import ctypes
import http.client
import os
import shutil
import socket
import subprocess
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import yaml

from .client import UNVERIFIED, Api
from .programs import ROOT, tool


class NoNode(Exception):
    pass


def _install_packages():
    if os.geteuid() != 0:
        raise NoNode("test/node-cluster needs root, to lend the cluster a range of user ids")
    if Path("/run/systemd/system").exists() and not shutil.which("containerd") and not os.environ.get("CI"):
        raise NoNode("containerd is missing, and installing it starts its service. To agree, run: deploy/setup node")
    if subprocess.run([ROOT / "deploy/setup", "node"]).returncode:
        raise NoNode("`deploy/setup node` failed")


def _enter_network(pid):
    """Moves the calling thread."""
    with open(f"/proc/{pid}/ns/net") as network:
        if ctypes.CDLL(None, use_errno=True).setns(network.fileno(), 0):
            raise OSError(ctypes.get_errno(), "cannot enter the node's network")


class _Connection(http.client.HTTPSConnection):
    def __init__(self, inside, host, port):
        super().__init__(host, port, context=UNVERIFIED)
        self._inside = inside

    def connect(self):
        plain = self._inside.submit(socket.create_connection, (self.host, self.port), self.timeout).result()
        plain.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        self.sock = UNVERIFIED.wrap_socket(plain)


class _NodeApi(Api):
    """Its sockets are made by a thread that is in the node's network."""

    def __init__(self, inside, host, port, headers):
        super().__init__(port, headers, host)
        self._inside = inside

    def call(self, *arguments, **options):
        if not hasattr(self._local, "connection"):
            self._local.connection = _Connection(self._inside, self.host, self.port)
        return super().call(*arguments, **options)


class Node:
    """`api` is an administrator's client. The daemons' logs go to `folder` at the end."""

    def __init__(self, folder):
        self.folder, self._cluster = folder, None

    def start(self):
        _install_packages()
        log = self.folder / "node-cluster.log"
        with open(log, "w") as errors:
            # The cluster ends with its input, and so with this process.
            self._cluster = subprocess.Popen(
                [ROOT / "test/node-cluster", "--logs", self.folder, Path(tool("kube-apiserver")).parent,
                 "sh", "-c", 'echo "$KUBECONFIG"; exec cat'],
                cwd="/", stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=errors, text=True)
        line = self._cluster.stdout.readline().strip()
        if not line:
            raise NoNode(f"test/node-cluster did not start:\n{log.read_text()[-3000:]}")
        self.kubeconfig = Path(line)
        self._pid = self.kubeconfig.with_name("pid").read_text().strip()
        settings = yaml.safe_load(self.kubeconfig.read_text())
        host, port = settings["clusters"][0]["cluster"]["server"].removeprefix("https://").split(":")
        self._inside = ThreadPoolExecutor(1, initializer=_enter_network, initargs=[self._pid])
        self.api = _NodeApi(self._inside, host, int(port),
                            {"Authorization": f"Bearer {settings['users'][0]['user']['token']}"})

    def close(self):
        if self._cluster:
            self._cluster.communicate(timeout=120)

    def run(self, *command, check=True):
        """Runs a program in the node's network, and returns the CompletedProcess."""
        environment = {"KUBECONFIG": str(self.kubeconfig), "HOME": str(self.folder), "PATH": os.environ["PATH"]}
        result = subprocess.run(["nsenter", f"--net=/proc/{self._pid}/ns/net", *map(str, command)], env=environment,
                                capture_output=True, text=True, timeout=400)
        assert result.returncode == 0 or not check, f"{command}:\n{result.stdout}{result.stderr}"
        return result

    def kubectl(self, *words, check=True):
        return self.run(tool("kubectl"), *words, check=check)

    def helm(self, *words, check=True):
        return self.run(tool("helm"), *words, check=check)

    def ctr(self, *words):
        """Runs containerd's client on the node's files, as the node's root."""
        return self.run("nsenter", f"--target={self._pid}", "--user", "--mount", "ctr", "--namespace=k8s.io", *words)

    def import_archive(self, archive):
        readable = shutil.copy(archive, self.kubeconfig.with_name("import.tar"))
        os.chmod(readable, 0o644)
        self.ctr("images", "import", readable)

    def import_binary(self, binary, name):
        """Gives the node an image of this build of allot."""
        root, archive = self.folder / "image", self.folder / "image.tar"
        architecture = subprocess.check_output(["dpkg", "--print-architecture"], text=True).strip()
        subprocess.run([ROOT / "deploy/image-root", binary, root], check=True)
        subprocess.run([ROOT / "deploy/image-archive", archive, name, f"{architecture}={root}"], check=True)
        self.import_archive(archive)
        shutil.rmtree(root)

    def signal(self, pod, name):
        """Sends a signal to the process of a pod's first container."""
        self.ctr("tasks", "kill", "--signal", name, container_id(pod))


def container_id(pod):
    return pod["status"]["containerStatuses"][0]["containerID"].removeprefix("containerd://")
