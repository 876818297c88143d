"""The recount of test/soak must notice each way of passing a limit. The soak itself is too long to run here."""

import sys
from collections import Counter

import pytest

from harness.objects import cluster_quota, manifest
from harness.programs import ROOT

sys.path.append(str(ROOT / "test"))
from soaking.recount import breaches, grow  # noqa: E402

LABELS = {name: {"team": name} for name in ["a", "b", "other"]}


def share(name, floor):
    return manifest("allot.dev/v1alpha1", "QuotaShare", name, "leads", spec={
        "parent": {"name": "root"}, "namespaceSelector": {"matchLabels": {"team": name}}, "floor": {"pods": floor}})


def room(namespace, used, now=0, **spec):
    """How many pods it can add under a `hard` of 100, with floors of 30 for a and 20 for b."""
    root = grow(cluster_quota({}, {"pods": 100}, "root", sharesFrom="leads", **spec), [share("a", 30), share("b", 20)],
                LABELS, now)

    def usage(more):
        return {name: Counter(pods=1000 * (count + more * (name == namespace))) for name, count in zip(LABELS, used)}

    return next(more for more in range(200) if any(breaches(root, usage(0), usage(more + 1), namespace)))


@pytest.mark.parametrize("used, a, b", [((0, 0, 0), 80, 70), ((80, 0, 0), 0, 20), ((10, 0, 50), 20, 20),
                                        ((95, 0, 0), 0, 5)])
def test_floors_are_kept_and_hard_wins(used, a, b):
    assert (room("a", used), room("b", used)) == (a, b)


def test_a_floor_that_came_late_may_not_be_filled_from_anothers():
    inner = share("inner", 30)
    inner["spec"].update(parent={"name": "a"}, namespaceSelector={"matchLabels": {"squad": "inner"}})
    outer = share("a", 30)
    outer["spec"]["sharesFrom"] = "leads"
    root = grow(cluster_quota({}, {"pods": 100}, "root", sharesFrom="leads"), [outer, inner, share("b", 20)],
                {**LABELS, "inner": {"team": "a", "squad": "inner"}}, 0)

    # The floor of inner came when the rest of a had 80, so growth there raises no `held`, and takes b's floor.
    def passed(namespace):
        before = {"a": Counter(pods=80_000)}
        return list(breaches(root, before, {**before, namespace: Counter(pods=1000)}, namespace))

    assert (passed("inner"), passed("b")) == (["root: pods is held to 130000m, over hard 100000m"], [])


def test_a_cap_is_a_part_of_hard_with_the_raises_that_have_not_ended():
    spec = {"perNamespace": {"pods": "50%"}, "raises": [{"by": {"pods": 20}, "until": "1970-01-01T00:01:00Z"}]}
    assert [room("a", (0, 0, 0), now, **spec) for now in (59, 60)] == [60, 50]
