apiVersion: allot.dev/v1alpha1
kind: Injector
metadata: {name: linkerd}
spec:
  when:
    - podAnnotations: &wanted
        matchExpressions: [{key: linkerd.io/inject, operator: In, values: [enabled, ingress]}]
    - namespaceAnnotations: *wanted
  unless:
    - hostNetwork: true
    - podAnnotations: {matchLabels: {linkerd.io/inject: disabled}}
  initContainers:
    - {name: linkerd-init}
    - name: linkerd-proxy
      restartPolicy: Always
      unless:
        - podAnnotations: &plain {matchLabels: {config.linkerd.io/proxy-enable-native-sidecar: "false"}}
        - podAnnotations: {matchLabels: {config.beta.linkerd.io/proxy-enable-native-sidecar: "false"}}
        - podAnnotations: {matchLabels: {config.alpha.linkerd.io/proxy-enable-native-sidecar: "false"}}
        - namespaceAnnotations: *plain
          podAnnotations:
            matchExpressions: [{key: config.linkerd.io/proxy-enable-native-sidecar, operator: DoesNotExist}]
  containers:
    - {name: linkerd-proxy}
  sizedBy:
    requests:
      cpu: config.linkerd.io/proxy-cpu-request
      memory: config.linkerd.io/proxy-memory-request
      ephemeral-storage: config.linkerd.io/proxy-ephemeral-storage-request
    limits:
      cpu: config.linkerd.io/proxy-cpu-limit
      memory: config.linkerd.io/proxy-memory-limit
      ephemeral-storage: config.linkerd.io/proxy-ephemeral-storage-limit
    inherited: true
