"""How time and memory grow with the size of the input."""
import json
import os
import subprocess
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import yaml
from harness.objects import pod, resource_quota, workload
from harness.programs import allot_binary

from . import population
from .load import pod_review
from .process import cpu_seconds, memory_mib
from .run import Run
from .standalone import serve
from .table import Row, ratio


@dataclass(frozen=True)
class Cost:
    cpu_ms: float
    peak_mib: float


def compare(run: Run, measure: str, large: Callable[[], Cost], small: Callable[[], Cost]) -> Iterator[Row]:
    results = run.interleave(large=large, small=small)
    for what, field in [("time", "cpu_ms"), ("memory", "peak_mib")]:
        yield ratio(f"{measure}: {what}", field, results["large"], results["small"])


def running(run: Run, *arguments: str | Path) -> Callable[[], Cost]:
    def cost() -> Cost:
        # Started straight from Python, a process would inherit Python's peak memory.
        report = run.folder / "peak"
        with subprocess.Popen(["/usr/bin/time", "-f", "%M", "-o", report, allot_binary(), *arguments],
                              stdout=subprocess.DEVNULL) as process:
            _, status, usage = os.wait4(process.pid, 0)
        if status:
            raise RuntimeError(f"allot {arguments} failed")
        return Cost((usage.ru_utime + usage.ru_stime) * 1000, int(report.read_text()) / 1024)

    return cost


def checking(run: Run, *arguments: str | Path) -> Callable[[], Cost]:
    return running(run, "check", *arguments)


def scale(run: Run) -> Iterator[Row]:
    def cluster(namespaces: int) -> Path:
        return population.as_pages(run.folder / f"surroundings-{namespaces}", population.surroundings(namespaces))

    def starting(state: Path) -> Callable[[], Cost]:
        def cost() -> Cost:
            with serve(run, state) as allot:
                return Cost(cpu_seconds(allot.process.pid) * 1000, memory_mib(allot.process.pid, peak=True))

        return cost

    manifest = population.as_yaml(run.folder / "web.yaml", [workload(
        "Deployment", "ns-1", "web", 3, {"cpu": "1", "memory": "1Gi"}, {"cpu": "1", "memory": "1Gi"})])
    commands: dict[str, Callable[[Path], Callable[[], Cost]]] = {
        "start-up": starting,
        "`status -A`": lambda state: running(run, "status", "-A", "--state", state),
        "`check`": lambda state: checking(run, "--state", state, manifest)}
    for name, command in commands.items():
        yield from compare(run, f"The large cluster's policies, nodes and workloads ÷ a tenth of them, {name}",
                           command(cluster(run.namespaces)), command(cluster(run.namespaces // 10)))


def check(run: Run) -> Iterator[Row]:
    large, small = (checking(run, population.as_yaml(run.folder / f"{count}.yaml", population.deployments(count)))
                    for count in (10_000, 1_000))
    yield from compare(run, "`allot check` of 10,000 ÷ 1,000 Deployments", large, small)


def lists(run: Run) -> Iterator[Row]:
    manifest = population.as_yaml(run.folder / "pod.yaml", [pod("bench")])

    def state(count: int, form: str) -> Callable[[], Cost]:
        """Pods of full size, in one List."""
        item = pod_review()["request"]["object"]
        item["metadata"]["name"] = "pod-NUMBER"
        head, each, between, tail = {
            "YAML": ("apiVersion: v1\nkind: List\nitems:\n", yaml.safe_dump([item]), "", ""),
            "JSON": ('{"apiVersion":"v1","kind":"List","items":[', json.dumps(item), ",", "]}")}[form]
        file = run.folder / f"list-{count}.{form.lower()}"
        file.write_text(head + between.join(each.replace("NUMBER", str(index)) for index in range(count)) + tail)
        return checking(run, "--state", file, manifest)

    for form in ["JSON", "YAML"]:
        yield from compare(run, f"`--state`, a {form} List of 10,000 ÷ 1,000 pods", state(10_000, form),
                           state(1_000, form))


def replicas(run: Run) -> Iterator[Row]:
    def deployments(count: int) -> Callable[[], Cost]:
        objects = [workload("Deployment", "a", f"service-{index}", count, {"cpu": "1m"}) for index in range(1000)]
        quota = resource_quota("a", {"pods": "1P", "requests.cpu": "1P"})
        return checking(run, population.as_yaml(run.folder / f"replicas-{count}.yaml", [quota, *objects]))

    yield from compare(run, "`allot check` of 1,000 Deployments of 2,000,000,000 ÷ 2 replicas",
                       deployments(2_000_000_000), deployments(2))


def reviews(run: Run) -> Iterator[Row]:
    def reviewing(count: int) -> Callable[[], Cost]:
        review = pod_review()
        spec: Any = review["request"]["object"]["spec"]
        spec["containers"] = [{**spec["containers"][0], "name": f"app-{index}"} for index in range(count)]
        body = json.dumps(review, separators=(",", ":")).encode()

        def cost() -> Cost:
            with serve(run) as allot:
                before = cpu_seconds(allot.process.pid)
                allot.review(body)
                return Cost((cpu_seconds(allot.process.pid) - before) * 1000, memory_mib(allot.process.pid, peak=True))

        return cost

    yield from compare(run, "A review of 25,000 ÷ 2,500 containers (26 ÷ 2.6 MB)", reviewing(25_000), reviewing(2_500))


def growth(run: Run) -> Iterator[Row]:
    for measure in [lists, replicas, reviews]:
        yield from measure(run)


GROUPS = {group.__name__: group for group in [check, scale, growth]}
