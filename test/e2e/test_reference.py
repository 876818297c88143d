"""The manual names every command, flag and metric that there is, and no other."""

import re
import subprocess

from harness.programs import ROOT, allot_binary

PAGE = (ROOT / "docs/reference.md").read_text()
SECTIONS = dict(re.findall(r"^## (.*)\n((?:(?!## ).*\n)*)", PAGE, re.MULTILINE))
FLAG = r"(?<![\w-])--?[A-Za-z][a-z-]*"


def help_of(*command):
    return subprocess.run([allot_binary(), *command, "--help"], capture_output=True, text=True, check=True).stdout


def in_first_column(section):
    return set(re.findall(FLAG, " ".join(re.findall(r"^\| (`.*?) \|", SECTIONS[section], re.MULTILINE))))


def test_each_command_has_the_flags_of_its_help():
    commands = set(re.findall(r"^  ([a-z]+)  ", help_of().split("Subcommands:")[1], re.MULTILINE))
    assert commands == set(re.findall(r"^    allot ([a-z]+)", PAGE, re.MULTILINE)) - {"help"}

    shared = in_first_column("Source")
    for command in commands - {"completion", "version"}:
        names = " ".join(re.findall(r"^  (-\S+)", help_of(command), re.MULTILINE))
        assert set(re.findall(FLAG, names)) - shared - {"-h", "--help"} == in_first_column(f"`allot {command}`")


def test_the_metrics_are_those_of_the_source():
    source = "".join(file.read_text() for file in (ROOT / "server").rglob("*.cpp"))
    table = (ROOT / "docs/monitoring.md").read_text().partition("\n## Metrics\n")[2]
    assert set(re.findall(r'"(allot_\w+)"', source)) == set(re.findall(r"`(allot_\w+)`", table))
