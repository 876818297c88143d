"""Lists that take more than one page."""

from harness.load import burst, codes
from harness.objects import pod, resource_quota


def test_pods_too_large_for_a_full_page_are_all_counted(lab):
    namespace = lab.namespace()
    lab.create(resource_quota(namespace, {"pods": 100}))
    pods = [pod(namespace) for _ in range(36)]
    for large in pods:
        large["spec"]["containers"][0]["args"] = ["x" * 1_000_000]
    assert codes(burst(lab.api.create, pods, clients=4)) == {201: 36}

    assert lab.allot().metric("allot_quota_used", namespace=namespace, resource="pods") == 36
