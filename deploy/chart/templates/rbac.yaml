{{- define "allot.binding" -}}
subjects:
  - {kind: ServiceAccount, name: allot, namespace: {{ .Release.Namespace | quote }}}
{{- end }}

{{- /* `helm uninstall` removes rights while the pods still stop, and the leader has yet to store its last
UsageRecords and release the Lease. */}}
{{- define "allot.kept" -}}
{{ include "allot.metadata" . }}
annotations:
  helm.sh/resource-policy: keep
{{- end -}}

apiVersion: v1
kind: ServiceAccount
metadata: {{- include "allot.kept" . | nindent 2 }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: allot
  labels: {{- include "allot.labels" . | nindent 4 }}
rules:
  # A get settles a reservation that the watch has not shown, or reads a namespace that is too new for the cache.
  {{- range include "allot.counted" . | splitList "," | concat (list "namespaces") }}
  - {{- include "allot.rule" . | nindent 4 }}
    verbs: [get, list, watch]
  {{- end }}
  - apiGroups: [""]
    resources: [resourcequotas, limitranges, nodes, persistentvolumes, replicationcontrollers]
    verbs: [list, watch]
  - apiGroups: [storage.k8s.io]
    resources: [csinodes, csidrivers, storageclasses, volumeattachments]
    verbs: [list, watch]
  - apiGroups: [apps]
    resources: [deployments, replicasets, statefulsets, daemonsets]
    verbs: [list, watch]
  - apiGroups: [batch]
    resources: [jobs, cronjobs]
    verbs: [list, watch]
  - apiGroups: [flowcontrol.apiserver.k8s.io]
    resources: [prioritylevelconfigurations, flowschemas]
    verbs: [list, watch]
  {{- range include "allot.customWorkloads" . | splitList "," | concat (list "horizontalpodautoscalers.autoscaling"
        "verticalpodautoscalers.autoscaling.k8s.io" "priorityclasses.scheduling.k8s.io" "runtimeclasses.node.k8s.io"
        "deviceclasses.resource.k8s.io" "resourceclaimtemplates.resource.k8s.io")
        (include "allot.readByScripts" . | fromJsonArray) }}
  - {{- include "allot.rule" . | nindent 4 }}
    verbs: [list, watch]
  {{- end }}
  - apiGroups: [allot.dev]
    resources: [clusterquotas, quotashares, injectors, workloadkinds]
    verbs: [list, watch]
  - apiGroups: [allot.dev]
    resources: [clusterquotas/status, quotashares/status]
    verbs: [patch]
  - apiGroups: [allot.dev]
    resources: [appliedquotas]
    verbs: [list, create, patch, delete]
  # To keep the LimitRange of a ClusterQuota's `limits` in its members.
  - apiGroups: [""]
    resources: [limitranges]
    verbs: [create, patch, delete]
  {{- if .Values.wake }}
  # A change of its status makes a refused workload's controller try again.
  - apiGroups: [apps]
    resources: [replicasets/status, statefulsets/status, daemonsets/status]
    verbs: [patch]
  - apiGroups: [batch]
    resources: [jobs/status]
    verbs: [patch]
  {{- end }}
  - apiGroups: [""]
    resources: [events]
    verbs: [create]
  # To ask whether someone who relabels a namespace may update ClusterQuotas or QuotaShares.
  - apiGroups: [authorization.k8s.io]
    resources: [subjectaccessreviews]
    verbs: [create]
  # To ask who scrapes /metrics.
  - apiGroups: [authentication.k8s.io]
    resources: [tokenreviews]
    verbs: [create]
  {{- if ne .Values.resourceQuota "defer" }}
  - apiGroups: [""]
    resources: [resourcequotas/status]
    verbs: [patch]
  {{- end }}
  {{- if eq .Values.resourceQuota "auto" }}
  # Only the API server's metrics show whether its own quota plugin is on.
  - nonResourceURLs: [/metrics]
    verbs: [get]
  {{- end }}
  - apiGroups: [admissionregistration.k8s.io]
    resources: [validatingwebhookconfigurations]
    resourceNames: [allot]
    verbs: [get, patch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: allot
  labels: {{- include "allot.labels" . | nindent 4 }}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: allot}
{{ include "allot.binding" . }}
---
# Its name has the namespace, since what Helm keeps would stand in the way of a later release in another one.
{{- $records := printf "allot-records-%s" .Release.Namespace }}
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: {{ $records }}
  labels: {{- include "allot.labels" . | nindent 4 }}
  annotations:
    helm.sh/resource-policy: keep
rules:
  - apiGroups: [allot.dev]
    resources: [usagerecords]
    verbs: [get, list, create, update, delete]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: {{ $records }}
  labels: {{- include "allot.labels" . | nindent 4 }}
  annotations:
    helm.sh/resource-policy: keep
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: {{ $records }}}
{{ include "allot.binding" . }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata: {{- include "allot.kept" . | nindent 2 }}
# RBAC cannot limit a create to one name.
rules:
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    resourceNames: [allot, allot-history]
    verbs: [get, list, watch, update]
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    verbs: [create]
  # Also with another source of certificates, since pods with allot's own CA still run while the source changes.
  - apiGroups: [""]
    resources: [secrets]
    resourceNames: [allot-tls]
    verbs: [get, update]
  - apiGroups: [""]
    resources: [secrets]
    verbs: [create]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {{- include "allot.kept" . | nindent 2 }}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: allot}
{{ include "allot.binding" . }}
