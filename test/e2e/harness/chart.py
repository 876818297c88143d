"""The Helm chart, rendered."""

import functools
import json
import subprocess

import yaml

from .programs import KUBERNETES, ROOT, tool

CHART = ROOT / "deploy" / "chart"


@functools.cache
def _template(namespace, apis, values):
    result = subprocess.run([tool("helm"), "template", "allot", CHART, "--namespace", namespace, "--values", "-",
                             "--kube-version", KUBERNETES, *(f"--api-versions={api}" for api in apis)],
                            input=values, capture_output=True, text=True)
    if result.returncode:
        raise ValueError(result.stderr)
    return result.stdout


def render(namespace="allot-system", apis=(), **values):
    """The chart's objects for these values and further APIs. Raises ValueError with Helm's message on a refusal."""
    return [obj for obj in yaml.safe_load_all(_template(namespace, tuple(apis), json.dumps(values))) if obj]


def only(objects, kind, name="allot"):
    """The one object of that kind, or of several, the one with that name."""
    of_kind = [obj for obj in objects if obj["kind"] == kind]
    (found,) = [obj for obj in of_kind if len(of_kind) == 1 or obj["metadata"]["name"] == name]
    return found
