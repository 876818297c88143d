# Model-labelled, from the source that the kind names and arithmetic. docs/contributing/workload-kinds.md has the format.
- rule: replicas times shards, each with a reloader and a claim
  object:
    spec:
      replicas: 2
      shards: 3
      resources: {requests: {cpu: 1}}
      storage: {volumeClaimTemplate: {spec: {resources: {requests: {storage: 1Gi}}}}}
  uses: {pods: 6, requests.cpu: 6060m, requests.storage: 6Gi}
  atLeast: true
- rule: containers are merged by name
  quota: {requests.cpu: 9}
  object:
    spec:
      containers:
        - {name: prometheus, resources: {requests: {cpu: 1}}}
        - {name: config-reloader, resources: {requests: {cpu: 5m}}}
        - {name: proxy, resources: {requests: {cpu: 3}}}
  uses: {requests.cpu: 4005m}
  atLeast: true
- rule: Thanos' sidecar has no default
  quota: {requests.cpu: 9}
  object: {spec: {resources: {requests: {cpu: 1}}, thanos: {version: v0.39.0}}}
  says: ['must specify requests.cpu for: thanos-sidecar']
  atLeast: true
- rule: the operator does not enlarge a stored claim
  quota: {requests.storage: 1Gi}
  others: [{apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: prometheus-it-db-prometheus-it-0}, spec: {resources: {requests: {storage: 1Gi}}}}]
  object: {spec: {storage: {volumeClaimTemplate: {spec: {resources: {requests: {storage: 9Gi}}}}}}}
  uses: {requests.storage: 1Gi}
  atLeast: true
