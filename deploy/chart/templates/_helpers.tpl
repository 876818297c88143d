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
{{ concat (list "pods" "services" "persistentvolumeclaims") .Values.countedResources | uniq | join "," }}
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
