# Read from Strimzi 0.50.0 and 1.2.0: KafkaPool.java, KafkaCluster.java and VolumeUtils.java in cluster-operator.
apiVersion: allot.dev/v1alpha1
kind: WorkloadKind
metadata: {name: kafkanodepools.kafka.strimzi.io}
spec:
  group: kafka.strimzi.io
  kind: KafkaNodePool
  resource: kafkanodepools
  rollout: OneAtATime
  fields: [spec.replicas, spec.resources, spec.storage, spec.template.pod]
  reads:
    - {group: kafka.strimzi.io, kind: Kafka, resource: kafkas, fields: [spec.kafka.resources, spec.kafka.template.pod]}
  script: |
    local spec = object.spec
    local cluster = object.metadata.labels["strimzi.io/cluster"]
    local kafka = allot.read("Kafka", cluster)
    local pod_names = ("%s-%s-#"):format(cluster or "", object.metadata.name)

    local claims = {}
    for place, volume in ipairs(spec.storage.volumes or {spec.storage}) do
      local prefix = spec.storage.volumes and ("data-%s-"):format(volume.id or place - 1) or "data-"
      if volume.size and volume.type ~= "ephemeral" then
        table.insert(claims, allot.claim(prefix .. pod_names, volume.size, volume.class))
      end
    end

    -- Up to Strimzi 0.51, a pool with no resources has those of its Kafka.
    local template = spec.template.pod or kafka.spec.kafka.template.pod
    local pod = allot.scheduling(template)
    pod.containers = {{name = "kafka", resources = spec.resources or kafka.spec.kafka.resources}}
    return {{
      count = spec.replicas or 1,
      template = {metadata = template.metadata, spec = pod},
      claims = claims,
      names = {pod_names},
      unknown = not spec.resources and not kafka and "it may take its resources from its Kafka, which allot cannot see",
    }}
