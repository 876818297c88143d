{{- /* A replica of 0.2.0 would refuse the fields that it does not know. Only forecasts read these. */}}
{{- if not .Values.transition }}
{{- range .Values.injectors }}
---
{{ $.Files.Get (printf "files/injectors/%s.yaml" .) }}
{{- end }}
{{- range .Values.workloadKinds }}
---
apiVersion: allot.dev/v1alpha1
kind: WorkloadKind
metadata:
  name: {{ .resource }}.{{ .group }}
  labels: {{- include "allot.labels" $ | nindent 4 }}
spec: {{ toJson . }}
{{- end }}
{{- end }}
