apiVersion: allot.dev/v1alpha1
kind: WorkloadKind
metadata: {name: prometheuses.monitoring.coreos.com}
spec:
  group: monitoring.coreos.com
  kind: Prometheus
  resource: prometheuses
  rollout: OneAtATime
  podSets:
    - name: prometheus
      count: [{path: spec.replicas}, {path: spec.shards}]
      resources: spec.resources
      claims:
        - {path: spec.storage.volumeClaimTemplate}
