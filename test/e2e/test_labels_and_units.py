"""Caps by label, a count of namespaces and units on a real control plane, with the recipes of the manual."""

import random
from collections import Counter

import pytest

from harness.history import PodHistory
from harness.load import burst, codes
from harness.objects import cluster_quota, manifest, pod, unique
from harness.organisation import examples, fill, leader_with_standby, node
from harness.programs import ROOT, wait_for


def labelled(obj, labels):
    obj["metadata"]["labels"] = labels
    return obj


def relabel(lab, obj, labels):
    return lab.api.patch(obj, {"metadata": {"labels": labels}})


def is_in_manual(denial, page):
    return denial.message.split("request: ")[1] in (ROOT / "docs" / page).read_text()


@pytest.mark.concurrent
def test_clients_that_create_and_relabel_through_a_crash_fill_each_users_cap_and_pass_none(lab):
    caps = {f"user-{number}": 2 for number in range(50)} | {"user-0": 5}
    labels = {"team": unique("team")}
    lab.create(cluster_quota(labels, {"pods": 1000}, perLabel=[
        {"pod": "user", "hard": {"pods": 2}, "overrides": {"user-0": {"pods": 5}}}]))
    namespaces = [lab.namespace(labels) for _ in range(2)]
    leader = leader_with_standby(lab.install(replicas=2).replicas)
    history = lab.closing(PodHistory(lab.api, namespaces, lambda one: {one["metadata"]["labels"]["user"]: 1}))
    stored, relabellings = [], []

    def write(number):
        dice = random.Random(number)
        user = {"user": dice.choice(list(caps))}
        if number == 90:
            leader.kill()
        if stored and dice.random() < 0.5:
            relabellings.append(relabel(lab, dice.choice(stored), user))
        elif (reply := lab.api.create(labelled(pod(dice.choice(namespaces)), user))).ok:
            stored.append(reply.body)

    burst(write, range(320), clients=32)
    assert min(codes(relabellings)[200], codes(relabellings)[403]) >= 10, codes(relabellings)
    denials = burst(lambda user: fill(lab.api, lambda: labelled(pod(namespaces[0]), {"user": user})), caps)
    assert all(f"its limit for user={user})" in denial.message for user, denial in zip(caps, denials))
    assert Counter(one["metadata"]["labels"]["user"] for one in lab.api.pods(*namespaces)) == caps
    assert history.peaks() == caps


@pytest.mark.concurrent
def test_twenty_namespaces_at_once_under_a_limit_of_five_give_five(lab):
    labels = {"team": unique("team")}
    lab.create(cluster_quota(labels, {"count/namespaces": 5}))
    outsiders = [manifest("v1", "Namespace", lab.namespace()) for _ in range(8)]
    lab.install(replicas=2)

    def members():
        return [one for one in lab.api.list("v1", "Namespace") if labels.items() <= one["metadata"]["labels"].items()]

    replies = burst(lab.api.create, [labelled(manifest("v1", "Namespace", None), labels) for _ in range(20)])
    assert codes(replies) == {201: 5, 403: 15}
    assert "used: count/namespaces=5, limited: count/namespaces=5" in relabel(lab, outsiders[0], labels).message

    # No controller finishes the deletion, so the first stays a member, and only the second gives its place back.
    terminating, leaving, *_ = members()
    lab.api.delete(terminating).must()
    relabel(lab, leaving, {"team": None}).must()
    wait_for("the place to be free", lambda: lab.api.create(
        labelled(manifest("v1", "Namespace", None), labels), dry_run=True).ok)
    assert codes(burst(lambda one: relabel(lab, one, labels), outsiders)) == {200: 1, 403: 7}
    assert len(members()) == 5


