{{- $secret := include "allot.certificateSecret" . -}}
{{- $configured := or .Values.limitedResources .Values.tls.clientCA .Values.tls.caBundle -}}
apiVersion: apps/v1
kind: Deployment
metadata: {{- include "allot.metadata" . | nindent 2 }}
spec:
  replicas: {{ .Values.replicas }}
  strategy:
    # On the host's network a new pod may need the port of an old one.
    rollingUpdate: {maxSurge: 1, maxUnavailable: {{ ternary 1 0 .Values.hostNetwork }}}
  selector:
    matchLabels: {{- include "allot.selector" . | nindent 6 }}
  template:
    metadata:
      labels:
        {{- include "allot.labels" . | nindent 8 }}
        {{- with .Values.podLabels }}{{ toYaml . | nindent 8 }}{{ end }}
      annotations:
        allot.dev/config-checksum: {{ list .Values.limitedResources .Values.tls.clientCA | toJson | sha256sum | quote }}
        {{- with .Values.podAnnotations }}{{ toYaml . | nindent 8 }}{{ end }}
    spec:
      serviceAccountName: allot
      priorityClassName: {{ .Values.priorityClassName | quote }}
      hostNetwork: {{ .Values.hostNetwork }}
      enableServiceLinks: false
      imagePullSecrets: {{ toJson .Values.image.pullSecrets }}
      nodeSelector: {{ merge (dict) .Values.nodeSelector (dict "kubernetes.io/os" "linux") | toJson }}
      tolerations: {{ toJson .Values.tolerations }}
      affinity: {{ toJson .Values.affinity }}
      topologySpreadConstraints:
        {{- range list "kubernetes.io/hostname" "topology.kubernetes.io/zone" }}
        - topologyKey: {{ . }}
          maxSkew: 1
          whenUnsatisfiable: ScheduleAnyway
          matchLabelKeys: [pod-template-hash]
          labelSelector:
            matchLabels: {{- include "allot.selector" $ | nindent 14 }}
        {{- end }}
      securityContext:
        runAsNonRoot: true
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: allot
          {{- with .Values.image }}
          image: "{{ .repository }}{{ if .digest }}@{{ .digest }}{{ else }}:{{ .tag | default $.Chart.AppVersion }}{{ end }}"
          imagePullPolicy: {{ .pullPolicy }}
          {{- end }}
          args:
            - serve
            - --listen=:{{ .Values.port }}
            - "--advertise=[$(POD_IP)]:{{ .Values.port }}"
            - --namespace={{ .Release.Namespace }}
            - --mode={{ .Values.mode }}
            - --resource-quota={{ .Values.resourceQuota }}
            - --volume-bindings={{ .Values.volumeBindings }}
            - --counted-resources={{ include "allot.counted" . }}
            - --standby={{ ternary "off" "on" (eq (toString .Values.standby) "false") }}
            - --after-crash={{ .Values.afterCrash | default "wait" }}
            {{- if not .Values.wake }}
            - --wake=off
            {{- end }}
            {{- range $driver, $slots := .Values.holdBackVolumes }}
            - --hold-back-volumes={{ $driver }}={{ $slots }}
            {{- end }}
            - --register=allot:{{ .Values.service.port }}
            - --webhook-timeout={{ .Values.timeoutSeconds }}s
            {{- with .Values.failurePolicy }}
            - --failure-policy={{ . }}
            {{- end }}
            {{- with include "allot.trialText" . }}
            - {{ printf "--namespace-selector=%s" . | quote }}
            {{- end }}
            {{- $exempt := dict "namespace" .Values.exempt.namespaces "user" .Values.exempt.users "group" .Values.exempt.groups
                  "namespace-prefix" (include "allot.exemptPrefixes" . | fromJsonArray) }}
            {{- range $kind, $names := $exempt }}
            {{- range $names }}
            - {{ printf "--exempt-%s=%s" $kind . | replace "$" "$$" | quote }}
            {{- end }}
            {{- end }}
            - --threads={{ .Values.threads }}
            - --log-level={{ .Values.log.level }}
            - --log-format={{ .Values.log.format }}
            {{- if $secret }}
            - --tls-cert-file=/etc/allot/tls/tls.crt
            - --tls-private-key-file=/etc/allot/tls/tls.key
            {{- end }}
            {{- if .Values.tls.caBundle }}
            - --tls-ca-file=/etc/allot/config/ca.crt
            {{- end }}
            {{- if .Values.tls.clientCA }}
            - --client-ca-file=/etc/allot/config/client-ca.crt
            {{- end }}
            {{- if .Values.limitedResources }}
            - --quota-config=/etc/allot/config/quota.yaml
            {{- end }}
            {{- range .Values.extraArgs }}
            - {{ quote . }}
            {{- end }}
          env:
            - name: POD_IP
              valueFrom: {fieldRef: {fieldPath: status.podIP}}
          ports:
            - {name: https, containerPort: {{ .Values.port }}}
          # Quick, because calls that the Service sends to a frozen pod fail until this does.
          readinessProbe:
            httpGet: {scheme: HTTPS, port: https, path: /readyz}
            periodSeconds: 1
            timeoutSeconds: 1
            failureThreshold: 2
          # Patient, because killing a leader that has no standby pauses reservations for a commit window.
          livenessProbe:
            httpGet: {scheme: HTTPS, port: https, path: /healthz}
            periodSeconds: 10
            timeoutSeconds: 5
            failureThreshold: 6
          resources: {{ toJson .Values.resources }}
          terminationMessagePolicy: FallbackToLogsOnError
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            {{- if $secret }}
            - {name: tls, mountPath: /etc/allot/tls, readOnly: true}
            {{- end }}
            {{- if $configured }}
            - {name: config, mountPath: /etc/allot/config, readOnly: true}
            {{- end }}
      volumes:
        {{- if $secret }}
        - {name: tls, secret: {secretName: {{ quote $secret }}}}
        {{- end }}
        {{- if $configured }}
        - {name: config, configMap: {name: allot}}
        {{- end }}
{{- if $configured }}
---
apiVersion: v1
kind: ConfigMap
metadata: {{- include "allot.metadata" . | nindent 2 }}
data:
  {{- with .Values.tls.caBundle }}
  ca.crt: {{ toJson . }}
  {{- end }}
  {{- with .Values.tls.clientCA }}
  client-ca.crt: {{ toJson . }}
  {{- end }}
  {{- with .Values.limitedResources }}
  quota.yaml: |
    apiVersion: apiserver.config.k8s.io/v1
    kind: ResourceQuotaConfiguration
    limitedResources: {{ toJson . }}
  {{- end }}
{{- end }}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: {{- include "allot.metadata" . | nindent 2 }}
spec:
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels: {{- include "allot.selector" . | nindent 6 }}
{{- if hasPrefix "system-" .Values.priorityClassName }}
---
# Some clusters admit pods of a system priority class only where a quota covers that class.
apiVersion: v1
kind: ResourceQuota
metadata: {{- include "allot.metadata" . | nindent 2 }}
spec:
  hard: {pods: "1k"}
  scopeSelector:
    matchExpressions:
      - {scopeName: PriorityClass, operator: In, values: [{{ .Values.priorityClassName }}]}
{{- end }}
