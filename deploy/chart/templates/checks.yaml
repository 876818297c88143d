{{- /* What the values schema could refuse too, but not explain. */}}
{{- range .Values.countedResources }}
{{- if has . (list "leases.coordination.k8s.io" "events" "events.events.k8s.io" "nodes" "namespaces") }}
{{- fail (printf "countedResources: %s cannot be counted, because the cluster must be able to write them while allot is down" .) }}
{{- end }}
{{- $group := (splitn "." 2 .)._1 | default "" }}
{{- $builtIn := list "pods" "services" "persistentvolumeclaims" "configmaps" "secrets" "replicationcontrollers"
      "resourcequotas" "limitranges" "serviceaccounts" "endpoints" "podtemplates" "deployments.apps" "replicasets.apps"
      "statefulsets.apps" "daemonsets.apps" "controllerrevisions.apps" "jobs.batch" "cronjobs.batch"
      "horizontalpodautoscalers.autoscaling" "poddisruptionbudgets.policy" "ingresses.networking.k8s.io"
      "networkpolicies.networking.k8s.io" "roles.rbac.authorization.k8s.io" "rolebindings.rbac.authorization.k8s.io"
      "endpointslices.discovery.k8s.io" "resourceclaims.resource.k8s.io" "resourceclaimtemplates.resource.k8s.io" }}
{{- $closed := list "networking.k8s.io" "rbac.authorization.k8s.io" "discovery.k8s.io" "resource.k8s.io" }}
{{- /* No CRD can join a group without a dot, and none has joined those. A version is no part of a group. */}}
{{- $custom := and (contains "." $group) (not (has $group $closed)) (not (regexMatch "^v[0-9]+((alpha|beta)[0-9]+)?\\." $group)) }}
{{- if not (or $custom (has . $builtIn)) }}
{{- fail (printf "countedResources: Kubernetes has no %s. Write the plural and its group, such as configmaps or jobs.batch" .) }}
{{- end }}
{{- end }}
{{- with .Values.tls }}
{{- if and .issuerRef .existingSecret }}
{{- fail "set tls.issuerRef or tls.existingSecret, not both" }}
{{- end }}
{{- if and .issuerRef (not .issuerRef.name) }}
{{- fail "tls.issuerRef needs a name" }}
{{- end }}
{{- if ne (empty .existingSecret) (empty .caBundle) }}
{{- fail "tls.existingSecret and tls.caBundle go together: the API server needs the CA of that Secret's certificate" }}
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
{{- /* The API server must trust both the old pods and the new ones while they roll. */}}
{{- $running := include "allot.runningSource" . }}
{{- $registered := include "allot.registeredBundle" . }}
{{- if and $running $registered }}
{{- $deployment := lookup "apps/v1" "Deployment" .Release.Namespace "allot" }}
{{- $wanted := include "allot.certificateSecret" . | default "own" }}
{{- $old := include "allot.certificates" (b64dec $registered) | fromJsonArray }}
{{- $lost := $old }}
{{- range include "allot.certificates" .Values.tls.caBundle | fromJsonArray }}{{ $lost = without $lost . }}{{ end }}
{{- $changes := false }}
{{- if ne $running $wanted }}
{{- $changes = or (not .Values.tls.caBundle) (not (empty $lost)) }}
{{- else if .Values.tls.caBundle }}
{{- $changes = eq (len $lost) (len $old) }}
{{- else if and .Values.tls.issuerRef (.Capabilities.APIVersions.Has "cert-manager.io/v1") }}
{{- with lookup "cert-manager.io/v1" "Certificate" .Release.Namespace "allot" }}
{{- $changes = ne (include "allot.issuer" .spec.issuerRef) (include "allot.issuer" $.Values.tls.issuerRef) }}
{{- end }}
{{- end }}
{{- $marks := $deployment.metadata.annotations | default dict }}
{{- if and $changes (not .Values.tls.changing) }}
{{- fail "this changes the source or the CA of allot's certificate, and in one step every call would fail. Add --set tls.changing=true, wait until the old pods are gone, and then upgrade with tls.changing=false" }}
{{- end }}
{{- if and $changes (not (hasKey $marks "allot.dev/changing-certificates")) }}
{{- fail "the running allot cannot change the source of its certificate. Upgrade it with its present tls values first" }}
{{- end }}
{{- $wasChanging := eq (get $marks "allot.dev/changing-certificates") "true" }}
{{- $status := $deployment.status | default dict }}
{{- if and $wasChanging (not .Values.tls.changing) }}
{{- if or (ne (int $status.replicas) (int $status.updatedReplicas)) (include "allot.stoppingPods" .) }}
{{- fail "pods with the old certificate still run. Wait until they are gone. To go back, set the old source and leave tls.changing=true" }}
{{- end }}
{{- end }}
{{- end }}
