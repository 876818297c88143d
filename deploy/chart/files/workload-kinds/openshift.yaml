apiVersion: allot.dev/v1alpha1
kind: WorkloadKind
metadata: {name: deploymentconfigs.apps.openshift.io}
spec:
  group: apps.openshift.io
  kind: DeploymentConfig
  resource: deploymentconfigs
  podSets:
    - count: [{path: spec.replicas}]
      template: spec.template
