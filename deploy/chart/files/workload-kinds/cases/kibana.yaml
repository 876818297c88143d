# Model-labelled, from the source that the kind names and arithmetic. docs/contributing/workload-kinds.md has the format.
- rule: a pod has 2Gi by default
  object: {spec: {count: 2}}
  uses: {pods: 2, requests.memory: 4Gi}
- rule: stated sizes replace the default
  object: {spec: {count: 1, podTemplate: {spec: {containers: [{name: kibana, resources: {requests: {cpu: 1, memory: 1Gi}}}]}}}}
  uses: {requests.cpu: 1, requests.memory: 1Gi}
- rule: monitoring adds a sidecar, which states no sizes
  quota: {requests.memory: 9Gi}
  object: {spec: {count: 1, monitoring: {metrics: {elasticsearchRefs: [{name: monitor}]}}}}
  says: ['must specify requests.memory for: metricbeat']
- rule: with no count it has no pod
  object: {spec: {}}
  uses: {pods: 0}
