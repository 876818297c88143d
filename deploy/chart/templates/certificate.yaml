{{- with .Values.tls.issuerRef -}}
apiVersion: cert-manager.io/v1
kind: Certificate
metadata: {{- include "allot.metadata" $ | nindent 2 }}
spec:
  secretName: {{ include "allot.certificateSecret" $ }}
  {{- $host := printf "allot.%s.svc" $.Release.Namespace }}
  # Some issuers refuse a certificate without one, and it has at most 64 characters.
  commonName: {{ ternary $host "allot" (le (len $host) 64) }}
  dnsNames: [{{ $host }}{{ if gt (len $host) 64 }}, allot{{ end }}]
  # A replica is a client when it forwards a review.
  usages: [digital signature, server auth, client auth]
  privateKey: {algorithm: ECDSA, size: 256}
  issuerRef: {{ toJson . }}
{{- end }}
