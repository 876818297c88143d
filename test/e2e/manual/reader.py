"""Does what a page tells its reader to do, and compares what that prints."""

import os
import re
import subprocess
import time

from harness.programs import ROOT, allot_binary, tool

ONLY_READS = re.compile(r"^(allot|kubectl allot) |^kubectl [^|;]*\b(get|describe|events) |--dry-run")
# Each step is a shell of its own. It leaves its variables, functions and folder for the next.
PREAMBLE = """source "$SHELL_STATE"; set -a
trap '{ export -p; declare -f; printf "cd %q\\n" "$PWD"; } >"$SHELL_STATE"' EXIT
"""


def squeezed(text):
    return "".join(" ".join(line.split()) + "\n" for line in text.splitlines() if line.strip())


def shows(shown, printed):
    """Whether a page shows what was printed. Runs of spaces count as one, and `...` stands for any text."""
    pieces = re.split(r"(?m)^\.\.\.\n|(?<!\.)\.\.\.(?!\.)", squeezed(shown))
    return bool(re.fullmatch(".*?".join(map(re.escape, pieces)), squeezed(printed), re.DOTALL))


class Reader:
    """A shell in an empty folder. With a cluster, reads get time to show the latest writes."""

    def __init__(self, folder, cluster=None):
        self.cluster, self.folder = cluster, folder / "reader"
        programs, state = folder / "bin", folder / "shell-state"
        self.folder.mkdir()
        (self.folder / "deploy").symlink_to(ROOT / "deploy")
        programs.mkdir()
        for name in ["allot", "kubectl-allot"]:
            (programs / name).symlink_to(allot_binary())
        for name in ["kubectl", "helm"]:
            (programs / name).symlink_to(tool(name))
        state.touch()
        self.environment = {"PATH": f"{programs}:{os.environ['PATH']}", "HOME": str(folder), "LANG": "C.UTF-8",
                            "SHELL_STATE": str(state), **({"KUBECONFIG": str(cluster.kubeconfig)} if cluster else {})}

    def follow(self, page):
        """Returns a description of each difference."""
        differences = []
        for block in page.blocks:
            where = f"{page.path.relative_to(ROOT)}:{block.line}"
            if not block.is_run:
                continue
            if block.file_name:
                file = self.folder / block.file_name
                assert file.resolve().is_relative_to(self.folder.resolve()), f"{where} writes outside its folder"
                file.parent.mkdir(parents=True, exist_ok=True)
                file.write_text(block.text)
            elif block.language in ("sh", "setup"):
                if (done := self._run("set -e\n" + block.text)).returncode:
                    return [*differences, f"{where} exited with {done.returncode}:\n{done.stdout}"]
            elif block.language == "console":
                assert block.exchanges(), f"{where} has no command"
                for command, shown in block.exchanges():
                    if not shows(shown, printed := self._print(command, shown, 3 if differences else 30)):
                        differences.append(f"{where}: $ {command}\n--- shown\n{shown}--- printed\n{printed}")
        return differences

    def _print(self, command, shown, patience):
        deadline = time.monotonic() + (patience if self.cluster and ONLY_READS.search(command) else 0)
        while not shows(shown, printed := self._run(command).stdout) and time.monotonic() < deadline:
            time.sleep(0.3)
        return printed

    def _run(self, script):
        done = subprocess.run(["bash", "-c", PREAMBLE + script], cwd=self.folder, env=self.environment, text=True,
                              stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, timeout=180)
        if self.cluster:
            self.cluster.settle()
        return done
