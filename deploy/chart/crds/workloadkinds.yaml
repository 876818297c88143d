apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: workloadkinds.allot.dev
spec:
  group: allot.dev
  scope: Cluster
  names:
    kind: WorkloadKind
    listKind: WorkloadKindList
    plural: workloadkinds
    singular: workloadkind
    categories: [allot]
  versions:
    - name: v1alpha1
      served: true
      storage: true
      additionalPrinterColumns:
        - {name: Group, type: string, jsonPath: .spec.group}
        - {name: Kind, type: string, jsonPath: .spec.kind}
        - {name: Age, type: date, jsonPath: .metadata.creationTimestamp}
      schema:
        openAPIV3Schema:
          description: Describes a custom kind that makes pods, so that allot can forecast it. It changes nothing that a quota charges.
          type: object
          required: [spec]
          properties:
            apiVersion: {type: string}
            kind: {type: string}
            metadata: {type: object}
            spec:
              description: The kind, and a script or the paths that find the pods of its objects. A path is written like spec.template.
              type: object
              required: [group, kind, resource]
              x-kubernetes-validations:
                - rule: has(self.script) != has(self.podSets)
                  message: set script or podSets, and not both
              properties:
                group: {description: 'Its API group, such as postgresql.cnpg.io.', type: string, minLength: 3, maxLength: 253}
                kind: {type: string, minLength: 1, maxLength: 63}
                resource: {description: Its plural., type: string, maxLength: 63, pattern: '^[a-z][-a-z0-9]*$'}
                rollout:
                  description: OneAtATime replaces each pod in turn, with no surge. With None, no rollout is forecast.
                  type: string
                  enum: [None, OneAtATime]
                script:
                  description: Lua 5.4 that reads the global `object` and returns a list of sets of pods.
                  type: string
                  minLength: 1
                  maxLength: 32768
                fields: &fields
                  description: The paths that the script reads. It sees no others, and a snapshot keeps no others.
                  type: array
                  maxItems: 64
                  items: {type: string, minLength: 1, maxLength: 512}
                reads:
                  description: Other custom kinds whose objects the script may read.
                  type: array
                  maxItems: 8
                  items:
                    type: object
                    required: [group, kind, resource]
                    properties:
                      group: {type: string, minLength: 3, maxLength: 253}
                      kind: {type: string, minLength: 1, maxLength: 63}
                      resource: {description: Its plural., type: string, maxLength: 63, pattern: '^[a-z][-a-z0-9]*$'}
                      scope: {description: By default Namespaced., type: string, enum: [Namespaced, Cluster]}
                      fields: *fields
                podNamePrefix:
                  description: >-
                    How the names of its pods start, if ownerReferences do not lead from them to it. {PATH} stands for
                    the text at that path, and a number must follow the prefix.
                  type: string
                  maxLength: 512
                podSets:
                  description: One entry for each sort of pod.
                  type: array
                  minItems: 1
                  maxItems: 8
                  items:
                    type: object
                    x-kubernetes-validations:
                      - rule: has(self.template) != has(self.resources)
                        message: set template or resources, and not both
                    properties:
                      name: {description: For messages., type: string, maxLength: 63}
                      count:
                        description: The number of pods is the product of these. With none it is 1.
                        type: array
                        maxItems: 4
                        items:
                          type: object
                          required: [path]
                          properties:
                            path: &path {type: string, minLength: 1, maxLength: 512}
                            default: {description: If the path is absent. By default 1., type: integer, minimum: 0}
                      template: {<<: *path, description: The path of a pod template.}
                      resources: {<<: *path, description: The path of one container's requests and limits.}
                      claims:
                        description: The claims of each pod. One that states no size is left out.
                        type: array
                        maxItems: 8
                        items:
                          type: object
                          required: [path]
                          properties:
                            path: {<<: *path, description: 'The path of one claim, or of a list of them.'}
                            size: {<<: *path, description: Within a claim. By default spec.resources.requests.storage.}
                            storageClass: {<<: *path, description: Within a claim. By default spec.storageClassName.}
