# Read from JobSet before 0.13 (08dfbdfd): api/jobset/v1alpha2/jobset_types.go and pkg/controllers.
apiVersion: allot.dev/v1alpha1
kind: WorkloadKind
metadata: {name: jobsets.jobset.x-k8s.io}
spec:
  group: jobset.x-k8s.io
  kind: JobSet
  resource: jobsets
  fields:
    - spec.suspend
    - spec.managedBy
    - spec.replicatedJobs
    - spec.volumeClaimPolicies.templates
    - status.terminalState
  script: |
    local spec = object.spec
    local runs_elsewhere = spec.managedBy and spec.managedBy ~= "jobset.sigs.k8s.io/jobset-controller"
    if runs_elsewhere or (object.status.terminalState or "") ~= "" then return {} end

    local awaited = {}
    for _, job in ipairs(spec.replicatedJobs) do
      for _, other in ipairs(job.dependsOn) do
        if other.status == "Complete" then awaited[other.name] = true end
      end
    end

    local sets = {}
    for _, policy in ipairs(spec.volumeClaimPolicies) do
      for _, claim in ipairs(policy.templates) do
        local named = allot.merge(claim, {metadata = {name = claim.metadata.name .. "-" .. object.metadata.name}})
        table.insert(sets, {name = claim.metadata.name, claims = {named}, fixedClaims = true})
      end
    end
    for _, job in ipairs(spec.replicatedJobs) do
      local each = job.template.spec
      table.insert(sets, {
        name = job.name,
        count = (job.replicas or 1) * math.min(each.parallelism or 1, each.completions or math.huge),
        template = each.template,
        helper = awaited[job.name] and "before",
        ends = true,
        together = true,
        suspended = spec.suspend,
      })
    end
    return sets
