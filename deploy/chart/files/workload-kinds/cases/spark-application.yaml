# Model-labelled, from the source that the kind names and arithmetic. docs/contributing/workload-kinds.md has the format.
- rule: by default one core and 1g, with the least overhead
  object: {spec: {type: Scala}}
  uses: {pods: 2, requests.cpu: 2, requests.memory: 2816Mi, limits.memory: 2816Mi, limits.cpu: 0}
  atLeast: true
- rule: Java's m is a mebibyte, and a request of cores comes first
  object: {spec: {type: Java, driver: {cores: 2, coreRequest: 500m, memory: 512m}, executor: {instances: 3, coreLimit: '2', memory: 10g}}}
  uses: {pods: 4, requests.cpu: 3500m, limits.cpu: 6, requests.memory: 34688Mi}
  atLeast: true
- rule: Python's overhead is two fifths, and its executors may have more
  object: {spec: {type: Python, sparkConf: {spark.executor.pyspark.memory: 1g, spark.driver.memory: 5g}, executor: {memoryOverhead: '100'}}}
  uses: {requests.memory: 9316Mi}
  atLeast: true
- rule: devices and sidecars
  object: {spec: {executor: {instances: 2, gpu: {name: nvidia.com/gpu, quantity: 2}, sidecars: [{name: s, resources: {requests: {cpu: 1}}}]}}}
  uses: {requests.nvidia.com/gpu: 4, requests.cpu: 5}
  atLeast: true
- rule: dynamic allocation starts at its largest lower bound
  quota: {pods: 5}
  object: {spec: {dynamicAllocation: {enabled: true, initialExecutors: 2, minExecutors: 3, maxExecutors: 9}}}
  uses: {pods: 4}
  says: [5 of the 10 replicas]
  atLeast: true
- rule: an amount that Spark would refuse
  object: {spec: {driver: {memory: 1.5g}}}
  says: [1.5g is not an amount of memory for Java]
