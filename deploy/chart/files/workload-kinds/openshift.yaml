# Read from openshift-controller-manager (26d20feae, March 2026): pkg/apps/deployer/deployer_controller.go.
apiVersion: allot.dev/v1alpha1
kind: WorkloadKind
metadata: {name: deploymentconfigs.apps.openshift.io}
spec:
  group: apps.openshift.io
  kind: DeploymentConfig
  resource: deploymentconfigs
  fields:
    - spec.replicas
    - spec.template
    - spec.strategy.resources
    - spec.strategy.labels
    - spec.strategy.rollingParams.pre.execNewPod.containerName
    - spec.strategy.rollingParams.post.execNewPod.containerName
    - spec.strategy.recreateParams.pre.execNewPod.containerName
    - spec.strategy.recreateParams.mid.execNewPod.containerName
    - spec.strategy.recreateParams.post.execNewPod.containerName
  script: |
    local spec, strategy = object.spec, object.spec.strategy
    local hooks = strategy.rollingParams or strategy.recreateParams
    local deployer = {
      containers = {{name = "deployment", resources = strategy.resources}},
      activeDeadlineSeconds = 21600,
      nodeSelector = spec.template.spec.nodeSelector,
      tolerations = spec.template.spec.tolerations,
    }
    -- No rollout is forecast, since image triggers change the stored template, and so every manifest differs from it.
    return {
      {
        count = spec.replicas or 1,
        template = spec.template,
        atLeast = (hooks.pre.execNewPod or hooks.mid.execNewPod or hooks.post.execNewPod) and "the pods of its hooks",
      },
      {name = "deployer", helper = "beside", template = {metadata = {labels = strategy.labels}, spec = deployer}},
    }
