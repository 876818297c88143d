{{- if .Values.monitoring.serviceMonitor }}
---
apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
metadata:
  {{- include "allot.metadata" . | nindent 2 }}
  {{- with .Values.monitoring.labels }}{{ toYaml . | nindent 4 }}{{ end }}
spec:
  selector:
    matchLabels: {{- include "allot.selector" . | nindent 6 }}
  endpoints:
    - port: https
      scheme: https
      # The namespace label of a quota's series is the quota's, not allot's.
      honorLabels: true
      # Prometheus' own token, which needs the ClusterRole allot-metrics or the like.
      bearerTokenFile: /var/run/secrets/kubernetes.io/serviceaccount/token
      tlsConfig:
        serverName: allot.{{ .Release.Namespace }}.svc
        ca:
          secret: {name: {{ include "allot.certificateSecret" . | default "allot-tls" | quote }}, key: ca.crt}
{{- end }}
{{- if .Values.monitoring.alerts }}
---
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata:
  {{- include "allot.metadata" . | nindent 2 }}
  {{- with .Values.monitoring.labels }}{{ toYaml . | nindent 4 }}{{ end }}
spec: {{- .Files.Get "files/alerts.yaml" | nindent 2 }}
{{- end }}
{{- if .Values.monitoring.dashboard }}
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: allot-dashboard
  namespace: {{ .Release.Namespace | quote }}
  labels:
    {{- include "allot.labels" . | nindent 4 }}
    grafana_dashboard: "1"
data:
  allot.json: {{ .Files.Get "files/dashboard.json" | toJson }}
{{- end }}
