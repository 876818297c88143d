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
        # Replicas call their leader.
        - podSelector:
            matchLabels: {{- include "allot.selector" $ | nindent 14 }}
        {{- range .apiServerCIDRs }}
        - ipBlock: {cidr: {{ quote . }}}
        {{- end }}
        {{- range .extraPeers }}
        - {{ toJson . }}
        {{- end }}
      {{- end }}
{{- $cilium := toString .cilium }}
{{- if and .apiServerCIDRs (or (eq $cilium "true") (and (ne $cilium "false") ($.Capabilities.APIVersions.Has "cilium.io/v2"))) }}
---
apiVersion: cilium.io/v2
kind: CiliumNetworkPolicy
metadata: {{- include "allot.metadata" $ | nindent 2 }}
spec:
  endpointSelector:
    matchLabels: {{- include "allot.selector" $ | nindent 6 }}
  ingress:
    - fromEntities: [kube-apiserver, host, remote-node]
      toPorts:
        - ports: [{protocol: TCP, port: {{ quote $.Values.port }}}]
{{- end }}
{{- end }}
{{- end }}
