# Model-labelled, from the source that the kind names and arithmetic. docs/contributing/workload-kinds.md has the format.
- rule: the deployer is not among its replicas
  object: {spec: &config {replicas: 3, template: {spec: {containers: [{name: app, resources: {requests: {cpu: 1}}}]}}}}
  uses: {pods: 3, requests.cpu: 3}
- rule: the deployer has only the strategy's resources
  quota: {requests.cpu: 9}
  object: {spec: *config}
  says: [its deployer pod cannot start, 'must specify requests.cpu for: deployment']
- rule: and needs room beside the replicas
  quota: {requests.cpu: 3}
  object: {spec: {<<: *config, strategy: {resources: {requests: {cpu: 100m}}}}}
  says: [its deployer pod cannot start, Raise q to 3100m]
- rule: scaling starts no deployer
  quota: {requests.cpu: 3}
  stored: {spec: {<<: *config, replicas: 1}}
  others:
    - {apiVersion: v1, kind: Pod, metadata: {name: p, ownerReferences: [{uid: it, controller: true}]}, spec: {containers: [{name: app, resources: {requests: {cpu: 1}}}]}}
  object: {spec: *config}
  uses: {pods: 3}
