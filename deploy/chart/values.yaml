image:
  # Build the Dockerfile, push the image, and name it here.
  repository: allot
  # By default the chart's appVersion.
  tag: ""
  # sha256:..., used in place of the tag.
  digest: ""
  pullPolicy: IfNotPresent
  pullSecrets: []

replicas: 2

# enforce refuses, warn lets a write pass with a warning, audit only records it.
# A namespace's allot.dev/mode label overrides this.
mode: enforce

# What happens to a write that quota covers when allot does not answer: Fail or Ignore.
# By default Fail in enforce mode, and Ignore in the others.
failurePolicy: ""
timeoutSeconds: 3

# Who enforces ResourceQuota: allot (enforce), the API server's plugin (defer), or allot unless the plugin is on (auto).
resourceQuota: auto

# What happens when the scheduler binds a pod to a node that is out of volume slots: warn or deny.
volumeBindings: warn

# Kinds that quotas may count besides pods, services and claims, such as configmaps or jobs.batch.
# allot gets the right to read each kind, and reviews its creates. Listing secrets is reading them.
countedResources: []

# A ResourceQuotaConfiguration's limitedResources.
limitedResources: []

# Never reviewed, besides kube-system, allot's own namespace and the API server itself.
exempt:
  namespaces: []
  users: []
  groups: []

tls:
  # With neither of the next two, allot keeps its own CA in the Secret allot-tls and rotates it.
  # A cert-manager issuer, such as {kind: ClusterIssuer, name: internal}. It must fill in ca.crt.
  issuerRef: {}
  # A Secret of yours with tls.crt and tls.key for allot.NAMESPACE.svc, and the PEM of the CA that signed it.
  existingSecret: ""
  caBundle: ""
  # PEM of the CA that signed the API server's client certificate. If set, no other client may send reviews.
  clientCA: ""

service:
  port: 443

# The pods' port. With hostNetwork it must be free on the nodes.
port: 8443
# For clusters whose API server cannot reach pod addresses. It needs the privileged Pod Security level.
hostNetwork: false

networkPolicy:
  enabled: true
  # Addresses from which the API server calls. If empty, any source may reach allot's port, and no other port.
  apiServerCIDRs: []
  # More NetworkPolicy peers to admit when apiServerCIDRs is set, such as Prometheus or konnectivity agents.
  extraPeers: []

log:
  level: info
  format: json

monitoring:
  # These two need the Prometheus Operator's CRDs.
  serviceMonitor: false
  alerts: false
  # A ConfigMap that Grafana's sidecar loads.
  dashboard: false
  # Labels by which your Prometheus selects ServiceMonitors and rules.
  labels: {}

threads: 2
resources:
  requests: {cpu: 100m, memory: 128Mi}
  limits: {memory: 1Gi}
priorityClassName: system-cluster-critical
nodeSelector: {}
tolerations: []
affinity: {}
podLabels: {}
podAnnotations: {}

# More flags for `allot serve`, such as --lease-duration=15s.
extraArgs: []
