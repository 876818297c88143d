{{- define "containers" -}}
containers: [{name: app, image: "{{ .image }}", resources: {requests: {cpu: "{{ .cpu }}"}, limits: {memory: 128Mi}}}]
{{- end }}
