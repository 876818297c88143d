# Model-labelled, from the source that the kind names and arithmetic. docs/contributing/workload-kinds.md has the format.
- rule: a claim, and no lasting pod
  object: &disk {spec: {source: {blank: {}}, storage: {storageClassName: fast, resources: {requests: {storage: 50Gi}}}}}
  uses: {pods: 0, persistentvolumeclaims: 1, requests.storage: 50Gi}
  atLeast: true
- rule: the claim has its class
  quota: {fast.storageclass.storage.k8s.io/requests.storage: 10Gi}
  object: *disk
  says: [requests.storage=50Gi]
  atLeast: true
- rule: the importer needs room
  quota: {pods: 0}
  object: *disk
  says: [its importer pod cannot start]
  atLeast: true
- rule: the stored claim counts once, and needs no importer
  quota: {requests.storage: 50Gi, pods: 0}
  others:
    - {apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: it, ownerReferences: [{uid: it, controller: true}]}, spec: {resources: {requests: {storage: 50Gi}}}}
  stored: true
  object: *disk
  uses: {requests.storage: 50Gi}
  atLeast: true
- rule: a clone may have the size of its source
  object: {spec: {source: {pvc: {name: gold}}, storage: {}}}
  uses: {pods: 0, persistentvolumeclaims: 1}
  says: [it takes the size of its source]
  atLeast: true
