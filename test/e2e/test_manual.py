"""The manual's commands print what it shows, and all that it names exists."""

import functools
import json
import mmap
import re
import subprocess

import pytest

from conftest import CONTROLLERS
from harness.control_plane import ControlPlane
from harness.programs import ROOT, allot_binary, tool
from manual.cluster import Cluster
from manual.pages import PAGES
from manual.reader import Reader, shows
from manual.wording import SOURCE_FOLDERS, source_texts, unknown_phrases

pytestmark = pytest.mark.usefixtures("kubernetes")
LONG_FLAG = r"(?<![\w-])--[a-z][a-z0-9-]*"
COMMAND = r"(\S+=\S* )*(allot|kubectl|helm|curl|git|docker|oc|sudo|skopeo|ctr|ssh|kustomize|flux|argocd|\w*/\S+) "
each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)


def pages_that_need(what):
    return pytest.mark.parametrize("page", [page for page in PAGES if page.needs == what], ids=lambda page: page.name)


@pytest.fixture(scope="module")
def cluster(kubernetes):
    with ControlPlane(plugins=True, controllers=[*CONTROLLERS, "cronjob", "clusterrole-aggregation"]) as plane:
        yield Cluster(plane)


def require_none(faults):
    if faults:
        pytest.fail("\n".join(faults), pytrace=False)


@pages_that_need("files")
def test_the_commands_on_files_print_what_the_page_shows(page, tmp_path):
    require_none(Reader(tmp_path).follow(page))


@pages_that_need("cluster")
def test_the_commands_on_a_cluster_print_what_the_page_shows(page, cluster, tmp_path):
    with cluster.installation(tmp_path):
        require_none(Reader(tmp_path, cluster).follow(page))


@functools.cache
def help_of(*command):
    return subprocess.run([*command, "--help"], capture_output=True, text=True, check=True).stdout


@functools.cache
def allot_flags():
    """By command."""
    commands = re.findall(r"^  ([a-z]+)  ", help_of(allot_binary()).split("Subcommands:")[1], re.MULTILINE)
    return {command: set(re.findall(LONG_FLAG, help_of(allot_binary(), command))) for command in commands}


@functools.cache
def repository_text():
    """The source, the chart, the scripts and the tests."""
    others = [file for folder in ["deploy", "test", ".ci"] for file in (ROOT / folder).rglob("*")
              if file.is_file() and file.suffix not in (".pyc", ".md") and file.name != "test_manual.py"]
    others += [ROOT / "CMakeLists.txt", ROOT / "Dockerfile"]
    return "\n".join([*source_texts(), *(file.read_text(errors="replace") for file in others)])


@functools.cache
def other_flags():
    """Those of the other programs that the manual mentions."""
    helps = [help_of(tool("helm"), "upgrade"), help_of(tool("kubectl"), "apply"), help_of(tool("kube-apiserver")),
             help_of(tool("kube-controller-manager")), help_of(tool("helm"), "template"), repository_text()]
    of_helm_3_and_docker = {"--atomic", "--build-arg"}
    return set(re.findall(LONG_FLAG, "\n".join(helps))) | of_helm_3_and_docker


@functools.cache
def is_in_kubernetes(text):
    def is_in(program):
        with open(tool(program), "rb") as file, mmap.mmap(file.fileno(), 0, prot=mmap.PROT_READ) as content:
            return content.find(text.encode()) >= 0

    return any(map(is_in, ["kube-apiserver", "kubectl", "helm"]))


def is_chart_value(path):
    schema = json.loads((ROOT / "deploy/chart/values.schema.json").read_text())
    for name in re.sub(r"\[\d*\]|\.\*$", "", path).split("."):
        if "properties" not in schema:
            return True
        if (schema := schema["properties"].get(name)) is None:
            return False
    return True


def unknown_flags(spans, commands):
    for command, rest in re.findall(r"(?<![\w/.=-])allot ([a-z]+)\b((?:\\\n|[^|;&#)\n])*)", commands):
        if command in allot_flags():
            yield from (f"allot {command} {flag}" for flag in re.findall(LONG_FLAG, rest)
                        if flag not in allot_flags()[command])
    known = other_flags().union(*allot_flags().values())
    yield from (flag for span in spans if span.startswith("-") for flag in re.findall(LONG_FLAG, span)
                if flag not in known)


def unknown_values(spans, commands):
    given = [setting.partition("=")[0] for settings in re.findall(r"--set(?:-file|-json)? '?([^\s']+)", commands)
             for setting in re.sub(r"\{.*\}|\[\{.*", "", settings).split(",") if "=" in setting]
    named = [found[0] for span in spans
             if (found := re.match(r"(tls|monitoring|networkPolicy|exempt|image|log)\.[\w.*]+", span))
             and not found[0].endswith((".crt", ".key"))]
    return [path for path in given + named if not is_chart_value(path)]


