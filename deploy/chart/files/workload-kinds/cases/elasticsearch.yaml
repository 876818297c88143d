# Model-labelled, from the source that the kind names and arithmetic. docs/contributing/workload-kinds.md has the format.
- rule: a node has 2Gi and a claim of 1Gi by default
  object: {spec: {nodeSets: [&nodes {name: all, count: 3}]}}
  uses: {pods: 3, requests.memory: 6Gi, limits.memory: 6Gi, requests.storage: 3Gi}
- rule: it has no default for cpu
  quota: {requests.cpu: 9}
  object: {spec: {nodeSets: [*nodes]}}
  says: ['must specify requests.cpu for: elasticsearch']
- rule: stated sizes replace the defaults, and init containers take them
  quota: {requests.cpu: 9}
  object:
    spec:
      nodeSets:
        - name: hot
          count: 2
          podTemplate: {spec: {initContainers: [{name: sysctl}], containers: [{name: elasticsearch, resources: {requests: {cpu: 2}}}]}}
          volumeClaimTemplates: [{metadata: {name: elasticsearch-data}, spec: {resources: {requests: {storage: 50Gi}}}}]
        - name: light
          count: 1
          resources: {requests: {cpu: 1, memory: 1Gi}}
          podTemplate: {spec: {volumes: [{name: elasticsearch-data, emptyDir: {}}]}}
  uses: {pods: 3, requests.cpu: 5, requests.storage: 100Gi, persistentvolumeclaims: 2}
- rule: a stored claim is found by its name
  quota: {persistentvolumeclaims: 3}
  others: [{apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: elasticsearch-data-it-es-all-1}, spec: {resources: {requests: {storage: 1Gi}}}}]
  object: {spec: {nodeSets: [*nodes]}}
  uses: {persistentvolumeclaims: 3}
