# Read from ECK before 3.6.0 (7b93383d8): pkg/controller/elasticsearch/nodespec and pkg/controller/common/defaults.
apiVersion: allot.dev/v1alpha1
kind: WorkloadKind
metadata: {name: elasticsearches.elasticsearch.k8s.elastic.co}
spec:
  group: elasticsearch.k8s.elastic.co
  kind: Elasticsearch
  resource: elasticsearches
  rollout: OneAtATime
  fields:
    - spec.version
    - spec.image
    - spec.monitoring.metrics.elasticsearchRefs.name
    - spec.monitoring.logs.elasticsearchRefs.name
    - spec.nodeSets.name
    - spec.nodeSets.count
    - spec.nodeSets.resources
    - spec.nodeSets.podTemplate
    - spec.nodeSets.volumeClaimTemplates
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

    local sets = {}
    for place, nodes in ipairs(object.spec.nodeSets) do
      local claims = nodes.volumeClaimTemplates or {}
      if #claims == 0 and not allot.find(nodes.podTemplate.spec.volumes, "elasticsearch-data") then
        claims = {allot.claim("elasticsearch-data", "1Gi")}
      end
      for _, claim in ipairs(claims) do
        claim.metadata.name = ("%s-%s-es-%s-#"):format(claim.metadata.name, object.metadata.name, nodes.name)
      end
      sets[place] = {
        name = nodes.name,
        count = nodes.count or 0,
        template = pod_of(nodes.podTemplate, "elasticsearch", nodes.resources, "elastic-internal-init-filesystem"),
        claims = claims,
      }
    end
    return sets
