"""Lists and watches of objects that are hard to read."""

from harness.client import object_path
from harness.load import burst, codes
from harness.objects import pod, resource_quota
from harness.programs import wait_for


def test_pods_too_large_for_a_full_page_are_all_counted(lab):
    namespace = lab.namespace()
    lab.create(resource_quota(namespace, {"pods": 100}))
    pods = [pod(namespace) for _ in range(36)]
    for large in pods:
        large["spec"]["containers"][0]["args"] = ["x" * 1_000_000]
    assert codes(burst(lab.api.create, pods, clients=4)) == {201: 36}

    allot = lab.allot()
    wait_for("it to lead", allot.owns_ledger)
    assert allot.metric("allot_quota_used", namespace=namespace, resource="pods") == 36


def test_a_pod_with_very_deep_managed_fields_stops_no_watch_and_no_list(lab):
    namespace = lab.namespace()
    lab.create(resource_quota(namespace, {"pods": 100}))
    deep, watching = lab.create(pod(namespace, "deep")), lab.allot()
    lab.callback(lab.kubectl, "delete", "pod", "-n", namespace, "deep")  # Python's own parser could not read it.

    entry = '"manager":"m","operation":"Update","apiVersion":"v1","fieldsType":"FieldsV1","fieldsV1":'
    patch = '{"metadata":{"managedFields":[{' + entry + '{"f:a":' * 1500 + "{}" + "}" * 1500 + "}]}}"
    lab.kubectl("patch", "pod", "-n", namespace, "deep", "--type=merge", "-p", patch)
    assert lab.kubectl("get", "--raw", object_path(deep)).stdout.count('"f:a"') == 1500
    lab.create(pod(namespace))

    # Only the leader exports usage.
    for allot in watching, lab.allot():
        wait_for("both pods", lambda: allot.metric("allot_quota_used", namespace=namespace, resource="pods") == 2, 20)
        allot.stop()
