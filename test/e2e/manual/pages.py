"""A page of the manual, in its parts."""

import re
import textwrap
from dataclasses import dataclass

from harness.programs import ROOT

BLOCK = re.compile(r"^<!-- setup\n(?P<setup>.*?)^-->$"
                   r"|^(?P<skip> *<!-- not run -->\n+)?(?P<fence> *`{3,})(?P<language>\w*)\n(?P<text>.*?)^(?P=fence)$",
                   re.MULTILINE | re.DOTALL)


@dataclass
class Block:
    language: str  # Or "setup", for shell lines that the reader does not see.
    text: str
    line: int
    is_run: bool

    @property
    def file_name(self):
        """The file that a YAML block names in its first line, or None."""
        named = re.match(r"# ([\w./-]+\.\w+)\n", self.text)
        return named[1] if named and self.language == "yaml" else None

    def exchanges(self):
        """Each command of a console block, with the output that the page shows for it."""
        return re.findall(r"^\$ ((?:.*\\\n)*.*)\n((?:(?!\$ ).*\n)*)", self.text, re.MULTILINE)

    def commands(self):
        if self.language == "console":
            return "\n".join(command for command, _ in self.exchanges())
        return self.text if self.language in ("sh", "setup") else ""


class Page:
    def __init__(self, path):
        self.path, self.text = path, path.read_text()
        self.name = str(path.relative_to(ROOT)).removeprefix("docs/").removesuffix(".md")
        marked = re.search(r"^<!-- test: (\w+) -->$", self.text, re.MULTILINE)
        self.needs = marked and marked[1]
        self.blocks = [Block("setup" if found["setup"] else found["language"],
                             textwrap.dedent(found["setup"] or found["text"]),
                             self.text.count("\n", 0, found.start()) + 1, bool(self.needs) and not found["skip"])
                       for found in BLOCK.finditer(self.text)]
        self.prose = BLOCK.sub("", self.text)
        self.spans = [" ".join(span.split()).replace(r"\|", "|") for span in re.findall(r"`([^`]+)`", self.prose)]

    def anchors(self):
        headings = re.findall(r"^#+ (.*)", self.prose, re.MULTILINE)
        return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}

    def links(self):
        """Each link into the repository, as its path and its anchor."""
        for target in re.findall(r"\]\(([^)\s]+)\)", re.sub(r"`[^`]*`", "", self.prose)):
            if "://" not in target:
                file, _, anchor = target.partition("#")
                yield (self.path.parent / file).resolve() if file else self.path, anchor


PAGES = [Page(path) for path in [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]]
