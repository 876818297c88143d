# Model-labelled, from the source that the kind names and arithmetic. docs/contributing/workload-kinds.md has the format.
- rule: KServe's own runtimes have one size
  object: {spec: {predictor: {minReplicas: 2, xgboost: {storageUri: 's3://m'}}}}
  uses: {pods: 2, requests.cpu: 2, limits.memory: 4Gi}
  atLeast: true
- rule: a size that the model states
  object: {spec: {predictor: {model: {modelFormat: {name: sklearn}, resources: {requests: {cpu: 100m}, limits: {nvidia.com/gpu: 1}}}}}}
  uses: {requests.cpu: 100m, requests.memory: 2Gi, requests.nvidia.com/gpu: 1}
  atLeast: true
- rule: the runtime with the highest priority is chosen
  others:
    - &runtime
      apiVersion: serving.kserve.io/v1alpha1
      kind: ClusterServingRuntime
      metadata: {name: a}
      spec:
        supportedModelFormats: [{name: sklearn, autoSelect: true, priority: 1}]
        containers: [{name: kserve-container, resources: {requests: {cpu: 3}}}]
    - <<: *runtime
      metadata: {name: b}
      spec:
        supportedModelFormats: [{name: sklearn, autoSelect: true, priority: 2}]
        containers: [{name: kserve-container, resources: {requests: {cpu: 4}}}, {name: side, resources: {requests: {cpu: 1}}}]
  object: {spec: {predictor: {model: {modelFormat: {name: sklearn}}}}}
  uses: {requests.cpu: 5}
  atLeast: true
- rule: a runtime that it names, and that is not seen
  quota: {requests.cpu: 1}
  object: {spec: {predictor: {model: {modelFormat: {name: sklearn}, runtime: ours}}}}
  says: [size unknown, serving runtime for ours]
  atLeast: true
- rule: a container of its own gets the default sizes, and so does a transformer
  object:
    spec:
      predictor: {containers: [{image: a, resources: {requests: {cpu: 500m}}}]}
      transformer: {minReplicas: 0, containers: [{name: t, image: t}]}
  uses: {pods: 2, requests.cpu: 1500m, requests.memory: 4Gi}
  atLeast: true
- rule: one that is stopped
  object: {metadata: {annotations: {serving.kserve.io/stop: 'true'}}, spec: {predictor: {sklearn: {}}}}
  uses: {pods: 0}
