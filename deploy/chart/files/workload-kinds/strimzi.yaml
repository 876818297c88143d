apiVersion: allot.dev/v1alpha1
kind: WorkloadKind
metadata: {name: kafkanodepools.kafka.strimzi.io}
spec:
  group: kafka.strimzi.io
  kind: KafkaNodePool
  resource: kafkanodepools
  podNamePrefix: "{metadata.labels[strimzi.io/cluster]}-{metadata.name}-"
  podSets:
    - name: kafka
      count: [{path: spec.replicas}]
      resources: spec.resources
      claims:
        - {path: spec.storage, size: size, storageClass: class}
        - {path: spec.storage.volumes, size: size, storageClass: class}
