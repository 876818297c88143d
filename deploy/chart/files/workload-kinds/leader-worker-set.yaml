# Read from LeaderWorkerSet 0.10.0 (060ab4d): pkg/controllers/leaderworkerset_controller.go and pod_controller.go.
apiVersion: allot.dev/v1alpha1
kind: WorkloadKind
metadata: {name: leaderworkersets.leaderworkerset.x-k8s.io}
spec:
  group: leaderworkerset.x-k8s.io
  kind: LeaderWorkerSet
  resource: leaderworkersets
  rollout: OneAtATime
  fields:
    - spec.replicas
    - spec.leaderWorkerTemplate
    - spec.rolloutStrategy.rollingUpdateConfiguration.maxSurge
  script: |
    local group = object.spec.leaderWorkerTemplate
    local groups, size = object.spec.replicas or 1, group.size or 1
    local surge = object.spec.rolloutStrategy.rollingUpdateConfiguration.maxSurge or 0

    local function claims(ordinals)
      local named = {}
      for place, claim in ipairs(group.volumeClaimTemplates) do
        local name = claim.metadata.name .. "-" .. object.metadata.name .. ordinals
        named[place] = allot.merge(claim, {metadata = {name = name}})
      end
      return named
    end

    return {
      {
        name = "leaders",
        count = groups,
        template = group.leaderTemplate or group.workerTemplate,
        claims = claims("-#"),
        fixedClaims = true,
        together = size > 1,
        atLeast = surge ~= 0 and "the groups that maxSurge adds during a rollout",
      },
      {
        name = "workers",
        count = groups * (size - 1),
        template = group.workerTemplate,
        claims = claims("-#-#"),
        fixedClaims = true,
        together = true,
      },
    }
