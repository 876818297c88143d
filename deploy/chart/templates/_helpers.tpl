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

{{/* Every counted kind, as resource or resource.group, joined by commas. */}}
{{- define "allot.counted" -}}
{{ concat (list "pods" "services" "persistentvolumeclaims" "resourceclaims.resource.k8s.io") .Values.countedResources | uniq | join "," }}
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

{{/* The Secret that the running pods mount, "own" if they keep their own CA, and nothing if none are known. */}}
{{- define "allot.runningSource" -}}
{{- with lookup "apps/v1" "Deployment" .Release.Namespace "allot" -}}
{{- $source := "own" -}}
{{- range .spec.template.spec.volumes }}{{ if eq .name "tls" }}{{ $source = .secret.secretName }}{{ end }}{{ end -}}
{{ $source }}
{{- end -}}
{{- end }}

{{/* Not empty while a pod is within its grace period. A rollout counts it as gone, but the Service may still send it calls. */}}
{{- define "allot.stoppingPods" -}}
{{- range (lookup "v1" "Pod" .Release.Namespace "").items -}}
{{- if and .metadata.deletionTimestamp (eq (dig "labels" "app.kubernetes.io/name" "" .metadata) "allot") -}}
{{- if (toDate "2006-01-02T15:04:05Z07:00" .metadata.deletionTimestamp).After now }}{{ .metadata.name }}{{ end -}}
{{- end -}}
{{- end -}}
{{- end }}

{{/* The registered caBundle, in base64. */}}
{{- define "allot.registeredBundle" -}}
{{- with lookup "admissionregistration.k8s.io/v1" "ValidatingWebhookConfiguration" "" "allot" -}}
{{ (first .webhooks).clientConfig.caBundle | default "" }}
{{- end -}}
{{- end }}

{{/*
The caBundle to render, in base64. Mostly there is none: allot or cert-manager fills it in, and an upgrade leaves alone a
field that the chart never set. But a call fails while it is empty, so the chart copies it where it would be.
*/}}
{{- define "allot.bundle" -}}
{{- $configuration := lookup "admissionregistration.k8s.io/v1" "ValidatingWebhookConfiguration" "" "allot" -}}
{{- if and .Values.tls.caBundle (not .Values.tls.changing) -}}
  {{- b64enc .Values.tls.caBundle -}}
{{- else if not $configuration -}}
  {{- /* It is being switched on, and the pods may be running. */ -}}
  {{- $secret := lookup "v1" "Secret" .Release.Namespace (include "allot.certificateSecret" . | default "allot-tls") -}}
  {{- dig "data" "ca.crt" "" ($secret | default dict) -}}
{{- else -}}
  {{- /* Helm 3 removes a field that it set last time. Helm 4 does so unless someone else has set it too. */ -}}
  {{- $wouldGo := hasKey ($configuration.metadata.annotations | default dict) "allot.dev/bundle-from-chart" -}}
  {{- $onServer := false -}}
  {{- $shared := false -}}
  {{- range $configuration.metadata.managedFields -}}
    {{- if eq .manager "helm" }}{{ $onServer = or $onServer (eq .operation "Apply") -}}
    {{- else if contains "f:caBundle" (toJson .fieldsV1) }}{{ $shared = true }}{{ end -}}
  {{- end -}}
  {{- if $onServer }}{{ $wouldGo = not $shared }}{{ end -}}
  {{- $newEntry := and (include "allot.trial" . | fromJsonArray) (not (contains "labels.allot.dev" (toJson $configuration.webhooks))) -}}
  {{- if or $wouldGo $newEntry }}{{ include "allot.registeredBundle" . }}{{ end -}}
{{- end -}}
{{- end }}

{{/* The certificates in a PEM text, each without white space. A JSON list. */}}
{{- define "allot.certificates" -}}
{{ regexFindAll "BEGINCERTIFICATE-----[^-]+" (nospace .) -1 | toJson }}
{{- end }}

{{/* What names the cert-manager issuer in an issuerRef. */}}
{{- define "allot.issuer" -}}
{{ .group | default "cert-manager.io" }}/{{ .kind | default "Issuer" }}/{{ .name }}
{{- end }}
