#pragma once

#include <array>
#include <string_view>

namespace allot {

// One object of Kubernetes' schema. `read` has the fields that allot reads, each followed by `:Shape` if its value, or
// each item of that, has a shape here, or by `=A,B` if it takes only those values. A kind's own shape is named
// kind.group.
struct Shape {
  std::string_view name;
  std::string_view read;
  std::string_view unread;
};

inline constexpr auto shapes = std::to_array<Shape>({
    {"Pod", "spec:PodSpec"},
    {"Service", "spec:ServiceSpec"},
    {"PersistentVolumeClaim", "spec:ClaimSpec"},
    {"ResourceQuota", "spec:QuotaSpec"},
    {"LimitRange", "spec:RangeSpec"},
    {"Namespace", "", "spec"},
    {"ReplicationController", "spec:SetSpec"},
    {"ReplicaSet.apps", "spec:SetSpec"},
    {"Deployment.apps", "spec:DeploymentSpec"},
    {"StatefulSet.apps", "spec:StatefulSetSpec"},
    {"DaemonSet.apps", "spec:DaemonSetSpec"},
    {"Job.batch", "spec:JobSpec"},
    {"CronJob.batch", "spec:CronJobSpec"},
    {"HorizontalPodAutoscaler.autoscaling", "spec:AutoscalerSpec"},
    {"PriorityClass.scheduling.k8s.io", "value globalDefault", "description preemptionPolicy"},
    {"RuntimeClass.node.k8s.io", "overhead:Overhead", "handler scheduling"},
    {"ResourceClaim.resource.k8s.io", "spec:DeviceSpec"},
    {"ResourceClaimTemplate.resource.k8s.io", "spec:DeviceTemplate"},
    {"ClusterQuota.allot.dev", "spec:ClusterQuotaSpec"},
    {"QuotaShare.allot.dev", "spec:ShareSpec"},
    {"Injector.allot.dev", "spec:InjectorSpec"},
    {"WorkloadKind.allot.dev", "spec:KindSpec"},
    {"Rollout.argoproj.io", "spec:RolloutSpec"},
    {"ScaledObject.keda.sh", "spec:ScaledSpec"},
    {"PriorityLevelConfiguration.flowcontrol.apiserver.k8s.io", "spec:LevelSpec"},

    {"Metadata", "name generateName namespace labels annotations ownerReferences",
     "uid resourceVersion generation creationTimestamp deletionTimestamp deletionGracePeriodSeconds finalizers "
     "managedFields selfLink"},
    {"Template", "metadata:Metadata spec:PodSpec"},
    {"PodSpec",
     "containers:Container initContainers:Container resources:Resources overhead volumes:Volume nodeName nodeSelector "
     "affinity:Affinity tolerations:Toleration priorityClassName runtimeClassName activeDeadlineSeconds hostNetwork "
     "resourceClaims:PodClaim",
     "ephemeralContainers restartPolicy terminationGracePeriodSeconds dnsPolicy serviceAccountName serviceAccount "
     "automountServiceAccountToken hostPID hostIPC shareProcessNamespace securityContext imagePullSecrets hostname "
     "subdomain "
     "schedulerName hostAliases priority dnsConfig readinessGates enableServiceLinks preemptionPolicy "
     "topologySpreadConstraints "
     "setHostnameAsFQDN os hostUsers schedulingGates hostnameOverride workloadRef schedulingGroup evictionResponders"},
    {"Container", "name resources:Resources restartPolicy",
     "image command args workingDir ports envFrom env resizePolicy restartPolicyRules volumeMounts volumeDevices "
     "livenessProbe "
     "readinessProbe startupProbe lifecycle terminationMessagePath terminationMessagePolicy imagePullPolicy "
     "securityContext stdin stdinOnce tty"},
    {"Resources", "requests limits", "claims"},
    {"PodClaim", "resourceClaimTemplateName", "name resourceClaimName source"},
    {"Overhead", "podFixed"},
    {"Volume",
     "name persistentVolumeClaim:ClaimName ephemeral:Ephemeral awsElasticBlockStore gcePersistentDisk azureDisk cinder",
     "hostPath emptyDir gitRepo secret nfs iscsi glusterfs rbd flexVolume cephfs flocker downwardAPI fc azureFile "
     "configMap "
     "vsphereVolume quobyte photonPersistentDisk projected portworxVolume scaleIO storageos csi image"},
    {"ClaimName", "claimName", "readOnly"},
    {"Ephemeral", "volumeClaimTemplate:ClaimTemplate"},
    {"ClaimTemplate", "metadata:Metadata spec:ClaimSpec", "apiVersion kind status"},
    {"ClaimSpec", "resources:Resources storageClassName volumeName volumeAttributesClassName",
     "accessModes selector volumeMode dataSource dataSourceRef"},
    {"Affinity", "nodeAffinity:NodeAffinity podAffinity:PodAffinity podAntiAffinity:PodAffinity"},
    {"PodAffinity",
     "requiredDuringSchedulingIgnoredDuringExecution:PodTerm "
     "preferredDuringSchedulingIgnoredDuringExecution:WeightedTerm"},
    {"WeightedTerm", "podAffinityTerm:PodTerm", "weight"},
    {"PodTerm", "namespaces namespaceSelector", "labelSelector topologyKey matchLabelKeys mismatchLabelKeys"},
    {"NodeAffinity", "requiredDuringSchedulingIgnoredDuringExecution:NodeSelector",
     "preferredDuringSchedulingIgnoredDuringExecution"},
    {"NodeSelector", "nodeSelectorTerms:NodeTerm"},
    {"NodeTerm", "matchExpressions:Requirement matchFields:Requirement"},
    {"Toleration", "key operator value effect", "tolerationSeconds"},
    {"Selector", "matchLabels matchExpressions:Requirement"},
    {"Requirement", "key operator values"},

    {"SetSpec", "replicas selector template:Template", "minReadySeconds"},
    {"DeploymentSpec", "replicas selector:Selector template:Template strategy:Strategy paused",
     "minReadySeconds revisionHistoryLimit progressDeadlineSeconds"},
    {"StatefulSetSpec",
     "replicas selector:Selector template:Template volumeClaimTemplates:ClaimTemplate updateStrategy:Strategy ordinals",
     "serviceName podManagementPolicy revisionHistoryLimit minReadySeconds persistentVolumeClaimRetentionPolicy"},
    {"DaemonSetSpec", "selector:Selector template:Template updateStrategy:Strategy",
     "minReadySeconds revisionHistoryLimit"},
    {"Strategy", "type rollingUpdate:Rolling"},
    {"Rolling", "maxSurge maxUnavailable partition"},
    {"JobSpec", "parallelism completions template:Template suspend managedBy ttlSecondsAfterFinished",
     "activeDeadlineSeconds podFailurePolicy successPolicy backoffLimit backoffLimitPerIndex maxFailedIndexes selector "
     "manualSelector "
     "completionMode podReplacementPolicy scheduling"},
    {"JobTemplate", "metadata:Metadata spec:JobSpec"},
    {"CronJobSpec", "jobTemplate:JobTemplate suspend successfulJobsHistoryLimit",
     "schedule timeZone startingDeadlineSeconds concurrencyPolicy failedJobsHistoryLimit"},
    {"RolloutSpec", "replicas selector:Selector template:Template workloadRef strategy paused",
     "minReadySeconds revisionHistoryLimit progressDeadlineSeconds progressDeadlineAbort restartAt analysis "
     "rollbackWindow"},
    {"AutoscalerSpec", "scaleTargetRef:Target minReplicas maxReplicas",
     "metrics behavior targetCPUUtilizationPercentage"},
    {"ScaledSpec", "scaleTargetRef:Target minReplicaCount maxReplicaCount",
     "pollingInterval cooldownPeriod initialCooldownPeriod idleReplicaCount advanced triggers fallback"},
    {"Target", "kind name", "apiVersion envSourceContainerName"},

    {"ServiceSpec", "type=ClusterIP,NodePort,LoadBalancer,ExternalName ports:ServicePort allocateLoadBalancerNodePorts",
     "selector clusterIP clusterIPs externalIPs sessionAffinity loadBalancerIP loadBalancerSourceRanges externalName "
     "externalTrafficPolicy "
     "healthCheckNodePort publishNotReadyAddresses sessionAffinityConfig ipFamilies ipFamilyPolicy loadBalancerClass "
     "internalTrafficPolicy trafficDistribution"},
    {"ServicePort", "nodePort", "name protocol appProtocol port targetPort"},
    {"DeviceTemplate", "spec:DeviceSpec", "metadata"},
    {"DeviceSpec", "devices:Devices"},
    {"Devices", "requests:DeviceRequest", "constraints config"},
    {"DeviceRequest", "exactly:DeviceRequest firstAvailable:DeviceRequest deviceClassName allocationMode count",
     "name selectors adminAccess tolerations capacity"},

    {"QuotaSpec", "hard scopes scopeSelector:ScopeSelector"},
    {"ScopeSelector", "matchExpressions:Scope"},
    {"Scope", "scopeName operator values"},
    {"RangeSpec", "limits:RangeItem"},
    {"RangeItem", "type min max default defaultRequest maxLimitRequestRatio"},
    {"ClusterQuotaSpec",
     "namespaceSelector:Selector hard scopes scopeSelector:ScopeSelector perNamespace raises:Raise sharesFrom pools "
     "mode reserve:Reserve podSelector:Selector perLabel:LabelCap units limits:RangeItem hours:Hours"},
    {"ShareSpec",
     "parent:Parent namespaceSelector:Selector hard floor perNamespace raises:Raise sharesFrom reserve:Reserve "
     "perLabel:LabelCap hours:Hours"},
    {"Reserve", "amounts users"},
    {"LabelCap", "pod namespace hard overrides unlabelled"},
    {"Hours", "period hard withoutDeadline"},
    {"Parent", "kind namespace name"},
    {"Raise", "by until reason"},
    {"InjectorSpec", "when:Condition unless:Condition containers:Addition initContainers:Addition sizedBy:Sizing"},
    {"Condition",
     "namespaceLabels:Selector namespaceAnnotations:Selector podLabels:Selector podAnnotations:Selector hostNetwork "
     "nodesBefore"},
    {"Addition", "name restartPolicy resources:Resources unless:Condition position merge"},
    {"Sizing", "requests limits dropsDefaults inherited"},
    {"KindSpec", "group kind resource rollout podNamePrefix podSets:PodSet script fields reads:KindRead"},
    {"KindRead", "group kind resource scope fields"},
    {"PodSet", "name count:Factor template resources claims:ClaimPaths"},
    {"Factor", "path default"},
    {"ClaimPaths", "path size storageClass"},

    {"LevelSpec", "type limited:Limited exempt:Limited"},
    {"Limited",
     "nominalConcurrencyShares assuredConcurrencyShares lendablePercent borrowingLimitPercent limitResponse:Response"},
    {"Response", "type queuing:Queuing"},
    {"Queuing", "queues handSize queueLengthLimit"},
});

}  // namespace allot
