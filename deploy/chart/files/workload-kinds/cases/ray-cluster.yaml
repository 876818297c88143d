# Model-labelled, from the source that the kind names and arithmetic. docs/contributing/workload-kinds.md has the format.
- rule: a head, and each group's replicas times its hosts
  object:
    spec:
      headGroupSpec: &group {template: {spec: {containers: [{name: app, resources: {requests: {cpu: 1}}}]}}}
      workerGroupSpecs:
        - {<<: *group, groupName: a, replicas: 2}
        - {<<: *group, groupName: b, replicas: 2, numOfHosts: 4}
  uses: {pods: 11, requests.cpu: 11, requests.memory: 2560Mi, limits.cpu: 2}
- rule: replicas stay between a group's minimum and maximum, and a suspended group has none
  object:
    spec:
      headGroupSpec: *group
      workerGroupSpecs:
        - {<<: *group, groupName: a, minReplicas: 2}
        - {<<: *group, groupName: b, replicas: 9, maxReplicas: 3}
        - {<<: *group, groupName: c, replicas: 9, suspend: true}
  uses: {pods: 6}
- rule: the autoscaler runs beside the head, and its maximum draws a warning
  quota: {pods: 3}
  object:
    spec:
      enableInTreeAutoscaling: true
      headGroupSpec: *group
      workerGroupSpecs: [{<<: *group, groupName: a, replicas: 0, maxReplicas: 5}]
  uses: {pods: 1, requests.cpu: 1500m}
  says: [3 of the 6 replicas that its autoscaler may ask for fit]
- rule: the largest number stands for no maximum
  quota: {pods: 3}
  object:
    spec:
      enableInTreeAutoscaling: true
      headGroupSpec: *group
      workerGroupSpecs: [{<<: *group, groupName: a, replicas: 1, maxReplicas: 2147483647}]
  uses: {pods: 2}
- rule: RocksDB gets a claim
  object: {spec: {headGroupSpec: *group, gcsFaultToleranceOptions: {backend: rocksdb}}}
  uses: {requests.storage: 1Gi}
- rule: the set that is short of room is named
  quota: {requests.cpu: 2}
  object: {spec: {headGroupSpec: *group, workerGroupSpecs: [{<<: *group, groupName: big, replicas: 2}]}}
  says: ['2 of 3 replicas fit: each needs at least requests.cpu=1, and quota q has 2 of 2 free. Raise q to 3. The first without room is in the set big.']
- rule: a suspended cluster has no pods, and is told if it could never run
  quota: {requests.cpu: 2}
  object: {spec: {suspend: true, headGroupSpec: *group, workerGroupSpecs: [{<<: *group, groupName: a, replicas: 2}]}}
  uses: {pods: 0}
  says: ['it is suspended, and could never run: it needs at least requests.cpu=3']
- rule: a cluster with no head is not judged
  object: {spec: {}}
  says: ['sets[0].template']
