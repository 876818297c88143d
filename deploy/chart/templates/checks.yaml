{{- /* What the values schema could refuse too, but not explain. */}}
{{- range .Values.countedResources }}
{{- if has . (list "leases.coordination.k8s.io" "events" "events.events.k8s.io" "nodes" "namespaces") }}
{{- fail (printf "countedResources: %s cannot be counted, because the cluster must be able to write them while allot is down" .) }}
{{- end }}
{{- end }}
{{- with .Values.tls }}
{{- if and .issuerRef .existingSecret }}
{{- fail "set tls.issuerRef or tls.existingSecret, not both" }}
{{- end }}
{{- if ne (empty .existingSecret) (empty .caBundle) }}
{{- fail "tls.existingSecret and tls.caBundle go together: the API server needs the CA of that Secret's certificate" }}
{{- end }}
{{- end }}
{{- if eq .Release.Namespace "default" }}
{{- fail "install allot in a namespace of its own (--namespace allot-system), since its namespace is exempt from all limits" }}
{{- end }}
