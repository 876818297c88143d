{{- /*
Entries for replicas that do not register themselves, such as those of release 0.2.0. The chart has them only while
`transition` is set, and a registration by hand starts from them. They cannot know the quotas, so they cover every
namespace and every label. Their path has no secret.
*/}}

{{- /* What all entries share. It takes Values, Release and the bundle. */}}
{{- define "allot.webhook" -}}
admissionReviewVersions: [v1]
sideEffects: NoneOnDryRun
matchPolicy: Equivalent
timeoutSeconds: {{ .Values.timeoutSeconds }}
clientConfig:
  service: {name: allot, namespace: {{ .Release.Namespace | quote }}, port: {{ .Values.service.port }}, path: /validate}
  {{- with .bundle }}
  caBundle: {{ . }}
  {{- end }}
{{- /* By name, since a tenant might be able to set any other label. allot guards those of a trial. */}}
namespaceSelector:
  matchExpressions:
    - key: kubernetes.io/metadata.name
      operator: NotIn
      values: {{ concat (list "kube-system" .Release.Namespace) .Values.exempt.namespaces | uniq | toJson }}
{{- end }}

{{- define "allot.trialNamespaces" -}}
{{- range include "allot.trial" . | fromJsonArray }}
- {{ toJson . }}
{{- end }}
{{- end }}

{{- define "allot.namespaceRule" -}}
- apiGroups: [""]
  resources: [namespaces, namespaces/status, namespaces/finalize]
  apiVersions: [v1]
  operations: [CREATE, UPDATE]
{{- end }}

{{- define "allot.namespaceCondition" -}}
- name: tenant-changes-namespace-labels
  expression: >-
    request.resource.group != "" || request.resource.resource != "namespaces"
    || ((request.operation == "CREATE" || object.metadata.?labels != oldObject.metadata.?labels)
    && !authorizer.group("allot.dev").resource("clusterquotas").check("update").allowed())
{{- end }}

{{- /* An entry can add its own conditions after these. */}}
{{- define "allot.conditions" -}}
matchConditions:
  - name: user-is-not-exempt
    expression: >-
      !(request.userInfo.?username.orValue("") in {{ prepend .Values.exempt.users "system:apiserver" | toJson }})
      {{- with .Values.exempt.groups }}
      && !request.userInfo.?groups.orValue([]).exists(group, group in {{ toJson . }})
      {{- end }}
  {{- with include "allot.exemptPrefixes" . | fromJsonArray }}
  - name: namespace-is-not-exempt
    expression: >-
      !{{ toJson . }}.exists(prefix, request.?namespace.orValue("").startsWith(prefix))
  {{- end }}
{{- end }}

{{- /* A call fails while caBundle is empty, so a bundle that the chart of 0.2.0 has set must stay. */}}
{{- define "allot.fixedBundle" -}}
{{- $stored := include "allot.storedConfiguration" . | fromJson -}}
{{- if .Values.tls.caBundle -}}
{{ b64enc .Values.tls.caBundle }}
{{- else if dig "metadata" "annotations" "allot.dev/bundle-from-chart" "" $stored -}}
{{ (first $stored.webhooks).clientConfig.caBundle | default "" }}
{{- end -}}
{{- end }}

