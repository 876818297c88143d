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
    # The gateway template adds no container, and leaves the pod's own istio-proxy its sizes.
    - podAnnotations: {matchExpressions: [{key: inject.istio.io/templates, operator: In, values: [gateway, grpc-simple]}]}
  initContainers:
    - name: istio-init
      resources: &proxy
        requests: {cpu: 100m, memory: 128Mi}
        limits: {cpu: "2", memory: 1Gi}
      unless:
        - podAnnotations: {matchLabels: {sidecar.istio.io/interceptionMode: NONE}}
        - &proxyless {podAnnotations: {matchLabels: {inject.istio.io/templates: grpc-agent}}}
        - &plain {podAnnotations: {matchLabels: {sidecar.istio.io/nativeSidecar: "false"}}}
        - &old
          nodesBefore: "1.33"
          podAnnotations: {matchExpressions: [{key: sidecar.istio.io/nativeSidecar, operator: NotIn, values: ["true"]}]}
    - {name: istio-proxy, restartPolicy: Always, merge: true, resources: *proxy, unless: [*proxyless, *plain, *old]}
    # Where the proxy is a plain container, the pod's own init containers run first.
    - name: istio-init
      position: Last
      resources: *proxy
      unless:
        - podAnnotations: {matchLabels: {sidecar.istio.io/interceptionMode: NONE}}
        - *proxyless
  containers:
    - {name: istio-proxy, merge: true, resources: *proxy}
  sizedBy:
    requests: {cpu: sidecar.istio.io/proxyCPU, memory: sidecar.istio.io/proxyMemory}
    limits: {cpu: sidecar.istio.io/proxyCPULimit, memory: sidecar.istio.io/proxyMemoryLimit}
    dropsDefaults: true
