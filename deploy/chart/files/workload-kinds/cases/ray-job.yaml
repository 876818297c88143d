# Model-labelled, from the source that the kind names and arithmetic. docs/contributing/workload-kinds.md has the format.
- rule: a cluster and a submitter
  object:
    spec: &job
      rayClusterSpec:
        headGroupSpec: {template: &pod {spec: {containers: [{name: app, resources: {requests: {cpu: 1}}}]}}}
        workerGroupSpecs: [{groupName: a, replicas: 2, template: *pod}]
  uses: {pods: 4, requests.cpu: 3500m}
- rule: a submitter's own template
  object: {spec: {<<: *job, submitterPodTemplate: *pod}}
  uses: {pods: 4, requests.cpu: 4}
- rule: a submitter beside the head
  object: {spec: {<<: *job, submissionMode: SidecarMode}}
  uses: {pods: 3, requests.cpu: 3500m}
- rule: no submitter
  object: {spec: {<<: *job, submissionMode: HTTPMode}}
  uses: {pods: 3, requests.cpu: 3}
- rule: a job for a cluster that exists
  object: {spec: {clusterSelector: {ray.io/cluster: other}}}
  uses: {pods: 1, requests.cpu: 500m}
- rule: the cluster outlasts the job
  object: {spec: *job, status: {jobDeploymentStatus: Complete}}
  uses: {pods: 3}
- rule: unless it is shut down
  object: {spec: {<<: *job, shutdownAfterJobFinishes: true}, status: {jobDeploymentStatus: Complete}}
  uses: {pods: 0}
