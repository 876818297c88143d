# Seeds for the kinds that the conformance cases lack: a small cluster, and manifests to apply to it.
base:
  - {apiVersion: v1, kind: Namespace, metadata: {name: web, labels: {dept: ml, team: a, istio-injection: enabled}}}
  - apiVersion: allot.dev/v1alpha1
    kind: ClusterQuota
    metadata: {name: ml}
    spec:
      namespaceSelector: {matchLabels: {dept: ml}}
      hard: {pods: 9, requests.cpu: 4, requests.storage: 9Gi, gpu.pool.allot.dev/requests.cpu: 2, requests.x.io/gpu: 2}
      perNamespace: {pods: 50%}
      raises: [{by: {pods: 2}, until: "2028-01-01T00:00:00Z", reason: paper}]
      sharesFrom: leads
      pools: {gpu: {nodeSelector: {matchLabels: {gpu: h100}}, taints: [{key: gpu, value: h100, effect: NoSchedule}]}}
groups:
  shares:
    - {apiVersion: v1, kind: Namespace, metadata: {name: other, labels: {dept: ml, team: b}}}
    - apiVersion: allot.dev/v1alpha1
      kind: QuotaShare
      metadata: {name: a, namespace: leads}
      spec: {parent: {kind: ClusterQuota, name: ml}, namespaceSelector: {matchLabels: {team: a}}, floor: {cpu: 1},
             hard: {requests.cpu: 3}, perNamespace: {requests.cpu: 90%}, sharesFrom: web}
    - apiVersion: allot.dev/v1alpha1
      kind: QuotaShare
      metadata: {name: b, namespace: leads}
      spec: {parent: {kind: ClusterQuota, name: ml}, floor: {requests.cpu: 2, pods: 3},
             namespaceSelector: {matchExpressions: [{key: team, operator: NotIn, values: [a]}]}}
    - apiVersion: allot.dev/v1alpha1
      kind: QuotaShare
      metadata: {name: inner, namespace: web}
      spec: {parent: {kind: QuotaShare, namespace: leads, name: a}, namespaceSelector: {}, floor: {cpu: 500m},
             hard: {pods: 2}, raises: [{by: {pods: 1}, until: "2028-01-01T00:00:00Z"}]}
    - {apiVersion: v1, kind: Pod, metadata: {name: p, namespace: web}, spec: &pod {containers: [
         {name: app, image: app, resources: &size {requests: {cpu: 700m, memory: 1Gi}}}]}}
  pools:
    - {apiVersion: v1, kind: Node, metadata: {name: n, labels: {gpu: h100}}, status: {allocatable: {cpu: 8, pods: 9}},
       spec: {taints: [{key: gpu, value: h100, effect: NoSchedule}]}}
    - {apiVersion: v1, kind: Pod, metadata: {name: bound, namespace: web}, spec: {<<: *pod, nodeName: n}}
    - apiVersion: v1
      kind: Pod
      metadata: {name: free, namespace: web}
      spec:
        <<: *pod
        nodeSelector: {zone: z}
        tolerations: [{key: gpu, operator: Exists}]
        affinity: {nodeAffinity: {requiredDuringSchedulingIgnoredDuringExecution: {nodeSelectorTerms: [
          {matchExpressions: [{key: gpu, operator: In, values: [h100]}, {key: cores, operator: Gt, values: ["4"]}]},
          {matchFields: [{key: metadata.name, operator: In, values: [n]}]}]}}}
    - {apiVersion: apps/v1, kind: DaemonSet, metadata: {name: agent, namespace: web}, spec: &workload {
         selector: {matchLabels: {app: a}},
         template: &template {metadata: {labels: {app: a}, annotations: {proxy/cpu: 200m}}, spec: *pod}}}
  budgets:
    - apiVersion: allot.dev/v1alpha1
      kind: ClusterQuota
      metadata: {name: hub}
      spec:
        namespaceSelector: {}
        hard: {requests.cpu: 5, unit.allot.dev/credits: 20}
        reserve: {amounts: {requests.cpu: 20%}, users: [lead]}
        perLabel: [{pod: app, hard: {requests.cpu: 2}, overrides: {b: {requests.cpu: 60%}}},
                   {namespace: team, hard: {pods: 8}, unlabelled: Together}]
        units: {credits: [{key: requests.cpu, weight: 2}, {key: requests.memory, per: 4Gi, weight: 1}]}
        hours: {period: Week, hard: {requests.cpu: 100}, withoutDeadline: Meter}
        limits: [{type: Container, defaultRequest: {cpu: 100m}}]
    - {apiVersion: v1, kind: Pod, metadata: {<<: &marks {labels: {app: b, allot.dev/group: run},
         annotations: {allot.dev/group-size: "3"}}, name: first, namespace: web}, spec: *pod}
    - {apiVersion: batch/v1, kind: Job, metadata: {name: rest, namespace: web}, spec: {parallelism: 2,
         template: {metadata: *marks, spec: {<<: *pod, restartPolicy: Never, activeDeadlineSeconds: 3600}}}}
    - {apiVersion: apps/v1, kind: Deployment, metadata: {name: api, namespace: web}, spec: {<<: *workload, replicas: 3}}
  injectors:
    - apiVersion: allot.dev/v1alpha1
      kind: Injector
      metadata: {name: mesh}
      spec:
        when: [{namespaceLabels: {matchLabels: {istio-injection: enabled}}, podLabels: {}}]
        unless: [{hostNetwork: true}, {podAnnotations: {matchExpressions: [{key: skip, operator: Exists}]}}]
        containers: [{name: proxy, resources: *size, unless: [{namespaceAnnotations: {matchLabels: {a: b}}}]}]
        initContainers: [{name: init, restartPolicy: Always, resources: *size}]
        sizedBy: {requests: {cpu: proxy/cpu}, limits: {cpu: proxy/limit}, dropsDefaults: true, inherited: true}
    - {apiVersion: v1, kind: LimitRange, metadata: {name: sizes, namespace: web},
       spec: {limits: [{type: Container, default: {cpu: 1}, max: {cpu: 2}}]}}
    - {apiVersion: apps/v1, kind: Deployment, metadata: {name: shop, namespace: web}, spec: {<<: *workload, replicas: 2}}
  autoscalers:
    - {apiVersion: apps/v1, kind: Deployment, metadata: {name: shop, namespace: web},
       spec: {<<: *workload, replicas: 2, strategy: {rollingUpdate: {maxSurge: 50%, maxUnavailable: 0}}}}
    - {apiVersion: autoscaling/v2, kind: HorizontalPodAutoscaler, metadata: {name: shop, namespace: web},
       spec: {scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: shop}, minReplicas: 2, maxReplicas: 9}}
    - {apiVersion: keda.sh/v1alpha1, kind: ScaledObject, metadata: {name: shop, namespace: web},
       spec: {scaleTargetRef: {name: shop}, minReplicaCount: 1, maxReplicaCount: 20}}
    - {apiVersion: argoproj.io/v1alpha1, kind: Rollout, metadata: {name: canary, namespace: web},
       spec: {<<: *workload, replicas: 3, strategy: {canary: {steps: [{setWeight: 20}, {pause: {}}]}}}}
  custom:
    - apiVersion: allot.dev/v1alpha1
      kind: WorkloadKind
      metadata: {name: dbs.x.io}
      spec: {group: x.io, kind: Db, resource: dbs, rollout: OneAtATime, podNamePrefix: "{metadata.labels[x.io/a]}-",
             podSets: [{name: main, count: [{path: spec.count, default: 2}], resources: spec.size,
                        claims: [{path: spec.disks, size: size, storageClass: class}]}, {template: spec.helper}]}
    - {apiVersion: x.io/v1, kind: Db, metadata: {name: db, namespace: web, labels: {x.io/a: db}},
       spec: {count: 3, size: *size, disks: [{size: 2Gi, class: fast}], helper: *template}}
  devices:
    - {apiVersion: resource.k8s.io/v1, kind: DeviceClass, metadata: {name: gpu}, spec: {extendedResourceName: x.io/gpu}}
    - {apiVersion: resource.k8s.io/v1, kind: ResourceClaimTemplate, metadata: {name: t, namespace: web},
       spec: {spec: {devices: {requests: [{name: g, exactly: {deviceClassName: gpu, count: 2}}]}}}}
    - {apiVersion: scheduling.k8s.io/v1, kind: PriorityClass, metadata: {name: high}, value: 9, globalDefault: true}
    - {apiVersion: node.k8s.io/v1, kind: RuntimeClass, metadata: {name: vm}, handler: vm, overhead: {podFixed: {cpu: 1}}}
    - {apiVersion: batch/v1, kind: Job, metadata: {name: train, namespace: web}, spec: {parallelism: 2, template: {spec: {
         <<: *pod, restartPolicy: Never, runtimeClassName: vm, resourceClaims: [{name: g, resourceClaimTemplateName: t}]}}}}
  helm:
    - apiVersion: apps/v1
      kind: StatefulSet
      metadata:
        name: db
        namespace: web
        labels: {app.kubernetes.io/managed-by: Helm}
        annotations:
          meta.helm.sh/release-name: shop
          meta.helm.sh/release-namespace: web
          kubectl.kubernetes.io/last-applied-configuration: '{"spec":{"replicas":2}}'
        managedFields: [{manager: helm, operation: Apply, fieldsV1: {"f:spec": {"f:replicas": {}}}}]
      spec: {<<: *workload, replicas: 2, volumeClaimTemplates: [
        {metadata: {name: data}, spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 4Gi}}}}]}
    - apiVersion: batch/v1
      kind: Job
      metadata:
        name: migrate
        namespace: web
        annotations: {helm.sh/hook: "pre-install,pre-upgrade", helm.sh/hook-weight: "-1",
                      helm.sh/hook-delete-policy: hook-succeeded, allot.dev/ignore: no-quota}
      spec: {template: {spec: {<<: *pod, restartPolicy: Never}}}
  snapshot:
    - {apiVersion: allot.dev/v1alpha1, kind: Snapshot, metadata: {name: snapshot}, version: 1, minorVersion: 34,
       takenAt: "2027-01-01T00:00:00Z", currentNamespace: web, namespaces: [web], customKinds: {Db.x.io: dbs.x.io},
       resources: [pods, resourcequotas, limitranges, namespaces, clusterquotas.allot.dev], gaps: [A gap.],
       unavailable: {nodes: hidden}, listedOnlyIn: {pods: [web]}, refusedIn: {services: [web]}, sharedUsagePartial: true}
    - {apiVersion: v1, kind: ResourceQuota, metadata: {name: own, namespace: web}, spec: {hard: {pods: 3, secrets: 2}},
       status: {hard: {pods: "3", secrets: "2"}, used: {pods: "1", secrets: "1"}}}
    - apiVersion: allot.dev/v1alpha1
      kind: AppliedQuota
      metadata: {name: ml, namespace: web}
      status:
        asOf: "2027-01-01T00:00:00Z"
        used: {pods: "1"}
        pools: {gpu: {nodeSelector: {matchLabels: {gpu: h100}}}}
        nodes:
          - {kind: QuotaShare, namespace: leads, name: a, hard: {pods: "4"}, floor: {pods: "2"}, used: {pods: "1"},
             held: {pods: "1"}, perNamespace: {pods: "3"}}
          - {kind: ClusterQuota, name: ml, hard: {pods: "9"}, used: {pods: "5"}, held: {pods: "7"}}
    - {apiVersion: apps/v1, kind: Deployment, metadata: {name: shop, namespace: web}, spec: {<<: *workload, replicas: 4}}
