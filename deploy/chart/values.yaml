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
# By default it fails only where both the namespace and the quota are in enforce mode.
failurePolicy: ""
timeoutSeconds: 3

# For a first trial: a label selector, such as {matchLabels: {allot-trial: "yes"}}. allot then reviews only the
# namespaces that it picks, and only an administrator may change the labels that it reads.
namespaceSelector: {}

# A follower keeps a copy of the leader's reservations, and takes over in about a second.
standby: true
# If no standby can take over: wait out the commit window, or admit at once and risk passing a quota.
afterCrash: wait

# When room comes free, a refused ReplicaSet, StatefulSet, DaemonSet or Job tries again at once. false drops the rights too.
wake: true

# Who enforces ResourceQuota: allot (enforce), the API server's plugin (defer), or allot unless the plugin is on (auto).
resourceQuota: auto

# What happens when the scheduler binds a pod to a node that is out of volume slots: warn or deny.
volumeBindings: warn

# By CSI driver, how many of each node's volume slots to leave unused, such as {ebs.csi.aws.com: 2}.
holdBackVolumes: {}

# Sidecars that forecasts should expect: any of istio, linkerd and vault.
injectors: []
# More kinds to forecast. Each entry is the spec of a WorkloadKind. allot gets the right to read the kind.
workloadKinds: []

# Quotas may count Kubernetes' own kinds, but for Secrets. List secrets here to count those too, and any custom kind,
# such as certificates.cert-manager.io. allot gets the right to read each kind.
countedResources: []

# A ResourceQuotaConfiguration's limitedResources.
limitedResources: []

# Never reviewed, besides kube-system, allot's own namespace and the API server itself.
exempt:
  namespaces: []
  # Such as cattle-. On OpenShift, openshift- is added. No tenant must be able to create such a namespace.
  namespacePrefixes: []
  users: []
  groups: []

tls:
  # With neither of the next two, allot keeps its own CA in the Secret allot-tls and rotates it.
  # A cert-manager issuer, such as {kind: ClusterIssuer, name: internal}. It must fill in ca.crt.
  issuerRef: {}
  # A Secret of yours with tls.crt and tls.key for allot.NAMESPACE.svc.
  existingSecret: ""
  # The PEM of the CA that signed it. By default that Secret's ca.crt.
  caBundle: ""
  # PEM of the CA that signed the API server's client certificate. If set, no other client may send reviews.
  clientCA: ""

# Only for an upgrade from release 0.2.0 (from-0.2.0), and for the way back (to-0.2.0). The changelog has the steps.
transition: ""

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
  # With apiServerCIDRs, also a CiliumNetworkPolicy, since on Cilium an ipBlock matches no node. auto looks for Cilium.
  cilium: auto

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
