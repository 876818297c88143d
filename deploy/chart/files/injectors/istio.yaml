apiVersion: allot.dev/v1alpha1
kind: Injector
metadata: {name: istio}
spec:
  when:
    - namespaceLabels: {matchLabels: {istio-injection: enabled}}
    - namespaceLabels: {matchExpressions: [{key: istio.io/rev, operator: Exists}]}
    - podLabels: {matchLabels: {sidecar.istio.io/inject: "true"}}
    - podLabels: {matchExpressions: [{key: istio.io/rev, operator: Exists}]}
  unless:
    - hostNetwork: true
    - namespaceLabels: {matchLabels: {istio-injection: disabled}}
    - podLabels: {matchLabels: {sidecar.istio.io/inject: "false"}}
    - podAnnotations: {matchLabels: {sidecar.istio.io/inject: "false"}}
      podLabels: {matchExpressions: [{key: sidecar.istio.io/inject, operator: DoesNotExist}]}
  initContainers:
    - name: istio-init
      resources: &proxy
        requests: {cpu: 100m, memory: 128Mi}
        limits: {cpu: "2", memory: 1Gi}
    - {name: istio-proxy, restartPolicy: Always, resources: *proxy}
  sizedBy:
    requests: {cpu: sidecar.istio.io/proxyCPU, memory: sidecar.istio.io/proxyMemory}
    limits: {cpu: sidecar.istio.io/proxyCPULimit, memory: sidecar.istio.io/proxyMemoryLimit}
    dropsDefaults: true
