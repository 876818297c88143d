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
    - {name: linkerd-proxy, restartPolicy: Always}
  sizedBy:
    requests: {cpu: config.linkerd.io/proxy-cpu-request, memory: config.linkerd.io/proxy-memory-request}
    limits: {cpu: config.linkerd.io/proxy-cpu-limit, memory: config.linkerd.io/proxy-memory-limit}
    inherited: true
