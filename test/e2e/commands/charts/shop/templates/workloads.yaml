{{- range $name, $replicas := dict "api" .Values.replicas .Values.worker 1 }}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: {{ $name }}}
spec:
  {{- with $replicas }}
  replicas: {{ . }}
  {{- end }}
  selector: {matchLabels: {app: {{ $name }}}}
  template:
    metadata: {labels: {app: {{ $name }}}}
    spec:
      {{ include "containers" (dict "image" $.Values.image "cpu" "500m") }}
{{- end }}
