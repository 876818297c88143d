{{- /* What the values schema could refuse too, but not explain. */}}
{{- range .Values.countedResources }}
{{- if has . (list "leases.coordination.k8s.io" "events" "events.events.k8s.io" "nodes" "namespaces") }}
{{- fail (printf "countedResources: %s cannot be counted, because the cluster must be able to write them while allot is down" .) }}
{{- end }}
{{- $group := (splitn "." 2 .)._1 | default "" }}
{{- $builtIn := list "pods" "services" "persistentvolumeclaims" "configmaps" "secrets" "replicationcontrollers"
      "resourcequotas" "limitranges" "serviceaccounts" "endpoints" "podtemplates" "deployments.apps" "replicasets.apps"
      "statefulsets.apps" "daemonsets.apps" "controllerrevisions.apps" "jobs.batch" "cronjobs.batch"
      "horizontalpodautoscalers.autoscaling" "poddisruptionbudgets.policy" }}
{{- /* No CRD can join a group without a dot. */}}
{{- if not (or (contains "." $group) (has . $builtIn)) }}
{{- fail (printf "countedResources: Kubernetes has no %s. Write the plural and its group, such as configmaps or jobs.batch" .) }}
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
{{- /* The API server must trust both the old pods and the new ones while they roll. */}}
{{- $running := include "allot.runningSource" . }}
{{- $registered := include "allot.registeredBundle" . }}
{{- if and $running $registered }}
{{- $deployment := lookup "apps/v1" "Deployment" .Release.Namespace "allot" }}
{{- $wanted := include "allot.certificateSecret" . | default "own" }}
{{- $kept := and .Values.tls.caBundle (contains (b64dec $registered | nospace) (nospace .Values.tls.caBundle)) }}
{{- $changes := and (ne $running $wanted) (not $kept) }}
{{- $marks := $deployment.metadata.annotations | default dict }}
{{- if and $changes (not .Values.tls.changing) }}
{{- fail "this changes the source of allot's certificate, and in one step every call would fail. Add --set tls.changing=true, wait for the rollout, and then upgrade with tls.changing=false" }}
{{- end }}
{{- if and $changes (not (hasKey $marks "allot.dev/changing-certificates")) }}
{{- fail "the running allot cannot change the source of its certificate. Upgrade it with its present tls values first" }}
{{- end }}
{{- $wasChanging := eq (get $marks "allot.dev/changing-certificates") "true" }}
{{- $status := $deployment.status | default dict }}
{{- if and $wasChanging (not .Values.tls.changing) (ne (int $status.replicas) (int $status.updatedReplicas)) }}
{{- fail "pods with the old certificate still run. Wait for `kubectl rollout status deployment/allot`, or undo the change with `helm rollback`" }}
{{- end }}
{{- end }}
