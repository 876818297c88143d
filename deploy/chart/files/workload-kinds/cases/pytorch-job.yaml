# Model-labelled, from the source that the kind names and arithmetic. docs/contributing/workload-kinds.md has the format.
- rule: a master, and workers that wait for it in an init container
  object: {spec: &job {pytorchReplicaSpecs: {Master: {template: &pod {spec: {containers: [{name: app, resources: {requests: {cpu: 1}}}]}}}, Worker: {replicas: 3, template: *pod}}}}
  uses: {pods: 4, requests.cpu: 4, requests.memory: 30Mi}
- rule: workers alone, in any case
  object: {spec: {pytorchReplicaSpecs: {worker: {replicas: 2, template: *pod}}}}
  uses: {pods: 2, requests.memory: 0}
- rule: a suspended job that would fit
  quota: {requests.cpu: 4}
  object: {spec: {<<: *job, runPolicy: {suspend: true}}}
  uses: {pods: 0}
- rule: one that has succeeded
  object: {spec: *job, status: {conditions: [{type: Succeeded, status: 'True'}]}}
  uses: {pods: 0}
