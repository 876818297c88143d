{{- with .Values.tls.issuerRef -}}
apiVersion: cert-manager.io/v1
kind: Certificate
metadata: {{- include "allot.metadata" $ | nindent 2 }}
spec:
  secretName: {{ include "allot.certificateSecret" $ }}
  dnsNames: [allot.{{ $.Release.Namespace }}.svc]
  # A replica is a client when it forwards a review.
  usages: [digital signature, server auth, client auth]
  privateKey: {algorithm: ECDSA, size: 256}
  issuerRef: {{ toJson . }}
{{- end }}