{{- define "allot.fixedEntries" -}}
{{- $counted := concat (list "pods" "services" "persistentvolumeclaims" "resourceclaims.resource.k8s.io") .Values.countedResources | uniq -}}
{{- $prefixes := include "allot.exemptPrefixes" . | fromJsonArray -}}
{{- $trial := include "allot.trial" . | fromJsonArray -}}
{{- $shared := dict "Values" .Values "Release" .Release "bundle" (include "allot.fixedBundle" .) -}}
{{- $failurePolicy := .Values.failurePolicy | default (eq .Values.mode "enforce" | ternary "Fail" "Ignore") -}}
{{- /* On the way back they start with no caBundle, and allot's own entries still enforce. */ -}}
{{- if eq .Values.transition "to-0.2.0" }}{{ $failurePolicy = "Ignore" }}{{ end }}
  # New pods and claims. To test any condition the API server converts the whole object, which adds about a tenth to
  # the cost of a create. It never makes these kinds itself, so only your exemptions need one.
  - name: quota.allot.dev
    failurePolicy: {{ $failurePolicy }}
    {{- include "allot.webhook" $shared | nindent 4 }}
    {{- include "allot.trialNamespaces" . | nindent 8 }}
    {{- if or .Values.exempt.users .Values.exempt.groups $prefixes }}
    {{- include "allot.conditions" . | nindent 4 }}
    {{- end }}
    rules:
      - apiGroups: [""]
        resources: [pods, persistentvolumeclaims]
        apiVersions: ["*"]
        operations: [CREATE]
        scope: Namespaced

  # Forecasts, bindings, priority levels and policy. None of it waits for allot.
  - name: advice.allot.dev
    failurePolicy: Ignore
    {{- include "allot.webhook" $shared | nindent 4 }}
    {{- include "allot.trialNamespaces" . | nindent 8 }}
    {{- include "allot.conditions" . | nindent 4 }}
      # An administrator could raise count/namespaces, and so need not wait for the answer.
      - name: administrator-changes-namespace-labels
        expression: >-
          request.resource.group != "" || request.resource.resource != "namespaces"
          || ((request.operation == "CREATE" || object.metadata.?labels != oldObject.metadata.?labels)
          && authorizer.group("allot.dev").resource("clusterquotas").check("update").allowed())
    rules:
      - apiGroups: [""]
        resources: [namespaces]
        apiVersions: [v1]
        operations: [CREATE, UPDATE]
      {{- range list "deployments.apps" "replicasets.apps" "statefulsets.apps" "daemonsets.apps" "jobs.batch"
                     "cronjobs.batch" "resourcequotas" "limitranges" "replicationcontrollers" }}
      - {{- include "allot.rule" . | nindent 8 }}
        apiVersions: [v1]
        operations: [{{ if not (has . $counted) }}CREATE, {{ end }}UPDATE]
      {{- end }}
      {{- range append (include "allot.customWorkloads" . | splitList ",") "horizontalpodautoscalers.autoscaling" }}
      - {{- include "allot.rule" . | nindent 8 }}
        apiVersions: ["*"]
        operations: [{{ if not (has . $counted) }}CREATE, {{ end }}UPDATE]
      {{- end }}
      - apiGroups: ["", argoproj.io]
        resources: [replicationcontrollers/scale, rollouts/scale]
        apiVersions: ["*"]
        operations: [UPDATE]
      - apiGroups: [apps]
        resources: [deployments/scale, replicasets/scale, statefulsets/scale]
        apiVersions: [v1]
        operations: [UPDATE]
      - apiGroups: [""]
        resources: [pods/binding, bindings]
        apiVersions: [v1]
        operations: [CREATE]
      - apiGroups: [flowcontrol.apiserver.k8s.io]
        resources: [prioritylevelconfigurations, prioritylevelconfigurations/status]
        apiVersions: [v1]
        operations: [CREATE, UPDATE, DELETE]
      - apiGroups: [allot.dev]
        resources: [clusterquotas, quotashares, injectors, workloadkinds]
        apiVersions: [v1alpha1]
        operations: [CREATE, UPDATE]

  # All other writes that take quota or change who shares it. The conditions let every other update pass without allot,
  # so that annotations, finalizers and volume binding keep working while it is down.
  - name: changes.allot.dev
    failurePolicy: {{ $failurePolicy }}
    {{- include "allot.webhook" $shared | nindent 4 }}
    {{- include "allot.trialNamespaces" . | nindent 8 }}
    {{- include "allot.conditions" . | nindent 4 }}
      - name: pod-update-changes-usage
        expression: >-
          request.operation != "UPDATE" || request.resource.resource != "pods"
          || request.?subResource.orValue("") == "resize"
          || has(object.spec.activeDeadlineSeconds) != has(oldObject.spec.activeDeadlineSeconds)
          || object.spec.containers.map(c, c.?resources) != oldObject.spec.containers.map(c, c.?resources)
          || object.metadata.?labels != oldObject.metadata.?labels
          || object.metadata.?annotations[?"allot.dev/group-size"] != oldObject.metadata.?annotations[?"allot.dev/group-size"]
          || (oldObject.spec.?nodeName.orValue("") == "" && (object.spec.?tolerations != oldObject.spec.?tolerations
          || object.spec.?nodeSelector != oldObject.spec.?nodeSelector || object.spec.?affinity != oldObject.spec.?affinity))
      - name: pod-delete-lengthens-grace
        expression: >-
          request.operation == "DELETE"
          ? has(oldObject.spec.activeDeadlineSeconds) && !has(oldObject.metadata.deletionTimestamp)
          && request.?options.?gracePeriodSeconds.orValue(0) > oldObject.spec.?terminationGracePeriodSeconds.orValue(30)
          : (request.?subResource.orValue("") != "eviction" || object.?deleteOptions.?gracePeriodSeconds.orValue(0) > 0)
      - name: service-update-changes-usage
        expression: >-
          request.operation != "UPDATE" || request.resource.resource != "services"
          || object.spec.?type != oldObject.spec.?type
          || object.spec.?ports != oldObject.spec.?ports
          || object.spec.?allocateLoadBalancerNodePorts != oldObject.spec.?allocateLoadBalancerNodePorts
      - name: claim-update-changes-usage
        expression: >-
          request.operation != "UPDATE" || request.resource.resource != "persistentvolumeclaims"
          || object.spec.?resources != oldObject.spec.?resources
          || object.spec.?storageClassName != oldObject.spec.?storageClassName
          || object.spec.?volumeAttributesClassName != oldObject.spec.?volumeAttributesClassName
          || object.metadata.?annotations[?"volume.beta.kubernetes.io/storage-class"]
          != oldObject.metadata.?annotations[?"volume.beta.kubernetes.io/storage-class"]
      - name: device-claim-update-changes-usage
        expression: >-
          request.operation != "UPDATE" || request.resource.resource != "resourceclaims"
          || object.metadata.?annotations[?"resource.kubernetes.io/extended-resource-claim"]
          != oldObject.metadata.?annotations[?"resource.kubernetes.io/extended-resource-claim"]
          || object.metadata.?ownerReferences != oldObject.metadata.?ownerReferences
      {{- if not $trial }}
      {{- include "allot.namespaceCondition" . | nindent 6 }}
      {{- end }}
    rules:
      {{- range without $counted "pods" "persistentvolumeclaims" }}
      - {{- include "allot.rule" . | nindent 8 }}
        apiVersions: ["*"]
        operations: [CREATE]
        scope: Namespaced
      {{- end }}
      - apiGroups: [""]
        resources: [pods, pods/resize, services, persistentvolumeclaims]
        apiVersions: [v1]
        operations: [UPDATE]
      - apiGroups: [""]
        resources: [pods]
        apiVersions: [v1]
        operations: [DELETE]
      - apiGroups: [""]
        resources: [pods/eviction]
        apiVersions: [v1]
        operations: [CREATE]
      - apiGroups: [resource.k8s.io]
        resources: [resourceclaims]
        apiVersions: ["*"]
        operations: [UPDATE]
      {{- if not $trial }}
      {{- include "allot.namespaceRule" . | nindent 6 }}
      {{- else }}

  # A namespaceSelector sees only a namespace's new labels, so it would let one leave the trial. This sees the old too.
  - name: labels.allot.dev
    failurePolicy: {{ $failurePolicy }}
    {{- include "allot.webhook" $shared | nindent 4 }}
    objectSelector:
      matchExpressions: {{ toJson $trial }}
    {{- include "allot.conditions" . | nindent 4 }}
      {{- include "allot.namespaceCondition" . | nindent 6 }}
    rules:
      {{- include "allot.namespaceRule" . | nindent 6 }}
      {{- end }}
{{- end }}
