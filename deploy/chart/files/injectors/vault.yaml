apiVersion: allot.dev/v1alpha1
kind: Injector
metadata: {name: vault}
spec:
  when:
    - podAnnotations:
        matchExpressions:
          - {key: vault.hashicorp.com/agent-inject, operator: In, values: &on ["true", "True", "TRUE", "t", "T", "1"]}
  initContainers:
    - name: vault-agent-init
      position: Last
      resources: &agent
        requests: {cpu: 250m, memory: 64Mi}
        limits: {cpu: 500m, memory: 128Mi}
      unless:
        - &unpopulated
          podAnnotations:
            matchExpressions:
              - key: vault.hashicorp.com/agent-pre-populate
                operator: In
                values: ["false", "False", "FALSE", "f", "F", "0"]
        - podAnnotations: {matchExpressions: [{key: vault.hashicorp.com/agent-init-first, operator: In, values: *on}]}
    - {name: vault-agent-init, position: First, resources: *agent, unless: [*unpopulated]}
  containers:
    - name: vault-agent
      resources: *agent
      unless:
        - podAnnotations:
            matchExpressions: [{key: vault.hashicorp.com/agent-pre-populate-only, operator: In, values: *on}]
  sizedBy:
    requests:
      cpu: vault.hashicorp.com/agent-requests-cpu
      memory: vault.hashicorp.com/agent-requests-mem
      ephemeral-storage: vault.hashicorp.com/agent-requests-ephemeral
    limits:
      cpu: vault.hashicorp.com/agent-limits-cpu
      memory: vault.hashicorp.com/agent-limits-mem
      ephemeral-storage: vault.hashicorp.com/agent-limits-ephemeral
