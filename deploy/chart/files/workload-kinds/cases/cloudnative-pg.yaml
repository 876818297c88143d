# Model-labelled, from the source that the kind names and arithmetic. docs/contributing/workload-kinds.md has the format.
- rule: each instance has a claim for its data, its log and each tablespace
  object:
    spec:
      instances: 3
      resources: {requests: {cpu: 1}}
      storage: {pvcTemplate: {resources: {requests: {storage: 10Gi}}}}
      walStorage: {size: 1Gi, pvcTemplate: {resources: {requests: {storage: 99Gi}}}}
      tablespaces: [{name: Cold_Data, storage: {size: 40Gi}}]
  uses: {pods: 3, requests.cpu: 3, persistentvolumeclaims: 9, requests.storage: 153Gi}
- rule: a stored claim grows, and is still one claim
  quota: {requests.storage: 50Gi, persistentvolumeclaims: 1}
  others: &running
    - {apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: it-4}, spec: {resources: {requests: {storage: 10Gi}}}}
    - {apiVersion: v1, kind: Pod, metadata: {name: it-4, ownerReferences: [{uid: it, controller: true}]}, spec: {containers: [{name: postgres}]}}
  stored: true
  object: {spec: {storage: {size: 50Gi}}}
  uses: {requests.storage: 50Gi}
- rule: but not past the quota
  quota: {requests.storage: 49Gi}
  others: *running
  stored: true
  object: {spec: {storage: {size: 50Gi}}}
  says: [Raise q to 50Gi]
- rule: a running instance needs room for a new claim
  quota: {requests.storage: 12Gi}
  others: *running
  stored: {spec: {storage: {size: 10Gi}}}
  object: {spec: {storage: {size: 10Gi}, walStorage: {size: 5Gi}}}
  says: [Raise q to 15Gi]
- rule: claims that are not found by name grow as the manifest does
  quota: {requests.storage: 49Gi}
  others:
    - {apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: other}, spec: {resources: {requests: {storage: 10Gi}}}}
    - {apiVersion: v1, kind: Pod, metadata: {name: it-4, ownerReferences: [{uid: it, controller: true}]}, spec: {containers: [{name: postgres}]}}
  stored: {spec: {storage: {size: 10Gi}}}
  object: {spec: {storage: {size: 50Gi}}}
  says: [Raise q to 50Gi]
- rule: a cluster that hibernates keeps only its claims
  object: {metadata: {annotations: {cnpg.io/hibernation: 'on'}}, spec: {instances: 2, storage: {size: 1Gi}}}
  uses: {pods: 0, requests.storage: 2Gi}
- rule: a plugin may add a sidecar
  object: {spec: {storage: {size: 1Gi}, plugins: [{name: barman-cloud.cloudnative-pg.io}]}}
  atLeast: true