reservations:
  - &reserved
    resource: pods
    namespace: web
    name: p
    uid: 00000000-0000-4000-8000-000000000001
    owner: 00000000-0000-4000-8000-000000000002
    oldVersion: "0"
    ageMs: 20
    pod: {requests: {cpu: "1"}, limits: {cpu: "2"}, priorityClass: high, active: true, bestEffort: false,
          deadline: false, crossNamespace: false, placement: {nodeSelector: {gpu: h100}, tolerations: [{operator: Exists}]}}
  - {<<: *reserved, type: binding, oldVersion: "7", pod: {requests: {cpu: "1"}, active: true, node: n, hashedNames: true,
     volumes: [{name: v, ephemeral: true, class: fast}, {driver: d, handle: h}]}}
  - {<<: *reserved, type: creates, pod: {requests: {cpu: "1"}, active: true}}
  - {<<: *reserved, resource: persistentvolumeclaims, pod: null, claim: {storage: 1Gi, class: c, attributesClasses: [a]}}
  - {<<: *reserved, resource: services, pod: null, service: {loadBalancer: true, nodePorts: 2}}
  - {<<: *reserved, resource: resourceclaims.resource.k8s.io, pod: null, devices: {gpu: "2"}, forExtendedResource: true}
  - {resource: pods, namespace: web, type: unknown, oldVersion: "0", ageMs: 5}
poll:
  version: 1
  from: 127.0.0.1:8443_a
  session: s
  acknowledged: 3
  leaving: true
  refusals: [{namespace: web, workload: Deployment/shop, uid: 00000000-0000-4000-8000-000000000001, quota: ml, key: pods,
              resource: clusterquotas.allot.dev, mode: warn, count: 2, last: "2027-01-01T00:00:00Z", message: full}]
kubeconfig:
  current-context: x
  clusters: [{name: c, cluster: {server: "https://10.0.0.1:6443/a/", proxy-url: "socks5://a:b%40@[::1]:1080",
              certificate-authority-data: YWxsb3Q=, tls-server-name: h, insecure-skip-tls-verify: false,
              extensions: [{name: client.authentication.k8s.io/exec, extension: {a: 1}}]}}]
  users: [{name: u, user: {as: a, as-groups: [g], as-user-extra: {k/x: [v]}, username: a, password: b, tokenFile: t,
           client-certificate: c, client-key: k, auth-provider: {name: oidc, config: {id-token: t}},
           exec: {apiVersion: client.authentication.k8s.io/v1, command: ./a, args: [b], env: [{name: A, value: b}]}}}]
