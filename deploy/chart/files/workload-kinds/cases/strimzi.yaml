# Model-labelled, from the source that the kind names and arithmetic. docs/contributing/workload-kinds.md has the format.
- rule: each persistent volume is a claim
  object:
    metadata: &of-bus {labels: {strimzi.io/cluster: bus}}
    spec:
      replicas: 2
      resources: {requests: {cpu: 2}}
      storage: {type: jbod, volumes: [{id: 0, type: persistent-claim, size: 5Gi}, {id: 1, type: ephemeral}, {id: 2, type: persistent-claim, size: 1Gi}]}
  uses: {pods: 2, requests.cpu: 4, persistentvolumeclaims: 4, requests.storage: 12Gi}
- rule: a pool with no resources has those of its Kafka
  quota: {requests.cpu: 2}
  others: [&kafka {apiVersion: kafka.strimzi.io/v1beta2, kind: Kafka, metadata: {name: bus}, spec: {kafka: {resources: {requests: {cpu: 1}}}}}]
  object: &pool {metadata: *of-bus, spec: {replicas: 3}}
  says: [2 of 3 replicas fit]
- rule: if that states none either, none is stated
  quota: {requests.cpu: 2}
  others: [{<<: *kafka, spec: {kafka: {}}}]
  object: *pool
  says: [must specify]
- rule: a Kafka in another namespace is not seen, and a LimitRange's default is not assumed
  quota: {requests.cpu: 2}
  others:
    - {<<: *kafka, metadata: {name: bus, namespace: other}}
    - {apiVersion: v1, kind: LimitRange, metadata: {name: sizes}, spec: {limits: [{type: Container, default: {cpu: 1}}]}}
  object: *pool
  uses: {pods: 3, requests.cpu: 0}
  says: [size unknown]
- rule: running pods grow when their Kafka does
  quota: {requests.cpu: 900m}
  others: [*kafka, {apiVersion: v1, kind: Pod, metadata: {name: bus-it-0}, spec: {containers: [{name: kafka, resources: {requests: {cpu: 500m}}}]}}]
  stored: true
  object: {metadata: *of-bus, spec: {replicas: 1}}
  says: [E 0 of 1 replicas fit]
- rule: its pods are found by their names
  quota: {pods: 1}
  others: [*kafka, {apiVersion: v1, kind: Pod, metadata: {name: bus-it-7}, spec: {containers: [{name: kafka}]}}]
  object: {metadata: *of-bus, spec: {replicas: 1}}
  uses: {pods: 1}
