"""What allot said of a bundle, what happened to it, and how often the two agree."""

import collections
import re
from dataclasses import dataclass, field

from .cluster import amount

SOURCES = ["check", "webhook", "status"]
BLOCKS = ["sticks", "races"]


@dataclass(frozen=True)
class Said:
    source: str
    name: str
    text: str
    overtaken: bool = False  # A later write of the bundle gives room back, which the webhook could not know.

    @property
    def claim(self):
        if "its next rollout" in self.text:
            return "next"
        if "unless it gets to the room" in self.text:
            return "races"
        return "waits" if re.search("will wait|will be slow", self.text) else "sticks"

    def raises(self):
        if not (advice := re.search(r"aise [\w-]+ to (\w+)(?: \(also (.*?)\))?", self.text)):
            return {}
        key = re.search(r"(?:needs|hold) ([\w.]+)=", self.text)[1]
        return {key: advice[1], **dict(re.findall(r"([\w.]+) to (\w+)", advice[2] or ""))}


@dataclass
class Trial:
    bundle: object
    namespace: str
    said: list = field(default_factory=list)
    webhook_spoke_last: bool = False  # Otherwise its advice came before a write that it could not allow for.
    stuck: set = field(default_factory=set)
    next_rollouts: dict = field(default_factory=dict)  # For each that was tried, whether it stuck.
    advice: dict = field(default_factory=dict)
    still_stuck: set = field(default_factory=set)

    def warnings(self, source):
        """Those which say that something sticks. A Job that is told to wait may wait for ever."""
        return [one for one in self.said if one.source == source and
                (one.claim in BLOCKS or (one.claim == "waits" and one.name in self.stuck))]

    def least_advice(self):
        """The raises of the source that asks for the least, so that they are the hardest to get by with."""
        def of(source):
            pairs = [pair for one in self.warnings(source) for pair in one.raises().items()]
            return dict(sorted(pairs, key=lambda pair: amount(pair[1])))

        def size(raises):
            return [amount(raises.get(key, "0")) for key in sorted(self.bundle.hard)]

        sources = [source for source in SOURCES if source != "webhook" or self.webhook_spoke_last]
        return min(filter(None, map(of, sources)), key=size, default={})

    def missed_by(self):
        return [source for source in SOURCES if self.stuck and not self.warnings(source)]

    def is_overshot(self):
        """Kubernetes' own quota lets pods past `hard` when its controller recounts from a cache that lags."""
        return not self.stuck and self.bundle.reserve is None and self.bundle.passes_hard()

    def verdicts(self):
        """Each warning that could be put to the test, and whether it was true."""
        for one in [] if self.is_overshot() else self.said:
            if one.claim == "next" and one.name in self.next_rollouts:
                yield one, self.next_rollouts[one.name]
            elif one.claim == "sticks" and not one.overtaken:
                yield one, bool(self.stuck)

    def is_wrong(self):
        return bool(self.missed_by() or self.still_stuck or not all(true for _, true in self.verdicts()))

    def __str__(self):
        bundle = self.bundle
        return "\n".join([
            f"seed {bundle.seed}: mesh {bundle.mesh or 'off'}, hard {bundle.hard}, reserve {bundle.reserve}",
            *(f"  stored  {app}" for app in bundle.stored), *(f"  applied {app}" for app in bundle.applied),
            *(f"  {one.source}: {one.name}: {one.text}" for one in self.said),
            f"  stuck: {sorted(self.stuck)}; missed by {self.missed_by()}; next rollouts stuck: {self.next_rollouts}; "
            f"stuck after {self.advice}: {sorted(self.still_stuck)}"])


class Score:
    """Where workloads compete for room, chance picks the one that goes short. So a bundle sticks or not as a whole."""

    def __init__(self, trials):
        self.bundles, self.stuck = len(trials), sum(bool(trial.stuck) for trial in trials)
        self.not_unblocked = sum(bool(trial.still_stuck) for trial in trials)
        self.overshot = sum(trial.is_overshot() for trial in trials)
        self.counts = {source: collections.Counter() for source in SOURCES}
        for trial in (one for one in trials if not one.is_overshot()):
            for source in trial.missed_by():
                self.counts[source]["missed"] += 1
            for one, true in trial.verdicts():
                self.counts[one.source].update(warnings=1, false=int(not true))
            for one in trial.said:
                if one.claim == "races" or (one.claim == "sticks" and one.overtaken):
                    name = "races" if one.claim == "races" else "overtaken"
                    self.counts[one.source].update({name: 1, f"{name} finished": int(not trial.stuck)})
            for source, counts in self.counts.items():
                counts["unnamed"] += len(trial.stuck - {one.name for one in trial.warnings(source)})

    def total(self, column):
        return sum(counts[column] for counts in self.counts.values())

    def passes(self):
        return not self.total("missed") and not self.not_unblocked and (
            self.total("false") * 50 < max(self.total("warnings"), 1))

    def __str__(self):
        columns = {"missed": "Stuck bundles missed", "warnings": "Warnings tested", "false": "False",
                   "races": "Told of a race", "races finished": "Then finished",
                   "overtaken": "Overtaken by a later write", "overtaken finished": "Then finished",
                   "unnamed": "Stuck workloads not named"}
        rows = [["", *columns.values()], ["---"] * (len(columns) + 1),
                *([source, *(str(counts[column]) for column in columns)] for source, counts in self.counts.items())]
        return "\n".join([f"{self.bundles} bundles, of which {self.stuck} stuck. "
                          f"Following the advice unblocked {self.stuck - self.not_unblocked}. "
                          f"{self.overshot} are left out, since Kubernetes let them past their quota.\n",
                          *(f"| {' | '.join(row)} |" for row in rows)])