def test_a_quota_that_starts_to_use_a_label_is_right_about_the_pods_that_exist(lab):
    quota, (namespace,) = lab.team({"pods": 100}, namespaces=1)
    allot = lab.install(replicas=2)

    def create(**labels):
        return lab.api.create(labelled(pod(namespace), labels))

    def use(**spec):
        lab.api.patch(quota, {"spec": spec}).must()
        allot.wait_enforced(quota)

    def wait_refused(text, **labels):
        """Dry runs, until both replicas have seen the edit."""
        wait_for(text, lambda: all(text in lab.api.create(labelled(pod(namespace), labels), dry_run=True).message
                                   for _ in range(4)))

    ann, _, bob, cat = [create(user=user, role="lab").must() for user in ["ann", "ann", "bob", "cat"]]
    # No entry sends these to allot yet, so it can learn of them only from its watch.
    relabel(lab, cat, {"user": "ann", "role": None}).must()
    create().must()

    use(perLabel=[{"pod": "user", "hard": {"pods": 2}, "unlabelled": "Together"}])
    wait_refused("used: pods=3, limited: pods=2", user="ann")
    assert "its limit for user=ann" in relabel(lab, bob, {"user": "ann"}).message
    assert relabel(lab, ann, {"note": "unused"}).ok
    assert [create(user="bob").code for _ in range(2)] == [create().code for _ in range(2)] == [201, 403]

    use(perLabel=None, podSelector={"matchLabels": {"role": "lab"}}, hard={"pods": 3})
    wait_refused("used: pods=3, limited: pods=3", role="lab")
    assert relabel(lab, cat, {"role": "lab"}).code == 403
    assert create(user="ann").ok


def test_the_manuals_cap_for_each_notebook_user(lab):
    (quota,), (notebook,), *_ = examples("budgets/users.md")
    lab.create(quota)
    namespace = lab.namespace(quota["spec"]["namespaceSelector"]["matchLabels"])
    lab.install()
    label = quota["spec"]["perLabel"][0]["pod"]

    def start(user):
        labels = {**notebook["metadata"]["labels"], label: user} if user else {"component": "singleuser-server"}
        return lab.api.create({**notebook, **labelled(manifest("v1", "Pod", None, namespace), labels)})

    assert [start("bob").code for _ in range(2)] == [201] * 2
    assert is_in_manual(start("bob"), "budgets/users.md")
    assert [start("alice").code for _ in range(9)] == [201] * 8 + [403]
    assert is_in_manual(start(None), "budgets/users.md")
    assert lab.api.create(labelled(pod(namespace), {"component": "hub"})).ok
    assert relabel(lab, start("carol").must(), {label: "bob"}).code == 403


def test_the_manuals_budget_over_several_gpu_models(lab):
    ((quota,),) = examples("budgets/units.md")
    gpu = "nvidia.com/gpu"
    lab.create(quota, *(node(f"{model}-node", {"gpu": model}, **{gpu: "8"}) for model in ["h100", "t4"]))
    namespace = lab.namespace(quota["spec"]["namespaceSelector"]["matchLabels"])
    (replica,) = lab.install().replicas

    def start(gpus, model=None):
        selector = {"gpu": model} if model else {}
        return lab.api.create(pod(namespace, None, {"cpu": 4, "memory": "16Gi"}, {gpu: gpus}, nodeSelector=selector))

    def wait_used(credits):
        wait_for(f"{credits} credits to be used",
                 lambda: replica.metric("allot_quota_used", resource="unit.allot.dev/credits") == credits)

    start(2, "h100").must()
    wait_used(148)
    start(1, "t4").must()
    wait_used(148 + 14)
    unpinned = start(1).must()
    wait_used(148 + 14 + 78)
    assert is_in_manual(start(1, "h100"), "budgets/units.md")

    binding = manifest("v1", "Binding", unpinned["metadata"]["name"], namespace, target={"name": "t4-node"})
    lab.api.send("POST", f"/api/v1/namespaces/{namespace}/bindings", binding).must()
    wait_used(148 + 14 + 14)
    assert start(1, "h100").ok
