# Read from ECK before 3.6.0 (7b93383d8): pkg/controller/kibana/pod.go and pkg/controller/common/defaults.
apiVersion: allot.dev/v1alpha1
kind: WorkloadKind
metadata: {name: kibanas.kibana.k8s.elastic.co}
spec:
  group: kibana.k8s.elastic.co
  kind: Kibana
  resource: kibanas
  fields:
    - spec.version
    - spec.image
    - spec.monitoring.metrics.elasticsearchRefs.name
    - spec.monitoring.logs.elasticsearchRefs.name
    - spec.count
    - spec.resources
    - spec.podTemplate
  script: |
    local function states_sizes(resources) return resources.requests or resources.limits end

    -- `sizes` is the short form of the main container's resources.
    local function pod_of(template, main, sizes, first_init)
      local own = allot.find(template.spec.containers, main).resources
      if not states_sizes(own) and not states_sizes(sizes) then own = allot.resources(nil, "2Gi", nil, "2Gi") end
      local resources = allot.merge(own, sizes)
      local added = {
        containers = {{name = main}},
        initContainers = {{name = first_init, resources = allot.resources("100m", "50Mi", "100m", "50Mi")}},
      }
      if #object.spec.monitoring.metrics.elasticsearchRefs > 0 then table.insert(added.containers, {name = "metricbeat"}) end
      if #object.spec.monitoring.logs.elasticsearchRefs > 0 then table.insert(added.containers, {name = "filebeat"}) end
      local pod = allot.merge({spec = added}, template)
      pod.spec.containers[1].resources = resources
      for _, container in ipairs(pod.spec.initContainers) do
        if not states_sizes(container.resources) then container.resources = resources end
      end
      -- A new version or image is a new template.
      pod.spec.containers[1].image = object.spec.image or object.spec.version
      return pod
    end

    -- No rollout is forecast, since ECK stops all pods for a new version, and rolls them for any other change.
    local template = pod_of(object.spec.podTemplate, "kibana", object.spec.resources, "elastic-internal-init")
    return {{count = object.spec.count or 0, template = template}}
