"""Fixtures for the end-to-end tests. Run them with test/run, or with `pytest test/e2e` once build/allot is built."""

import contextlib
import os

import pytest

from harness.allot import Allot, as_flags
from harness.control_plane import ControlPlane
from harness.lab import Lab
from harness.node import NoNode, Node
from harness.programs import MissingProgram, tool

CONTROLLERS = ["deployment", "replicaset", "statefulset", "daemonset", "job", "resourcequota", "garbagecollector",
               "ephemeral-volume"]


def cannot_run(against, error):
    (pytest.fail if os.environ.get("CI") else pytest.skip)(f"THE TESTS AGAINST {against} DID NOT RUN\n{error}")


@pytest.fixture(scope="session")
def kubernetes():
    """For tests that need the Kubernetes programs. Without them it skips, or fails if CI is set."""
    try:
        for name in ["etcd", "kube-apiserver", "kube-controller-manager", "kube-scheduler", "kubectl", "helm"]:
            tool(name)
    except MissingProgram as error:
        cannot_run("A REAL CONTROL PLANE", error)


def pytest_terminal_summary(terminalreporter):
    for skip in {report.longrepr[2] for report in terminalreporter.stats.get("skipped", [])}:
        title, _, reason = skip.removeprefix("Skipped: ").partition("\n")
        terminalreporter.section(title, "!", red=True, bold=True)
        terminalreporter.line(reason)


@pytest.fixture(scope="session")
def bare_plane(kubernetes):
    with ControlPlane() as plane:
        yield plane


@pytest.fixture(scope="session")
def stock_plane(kubernetes):
    with ControlPlane(plugins=True, controllers=CONTROLLERS) as plane:
        yield plane


@pytest.fixture(scope="module")
def node(kubernetes, tmp_path_factory):
    """A one-node cluster with a kubelet. If the machine cannot start one it skips, or fails if CI is set."""
    with contextlib.closing(Node(tmp_path_factory.mktemp("node"))) as made:
        try:
            made.start()
        except NoNode as error:
            cannot_run("A REAL NODE", error)
        yield made


@pytest.fixture
def lab(bare_plane, tmp_path):
    """A Lab on a shared control plane with the ResourceQuota and LimitRanger plugins off, and no controllers."""
    with Lab(bare_plane, tmp_path) as made:
        yield made


@pytest.fixture
def stock_lab(stock_plane, tmp_path):
    """A Lab on a shared control plane as clusters ship: the plugins on, workload and quota controllers running."""
    with Lab(stock_plane, tmp_path) as made:
        yield made


@pytest.fixture
def serve(tmp_path):
    """`serve(state=path, mode="warn")` starts allot with no cluster, and waits until it is ready."""
    with contextlib.ExitStack() as stack:
        def start(env=None, **options):
            return stack.enter_context(contextlib.closing(Allot(tmp_path, as_flags(**options), env))).wait_ready()

        yield start
