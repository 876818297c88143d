# Model-labelled, from the source that the kind names and arithmetic. docs/contributing/workload-kinds.md has the format.
- rule: one pod with the queue's proxy, whose other sizes the operator may state
  quota: {requests.memory: 1Gi}
  object: {spec: {template: {spec: &pod {containers: [{image: app, resources: {requests: {cpu: 1}}}]}}}}
  uses: {pods: 1, requests.cpu: 1025m}
  atLeast: true
- rule: annotations give the scale and the proxy's size
  quota: {pods: 6}
  object:
    spec:
      template:
        metadata:
          annotations:
            autoscaling.knative.dev/min-scale: '3'
            autoscaling.knative.dev/maxScale: '8'
            queue.sidecar.serving.knative.dev/cpu-resource-request: 100m
        spec: *pod
  uses: {pods: 3, requests.cpu: 3300m}
  says: [6 of the 8 replicas]
  atLeast: true
- rule: a new revision starts beside the old one
  quota: {pods: 1}
  object: {spec: {template: {spec: *pod}}}
  says: [its next rollout cannot start]
  atLeast: true
