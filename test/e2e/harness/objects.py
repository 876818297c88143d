"""The smallest valid Kubernetes objects."""

import uuid


def unique(prefix):
    return f"{prefix}-{uuid.uuid4().hex[:8]}"


def manifest(api_version, kind, name, namespace=None, **fields):
    metadata = {"name": name or unique(kind.lower()), **({"namespace": namespace} if namespace else {})}
    return {"apiVersion": api_version, "kind": kind, "metadata": metadata, **fields}


def pod_spec(requests=None, limits=None, **spec):
    resources = {"requests": requests or {}, "limits": limits or {}}
    return {"containers": [{"name": "app", "image": "app", "resources": resources}], **spec}


def pod(namespace, name=None, requests=None, limits=None, **spec):
    return manifest("v1", "Pod", name, namespace, spec=pod_spec(requests, limits, **spec))


def workload(kind, namespace, name, replicas, requests=None, limits=None, **spec):
    """A Deployment, ReplicaSet or StatefulSet."""
    labels = {"app": name}
    template = {"metadata": {"labels": labels}, "spec": pod_spec(requests, limits)}
    return manifest("apps/v1", kind, name, namespace,
                    spec={"replicas": replicas, "selector": {"matchLabels": labels}, "template": template, **spec})


def claim(namespace, size, name=None, **spec):
    return manifest("v1", "PersistentVolumeClaim", name, namespace,
                    spec={"accessModes": ["ReadWriteOnce"], "resources": {"requests": {"storage": size}}, **spec})


def device_claim(namespace, *requests):
    named = [{"name": f"r{index}", **request} for index, request in enumerate(requests)]
    return manifest("resource.k8s.io/v1", "ResourceClaim", None, namespace, spec={"devices": {"requests": named}})


def service(namespace, name=None, **spec):
    return manifest("v1", "Service", name, namespace, spec={"ports": [{"port": 80}], **spec})


def resource_quota(namespace, hard, name="quota", **spec):
    return manifest("v1", "ResourceQuota", name, namespace, spec={"hard": hard, **spec})


def cluster_quota(labels, hard, name=None, **spec):
    return manifest("allot.dev/v1alpha1", "ClusterQuota", name,
                    spec={"namespaceSelector": {"matchLabels": labels}, "hard": hard, **spec})


def limit_range(namespace, *limits, name="limits"):
    return manifest("v1", "LimitRange", name, namespace, spec={"limits": list(limits)})


def cluster_role(user, *rules):
    """A ClusterRole and its binding to `user`. Each rule is (groups, resources, verbs)."""
    rbac = "rbac.authorization.k8s.io"
    role = manifest(f"{rbac}/v1", "ClusterRole", None,
                    rules=[dict(zip(["apiGroups", "resources", "verbs"], rule)) for rule in rules])
    binding = manifest(f"{rbac}/v1", "ClusterRoleBinding", None, subjects=[{"kind": "User", "name": user}],
                       roleRef={"apiGroup": rbac, "kind": "ClusterRole", "name": role["metadata"]["name"]})
    return role, binding


def creation_review(obj):
    """The AdmissionReview that an API server would send for the creation of a pod, service or claim."""
    metadata = {**obj["metadata"], "uid": str(uuid.uuid4())}
    core = {"group": "", "version": "v1"}
    return {"apiVersion": "admission.k8s.io/v1", "kind": "AdmissionReview", "request": {
        "uid": str(uuid.uuid4()), "operation": "CREATE", "userInfo": {"username": "tester"},
        "kind": {**core, "kind": obj["kind"]}, "resource": {**core, "resource": obj["kind"].lower() + "s"},
        "name": metadata["name"], "namespace": metadata["namespace"], "object": {**obj, "metadata": metadata}}}
