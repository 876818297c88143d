# Read from KServe 0.20.0 (aaac4e294): pkg/apis/serving/v1beta1/inference_service_defaults.go and predictor_model.go,
# pkg/controller/v1beta1/inferenceservice, config/runtimes and config/configmap/inferenceservice.yaml.
apiVersion: allot.dev/v1alpha1
kind: WorkloadKind
metadata: {name: inferenceservices.serving.kserve.io}
spec:
  group: serving.kserve.io
  kind: InferenceService
  resource: inferenceservices
  fields:
    - metadata.annotations[serving.kserve.io/deploymentMode]
    - metadata.annotations[serving.kserve.io/stop]
    - spec.predictor
    - spec.transformer
    - spec.explainer
    - spec.canary
  reads:
    - group: serving.kserve.io
      kind: ServingRuntime
      resource: servingruntimes
      fields: &runtime
        - spec.supportedModelFormats
        - spec.protocolVersions
        - spec.disabled
        - spec.multiModel
        - spec.workerSpec.pipelineParallelSize
        - spec.containers.name
        - spec.containers.resources
        - spec.affinity
        - spec.nodeSelector
        - spec.tolerations
    - group: serving.kserve.io
      kind: ClusterServingRuntime
      resource: clusterservingruntimes
      scope: Cluster
      fields: *runtime
  script: |
    local spec, annotations = object.spec, object.metadata.annotations
    local mode = annotations["serving.kserve.io/deploymentMode"]
    if annotations["serving.kserve.io/stop"] == "true" then return {} end
    if mode == "ModelMesh" then return {{count = 0, unknown = "ModelMesh serves it from pods that models share"}} end

    local main = "kserve-container"
    local default_size = allot.resources("1", "2Gi", "1", "2Gi")
    local runtime_kinds = {"ServingRuntime", "ClusterServingRuntime"}
    -- An older way to name a model's format is a field of that name.
    local formats = {
      sklearn = true, xgboost = true, tensorflow = true, pytorch = true, triton = true, onnx = true,
      huggingface = true, pmml = true, lightgbm = true, paddle = true,
    }
    local newer_formats = {mlflow = true, tensorrt = true, autogluon = true, vLLM = true}

    local function model_of(part)
      for _, field in ipairs(allot.keys(formats)) do
        if part[field] then return allot.merge(part[field], {modelFormat = {name = field}}) end
      end
      return part.model
    end

    -- Nothing if the runtime would not be chosen for the model.
    local function priority_for(model, runtime)
      if runtime.disabled or runtime.multiModel or runtime.workerSpec then return nil end
      local format = model.modelFormat
      local protocol = model.protocolVersion or (format.name == "triton" or format.name == "vLLM") and "v2" or "v1"
      local speaks_it = #runtime.protocolVersions == 0
      for _, version in ipairs(runtime.protocolVersions) do speaks_it = speaks_it or version == protocol end
      for _, one in ipairs(runtime.supportedModelFormats) do
        local is_it = one.name == format.name and (not format.version or one.version == format.version)
        if speaks_it and is_it and one.autoSelect then return one.priority or 0 end
      end
    end

    local function runtime_of(model)
      for _, kind in ipairs(runtime_kinds) do
        local best, best_priority = allot.read(kind, model.runtime).spec, -1
        for _, runtime in ipairs(not model.runtime and allot.list(kind) or nil) do
          local priority = priority_for(model, runtime.spec) or -1
          if priority > best_priority then best, best_priority = runtime.spec, priority end
        end
        if best then return best end
      end
    end

    -- KServe's own runtimes all have the default size. Nothing is known of another that allot cannot see.
    local function pod_of_model(model, set)
      local runtime = runtime_of(model)
      local stated = model.resources.requests or model.resources.limits
      if not runtime then
        local format = model.modelFormat.name
        local is_stock = model.runtime and model.runtime:match("^kserve%-") or not model.runtime
            and (formats[format] or newer_formats[format])
        local resources = allot.resources()
        for name, amount in pairs(is_stock and default_size.requests or nil) do
          if not model.resources.requests[name] and not model.resources.limits[name] then
            resources.requests[name], resources.limits[name] = amount, amount
          end
        end
        runtime = {containers = {{name = main, resources = resources}}}
        set.configured = {main}
        table.insert(set.atLeast, is_stock and "a serving runtime other than KServe's own" or "its serving runtime")
        if not is_stock and not stated then
          set.unknown = ("its sizes are in the serving runtime for %s, which allot cannot see"):format(
            model.runtime or format)
        end
      end
      local server = {name = main, image = model.image, env = model.env, resources = model.resources,
                      args = {model.storageUri, table.unpack(model.args or {})}}
      local pod = allot.merge(allot.scheduling(runtime), {containers = runtime.containers})
      return allot.merge(pod, {containers = {server}})
    end

    local function set_of(name, part)
      if not part then return nil end
      local set = {
        name = name,
        -- Knative starts a pod even for a revision that may scale to zero.
        count = math.max(part.minReplicas or 1, 1),
        most = part.maxReplicas,
        names = {object.metadata.name .. "-" .. name .. "-#-deployment"},
        atLeast = {"the sidecars and init containers that KServe and Knative add"},
        unknown = part.workerSpec and "the workers of a model on several nodes are not counted",
      }
      local is_plain = mode == "Standard" or mode == "RawDeployment"
      set.strategy = is_plain and (part.deploymentStrategy or {type = "RollingUpdate"}) or nil

      local model, pod = model_of(part), nil
      if model then
        pod = pod_of_model(model, set)
      else
        local first = part.art or part.containers[1]
        assert(first, name .. " has no model and no container")
        if part.art then part.containers = {first, table.unpack(part.containers or {})} end
        first.name, first.resources = first.name or main, allot.merge(default_size, first.resources)
      end
      pod = allot.merge(allot.merge(pod, allot.scheduling(part)), {
        containers = part.containers, initContainers = part.initContainers, volumes = part.volumes,
        resourceClaims = part.resourceClaims,
      })
      local labels = allot.merge(object.metadata.labels, part.labels)
      set.template = {metadata = {labels = labels, annotations = part.annotations}, spec = pod}
      return set
    end

    local sets = {set_of("predictor", assert(spec.predictor, "it has no predictor"))}
    sets[#sets + 1] = set_of("transformer", spec.transformer)
    sets[#sets + 1] = set_of("explainer", spec.explainer)
    for _, canary in ipairs(spec.canary) do sets[#sets + 1] = set_of(canary.predictor.name or "canary", canary.predictor) end
    return sets
