# Model-labelled, from the source that the kind names and arithmetic. docs/contributing/workload-kinds.md has the format.
- rule: the runtime has the sizes
  others:
    - &runtime
      apiVersion: trainer.kubeflow.org/v1alpha1
      kind: ClusterTrainingRuntime
      metadata: {name: torch}
      spec:
        mlPolicy: {numNodes: 2, torch: {}}
        template:
          spec:
            replicatedJobs:
              - name: node
                template: &job
                  metadata: {labels: {trainer.kubeflow.org/trainjob-ancestor-step: trainer}}
                  spec: &pods {template: {spec: {containers: [{name: node, resources: {requests: {cpu: 1, memory: 1Gi}}}]}}}
  object: {spec: {runtimeRef: {name: torch}}}
  uses: {pods: 2, requests.cpu: 2}
- rule: the job's own sizes are laid over those
  others: [*runtime]
  object: {spec: {runtimeRef: {name: torch}, trainer: &trainer {numNodes: 3, resourcesPerNode: {requests: {cpu: 4}}}}}
  uses: {pods: 3, requests.cpu: 12, requests.memory: 3Gi}
- rule: MPI's launcher may be one of the nodes
  others:
    - apiVersion: trainer.kubeflow.org/v1alpha1
      kind: TrainingRuntime
      metadata: {name: mpi}
      spec:
        mlPolicy: {numNodes: 1, mpi: {runLauncherAsNode: true}}
        template: {spec: {replicatedJobs: [{name: launcher, template: *job}, {name: node, template: {spec: *pods}}]}}
  object: {spec: {runtimeRef: {name: mpi, kind: TrainingRuntime}, trainer: *trainer}}
  uses: {pods: 3, requests.cpu: 12}
- rule: an unseen runtime is no reason to say that a size is missing
  quota: {requests.cpu: 1}
  object: {spec: {runtimeRef: {name: torch}}}
  says: ['size unknown, so not all of it is counted: its sizes are in ClusterTrainingRuntime torch']
- rule: nor where the job states some
  quota: {requests.memory: 1Gi}
  object: {spec: {runtimeRef: {name: torch}, trainer: *trainer}}
  uses: {pods: 3, requests.cpu: 12}
  atLeast: true
