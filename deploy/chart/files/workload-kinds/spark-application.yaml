# Read from the Spark operator 2.5.0-rc.0 (38082f33): api/v1beta2/defaults.go, internal/webhook/sparkpod_defaulter.go,
# internal/controller/sparkapplication/submission.go and internal/scheduler/yunikorn/resourceusage.
apiVersion: allot.dev/v1alpha1
kind: WorkloadKind
metadata: {name: sparkapplications.sparkoperator.k8s.io}
spec:
  group: sparkoperator.k8s.io
  kind: SparkApplication
  resource: sparkapplications
  # Only these keys of sparkConf are kept, since others often hold passwords.
  fields:
    - spec.type
    - spec.suspend
    - spec.nodeSelector
    - spec.memoryOverheadFactor
    - spec.dynamicAllocation
    - spec.executor.instances
    - status.applicationState.state
    - spec.driver.cores
    - spec.driver.coreRequest
    - spec.driver.coreLimit
    - spec.driver.memory
    - spec.driver.memoryLimit
    - spec.driver.memoryOverhead
    - spec.driver.gpu
    - spec.driver.template
    - spec.driver.sidecars
    - spec.driver.initContainers
    - spec.driver.labels
    - spec.driver.annotations
    - spec.driver.affinity
    - spec.driver.nodeSelector
    - spec.driver.tolerations
    - spec.driver.priorityClassName
    - spec.sparkConf[spark.driver.cores]
    - spec.sparkConf[spark.driver.memory]
    - spec.sparkConf[spark.driver.memoryOverhead]
    - spec.sparkConf[spark.driver.memoryOverheadFactor]
    - spec.sparkConf[spark.kubernetes.driver.request.cores]
    - spec.sparkConf[spark.kubernetes.driver.limit.cores]
    - spec.sparkConf[spark.kubernetes.driver.podTemplateFile]
    - spec.executor.cores
    - spec.executor.coreRequest
    - spec.executor.coreLimit
    - spec.executor.memory
    - spec.executor.memoryLimit
    - spec.executor.memoryOverhead
    - spec.executor.gpu
    - spec.executor.template
    - spec.executor.sidecars
    - spec.executor.initContainers
    - spec.executor.labels
    - spec.executor.annotations
    - spec.executor.affinity
    - spec.executor.nodeSelector
    - spec.executor.tolerations
    - spec.executor.priorityClassName
    - spec.sparkConf[spark.executor.cores]
    - spec.sparkConf[spark.executor.memory]
    - spec.sparkConf[spark.executor.memoryOverhead]
    - spec.sparkConf[spark.executor.memoryOverheadFactor]
    - spec.sparkConf[spark.kubernetes.executor.request.cores]
    - spec.sparkConf[spark.kubernetes.executor.limit.cores]
    - spec.sparkConf[spark.kubernetes.executor.podTemplateFile]
    - spec.sparkConf[spark.executor.instances]
    - spec.sparkConf[spark.executor.pyspark.memory]
    - spec.sparkConf[spark.kubernetes.memoryOverheadFactor]
    - spec.sparkConf[spark.memory.offHeap.enabled]
    - spec.sparkConf[spark.memory.offHeap.size]
    - spec.sparkConf[spark.dynamicAllocation.enabled]
    - spec.sparkConf[spark.dynamicAllocation.initialExecutors]
    - spec.sparkConf[spark.dynamicAllocation.minExecutors]
    - spec.sparkConf[spark.dynamicAllocation.maxExecutors]
  script: |
    local spec = object.spec
    local state = object.status.applicationState.state
    if state == "COMPLETED" or state == "FAILED" then return {} end

    local function conf(key) return spec.sparkConf["spark." .. key] end
    local function conf_number(key) return conf(key) and assert(tonumber(conf(key)), key .. " is not a number") end

    -- Java's units are powers of 1024, and a bare number is in MiB.
    local mebibytes_in = {[""] = 1, b = 2 ^ -20, k = 2 ^ -10, m = 1, g = 2 ^ 10, t = 2 ^ 20, p = 2 ^ 30}
    local function mebibytes(text)
      if not text then return nil end
      local number, unit = tostring(text):lower():match("^(%d+)(%a?)i?b?$")
      if not mebibytes_in[unit] then error(("%s is not an amount of memory for Java"):format(text), 0) end
      return math.floor(tonumber(number) * mebibytes_in[unit])
    end

    local function memory_of(role)
      local heap = mebibytes(spec[role].memory or conf(role .. ".memory") or "1g")
      local factor = conf_number(role .. ".memoryOverheadFactor") or tonumber(spec.memoryOverheadFactor or "")
          or conf_number("kubernetes.memoryOverheadFactor") or (spec.type == "Python" or spec.type == "R") and 0.4 or 0.1
      local overhead = mebibytes(spec[role].memoryOverhead or conf(role .. ".memoryOverhead"))
          or math.max(math.floor(heap * factor), 384)
      if role == "driver" then return heap + overhead end
      local python = spec.type == "Python" and mebibytes(conf("executor.pyspark.memory")) or 0
      local off_heap = conf("memory.offHeap.enabled") == "true" and mebibytes(conf("memory.offHeap.size")) or 0
      return heap + overhead + python + off_heap
    end

    local function set_of(role, count, most)
      local pod, memory = spec[role], memory_of(role)
      local resources = allot.resources(
        pod.coreRequest or conf("kubernetes." .. role .. ".request.cores") or pod.cores or conf(role .. ".cores") or 1,
        ("%dMi"):format(memory),
        pod.coreLimit or conf("kubernetes." .. role .. ".limit.cores"),
        ("%dMi"):format(mebibytes(pod.memoryLimit) or memory))
      if pod.gpu.name and (pod.gpu.quantity or 0) > 0 then resources.limits[pod.gpu.name] = pod.gpu.quantity end

      -- Spark runs in the template's container of this name, or else in its first.
      local name = "spark-kubernetes-" .. role
      local containers = pod.template.spec.containers
      if not allot.find(containers, name) then name = containers[1].name or name end
      local template = allot.merge(pod.template, {
        metadata = {labels = allot.merge(pod.labels, {["spark-role"] = role}), annotations = pod.annotations},
        spec = {containers = {{name = name, resources = resources}}, nodeSelector = spec.nodeSelector},
      })
      template = allot.merge(template, {spec = allot.scheduling(pod)})
      return {
        name = role,
        count = count,
        most = most,
        template = allot.merge(template, {spec = {containers = pod.sidecars, initContainers = pod.initContainers}}),
        atLeast = "what spark-defaults.conf sets, and claims that sparkConf asks for on demand",
        unknown = conf("kubernetes." .. role .. ".podTemplateFile") and "its podTemplateFile is not read",
        ends = true,
        together = true,
        suspended = spec.suspend,
      }
    end

    local executors, most = spec.executor.instances or conf_number("executor.instances"), nil
    local dynamic = spec.dynamicAllocation
    if dynamic.enabled or conf("dynamicAllocation.enabled") == "true" then
      local function setting(name) return dynamic[name] or conf_number("dynamicAllocation." .. name) end
      executors = math.max(executors or 0, setting("initialExecutors") or 0, setting("minExecutors") or 0)
      most = setting("maxExecutors")
    end
    return {set_of("driver", 1), set_of("executor", executors or 1, most)}
