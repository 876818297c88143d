"""Reviews sent straight to allot, for tests that need no API server in between."""

import uuid

from .objects import creation_review, pod


def owned(obj, uid=None):
    """`obj` as a controller would make it. Its owner does not exist."""
    owner = {"apiVersion": "batch/v1", "kind": "Job", "name": "j", "uid": uid or str(uuid.uuid4()), "controller": True}
    return {**obj, "metadata": {**obj["metadata"], "ownerReferences": [owner]}}


def ask(allot, namespace, name=None, dry_run=False):
    """Reviews a controller's pod, which is never stored. Returns 200, or the denial's or HTTP error's code."""
    review = creation_review(owned(pod(namespace, name)))
    review["request"]["dryRun"] = dry_run
    reply = allot.call("POST", "/validate", review)
    if not reply.ok:
        return reply.code
    response = reply.body["response"]
    return 200 if response["allowed"] else response["status"]["code"]
