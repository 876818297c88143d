apiVersion: v1
kind: ConfigMap
metadata:
  name: script
  annotations: {helm.sh/hook: "pre-install,pre-upgrade", helm.sh/hook-weight: "-1"}
---
apiVersion: batch/v1
kind: Job
metadata:
  name: migrate
  annotations: {helm.sh/hook: "pre-install,pre-upgrade"}
spec:
  template:
    spec:
      restartPolicy: Never
      {{ include "containers" (dict "image" .Values.image "cpu" .Values.migrateCpu) }}
---
apiVersion: batch/v1
kind: Job
metadata:
  name: smoke
  annotations:
    helm.sh/hook: post-install,post-upgrade
    helm.sh/hook-delete-policy: before-hook-creation,hook-succeeded
spec:
  template:
    spec:
      restartPolicy: Never
      {{ include "containers" (dict "image" .Values.image "cpu" .Values.smokeCpu) }}
{{- range list "test" "pre-delete" "post-rollback" }}
---
apiVersion: v1
kind: Pod
metadata: {name: {{ . }}, annotations: {helm.sh/hook: {{ . }}}}
spec:
  restartPolicy: Never
  {{ include "containers" (dict "image" $.Values.image "cpu" "100") }}
{{- end }}
