apiVersion: allot.dev/v1alpha1
kind: Injector
metadata: {name: vault}
spec:
  when:
    - podAnnotations: {matchLabels: {vault.hashicorp.com/agent-inject: "true"}}
  initContainers:
    - name: vault-agent-init
      resources: &agent
        requests: {cpu: 250m, memory: 64Mi}
        limits: {cpu: 500m, memory: 128Mi}
      unless:
        - podAnnotations: {matchLabels: {vault.hashicorp.com/agent-pre-populate: "false"}}
  containers:
    - name: vault-agent
      resources: *agent
      unless:
        - podAnnotations: {matchLabels: {vault.hashicorp.com/agent-pre-populate-only: "true"}}
  sizedBy:
    requests: {cpu: vault.hashicorp.com/agent-requests-cpu, memory: vault.hashicorp.com/agent-requests-mem}
    limits: {cpu: vault.hashicorp.com/agent-limits-cpu, memory: vault.hashicorp.com/agent-limits-mem}
