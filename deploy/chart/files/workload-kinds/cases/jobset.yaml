# Model-labelled, from the source that the kind names and arithmetic. docs/contributing/workload-kinds.md has the format.
- rule: replicas times parallelism, which completions bound
  object:
    spec:
      replicatedJobs:
        - &a {name: a, replicas: 2, template: {spec: {parallelism: 3, template: &pod {spec: {containers: [{name: app, resources: {requests: {cpu: 1}}}]}}}}}
        - {name: b, template: {spec: {parallelism: 5, completions: 2, template: *pod}}}
  uses: {pods: 8, requests.cpu: 8}
- rule: its pods do not take turns
  quota: {requests.cpu: 4}
  object: {spec: {replicatedJobs: [*a]}}
  says: ['E 4 of 6 replicas fit', 'all must fit']
- rule: it waits for a pod that will end
  quota: {requests.cpu: 6}
  others:
    - {apiVersion: v1, kind: Pod, metadata: {name: p}, spec: {restartPolicy: Never, containers: [{name: a, resources: {requests: {cpu: 1}}}]}}
  object: {spec: {replicatedJobs: [*a]}}
  says: ['W 5 of 6 replicas fit', 'will wait']
- rule: a job that must complete first does not run beside the others
  quota: {requests.cpu: 6}
  object:
    spec: &staged
      replicatedJobs:
        - *a
        - {name: b, dependsOn: [{name: a, status: Complete}], template: {spec: {template: *pod}}}
  uses: {pods: 1}
- rule: but it needs room of its own
  quota: {requests.cpu: 5}
  object: {spec: *staged}
  says: [its a pods cannot start]
- rule: shared claims are made once
  object:
    spec:
      replicatedJobs: [*a]
      volumeClaimPolicies: [{templates: [{metadata: {name: data}, spec: {resources: {requests: {storage: 5Gi}}}}]}]
  uses: {pods: 6, requests.storage: 5Gi}
- rule: its running pods count once
  quota: {requests.cpu: 1}
  stored: true
  others:
    - {apiVersion: batch/v1, kind: Job, metadata: {name: j, uid: j, ownerReferences: [{uid: it, controller: true}]}, spec: {template: *pod}}
    - {<<: *pod, apiVersion: v1, kind: Pod, metadata: {name: p, ownerReferences: [{uid: j, controller: true}]}}
  object: {spec: {replicatedJobs: [{name: a, template: {spec: {parallelism: 2, template: *pod}}}]}}
  says: ['1 of 2 replicas fit']
- rule: one that has ended
  object: {spec: {replicatedJobs: [*a]}, status: {terminalState: Completed}}
  uses: {pods: 0}
