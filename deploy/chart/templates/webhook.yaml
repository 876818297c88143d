# allot's leader writes the entries, from the stored quotas. It never creates this object, so deleting it switches allot off.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingWebhookConfiguration
metadata:
  name: allot
  labels: {{- include "allot.labels" . | nindent 4 }}
  annotations:
    # Without this, AKS adds a selector by which a tenant's label would exempt their namespace.
    admissions.enforcer/disabled: "true"
    # For `allot check` and `allot snapshot`, which then refuse the same keys as the webhook.
    allot.dev/counted-resources: {{ include "allot.counted" . | quote }}
    {{- with include "allot.exemptPrefixes" . | fromJsonArray }}
    allot.dev/exempt-prefixes: {{ join "," . | quote }}
    {{- end }}
    {{- if .Values.transition }}
    allot.dev/entries-overlap: "true"
    {{- if include "allot.fixedBundle" . }}
    allot.dev/bundle-from-chart: "true"
    {{- end }}
webhooks:
    {{- include "allot.fixedEntries" . }}
    {{- else }}
{{- /* Without the empty list, `kubectl apply` and Helm 3 would remove allot's entries along with the fixed ones. */}}
webhooks: []
    {{- end }}
