{{- /* What the values schema could refuse too, but not explain. */}}
{{- range .Values.countedResources }}
{{- if has . (list "events" "events.events.k8s.io" "nodes" "namespaces") }}
{{- fail (printf "countedResources: %s cannot be counted, because the cluster must be able to write them while allot is down" .) }}
{{- end }}
{{- $group := (splitn "." 2 .)._1 | default "" }}
{{- $builtIn := append (include "allot.builtIn" $ | fromJsonArray) "secrets" }}
{{- $closed := list "networking.k8s.io" "rbac.authorization.k8s.io" "discovery.k8s.io" "resource.k8s.io" }}
{{- /* No CRD can join a group without a dot, and none has joined those. A version is no part of a group. */}}
{{- $custom := and (contains "." $group) (not (has $group $closed)) (not (regexMatch "^v[0-9]+((alpha|beta)[0-9]+)?\\." $group)) }}
{{- if not (or $custom (has . $builtIn)) }}
{{- fail (printf "countedResources: Kubernetes has no %s. Write the plural and its group, such as secrets or certificates.cert-manager.io" .) }}
{{- end }}
{{- end }}
{{- with .Values.tls }}
{{- if and .issuerRef .existingSecret }}
{{- fail "set tls.issuerRef or tls.existingSecret, not both" }}
{{- end }}
{{- if and .issuerRef (not .issuerRef.name) }}
{{- fail "tls.issuerRef needs a name" }}
{{- end }}
{{- if and .caBundle (not .existingSecret) }}
{{- fail "tls.caBundle is the CA of tls.existingSecret, and the two go together" }}
{{- end }}
{{- end }}
{{- range include "allot.trial" . | fromJsonArray }}
{{- if ne (has .operator (list "In" "NotIn")) (not (empty .values)) }}
{{- fail (printf "namespaceSelector: %s: In and NotIn need values, and the other operators take none" .key) }}
{{- end }}
{{- end }}
{{- if eq .Release.Namespace "default" }}
{{- fail "install allot in a namespace of its own (--namespace allot-system), since its namespace is exempt from all limits" }}
{{- end }}
{{- /* The entries of 0.2.0 may go only when its pods have gone, and allot's own entries are there. */}}
{{- $names := list }}
{{- range (include "allot.storedConfiguration" . | fromJson).webhooks }}{{ $names = append $names .name }}{{ end }}
{{- if and (has "quota.allot.dev" $names) (ne .Values.transition "from-0.2.0") }}
{{- $stored := include "allot.storedConfiguration" . | fromJson }}
{{- if not (dig "metadata" "annotations" "allot.dev/entries-overlap" "" $stored) }}
{{- fail "an upgrade from 0.2.0 takes two steps, or no quota is enforced in between. First upgrade with --set transition=from-0.2.0, and when the old pods are gone, with --set transition=" }}
{{- end }}
{{- with include "allot.releasedPods" . }}
{{- fail (printf "pods of 0.2.0 still run:%s. Wait until they are gone. To undo the upgrade, use helm rollback" .) }}
{{- end }}
{{- if not (regexMatch "\\.advice\\.allot\\.dev" (join " " $names)) }}
{{- fail "allot has not registered its own entries yet. Wait a few seconds, or read its log" }}
{{- end }}
{{- end }}
{{- /* A replica of 0.2.0 would not trust a certificate from another source. */}}
{{- if and (eq .Values.transition "from-0.2.0") (include "allot.releasedPods" .) }}
{{- $mounted := "" }}
{{- range dig "spec" "template" "spec" "volumes" list (lookup "apps/v1" "Deployment" .Release.Namespace "allot") }}
{{- if eq .name "tls" }}{{ $mounted = .secret.secretName }}{{ end }}
{{- end }}
{{- if ne $mounted (include "allot.certificateSecret" .) }}
{{- fail "finish the upgrade from 0.2.0 with the present tls values, and change the source of the certificate afterwards" }}
{{- end }}
{{- end }}
