# Read from Kubeflow's training operator 1.9.0: pkg/apis/kubeflow.org/v1/pytorch_defaults.go and
# pkg/controller.v1/pytorch/initcontainer.go.
apiVersion: allot.dev/v1alpha1
kind: WorkloadKind
metadata: {name: pytorchjobs.kubeflow.org}
spec:
  group: kubeflow.org
  kind: PyTorchJob
  resource: pytorchjobs
  fields:
    - spec.pytorchReplicaSpecs
    - spec.elasticPolicy.maxReplicas
    - spec.runPolicy.suspend
    - spec.runPolicy.managedBy
    - status.conditions.type
    - status.conditions.status
  script: |
    local spec = object.spec
    local manager = spec.runPolicy.managedBy
    if manager and manager ~= "kubeflow.org/training-operator" then return {} end
    for _, condition in ipairs(object.status.conditions) do
      if (condition.type == "Succeeded" or condition.type == "Failed") and condition.status == "True" then return {} end
    end

    -- The operator takes the names of roles in any case.
    local roles = {}
    for name, role in pairs(spec.pytorchReplicaSpecs) do roles[name:lower()] = role end

    local function set_of(name, template)
      return roles[name] and {
        name = name,
        count = roles[name].replicas or 1,
        most = name == "worker" and spec.elasticPolicy.maxReplicas,
        template = template,
        configured = {"init-pytorch"},
        ends = true,
        together = true,
        suspended = spec.runPolicy.suspend,
      }
    end

    local waiter = roles.master and {name = "init-pytorch", resources = allot.resources("50m", "10Mi", "100m", "20Mi")}
    return {
      set_of("master", roles.master.template),
      set_of("worker", allot.merge(roles.worker.template, {spec = {initContainers = {waiter}}})),
    }
