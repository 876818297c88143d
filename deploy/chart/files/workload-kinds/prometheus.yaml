# Read from the Prometheus operator 0.93.0 (6adcebc50): pkg/prometheus/server/statefulset.go, pkg/prometheus/common.go
# and cmd/operator/main.go.
apiVersion: allot.dev/v1alpha1
kind: WorkloadKind
metadata: {name: prometheuses.monitoring.coreos.com}
spec:
  group: monitoring.coreos.com
  kind: Prometheus
  resource: prometheuses
  rollout: OneAtATime
  fields:
    - spec.replicas
    - spec.shards
    - spec.resources
    - spec.containers
    - spec.initContainers
    - spec.thanos.resources
    - spec.storage
    - spec.podMetadata
    - spec.affinity
    - spec.nodeSelector
    - spec.tolerations
    - spec.priorityClassName
  script: |
    local spec, storage = object.spec, object.spec.storage
    local prefix = "prometheus-" .. object.metadata.name

    local reloader = allot.resources("10m", "50Mi", "10m", "50Mi")
    local pod = allot.scheduling(spec)
    pod.initContainers = {{name = "init-config-reloader", resources = reloader}}
    pod.containers = {
      {name = "prometheus", resources = spec.resources},
      {name = "config-reloader", resources = reloader},
      spec.thanos and {name = "thanos-sidecar", resources = spec.thanos.resources},
    }
    pod.volumes = {not storage.emptyDir and storage.ephemeral and {name = prefix .. "-db", ephemeral = storage.ephemeral}}
    pod = allot.merge(pod, {containers = spec.containers, initContainers = spec.initContainers})

    local claim = not storage.emptyDir and not storage.ephemeral and storage.volumeClaimTemplate
    local function set_of(name, shards, suffix)
      local claim_name = claim and ("%s-%s%s"):format(claim.metadata.name or prefix .. "-db", prefix, suffix)
      return {
        name = name,
        count = shards * (spec.replicas or 1),
        template = {metadata = spec.podMetadata, spec = pod},
        claims = {claim and allot.merge(claim, {metadata = {name = claim_name}})},
        fixedClaims = true,
        atLeast = "a config reloader that the operator's flags make larger",
      }
    end
    return {set_of("shard-0", 1, "-#"), set_of("other-shards", math.max((spec.shards or 1) - 1, 0), "-shard-#-#")}
