# Read from KubeRay 1.7.0-rc.0 (feeaf72fa): ray-operator/controllers/ray/common/pod.go and utils/util.go.
apiVersion: allot.dev/v1alpha1
kind: WorkloadKind
metadata: {name: rayclusters.ray.io}
spec:
  group: ray.io
  kind: RayCluster
  resource: rayclusters
  fields:
    - spec.suspend
    - spec.managedBy
    - spec.headGroupSpec.template
    - spec.workerGroupSpecs.groupName
    - spec.workerGroupSpecs.replicas
    - spec.workerGroupSpecs.minReplicas
    - spec.workerGroupSpecs.maxReplicas
    - spec.workerGroupSpecs.numOfHosts
    - spec.workerGroupSpecs.suspend
    - spec.workerGroupSpecs.template
    - spec.enableInTreeAutoscaling
    - spec.autoscalerOptions.resources
    - spec.historyServerOptions.collectorOptions.resources
    - spec.gcsFaultToleranceOptions.backend
    - spec.gcsFaultToleranceOptions.storage
  script: |
    local cluster = object.spec
    -- Another controller, such as MultiKueue, runs it in another cluster.
    if cluster.managedBy and cluster.managedBy ~= "ray.io/kuberay-operator" then return {} end

    local function with(template, added)
      local collector = cluster.historyServerOptions.collectorOptions
      local history = collector and {
        name = "ray-history-collector",
        resources = collector.resources or allot.resources("50m", "64Mi", "200m", "256Mi"),
      }
      return allot.merge(allot.merge(template, {spec = added}), {spec = {containers = {history}}})
    end

    local autoscaler = cluster.enableInTreeAutoscaling and {
      name = "autoscaler",
      resources = cluster.autoscalerOptions.resources or allot.resources("500m", "512Mi", "500m", "512Mi"),
    }
    local storage = cluster.gcsFaultToleranceOptions.storage
    local has_claim = cluster.gcsFaultToleranceOptions.backend == "rocksdb" and not storage.claimName
    local sets = {{
      name = "head",
      template = with(cluster.headGroupSpec.template, {containers = {autoscaler or nil}}),
      claims = {has_claim and allot.claim(object.metadata.name .. "-gcs-pvc", storage.size or "1Gi", storage.storageClassName)},
      fixedClaims = true,
    }}

    local waiter = {name = "wait-gcs-ready", resources = allot.resources("200m", "256Mi", "200m", "256Mi")}
    for _, group in ipairs(cluster.workerGroupSpecs) do
      local hosts = group.suspend and 0 or group.numOfHosts or 1
      local replicas = math.max(math.min(group.replicas or 0, group.maxReplicas or math.huge), group.minReplicas or 0)
      -- The API server fills in the largest 32-bit number for a group without a maximum.
      local has_maximum = autoscaler and group.maxReplicas and group.maxReplicas * hosts < 0x7fffffff
      table.insert(sets, {
        name = group.groupName,
        count = replicas * hosts,
        most = has_maximum and group.maxReplicas * hosts,
        template = with(group.template, {initContainers = {waiter}}),
      })
    end

    for _, set in ipairs(sets) do set.suspended = cluster.suspend end
    return sets
