apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: injectors.allot.dev
spec:
  group: allot.dev
  scope: Cluster
  names:
    kind: Injector
    listKind: InjectorList
    plural: injectors
    singular: injector
    categories: [allot]
  versions:
    - name: v1alpha1
      served: true
      storage: true
      additionalPrinterColumns:
        - {name: Containers, type: string, jsonPath: '.spec.containers[*].name'}
        - {name: Init, type: string, jsonPath: '.spec.initContainers[*].name'}
        - {name: Age, type: date, jsonPath: .metadata.creationTimestamp}
      schema:
        openAPIV3Schema:
          description: What a mutating webhook adds to pods, for forecasts. It changes no pod, and nothing that a quota charges.
          type: object
          required: [spec]
          properties:
            apiVersion: {type: string}
            kind: {type: string}
            metadata: {type: object}
            spec:
              description: Which pods get which containers.
              type: object
              required: [when]
              x-kubernetes-validations:
                - rule: has(self.containers) || has(self.initContainers)
                  message: containers or initContainers must be set
              properties:
                when:
                  description: A pod is injected if any entry matches it. An entry matches if all of its fields do.
                  type: array
                  minItems: 1
                  maxItems: 16
                  items: &condition
                    type: object
                    properties:
                      namespaceLabels: &selector
                        description: A label selector.
                        type: object
                        properties:
                          matchLabels:
                            type: object
                            maxProperties: 16
                            additionalProperties: &short {type: string, maxLength: 253}
                          matchExpressions:
                            type: array
                            maxItems: 16
                            items:
                              type: object
                              required: [key, operator]
                              properties:
                                key: {type: string, minLength: 1, maxLength: 317}
                                operator: {type: string, enum: [In, NotIn, Exists, DoesNotExist]}
                                values: {type: array, maxItems: 64, items: *short}
                      namespaceAnnotations: *selector
                      podLabels: *selector
                      podAnnotations: *selector
                      hostNetwork: {description: The value of the pod's hostNetwork., type: boolean}
                      nodesBefore:
                        description: Matches if the API server or any kubelet is older than this version, such as "1.33".
                        type: string
                        pattern: '^1\.[0-9]{1,3}$'
                unless:
                  description: A pod that any entry matches is not injected, whatever `when` says.
                  type: array
                  maxItems: 16
                  items: *condition
                containers:
                  description: Added unless the pod has a container of that name.
                  type: array
                  maxItems: 16
                  items: &container
                    type: object
                    required: [name]
                    properties:
                      name: {type: string, minLength: 1, maxLength: 63}
                      restartPolicy: {description: Always makes an init container a sidecar., type: string, enum: [Always]}
                      position:
                        description: Whether an init container goes before the pod's own, as by default, or after them.
                        type: string
                        enum: [First, Last]
                      merge:
                        description: A container of this name in the pod is laid over this one, and does not replace it.
                        type: boolean
                      resources:
                        type: object
                        properties:
                          requests: &amounts
                            type: object
                            maxProperties: 16
                            additionalProperties:
                              x-kubernetes-preserve-unknown-fields: true
                              minimum: 0
                              pattern: '^\+?([0-9]+(\.[0-9]*)?|\.[0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][-+]?[0-9]+)?$'
                          limits: *amounts
                      unless:
                        description: This container is left out of a pod that any entry matches.
                        type: array
                        maxItems: 16
                        items: *condition
                initContainers:
                  description: Added unless the pod has a container of that name.
                  type: array
                  maxItems: 16
                  items: *container
                sizedBy:
                  description: Annotations of the pod that set the resources of every added container.
                  type: object
                  properties:
                    requests: &annotations
                      description: For each resource, the annotation's key. An empty annotation removes the amount.
                      type: object
                      maxProperties: 16
                      additionalProperties: {type: string, maxLength: 317}
                    limits: *annotations
                    dropsDefaults: {description: Setting any one drops all the declared resources., type: boolean}
                    inherited: {description: The namespace's annotations count where the pod has none., type: boolean}
