apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: usagerecords.allot.dev
spec:
  group: allot.dev
  scope: Cluster
  names:
    kind: UsageRecord
    listKind: UsageRecordList
    plural: usagerecords
    singular: usagerecord
  versions:
    - name: v1alpha1
      served: true
      storage: true
      additionalPrinterColumns:
        - {name: Quota, type: string, jsonPath: .spec.quota}
        - {name: Month, type: string, jsonPath: .spec.month}
        - {name: Counted until, type: string, jsonPath: .spec.until}
      schema:
        openAPIV3Schema:
          description: What one ClusterQuota used in one month. allot writes it, and `allot usage` reports it. It cannot be counted again, so back it up.
          type: object
          required: [spec]
          properties:
            apiVersion: {type: string}
            kind: {type: string}
            metadata: {type: object}
            spec:
              description: The figures. Amounts are plain numbers, in cores, bytes or objects.
              type: object
              x-kubernetes-map-type: atomic
              # A later version's fields must survive this definition.
              x-kubernetes-preserve-unknown-fields: true
              required: [version, quota, month]
              properties:
                version: {description: The version of the format. allot never replaces a record whose version it does not know., type: integer}
                quota: {description: The name of the ClusterQuota., type: string}
                month: {description: 'Such as 2026-12, in UTC.', type: string}
                from: {description: When counting began in this month., type: string}
                until: {description: How far it has come., type: string}
                gaps:
                  description: The times in which no replica ran, each with `from` and `until`.
                  type: array
                  items: &open {type: object, x-kubernetes-preserve-unknown-fields: true}
                rows:
                  description: One for each key of each level and of each member, with its resource-seconds and its peaks. A level has them for each day, and a member for the month.
                  type: array
                  items: *open
                promises:
                  description: For each budget in hours, the most that pods could spend after this record was written.
                  type: array
                  items: *open
                surcharges:
                  description: The resource-seconds that a budget is charged for a gap.
                  type: array
                  items: *open
                parts: {description: The further UsageRecords that hold the rows of a large month., type: array, items: {type: string}}
                partOf: {description: The UsageRecord of which this is a part., type: string}
