{{/* Objects have fixed names: a cluster has one ledger, and so one allot. */}}
{{- define "allot.selector" -}}
app.kubernetes.io/name: allot
{{- end }}

{{- define "allot.labels" -}}
{{ include "allot.selector" . }}
app.kubernetes.io/instance: {{ .Release.Name | quote }}
app.kubernetes.io/version: {{ .Chart.AppVersion | quote }}
app.kubernetes.io/managed-by: {{ .Release.Service }}
{{- end }}

{{/* The metadata of the namespaced object "allot". */}}
{{- define "allot.metadata" -}}
name: allot
namespace: {{ .Release.Namespace | quote }}
labels: {{- include "allot.labels" . | nindent 2 }}
{{- end }}

{{/* Kubernetes' own namespaced kinds, but for Secrets and Events. A JSON list. */}}
{{- define "allot.builtIn" -}}
{{ list "pods" "services" "persistentvolumeclaims" "configmaps" "replicationcontrollers" "resourcequotas" "limitranges"
      "serviceaccounts" "endpoints" "podtemplates" "deployments.apps" "replicasets.apps" "statefulsets.apps"
      "daemonsets.apps" "controllerrevisions.apps" "jobs.batch" "cronjobs.batch" "horizontalpodautoscalers.autoscaling"
      "poddisruptionbudgets.policy" "ingresses.networking.k8s.io" "networkpolicies.networking.k8s.io"
      "roles.rbac.authorization.k8s.io" "rolebindings.rbac.authorization.k8s.io" "endpointslices.discovery.k8s.io"
      "leases.coordination.k8s.io" "csistoragecapacities.storage.k8s.io" "resourceclaims.resource.k8s.io"
      "resourceclaimtemplates.resource.k8s.io" | toJson }}
{{- end }}

{{/* Every kind that quotas may count, as resource or resource.group, joined by commas. */}}
{{- define "allot.counted" -}}
{{ concat (include "allot.builtIn" . | fromJsonArray) .Values.countedResources | uniq | join "," }}
{{- end }}

{{/* The apiGroups and resources of a rule for one resource or resource.group. */}}
{{- define "allot.rule" -}}
{{- $parts := splitn "." 2 . -}}
apiGroups: [{{ default "" $parts._1 | quote }}]
resources: [{{ $parts._0 | quote }}]
{{- end }}

{{/* The Secret to mount as certificate files. Empty when allot manages its own CA. */}}
{{- define "allot.certificateSecret" -}}
{{- if .Values.tls.issuerRef }}allot-certificate{{ else }}{{ .Values.tls.existingSecret }}{{ end }}
{{- end }}

{{/* The custom kinds that allot forecasts, as resource.group, joined by commas. */}}
{{- define "allot.customWorkloads" -}}
{{- $all := list "rollouts.argoproj.io" "scaledobjects.keda.sh" -}}
{{- range .Files.Glob "files/workload-kinds/*.yaml" -}}
{{- $spec := (toString . | fromYaml).spec -}}
{{- $all = append $all (printf "%s.%s" $spec.resource $spec.group) -}}
{{- end -}}
{{- range .Values.workloadKinds }}{{ $all = append $all (printf "%s.%s" .resource .group) }}{{ end -}}
{{ uniq $all | join "," }}
{{- end }}

{{/* The custom kinds that the scripts of WorkloadKinds read, as resource.group. A JSON list. */}}
{{- define "allot.readByScripts" -}}
{{- $specs := .Values.workloadKinds | default list -}}
{{- range .Files.Glob "files/workload-kinds/*.yaml" }}{{ $specs = append $specs (toString . | fromYaml).spec }}{{ end -}}
{{- $all := list -}}
{{- range $specs }}{{ range .reads }}{{ $all = append $all (printf "%s.%s" .resource .group) }}{{ end }}{{ end -}}
{{ uniq $all | toJson }}
{{- end }}

{{/* The namespaces whose names start with one of these are exempt. A JSON list. */}}
{{- define "allot.exemptPrefixes" -}}
{{- $openshift := ternary (list "openshift-") list (.Capabilities.APIVersions.Has "security.openshift.io/v1") -}}
{{ concat (.Values.exempt.namespacePrefixes | default list) $openshift | uniq | toJson }}
{{- end }}

{{/* namespaceSelector as a JSON list of requirements. */}}
{{- define "allot.trial" -}}
{{- $selector := .Values.namespaceSelector | default dict -}}
{{- $all := $selector.matchExpressions | default list -}}
{{- range $key, $value := $selector.matchLabels -}}
{{- $all = append $all (dict "key" $key "operator" "In" "values" (list $value)) -}}
{{- end -}}
{{ toJson $all }}
{{- end }}

{{/* The same, as kubectl's -l takes it. */}}
{{- define "allot.trialText" -}}
{{- $clauses := list -}}
{{- range include "allot.trial" . | fromJsonArray -}}
{{- if eq (len (.values | default list)) 1 -}}
{{- $clauses = append $clauses (printf "%s%s%s" .key (ternary "=" "!=" (eq .operator "In")) (first .values)) -}}
{{- else if has "" (.values | default list) -}}
{{- fail (printf "namespaceSelector: %s: the empty value must be the only one of its list" .key) -}}
{{- else if .values -}}
{{- $clauses = append $clauses (printf "%s %s (%s)" .key (lower .operator) (join "," .values)) -}}
{{- else -}}
{{- $clauses = append $clauses (printf "%s%s" (ternary "" "!" (eq .operator "Exists")) .key) -}}
{{- end -}}
{{- end -}}
{{ join "," $clauses }}
{{- end }}

{{/* The webhook configuration in the cluster, as JSON. It is empty if there is none, and under `helm template`. */}}
{{- define "allot.storedConfiguration" -}}
{{ lookup "admissionregistration.k8s.io/v1" "ValidatingWebhookConfiguration" "" "allot" | default dict | toJson }}
{{- end }}

{{/* The names of the pods of 0.2.0 that may get calls. A rollout counts a pod as gone while its grace period lasts. */}}
{{- define "allot.releasedPods" -}}
{{- range (lookup "v1" "Pod" .Release.Namespace "").items -}}
{{- $isAllot := eq (dig "labels" "app.kubernetes.io/name" "" .metadata) "allot" -}}
{{- $hasEnded := has (dig "status" "phase" "" .) (list "Failed" "Succeeded") -}}
{{- with .metadata.deletionTimestamp }}{{ $hasEnded = now.After (toDate "2006-01-02T15:04:05Z07:00" .) }}{{ end -}}
{{- if and $isAllot (not $hasEnded) (not (contains "--register=" (toJson .spec.containers))) }} {{ .metadata.name }}{{ end -}}
{{- end -}}
{{- end }}
