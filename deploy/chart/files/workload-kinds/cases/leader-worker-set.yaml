# Model-labelled, from the source that the kind names and arithmetic. docs/contributing/workload-kinds.md has the format.
- rule: without its own template a leader is like a worker
  object: {spec: {replicas: 2, leaderWorkerTemplate: {size: 3, workerTemplate: &pod {spec: {containers: [{name: app, resources: {requests: {cpu: 1}}}]}}}}}
  uses: {pods: 6, requests.cpu: 6}
- rule: the size counts the leader
  object:
    spec:
      replicas: 2
      leaderWorkerTemplate:
        size: 3
        leaderTemplate: {spec: {containers: [{name: app, resources: {requests: {cpu: 2}}}]}}
        workerTemplate: *pod
        volumeClaimTemplates: [{metadata: {name: data}, spec: {resources: {requests: {storage: 1Gi}}}}]
  uses: {pods: 6, requests.cpu: 8, requests.storage: 6Gi}
- rule: the workers, which their leader's pod controls, count once
  quota: {requests.cpu: 2}
  stored: true
  others:
    - {apiVersion: apps/v1, kind: StatefulSet, metadata: {name: it, uid: s, ownerReferences: [{uid: it, controller: true}]}, spec: {template: *pod}}
    - {<<: *pod, apiVersion: v1, kind: Pod, metadata: {name: it-0, uid: l, ownerReferences: [{uid: s, controller: true}]}}
    - {apiVersion: apps/v1, kind: StatefulSet, metadata: {name: it-0, uid: w, ownerReferences: [{uid: l, controller: true}]}, spec: {template: *pod}}
    - {<<: *pod, apiVersion: v1, kind: Pod, metadata: {name: it-0-1, ownerReferences: [{uid: w, controller: true}]}}
  object: {spec: {leaderWorkerTemplate: {size: 2, workerTemplate: *pod}}}
  uses: {pods: 2}
