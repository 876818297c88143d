# Bind it to a lead with a RoleBinding, in the namespace that sharesFrom names.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: allot-lead
  labels: {{- include "allot.labels" . | nindent 4 }}
rules:
  - apiGroups: [allot.dev]
    resources: [quotashares]
    verbs: [get, list, watch, create, update, patch, delete]
  - apiGroups: [""]
    resources: [events]
    verbs: [get, list, watch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: allot-view
  labels:
    {{- include "allot.labels" . | nindent 4 }}
    rbac.authorization.k8s.io/aggregate-to-view: "true"
rules:
  - apiGroups: [allot.dev]
    resources: [appliedquotas, quotashares]
    verbs: [get, list, watch]
---
# Bind it with a ClusterRoleBinding to whoever runs `allot usage` for all teams.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: allot-usage
  labels: {{- include "allot.labels" . | nindent 4 }}
rules:
  - apiGroups: [allot.dev]
    resources: [usagerecords]
    verbs: [get, list]
---
# Bind it to a scraper with a ClusterRoleBinding, so that it gets the series of quotas.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: allot-metrics
  labels: {{- include "allot.labels" . | nindent 4 }}
rules:
  - nonResourceURLs: [/metrics]
    verbs: [get]
---
# What `allot check` needs for a tenant's forecasts.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: allot-public
  labels: {{- include "allot.labels" . | nindent 4 }}
rules:
  - apiGroups: [allot.dev]
    resources: [injectors, workloadkinds]
    verbs: [get, list, watch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: allot-public
  labels: {{- include "allot.labels" . | nindent 4 }}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: allot-public}
subjects:
  - {apiGroup: rbac.authorization.k8s.io, kind: Group, name: "system:authenticated"}
