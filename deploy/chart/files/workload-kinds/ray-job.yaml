# Read from KubeRay 1.7.0-rc.0 (feeaf72fa): ray-operator/controllers/ray/rayjob_controller.go and common/job.go.
# The cluster's sets are those of ray-cluster.yaml.
apiVersion: allot.dev/v1alpha1
kind: WorkloadKind
metadata: {name: rayjobs.ray.io}
spec:
  group: ray.io
  kind: RayJob
  resource: rayjobs
  fields:
    - spec.suspend
    - spec.managedBy
    - spec.clusterSelector
    - spec.submissionMode
    - spec.submitterPodTemplate
    - spec.shutdownAfterJobFinishes
    - status.jobDeploymentStatus
    - spec.rayClusterSpec.headGroupSpec.template
    - spec.rayClusterSpec.workerGroupSpecs.groupName
    - spec.rayClusterSpec.workerGroupSpecs.replicas
    - spec.rayClusterSpec.workerGroupSpecs.minReplicas
    - spec.rayClusterSpec.workerGroupSpecs.maxReplicas
    - spec.rayClusterSpec.workerGroupSpecs.numOfHosts
    - spec.rayClusterSpec.workerGroupSpecs.suspend
    - spec.rayClusterSpec.workerGroupSpecs.template
    - spec.rayClusterSpec.enableInTreeAutoscaling
    - spec.rayClusterSpec.autoscalerOptions.resources
    - spec.rayClusterSpec.historyServerOptions.collectorOptions.resources
    - spec.rayClusterSpec.gcsFaultToleranceOptions.backend
    - spec.rayClusterSpec.gcsFaultToleranceOptions.storage
  script: |
    local job, cluster = object.spec, object.spec.rayClusterSpec
    -- Another controller, such as MultiKueue, runs it in another cluster.
    if job.managedBy and job.managedBy ~= "ray.io/kuberay-operator" then return {} end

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
      claims = {has_claim and allot.claim(object.metadata.name .. "-*-gcs-pvc", storage.size or "1Gi", storage.storageClassName)},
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

    local submitter = {name = "ray-job-submitter", resources = allot.resources("500m", "200Mi", "1", "1Gi")}
    local mode = job.submissionMode or "K8sJobMode"
    if mode == "SidecarMode" then
      sets[1].template = allot.merge(sets[1].template, {spec = {containers = {submitter}}})
    end

    local state = object.status.jobDeploymentStatus
    local finished = state == "Complete" or state == "Failed"
    local borrows_a_cluster = next(job.clusterSelector or {}) ~= nil
    if borrows_a_cluster or finished and job.shutdownAfterJobFinishes then sets = {} end
    for _, set in ipairs(sets) do set.ends = job.shutdownAfterJobFinishes end
    if mode == "K8sJobMode" and not finished then
      local template = job.submitterPodTemplate or {spec = {containers = {submitter}}}
      table.insert(sets, {name = "submitter", template = template, ends = true})
    end
    for _, set in ipairs(sets) do set.together, set.suspended = true, job.suspend end
    return sets
