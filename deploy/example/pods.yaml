# What the team already runs: 4 of its 6 CPUs.
apiVersion: v1
kind: Pod
metadata:
  name: storefront
  namespace: web
spec:
  containers:
    - name: app
      image: example.com/storefront:1
      resources:
        requests: {cpu: 1, memory: 1Gi}
        limits: {memory: 1Gi}
---
apiVersion: v1
kind: Pod
metadata:
  name: report
  namespace: batch
spec:
  containers:
    - name: app
      image: example.com/report:1
      resources:
        requests: {cpu: 3, memory: 4Gi}
        limits: {memory: 4Gi}
