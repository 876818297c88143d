"""A throwaway control plane on loopback: real etcd, kube-apiserver and, on request, controllers."""

import json
import shutil
import subprocess
import tempfile
from pathlib import Path

import yaml

from .client import Api
from .programs import ROOT, Certificate, free_port, spawn, tool, wait_for

TOKEN = "admin-token"
# Loopback, so that calling a webhook's Service never leaves the machine, and a test can listen on its cluster IP.
SERVICE_RANGE = "127.96.0.0/16"
CRDS = {file.stem: yaml.safe_load(file.read_text()) for file in sorted((ROOT / "deploy/chart/crds").glob("*.yaml"))}


class ApiServer(Api):
    """A kube-apiserver process, and an administrator's client for it."""

    def __init__(self, plane, flags):
        super().__init__(free_port(), {"Authorization": f"Bearer {TOKEN}"})
        self.plane, self.flags, self.process = plane, flags, None

    def start(self):
        here, tls = self.plane.folder, self.plane.certificate
        log = here / f"apiserver-{self.port}.log"
        self.process = spawn([
            tool("kube-apiserver"), f"--etcd-servers={self.plane.etcd}", f"--secure-port={self.port}",
            "--bind-address=127.0.0.1", "--advertise-address=127.0.0.1", "--endpoint-reconciler-type=none",
            f"--tls-cert-file={tls.cert}", f"--tls-private-key-file={tls.key}", f"--token-auth-file={here}/tokens.csv",
            "--authorization-mode=RBAC", f"--service-account-key-file={tls.cert}",
            f"--service-account-signing-key-file={tls.key}", "--service-account-issuer=https://kubernetes.default.svc",
            f"--service-cluster-ip-range={SERVICE_RANGE}", "--allow-privileged", *self.flags],
            log, {} if self.plane.as_deployed else {"GOGC": "400"})

        def ready():
            assert self.process.poll() is None, log.read_text()[-2000:]
            return self.call("GET", "/readyz").ok

        wait_for("kube-apiserver to be ready", ready, 180)
        return self

    def stop(self):
        if self.process:
            self.process.kill()
            self.process.wait()

    def restart(self):
        self.stop()
        self.start()


class ControlPlane:
    """Use it in a `with`. `api` is its API server, `kubeconfig` an administrator's, and the CRDs are installed.

    `plugins` says whether the built-in ResourceQuota and LimitRanger plugins are on. There is no kubelet, so pods stay
    Pending unless a test writes their status. `as_deployed` leaves out the shortcuts that speed tests up.
    """

    def __init__(self, plugins=False, controllers=(), flags=(), as_deployed=False, crds=None):
        disabled = ["ServiceAccount", "TaintNodesByCondition", *([] if plugins else ["ResourceQuota", "LimitRanger"])]
        self.flags = [f"--disable-admission-plugins={','.join(disabled)}", *flags]
        self.controllers, self.as_deployed = controllers, as_deployed
        self.crds = CRDS.values() if crds is None else crds
        self.servers, self._processes = [], []

    def __enter__(self):
        self.folder = Path(tempfile.mkdtemp(prefix="allot-e2e-"))
        try:
            self._start()
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *_):
        for server in self.servers:
            server.stop()
        for process in self._processes:
            process.kill()
            process.wait()
        shutil.rmtree(self.folder)

    def _start(self):
        self.certificate = Certificate(self.folder)
        (self.folder / "tokens.csv").write_text(f'{TOKEN},admin,admin,"system:masters"\n')
        self.etcd = f"http://127.0.0.1:{free_port()}"
        self._processes.append(spawn([
            tool("etcd"), f"--data-dir={self.folder}/etcd", f"--listen-client-urls={self.etcd}",
            *([] if self.as_deployed else ["--unsafe-no-fsync"]),
            f"--advertise-client-urls={self.etcd}", f"--listen-peer-urls=http://127.0.0.1:{free_port()}",
        ], self.folder / "etcd.log"))
        self.api = self.add_server()
        self.kubeconfig = self.write_kubeconfig(self.folder / "kubeconfig")
        for crd in self.crds:
            self.install_crd(crd)
        if self.controllers:
            self._processes.append(self.start_component("kube-controller-manager",
                                                        f"--controllers={','.join(self.controllers)}"))

    def add_server(self, *flags):
        """Starts one more API server on the same etcd. Tests call Lab.second_api_server, which also stops it."""
        self.servers.append(ApiServer(self, [*self.flags, *flags]))
        return self.servers[-1].start()

    def start_component(self, name, *flags):
        """Starts kube-controller-manager or kube-scheduler. The caller ends the process."""
        return spawn([tool(name), f"--kubeconfig={self.kubeconfig}", "--leader-elect=false", "--secure-port=0",
                      "--kube-api-qps=1000", "--kube-api-burst=2000", *flags], self.folder / f"{name}.log")

    def install_crd(self, crd):
        self.api.create(crd).must()
        spec = crd["spec"]
        path = f"/apis/{spec['group']}/{spec['versions'][0]['name']}/{spec['names']['plural']}"
        wait_for(path, lambda: self.api.call("GET", path).ok)

    def write_kubeconfig(self, path, port=None, user=None):
        """Writes a kubeconfig. `port` can be a proxy's, and `user` is a kubeconfig's user, such as {"token": ...}."""
        path.write_text(json.dumps({
            "apiVersion": "v1", "kind": "Config", "current-context": "lab",
            "clusters": [{"name": "lab", "cluster": {"server": f"https://127.0.0.1:{port or self.api.port}",
                                                     "certificate-authority": str(self.certificate.cert)}}],
            "users": [{"name": "lab", "user": user or {"token": TOKEN}}],
            "contexts": [{"name": "lab", "context": {"cluster": "lab", "user": "lab"}}]}))
        path.chmod(0o600)
        return path

    def _run(self, program, words, stdin=None):
        environment = {"KUBECONFIG": str(self.kubeconfig), "HOME": str(self.folder)}
        return subprocess.run([tool(program), *map(str, words)], input=stdin, env=environment, capture_output=True,
                              text=True, timeout=120)

    def kubectl(self, *words, stdin=None):
        """Runs kubectl as the administrator, and returns the CompletedProcess."""
        return self._run("kubectl", words, stdin)

    def helm(self, *words):
        return self._run("helm", words)
