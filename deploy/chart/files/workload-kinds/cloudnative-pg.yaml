apiVersion: allot.dev/v1alpha1
kind: WorkloadKind
metadata: {name: clusters.postgresql.cnpg.io}
spec:
  group: postgresql.cnpg.io
  kind: Cluster
  resource: clusters
  rollout: OneAtATime
  podSets:
    - name: postgres
      count: [{path: spec.instances}]
      resources: spec.resources
      claims:
        - {path: spec.storage, size: size, storageClass: storageClass}
        - {path: spec.walStorage, size: size, storageClass: storageClass}
