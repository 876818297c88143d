# Read from CloudNativePG 1.30.0 (a95a534db): pkg/specs/pods.go and pkg/reconciler/persistentvolumeclaim.
apiVersion: allot.dev/v1alpha1
kind: WorkloadKind
metadata: {name: clusters.postgresql.cnpg.io}
spec:
  group: postgresql.cnpg.io
  kind: Cluster
  resource: clusters
  rollout: OneAtATime
  fields:
    - metadata.annotations[cnpg.io/hibernation]
    - spec.instances
    - spec.resources
    - spec.storage
    - spec.walStorage
    - spec.tablespaces.name
    - spec.tablespaces.storage
    - spec.ephemeralVolumeSource
    - spec.inheritedMetadata
    - spec.priorityClassName
    - spec.affinity.nodeAffinity
    - spec.affinity.nodeSelector
    - spec.affinity.tolerations
    - spec.plugins.name
  script: |
    local spec = object.spec

    local claims = {}
    local function add_claim(suffix, storage)
      local size = storage.size ~= "" and storage.size or storage.pvcTemplate.resources.requests.storage
      local class = storage.storageClass or storage.pvcTemplate.storageClassName
      if size then table.insert(claims, allot.claim(object.metadata.name .. "-#" .. suffix, size, class)) end
    end
    add_claim("", spec.storage)
    add_claim("-wal", spec.walStorage)
    for _, tablespace in ipairs(spec.tablespaces) do
      add_claim("-tbs-" .. tablespace.name:lower():gsub("[_$]", "-"), tablespace.storage)
    end

    local pod = {
      containers = {{name = "postgres", resources = spec.resources}},
      volumes = {spec.ephemeralVolumeSource and {name = "scratch-data", ephemeral = spec.ephemeralVolumeSource}},
      priorityClassName = spec.priorityClassName,
      affinity = {nodeAffinity = spec.affinity.nodeAffinity},
      nodeSelector = spec.affinity.nodeSelector,
      tolerations = spec.affinity.tolerations,
    }
    local hibernates = object.metadata.annotations["cnpg.io/hibernation"] == "on"
    if hibernates and #claims == 0 then return {} end
    return {{
      count = spec.instances or 1,
      template = not hibernates and {metadata = spec.inheritedMetadata, spec = pod},
      claims = claims,
      fixedClaims = spec.storage.resizeInUseVolumes == false,
      atLeast = #spec.plugins > 0 and "the sidecars of its plugins",
    }}
