apiVersion: v2
name: allot
description: Admission webhook for exact quotas across namespaces, LimitRanges, volume limits and workload forecasts
type: application
version: 0.3.0
appVersion: 0.3.0
# matchConditions, which keep harmless writes away from a webhook that fails closed, are stable from 1.30.
kubeVersion: ">=1.30.0-0"
keywords: [quota, admission, multi-tenancy]
annotations:
  licenses: Apache-2.0
