# Model-labelled, from the source that the kind names and arithmetic. docs/contributing/workload-kinds.md has the format.
- rule: a tenth of a cpu for each virtual one, the launcher's overhead, and the console's log
  object:
    spec:
      runStrategy: Always
      template: &guest {spec: {domain: {cpu: {cores: 2, sockets: 2}, memory: {guest: 1Gi}, devices: {}}}}
  # 1024 + 2 + 248 + 32 + 32 MiB, and 35M.
  uses: {pods: 1, requests.cpu: 405m, requests.memory: 1437994688, limits.cpu: 4015m}
  atLeast: true
- rule: a halted machine has only its disks
  quota: {requests.cpu: 0}
  object:
    spec:
      runStrategy: Halted
      template: *guest
      dataVolumeTemplates: [{metadata: {name: root}, spec: {storage: {resources: {requests: {storage: 30Gi}}}}}]
  uses: {pods: 0, requests.storage: 30Gi}
  atLeast: true
- rule: or nothing at all
  object: {spec: {running: false, template: *guest}}
  uses: {pods: 0}
- rule: an instance type has the sizes, and a device costs a gibibyte
  others:
    - apiVersion: instancetype.kubevirt.io/v1beta1
      kind: VirtualMachineClusterInstancetype
      metadata: {name: large}
      spec: {cpu: {guest: 8}, memory: {guest: 2Gi}, gpus: [{name: g, deviceName: nvidia.com/A10}]}
  object: &typed
    spec:
      running: true
      instancetype: {name: large}
      template: {spec: {domain: {devices: {autoattachSerialConsole: false}}}}
  uses: {requests.cpu: 800m, requests.memory: 3420Mi, requests.nvidia.com/A10: 1}
  atLeast: true
- rule: an instance type that is not seen
  quota: {requests.cpu: 1}
  object: *typed
  uses: {pods: 1}
  says: [size unknown, VirtualMachineClusterInstancetype large]
- rule: its launcher, which it does not control itself, counts once
  quota: {pods: 1}
  stored: true
  others: [{apiVersion: v1, kind: Pod, metadata: {name: virt-launcher-it-x7k2p}, spec: {containers: [{name: compute}]}}]
  object: {spec: {running: true, template: *guest}}
  atLeast: true
- rule: the launcher of a machine with a longer name is not its own
  quota: {pods: 1}
  others: [{apiVersion: v1, kind: Pod, metadata: {name: virt-launcher-it-2-x7k2p}, spec: {containers: [{name: compute}]}}]
  object: {spec: {running: true, template: *guest}}
  says: [0 of 1 replicas fit]
  atLeast: true
