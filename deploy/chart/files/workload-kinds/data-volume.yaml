# Read from the Containerized Data Importer 1.66.0 (c07cdb6fb): pkg/controller/config-controller.go.
apiVersion: allot.dev/v1alpha1
kind: WorkloadKind
metadata: {name: datavolumes.cdi.kubevirt.io}
spec:
  group: cdi.kubevirt.io
  kind: DataVolume
  resource: datavolumes
  fields: [spec.pvc, spec.storage, spec.source.pvc, spec.source.snapshot, spec.sourceRef, spec.priorityClassName]
  script: |
    local claim = object.spec.pvc or object.spec.storage
    local size = claim.resources.requests.storage

    -- The storage driver may make a clone with no pod.
    local is_clone = object.spec.source.pvc or object.spec.source.snapshot or object.spec.sourceRef
    local importer = {name = "importer", resources = allot.resources("100m", "60M", "750m", "600M")}
    return {
      {
        claims = {allot.claim(object.metadata.name, size or 0, claim.storageClassName)},
        fixedClaims = true,
        atLeast = "CDI's scratch claims, and its overhead for a file system",
        unknown = not size and "it takes the size of its source",
      },
      not is_clone and {
        name = "importer",
        helper = "beside",
        template = {spec = {containers = {importer}, priorityClassName = object.spec.priorityClassName}},
      },
    }
