# Read from Kubeflow Trainer 2.3.0 (8c0f5059b): pkg/runtime/core/trainingruntime.go and pkg/runtime/framework/plugins.
apiVersion: allot.dev/v1alpha1
kind: WorkloadKind
metadata: {name: trainjobs.trainer.kubeflow.org}
spec:
  group: trainer.kubeflow.org
  kind: TrainJob
  resource: trainjobs
  fields:
    - spec.runtimeRef
    - spec.suspend
    - spec.managedBy
    - spec.trainer.numNodes
    - spec.trainer.resourcesPerNode
    - spec.runtimePatches.trainingRuntimeSpec.template.spec.replicatedJobs
    - status.conditions.type
    - status.conditions.status
  reads:
    - group: trainer.kubeflow.org
      kind: ClusterTrainingRuntime
      resource: clustertrainingruntimes
      scope: Cluster
      fields: [spec.mlPolicy, spec.template.spec.replicatedJobs, spec.template.spec.volumeClaimPolicies.templates]
    - group: trainer.kubeflow.org
      kind: TrainingRuntime
      resource: trainingruntimes
      fields: [spec.mlPolicy, spec.template.spec.replicatedJobs, spec.template.spec.volumeClaimPolicies.templates]
  script: |
    local spec, trainer = object.spec, object.spec.trainer
    if spec.managedBy and spec.managedBy ~= "trainer.kubeflow.org/trainjob-controller" then return {} end
    for _, condition in ipairs(object.status.conditions) do
      if (condition.type == "Complete" or condition.type == "Failed") and condition.status == "True" then return {} end
    end

    local function as_job(set)
      return allot.merge(set, {ends = true, together = true, suspended = spec.suspend})
    end
    local sized = {spec = {containers = {{name = "node", resources = trainer.resourcesPerNode}}}}

    local kind = spec.runtimeRef.kind or "ClusterTrainingRuntime"
    local runtime = allot.read(kind, spec.runtimeRef.name).spec
    if not runtime then
      local missing = ("%s %s, which allot cannot see"):format(kind, spec.runtimeRef.name)
      local states_all = trainer.numNodes and trainer.resourcesPerNode
      return {as_job({
        name = "node",
        count = trainer.numNodes or 1,
        template = sized,
        configured = {"node"},
        atLeast = states_all and "what else is in " .. missing,
        unknown = not states_all and "its sizes are in " .. missing,
      })}
    end

    local jobs, policy = runtime.template.spec.replicatedJobs, runtime.mlPolicy
    local awaited, sets = {}, {}
    for _, job in ipairs(jobs) do
      for _, other in ipairs(job.dependsOn) do
        if other.status == "Complete" then awaited[other.name] = true end
      end
    end
    for _, shared in ipairs(runtime.template.spec.volumeClaimPolicies) do
      for _, claim in ipairs(shared.templates) do
        local named = allot.merge(claim, {metadata = {name = claim.metadata.name .. "-" .. object.metadata.name}})
        table.insert(sets, {name = claim.metadata.name, claims = {named}, fixedClaims = true})
      end
    end

    for _, job in ipairs(jobs) do
      for _, patch in ipairs(spec.runtimePatches) do
        job = allot.merge(job, (allot.find(patch.trainingRuntimeSpec.template.spec.replicatedJobs, job.name)))
      end
      local count, template = (job.replicas or 1) * (job.template.spec.parallelism or 1), job.template.spec.template
      local trains = policy and job.template.metadata.labels["trainer.kubeflow.org/trainjob-ancestor-step"] == "trainer"
      if trains then count = not policy.mpi and trainer.numNodes or policy.numNodes or 1 end
      if policy.mpi and job.name == "node" then
        trains = trains or policy.mpi.runLauncherAsNode
        if trainer.numNodes then count = math.max(trainer.numNodes - (policy.mpi.runLauncherAsNode and 1 or 0), 1) end
      end
      if trains and allot.find(template.spec.containers, "node") then template = allot.merge(template, sized) end
      table.insert(sets, as_job({
        name = job.name,
        count = count,
        template = template,
        helper = awaited[job.name] and "before",
        atLeast = policy.flux and "the init container that installs Flux",
      }))
    end
    return sets
