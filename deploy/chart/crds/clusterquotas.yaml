apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: clusterquotas.allot.dev
spec:
  group: allot.dev
  scope: Cluster
  names:
    kind: ClusterQuota
    listKind: ClusterQuotaList
    plural: clusterquotas
    singular: clusterquota
    shortNames: [cquota]
    categories: [allot]
  versions:
    - name: v1alpha1
      served: true
      storage: true
      subresources:
        status: {}
      additionalPrinterColumns:
        - {name: Namespaces, type: integer, jsonPath: .status.namespaceCount}
        - {name: Enforced, type: string, jsonPath: '.status.conditions[?(@.type=="Enforced")].status'}
        - {name: Used, type: string, jsonPath: .status.summary}
        - {name: Age, type: date, jsonPath: .metadata.creationTimestamp}
        - {name: Mode, type: string, jsonPath: .status.mode}
        - {name: Exempt, type: string, jsonPath: .status.exempt}
        - {name: Reason, type: string, priority: 1, jsonPath: '.status.conditions[?(@.type=="Enforced")].reason'}
      schema:
        openAPIV3Schema:
          description: One budget that all the namespaces matching a selector share.
          type: object
          required: [spec]
          properties:
            apiVersion: {type: string}
            kind: {type: string}
            metadata: {type: object}
            spec:
              description: Which namespaces share the budget, and its size.
              type: object
              required: [namespaceSelector]
              properties:
                namespaceSelector:
                  description: Selects the member namespaces by label. {} selects all.
                  type: object
                  x-kubernetes-map-type: atomic
                  properties: &selector
                    matchLabels:
                      description: Labels that a namespace must have.
                      type: object
                      maxProperties: 64
                      additionalProperties: &label-value
                        type: string
                        maxLength: 63
                        pattern: '^([A-Za-z0-9]([-A-Za-z0-9_.]*[A-Za-z0-9])?)?$'
                    matchExpressions:
                      description: Requirements that a namespace's labels must all meet.
                      type: array
                      maxItems: 64
                      items:
                        type: object
                        required: [key, operator]
                        properties:
                          key: {type: string, minLength: 1, maxLength: 317}
                          operator: &operator
                            type: string
                            enum: [In, NotIn, Exists, DoesNotExist]
                          values: {type: array, maxItems: 10000, items: *label-value}
                        x-kubernetes-validations:
                          - &values-fit-operator
                            rule: "(self.operator in ['In', 'NotIn']) == (has(self.values) && size(self.values) > 0)"
                            message: In and NotIn need values; Exists and DoesNotExist take none
                hard:
                  description: The most that the members may use together, with the keys and amounts of a ResourceQuota.
                  type: object
                  maxProperties: 1024
                  # An amount has no type, because int-or-string would refuse an unquoted 1.5.
                  additionalProperties: &amount
                    x-kubernetes-preserve-unknown-fields: true
                    minimum: 0
                    pattern: '^\+?([0-9]+(\.[0-9]*)?|\.[0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][-+]?[0-9]+)?$'
                perNamespace:
                  description: The most that each member namespace may use. An amount, or a part of hard such as 50%.
                  type: object
                  maxProperties: 1024
                  additionalProperties: &portion
                    x-kubernetes-preserve-unknown-fields: true
                    minimum: 0
                    pattern: '^\+?([0-9]+(\.[0-9]*)?|\.[0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][-+]?[0-9]+|%)?$'
                raises:
                  description: Each adds to hard until its time. When it ends nothing is evicted.
                  type: array
                  maxItems: 32
                  items:
                    type: object
                    required: [by, until]
                    properties:
                      by:
                        description: What to add, for keys that hard has.
                        type: object
                        minProperties: 1
                        maxProperties: 1024
                        additionalProperties: *amount
                      until: {description: 'When it ends, such as "2027-01-08T17:00:00Z".', type: string, format: date-time}
                      reason: {description: A note for people., type: string, maxLength: 256}
                reserve:
                  description: A part of hard that only pods which replace others, and the named users, may take.
                  type: object
                  properties:
                    amounts:
                      description: For keys that hard has, an amount or a part of hard such as 10%.
                      type: object
                      maxProperties: 1024
                      additionalProperties: *portion
                    users:
                      description: Users whose writes may take the reserve too.
                      type: array
                      maxItems: 16
                      items: {type: string, minLength: 1, maxLength: 512}
                perLabel:
                  description: Each caps every value of one label, of pods or of the member namespaces.
                  type: array
                  maxItems: 4
                  items:
                    type: object
                    required: [hard]
                    x-kubernetes-validations:
                      - rule: "has(self.pod) != has(self.__namespace__)"
                        message: needs one of pod and namespace, with the name of a label
                    properties:
                      pod: {description: A label of pods., type: string, minLength: 1, maxLength: 317}
                      namespace: {description: A label of namespaces., type: string, minLength: 1, maxLength: 317}
                      hard:
                        description: The most for each value. An amount, or a part of this level's hard such as 10%.
                        type: object
                        minProperties: 1
                        maxProperties: 16
                        additionalProperties: *portion
                      overrides:
                        description: By value, the amounts that replace those of hard.
                        type: object
                        maxProperties: 256
                        additionalProperties: {type: object, maxProperties: 16, additionalProperties: *portion}
                      unlabelled:
                        description: What lacks the label is refused, or with Together counts as one more value.
                        type: string
                        enum: [Refuse, Together]
                hours:
                  description: A budget of resource-hours for each period, for keys of pods.
                  type: object
                  required: [hard]
                  properties:
                    period: {description: In UTC. By default Month., type: string, enum: [Month, Week, Day]}
                    hard:
                      description: The most resource-hours in one period.
                      type: object
                      minProperties: 1
                      maxProperties: 16
                      additionalProperties: *amount
                    withoutDeadline:
                      description: A pod with no activeDeadlineSeconds is refused, or with Meter admitted while hours are left.
                      type: string
                      enum: [Refuse, Meter]
                podSelector:
                  description: Only pods with these labels are charged. The quota then takes only keys of pods.
                  type: object
                  x-kubernetes-map-type: atomic
                  properties: *selector
                units:
                  description: Weighted sums of keys, by name. Each is then the key unit.allot.dev/NAME.
                  type: object
                  maxProperties: 8
                  x-kubernetes-validations:
                    - rule: "self.all(name, name.matches('^[a-z0-9-]{1,63}$'))"
                      message: a unit's name has only a-z, 0-9 and -
                  additionalProperties:
                    type: array
                    minItems: 1
                    maxItems: 32
                    items:
                      description: Adds weight times the usage of key, divided by per.
                      type: object
                      required: [key, weight]
                      properties:
                        key: {type: string, minLength: 1, maxLength: 512}
                        weight: *amount
                        per: *amount
                limits:
                  description: As the spec.limits of a LimitRange, which allot keeps in every member.
                  type: array
                  maxItems: 8
                  items:
                    type: object
                    required: [type]
                    properties:
                      type: {type: string, enum: [Container, Pod, PersistentVolumeClaim]}
                      min: &amounts {type: object, maxProperties: 32, additionalProperties: *amount}
                      max: *amounts
                      default: *amounts
                      defaultRequest: *amounts
                      maxLimitRequestRatio: *amounts
                sharesFrom:
                  description: QuotaShares in this namespace may divide it. Whoever may update them there is its lead.
                  type: string
                  maxLength: 63
                  pattern: '^[a-z0-9]([-a-z0-9]*[a-z0-9])?$'
                pools:
                  description: Sets of nodes, by name. The key POOL.pool.allot.dev/KEY limits any pod key on one of them.
                  type: object
                  maxProperties: 32
                  x-kubernetes-validations:
                    - rule: "self.all(name, name.matches('^[a-z0-9-]{1,63}$'))"
                      message: a pool's name has only a-z, 0-9 and -
                  additionalProperties:
                    type: object
                    required: [nodeSelector]
                    properties:
                      nodeSelector:
                        description: Selects the pool's nodes by label.
                        type: object
                        x-kubernetes-map-type: atomic
                        properties: *selector
                      taints:
                        description: What every node of the pool carries. A pod that does not tolerate one avoids the pool.
                        type: array
                        maxItems: 16
                        items:
                          type: object
                          required: [key, effect]
                          properties:
                            key: {type: string, minLength: 1, maxLength: 317}
                            value: *label-value
                            effect: {type: string, enum: [NoSchedule, NoExecute, PreferNoSchedule]}
                mode:
                  description: warn or audit softens this quota and its shares. It never hardens a namespace's mode.
                  type: string
                  enum: [enforce, warn, audit]
                scopes:
                  description: Only objects that match every one of these scopes are charged.
                  type: array
                  maxItems: 16
                  items: &scope
                    type: string
                    enum: [Terminating, NotTerminating, BestEffort, NotBestEffort, PriorityClass,
                           CrossNamespacePodAffinity, VolumeAttributesClass]
                  x-kubernetes-validations:
                    - rule: "!('Terminating' in self && 'NotTerminating' in self)"
                      message: Terminating and NotTerminating conflict
                    - rule: "!('BestEffort' in self && 'NotBestEffort' in self)"
                      message: BestEffort and NotBestEffort conflict
                scopeSelector:
                  description: Like scopes, with operators and values.
                  type: object
                  x-kubernetes-map-type: atomic
                  properties:
                    matchExpressions:
                      description: Only objects that meet every one of these requirements are charged.
                      type: array
                      maxItems: 16
                      items:
                        type: object
                        required: [scopeName, operator]
                        properties:
                          scopeName: *scope
                          operator: *operator
                          values: {type: array, maxItems: 1024, items: {type: string, maxLength: 253}}
                        x-kubernetes-validations:
                          - *values-fit-operator
                          - rule: "self.scopeName in ['PriorityClass', 'VolumeAttributesClass'] || self.operator == 'Exists'"
                            message: only PriorityClass and VolumeAttributesClass take an operator other than Exists
                      x-kubernetes-validations:
                        - rule: "!['Terminating', 'NotTerminating'].all(name, self.exists(e, e.scopeName == name))"
                          message: Terminating and NotTerminating conflict
                        - rule: "!['BestEffort', 'NotBestEffort'].all(name, self.exists(e, e.scopeName == name))"
                          message: BestEffort and NotBestEffort conflict
            status:
              description: Usage as allot last reported it. Verdicts never depend on it.
              type: object
              properties:
                observedGeneration:
                  description: The generation of the spec that this status describes.
                  type: integer
                  format: int64
                hard:
                  description: The limits in force.
                  type: object
                  additionalProperties: {type: string}
                used:
                  description: What all the members use together.
                  type: object
                  additionalProperties: {type: string}
                summary:
                  description: Used and hard in one line.
                  type: string
                namespaceCount:
                  description: How many namespaces are members.
                  type: integer
                namespaces:
                  description: The members that use most, largest first.
                  type: array
                  maxItems: 50
                  items:
                    type: object
                    required: [name]
                    properties:
                      name: {type: string}
                      used: {type: object, additionalProperties: {type: string}}
                floor:
                  description: What is kept for it, as far as its parent can fund that.
                  type: object
                  additionalProperties: {type: string}
                held:
                  description: What is used, and what is kept for groups and for the floors of its shares.
                  type: object
                  additionalProperties: {type: string}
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
                available:
                  description: What its members can add now, under every limit on the way to the root.
                  type: object
                  additionalProperties: {type: string}
                mode:
                  description: The mode of its members, or mixed.
                  type: string
                exempt:
                  description: Members whose writes the webhook does not review.
                  type: string
                wouldRefuse:
                  description: In warn and audit mode, the writes that enforce mode would have refused.
                  type: array
                  maxItems: 100
                  items:
                    type: object
                    properties:
                      namespace: {type: string}
                      workload: {type: string}
                      key: {type: string}
                      count: {type: integer, format: int64}
                      lastTime: {type: string, format: date-time}
                writer:
                  description: The namespace of the allot that keeps this status up. Its Lease shows whether that still runs.
                  type: object
                  properties:
                    namespace: {type: string}
                    namespaceUID: {type: string}
                conditions:
                  description: Enforced is True only while writes past a limit are refused. Its reason and message say why not.
                  type: array
                  x-kubernetes-list-type: map
                  x-kubernetes-list-map-keys: [type]
                  items:
                    type: object
                    required: [type, status]
                    properties:
                      type: {type: string}
                      status: {type: string, enum: ["True", "False", Unknown]}
                      reason: {type: string}
                      message: {type: string}
                      lastTransitionTime: {type: string, format: date-time}
                      observedGeneration: {type: integer, format: int64}
