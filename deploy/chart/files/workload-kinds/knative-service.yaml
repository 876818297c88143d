# Read from Knative Serving 1.23.0 (98e5ef90aa): pkg/reconciler/revision/resources/queue.go and
# pkg/apis/autoscaling/register.go.
apiVersion: allot.dev/v1alpha1
kind: WorkloadKind
metadata: {name: services.serving.knative.dev}
spec:
  group: serving.knative.dev
  kind: Service
  resource: services
  # A snapshot keeps the value of an annotation only if it is named.
  fields:
    - spec.template
    - spec.template.metadata.annotations[autoscaling.knative.dev/min-scale]
    - spec.template.metadata.annotations[autoscaling.knative.dev/minScale]
    - spec.template.metadata.annotations[autoscaling.knative.dev/max-scale]
    - spec.template.metadata.annotations[autoscaling.knative.dev/maxScale]
    - spec.template.metadata.annotations[autoscaling.knative.dev/initial-scale]
    - spec.template.metadata.annotations[autoscaling.knative.dev/initialScale]
    - spec.template.metadata.annotations[queue.sidecar.serving.knative.dev/cpu-resource-request]
    - spec.template.metadata.annotations[queue.sidecar.serving.knative.dev/cpu-resource-limit]
    - spec.template.metadata.annotations[queue.sidecar.serving.knative.dev/memory-resource-request]
    - spec.template.metadata.annotations[queue.sidecar.serving.knative.dev/memory-resource-limit]
    - spec.template.metadata.annotations[queue.sidecar.serving.knative.dev/ephemeral-storage-resource-request]
    - spec.template.metadata.annotations[queue.sidecar.serving.knative.dev/ephemeral-storage-resource-limit]
  script: |
    local template = object.spec.template
    local annotations = template.metadata.annotations

    local function scale(name)
      local text = annotations["autoscaling.knative.dev/" .. name .. "-scale"]
          or annotations["autoscaling.knative.dev/" .. name .. "Scale"]
      return text and assert(tonumber(text), name .. "-scale is not a number")
    end

    local proxy = allot.resources("25m")
    for _, resource in ipairs({"cpu", "memory", "ephemeral-storage"}) do
      local key = "queue.sidecar.serving.knative.dev/" .. resource .. "-resource-"
      proxy.requests[resource] = annotations[key .. "request"] or proxy.requests[resource]
      proxy.limits[resource] = annotations[key .. "limit"]
    end

    -- Knative's config-defaults may give sizes to any container.
    local configured = {"queue-proxy"}
    for _, list in ipairs({"containers", "initContainers"}) do
      for place, container in ipairs(template.spec[list]) do
        local prefix = list == "containers" and "user-container" or "init-container"
        container.name = container.name or #template.spec[list] == 1 and prefix or prefix .. "-" .. place - 1
        table.insert(configured, container.name)
      end
    end
    assert(template.spec.containers[1], "it has no containers")

    return {{
      -- A new revision starts a pod even if it may scale to zero.
      count = math.max(scale("min") or 0, scale("initial") or 1),
      most = scale("max"),
      template = allot.merge(template, {spec = {containers = {{name = "queue-proxy", resources = proxy}}}}),
      configured = configured,
      names = {object.metadata.name .. "-#-deployment", template.metadata.name and template.metadata.name .. "-deployment"},
      strategy = {type = "BlueGreen"},
      atLeast = "the sizes that Knative's settings give, older revisions that get traffic, and pods for more load",
    }}
