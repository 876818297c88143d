# One team with two namespaces and one budget.
apiVersion: v1
kind: Namespace
metadata:
  name: web
  labels: {team: shop}
---
apiVersion: v1
kind: Namespace
metadata:
  name: batch
  labels: {team: shop}
---
apiVersion: allot.dev/v1alpha1
kind: ClusterQuota
metadata:
  name: shop
spec:
  namespaceSelector:
    matchLabels: {team: shop}
  hard:
    pods: 20
    requests.cpu: 6
    requests.memory: 12Gi
---
# A namespace's own quota applies as well.
apiVersion: v1
kind: ResourceQuota
metadata:
  name: compute
  namespace: web
spec:
  hard:
    requests.cpu: 4
    requests.storage: 100Gi
---
apiVersion: v1
kind: LimitRange
metadata:
  name: sizes
  namespace: web
spec:
  limits:
    - type: Container
      min: {cpu: 10m}
      max: {memory: 4Gi}
      default: {memory: 512Mi}
      defaultRequest: {cpu: 100m, memory: 128Mi}