def unknown_names(text, spans):
    """Metrics, alerts, allot's labels, its files, and the names of fields, reasons and functions."""
    source, alerts = "\n".join(source_texts()), (ROOT / "deploy/chart/files/alerts.yaml").read_text()
    yield from (name for name in re.findall(r"\ballot_[a-z_]+[a-z]\b", text)
                if '"' + re.sub("_(bucket|sum|count)$", "", name) + '"' not in source)
    yield from (name for name in re.findall(r"\bAllot[A-Z]\w+", text) if f"alert: {name}\n" not in alerts)
    yield from (name for name in re.findall(r"(?<![\w./])allot\.dev/[\w-]*\w", text) if name not in repository_text())
    for span in spans:
        if re.fullmatch(r"(admission|certs|deploy|limits|quota|server|test)/[\w./-]+", span):
            yield from [] if (ROOT / span).exists() else [span]
        elif re.fullmatch(r"\w+\.(cpp|h|py)", span):
            yield from [] if any(any((ROOT / top).rglob(span)) for top in [*SOURCE_FOLDERS, "test"]) else [span]
        elif re.fullmatch(r"[\w.:]+(: \S+)?", span):
            yield from (name for name in re.findall(r"\b[A-Za-z]*[a-z](?:[A-Z]|_[a-z])\w*", span)
                        if name not in repository_text() and not is_in_kubernetes(name))


def unknown_messages(page):
    quoted = [span for span in page.spans if not re.match(COMMAND + "|-", span)]
    for block in page.blocks:
        if block.language == "text":
            quoted += block.text.splitlines()
        elif block.language == "console" and not block.is_run:
            quoted += [line for _, shown in block.exchanges() for line in shown.splitlines()]
    sentences = [text for text in quoted if "  " not in text.strip()]  # The others are rows of tables.
    return [phrase for text in sentences for phrase in unknown_phrases(text) if not is_in_kubernetes(phrase)]


@each_page
def test_all_that_a_page_quotes_exists(page):
    commands = "\n".join([*page.spans, *(block.commands() for block in page.blocks)])
    version = re.search(r"VERSION (\S+) LANGUAGES", (ROOT / "CMakeLists.txt").read_text())[1]
    found = {"flag": unknown_flags(page.spans, commands), "chart value": unknown_values(page.spans, commands),
             "name": unknown_names(page.text, page.spans), "message": unknown_messages(page),
             "version": set(re.findall(r"allot-(?:cli|image)-(\d[\d.]*\d)", page.text)) - {version}}
    require_none([f"{page.name}: no such {what}: {text}" for what, texts in found.items() for text in texts])


@each_page
def test_a_page_is_short_and_its_links_lead_somewhere(page):
    by_path = {other.path: other for other in PAGES}
    faults = [f"a broken link to {path.name}#{anchor}" for path, anchor in page.links()
              if not path.exists() or (anchor and path in by_path and anchor not in by_path[path].anchors())]
    if (words := len(page.text.split())) > 2000:
        faults.append(f"{words} words")
    if page.needs not in (None, "files", "cluster"):
        faults.append(f"the mark {page.needs} is neither files nor cluster")
    if not page.needs and re.search(r"(?<!<!-- not run -->\n)^```console", page.text, re.MULTILINE):
        faults.append("output is shown, and the page is not marked for the test")
    require_none([f"{page.name}: {fault}" for fault in faults])


def test_the_index_lists_every_page():
    listed = {path for page in PAGES if page.name == "README" for path, _ in page.links()}
    assert [page.name for page in PAGES if page.path not in listed and page.name != "README"] == []


def test_the_checks_notice_what_is_wrong():
    assert shows("a   b\n...\nd ...s\n", "a b\nc\nd 12s\n") and shows("a\n...\n", "a\n")
    assert not shows("a\n", "a\nb\n") and not shows("a [#...........]\n", "a [##..........]\n")
    assert list(unknown_flags(["--no-such"], "allot status --strict")) == ["allot status --strict", "--no-such"]
    assert unknown_values(["tls.issuer"], "--set mode=warn,replica=3") == ["replica", "tls.issuer"]
    names = ["allot_quota_free", "AllotIsTired", "allot.dev/modes", "quota/meter.cpp", "sharesFromAll"]
    assert list(unknown_names(" ".join(names[:3]), names[3:])) == names
    assert unknown_phrases("an earlier write for this object's owner was allowed")
    assert not unknown_phrases("earlier writes for this object's owner were allowed")
