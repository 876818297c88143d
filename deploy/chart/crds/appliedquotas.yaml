apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: appliedquotas.allot.dev
spec:
  group: allot.dev
  scope: Namespaced
  names:
    kind: AppliedQuota
    listKind: AppliedQuotaList
    plural: appliedquotas
    singular: appliedquota
    shortNames: [aquota]
    categories: [allot]
  versions:
    - name: v1alpha1
      served: true
      storage: true
      additionalPrinterColumns:
        - {name: Mode, type: string, jsonPath: .status.mode}
        - {name: Available, type: string, jsonPath: .status.summary}
        - {name: Updated, type: date, jsonPath: .status.asOf}
      schema:
        openAPIV3Schema:
          description: What the ClusterQuota of the same name means for this namespace. allot writes it, and no verdict reads it.
          type: object
          required: [status]
          properties:
            apiVersion: {type: string}
            kind: {type: string}
            metadata: {type: object}
            status:
              description: The figures as of one moment.
              type: object
              properties:
                asOf:
                  description: When it was written. It is rewritten when this namespace writes, or the figures move much.
                  type: string
                  format: date-time
                mode: {description: 'enforce, warn or audit.', type: string}
                available:
                  description: What this namespace can add now, by key.
                  type: object
                  additionalProperties: &text {type: string}
                used: {description: What this namespace uses., type: object, additionalProperties: *text}
                usage:
                  description: This namespace's resource-hours and peaks in the present month, by key.
                  type: object
                  properties:
                    from: {type: string}
                    until: {type: string}
                    hours: {type: object, additionalProperties: *text}
                    peak: {type: object, additionalProperties: *text}
                    gaps:
                      type: array
                      items: {type: object, additionalProperties: *text}
                summary: {description: 'What is available, in one line.', type: string}
                termsHash: {description: Changes with any limit or floor on the way to the root., type: string}
                scopeSelector:
                  description: The scopes of the ClusterQuota.
                  type: object
                  x-kubernetes-preserve-unknown-fields: true
                pools:
                  description: The node pools of the ClusterQuota.
                  type: object
                  x-kubernetes-preserve-unknown-fields: true
                podSelector:
                  description: The podSelector of the ClusterQuota.
                  type: object
                  x-kubernetes-preserve-unknown-fields: true
                units:
                  description: The units of the ClusterQuota.
                  type: object
                  x-kubernetes-preserve-unknown-fields: true
                limits:
                  description: The defaults and bounds that the ClusterQuota gives each member.
                  type: array
                  items: {type: object, x-kubernetes-preserve-unknown-fields: true}
                nodes:
                  description: This namespace's own share first, and the ClusterQuota last.
                  type: array
                  items:
                    type: object
                    properties:
                      kind: *text
                      namespace: *text
                      name: *text
                      namespaceCount: {description: How many namespaces are members., type: integer}
                      hard: {description: With the raises in force., type: object, additionalProperties: *text}
                      floor: {description: What is kept for it., type: object, additionalProperties: *text}
                      used: {description: What its members use., type: object, additionalProperties: *text}
                      held:
                        description: What is used, and what is kept for the floors of its shares.
                        type: object
                        additionalProperties: *text
                      perNamespace: {description: The most for each member., type: object, additionalProperties: *text}
                      inFlight:
                        description: What writes hold that were allowed some seconds ago and are not stored yet.
                        type: object
                        additionalProperties: {type: string}
                      hours:
                        description: The budget in hours, with what is spent, committed and left in this period, and the day on which it runs out at the present rate.
                        type: object
                        properties:
                          asOf: {type: string}
                          period: {type: string}
                          periodEnds: {type: string}
                          withoutDeadline: {type: string}
                          hard: {type: object, additionalProperties: {type: string}}
                          spent: {type: object, additionalProperties: {type: string}}
                          committed: {type: object, additionalProperties: {type: string}}
                          left: {type: object, additionalProperties: {type: string}}
                          runsOut: {type: object, additionalProperties: {type: string}}
                      keptForGroups:
                        description: What is kept for the pods that groups still lack.
                        type: object
                        additionalProperties: {type: string}
                      reserve:
                        description: The amounts of the reserve, and how much of them is used.
                        type: object
                        properties:
                          amounts: {type: object, additionalProperties: {type: string}}
                          used: {type: object, additionalProperties: {type: string}}
                      perLabel:
                        description: Each cap by label, with the values that are nearest to their limit as largest.
                        type: array
                        items: {type: object, x-kubernetes-preserve-unknown-fields: true}
                      raises:
                        description: Those in force.
                        type: array
                        items:
                          type: object
                          properties:
                            by: {type: object, additionalProperties: *text}
                            until: {type: string, format: date-time}
                            reason: *text
                      largestHolders:
                        description: The shares and namespaces that hold most of its fullest key.
                        type: array
                        items:
                          type: object
                          properties:
                            kind: *text
                            name: *text
                            held: {type: object, additionalProperties: *text}
