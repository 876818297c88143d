"""Finding, starting and waiting for programs."""

import http.client
import itertools
import os
import shutil
import socket
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

ROOT = Path(__file__).resolve().parents[3]
KUBERNETES = "1.34.3"
PREFIX = Path.home() / ".cache" / "allot" / f"kubernetes-{KUBERNETES}"
INSTALL = ["micromamba", "create", "-yq", "-p", str(PREFIX), "--override-channels", "-c", "conda-forge",
           f"kubernetes-server={KUBERNETES}", f"kubernetes-client={KUBERNETES}", "etcd", "kubernetes-helm"]


class MissingProgram(Exception):
    pass


def tool(name):
    """Path of a Kubernetes program: from PATH, else from conda-forge, installed on first use."""
    # A kubectl on PATH with no API server beside it may be of any version.
    if found := shutil.which("kube-apiserver") and shutil.which(name) or shutil.which(name, path=PREFIX / "bin"):
        return found
    if not shutil.which("micromamba"):
        raise MissingProgram(f"{name} was not found. Put etcd, helm and the programs of Kubernetes {KUBERNETES} "
                             f"on PATH, or install micromamba, and the tests will run: {' '.join(INSTALL)}")
    subprocess.run(INSTALL, check=True)
    return str(PREFIX / "bin" / name)


def allot_binary():
    return str(Path(os.environ.get("ALLOT", ROOT / "build" / "allot")).resolve())


# The kernel sends the parent-death signal when the starting *thread* ends, so one lasting thread starts them all.
_starter = ThreadPoolExecutor(1)


def spawn(command, log, env=None):
    """Starts a process that appends its output to `log`, and that dies with this one even if this one is killed."""
    with open(log, "ab") as output:
        return _starter.submit(subprocess.Popen, ["setpriv", "--pdeathsig", "KILL", *map(str, command)],
                               stdin=subprocess.DEVNULL, stdout=output, stderr=output,
                               env={**os.environ, **(env or {})}).result()


_ports = itertools.count()


def free_port():
    """A free port below the ephemeral range, so that no outgoing connection takes it while its server restarts."""
    while True:
        port = 12000 + (os.getpid() * 211 + next(_ports)) % 20000
        with socket.socket() as probe:
            try:
                probe.bind(("127.0.0.1", port))
                return port
            except OSError:
                continue


def wait_for(what, probe, seconds=60):
    """Calls `probe` until it returns something true, and returns that. A connection error counts as not yet."""
    deadline, pause = time.monotonic() + seconds, 0.02
    while True:
        try:
            if last := probe():
                return last
        except (OSError, http.client.HTTPException) as error:
            last = error
        if time.monotonic() > deadline:
            raise AssertionError(f"waited {seconds} s for {what}; last got {last!r}")
        time.sleep(pause)
        pause = min(pause * 1.5, 0.2)


class Certificate:
    """A self-signed certificate for 127.0.0.1 and localhost, as the files `cert` and `key`. It is its own CA."""

    def __init__(self, folder, name="tls"):
        self.cert, self.key = folder / f"{name}.crt", folder / f"{name}.key"
        subprocess.run(["openssl", "req", "-x509", "-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256", "-nodes",
                        "-days", "2", "-subj", f"/CN={name}", "-addext", "subjectAltName=IP:127.0.0.1,DNS:localhost",
                        "-keyout", self.key, "-out", self.cert], check=True, capture_output=True)
