apiVersion: v1
kind: Service
metadata: {{- include "allot.metadata" . | nindent 2 }}
spec:
  selector: {{- include "allot.selector" . | nindent 4 }}
  ports:
    - {name: https, port: {{ .Values.service.port }}, targetPort: https}
{{- with .Values.networkPolicy }}
{{- if .enabled }}
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata: {{- include "allot.metadata" $ | nindent 2 }}
spec:
  podSelector:
    matchLabels: {{- include "allot.selector" $ | nindent 6 }}
  policyTypes: [Ingress]
  ingress:
    - ports:
        - {protocol: TCP, port: {{ $.Values.port }}}
      {{- if .apiServerCIDRs }}
      from:
        # Replicas forward reviews to the ledger's owner.
        - podSelector:
            matchLabels: {{- include "allot.selector" $ | nindent 14 }}
        {{- range .apiServerCIDRs }}
        - ipBlock: {cidr: {{ quote . }}}
        {{- end }}
        {{- range .extraPeers }}
        - {{ toJson . }}
        {{- end }}
      {{- end }}
{{- end }}
{{- end }}
