# A department's budget of 20 CPUs, as a tree. Two are reserved for rollouts, and six are kept for the vision team.
apiVersion: allot.dev/v1alpha1
kind: ClusterQuota
metadata:
  name: ml
spec:
  namespaceSelector:
    matchLabels: {dept: ml}
  hard: {requests.cpu: 20}
  reserve:
    amounts: {requests.cpu: 10%}
  sharesFrom: ml-admin
---
apiVersion: allot.dev/v1alpha1
kind: QuotaShare
metadata:
  name: vision
  namespace: ml-admin
spec:
  parent: {kind: ClusterQuota, name: ml}
  namespaceSelector:
    matchLabels: {team: vision}
  floor: {requests.cpu: 6}
---
# A hub labels each notebook with its user. Each user may have 4 CPUs, and Alice 12.
apiVersion: allot.dev/v1alpha1
kind: QuotaShare
metadata:
  name: notebooks
  namespace: ml-admin
spec:
  parent: {kind: ClusterQuota, name: ml}
  namespaceSelector:
    matchLabels: {team: notebooks}
  perLabel:
    - pod: user
      hard: {requests.cpu: 4}
      overrides:
        alice: {requests.cpu: 12}
---
apiVersion: v1
kind: Namespace
metadata:
  name: ml-admin
---
apiVersion: v1
kind: Namespace
metadata:
  name: vision
  labels: {dept: ml, team: vision}
---
apiVersion: v1
kind: Namespace
metadata:
  name: notebooks
  labels: {dept: ml, team: notebooks}
---
apiVersion: v1
kind: Pod
metadata:
  name: trainer
  namespace: vision
spec:
  containers:
    - name: app
      image: example.com/trainer:1
      resources:
        requests: {cpu: 2}
---
apiVersion: v1
kind: Pod
metadata:
  name: jupyter-alice
  namespace: notebooks
  labels: {user: alice}
spec:
  containers:
    - name: app
      image: example.com/jupyter:1
      resources:
        requests: {cpu: 6}
---
apiVersion: v1
kind: Pod
metadata:
  name: jupyter-bob
  namespace: notebooks
  labels: {user: bob}
spec:
  containers:
    - name: app
      image: example.com/jupyter:1
      resources:
        requests: {cpu: 3}
