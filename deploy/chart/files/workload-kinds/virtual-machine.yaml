# Read from KubeVirt 1.9.0-beta.0 (d923fdb815): pkg/virt-controller/services/renderresources.go and template.go, and
# pkg/hypervisor/kvm/hypervisorbackend.go.
apiVersion: allot.dev/v1alpha1
kind: WorkloadKind
metadata: {name: virtualmachines.kubevirt.io}
spec:
  group: kubevirt.io
  kind: VirtualMachine
  resource: virtualmachines
  # Of the volumes only disks are kept, since cloud-init's often hold passwords.
  fields:
    - spec.running
    - spec.runStrategy
    - spec.instancetype
    - spec.dataVolumeTemplates.metadata.name
    - spec.dataVolumeTemplates.spec.pvc
    - spec.dataVolumeTemplates.spec.storage
    - spec.template.metadata
    - spec.template.spec.domain.cpu
    - spec.template.spec.domain.memory
    - spec.template.spec.domain.resources
    - spec.template.spec.domain.devices.gpus
    - spec.template.spec.domain.devices.hostDevices
    - spec.template.spec.domain.devices.autoattachGraphicsDevice
    - spec.template.spec.domain.devices.autoattachSerialConsole
    - spec.template.spec.domain.devices.logSerialConsole
    - spec.template.spec.volumes.name
    - spec.template.spec.volumes.containerDisk
    - spec.template.spec.affinity
    - spec.template.spec.nodeSelector
    - spec.template.spec.tolerations
    - spec.template.spec.priorityClassName
    - status.created
  reads:
    - group: instancetype.kubevirt.io
      kind: VirtualMachineClusterInstancetype
      resource: virtualmachineclusterinstancetypes
      scope: Cluster
      fields: [spec.cpu, spec.memory, spec.gpus, spec.hostDevices]
    - group: instancetype.kubevirt.io
      kind: VirtualMachineInstancetype
      resource: virtualmachineinstancetypes
      fields: [spec.cpu, spec.memory, spec.gpus, spec.hostDevices]
  script: |
    local spec, machine = object.spec, object.spec.template.spec
    local MiB = 1 << 20

    local launcher = {claims = {}, fixedClaims = true, atLeast = {}, unknown = {}}
    for place, volume in ipairs(spec.dataVolumeTemplates) do
      local claim, name = volume.spec.pvc or volume.spec.storage, volume.metadata.name
      local size = claim.resources.requests.storage
      launcher.claims[place] = allot.claim(name, size or 0, claim.storageClassName)
      launcher.atLeast[1] = "CDI's importers, its scratch claims, and its overhead for a file system"
      if not size then table.insert(launcher.unknown, ("DataVolume %s takes the size of its source"):format(name)) end
    end
    local strategy = spec.runStrategy or spec.running and "Always" or "Halted"
    if strategy == "Halted" or strategy == "Manual" and not object.status.created then
      return {#launcher.claims > 0 and launcher}
    end

    launcher.names = {"virt-launcher-" .. object.metadata.name .. "-*"}
    local function of_unknown_size(cause)
      table.insert(launcher.unknown, cause)
      launcher.template = {spec = {containers = {{name = "compute"}}}}
      return {launcher}
    end

    local domain = machine.domain
    if spec.instancetype then
      local is_own = (spec.instancetype.kind or ""):lower():match("^virtualmachineinstancetypes?$")
      local kind = is_own and "VirtualMachineInstancetype" or "VirtualMachineClusterInstancetype"
      local sizes = allot.read(kind, spec.instancetype.name).spec
      if not sizes then
        local name = spec.instancetype.name or "that its volume names"
        return of_unknown_size(("its sizes are in the %s %s, which allot cannot see"):format(kind, name))
      end
      local share = 1 - (sizes.memory.overcommitPercent or 0) / 100
      domain = allot.merge(domain, {
        cpu = allot.merge(sizes.cpu, {sockets = sizes.cpu.guest}),
        memory = sizes.memory,
        resources = {requests = {memory = allot.amount(sizes.memory.guest) * share}},
        devices = {gpus = sizes.gpus, hostDevices = sizes.hostDevices},
      })
    end

    local requests, limits = allot.merge(domain.resources.requests), allot.merge(domain.resources.limits)
    local memory = allot.amount(requests.memory or limits.memory or domain.memory.guest)
    if not memory then return of_unknown_size("it states no memory") end

    local cpu, stated_cpu = domain.cpu, allot.amount(limits.cpu or requests.cpu)
    local has_topology = cpu.cores or cpu.sockets or cpu.threads
    local vcpus = has_topology and (cpu.cores or 1) * (cpu.sockets or 1) * (cpu.threads or 1) or math.ceil(stated_cpu or 1)
    if cpu.dedicatedCpuPlacement or cpu.dedicatedCPUPlacement then
      requests.cpu = vcpus + (cpu.isolateEmulatorThread and 1 or 0)
      limits.cpu, limits.memory = requests.cpu, memory
    end
    -- By default ten virtual cpus share one.
    requests.cpu = requests.cpu or limits.cpu or ("%dm"):format(vcpus * 100)

    -- Page tables, the launcher's own processes, each virtual cpu, and the screen.
    local overhead = memory / 512 + (240 + 8) * MiB + vcpus * 8 * MiB
    if domain.devices.autoattachGraphicsDevice ~= false then overhead = overhead + 32 * MiB end
    if #domain.devices.gpus + #domain.devices.hostDevices > 0 then overhead = overhead + 1024 * MiB end
    for _, devices in pairs({domain.devices.gpus, domain.devices.hostDevices}) do
      for _, device in ipairs(devices) do
        if device.deviceName then limits[device.deviceName] = (limits[device.deviceName] or 0) + 1 end
      end
    end

    local function in_mebibytes(bytes) return ("%dMi"):format(math.ceil(bytes / MiB)) end
    local in_pages = 0
    if domain.memory.hugepages.pageSize then
      in_pages = math.min(memory, allot.amount(domain.memory.guest) or memory)
      limits["hugepages-" .. domain.memory.hugepages.pageSize] = in_mebibytes(in_pages)
    end
    local request = memory - in_pages + (domain.resources.overcommitGuestOverhead and in_pages == 0 and 0 or overhead)
    requests.memory = in_mebibytes(request)
    requests["ephemeral-storage"] = (allot.amount(requests["ephemeral-storage"]) or 0) + 50e6
    if limits["ephemeral-storage"] then limits["ephemeral-storage"] = allot.amount(limits["ephemeral-storage"]) + 50e6 end
    -- KubeVirt sets absent limits wherever a ResourceQuota asks for them.
    limits.memory = in_mebibytes(limits.memory and allot.amount(limits.memory) - in_pages + overhead or 2 * request)
    limits.cpu = limits.cpu or math.max(vcpus, math.ceil(allot.amount(requests.cpu)))

    local pod = allot.scheduling(machine)
    pod.containers = {{name = "compute", resources = {requests = requests, limits = limits}}}
    for _, volume in ipairs(machine.volumes) do
      if volume.containerDisk then
        local resources = allot.resources("1m", "1M", "10m", "40M")
        resources.requests["ephemeral-storage"] = "50M"
        table.insert(pod.containers, {name = "volume" .. volume.name, resources = resources})
      end
    end
    if domain.devices.autoattachSerialConsole ~= false and domain.devices.logSerialConsole ~= false then
      table.insert(pod.containers, {name = "guest-console-log", resources = allot.resources("5m", "35M", "15m", "60M")})
    end
    launcher.template = {metadata = spec.template.metadata, spec = pod}
    table.insert(launcher.atLeast, "what KubeVirt's settings and some devices add, and a second pod while it migrates")
    return {launcher}
