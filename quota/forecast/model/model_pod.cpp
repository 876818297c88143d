#include "quota/forecast/model/model_pod.h"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "admission/base/text.h"
#include "admission/kinds/cluster/limit_range.h"
#include "admission/kinds/cluster/node.h"
#include "admission/kinds/pods/pod_classes.h"
#include "admission/kinds/pods/scheduling_group.h"
#include "admission/kinds/storage/claim.h"
#include "admission/kinds/storage/csi_node.h"
#include "admission/kinds/storage/persistent_volume.h"
#include "admission/kinds/storage/storage_class.h"
#include "admission/policy/quota.h"
#include "limits/limit_range.h"
#include "quota/forecast/model/companions.h"
#include "quota/forecast/model/gated_fields.h"
#include "quota/forecast/model/sizing.h"
#include "quota/forecast/operators/operator_plan.h"
#include "quota/handlers/unspecified.h"

namespace allot::forecasting {
namespace {

using Type = Workload::Type;

constexpr std::size_t max_faults = 20;
constexpr std::size_t max_node_comparisons = 2'000'000;

// Empty if the Nodes are not known, or if matching them would take too long.
const ObjectStore& known_nodes(const State& state, const Placement& placement) {
  static const ObjectStore none;
  const ObjectStore& nodes = state.in(Node::resource_name, "");
  return state.is_complete(Node::resource_name) && !placement.unknown &&
                 nodes.size() * placement.clauses() <= max_node_comparisons
             ? nodes
             : none;
}

bool may_run_on(const Workload& workload, const PodSpec& spec, const Node& node) {
  return (spec.node_name.empty() || spec.node_name == node.name) &&
         spec.placement->allows(node, workload.type == Type::daemon_set);
}

void add_breach(std::string_view who, const LimitRange& range, const std::vector<std::string>& violations,
                std::vector<std::string>& faults) {
  if (violations.empty() || faults.size() >= max_faults) return;
  faults.push_back(fmt::format("{} breaks LimitRange {}: {}. Change its resources or the LimitRange.", who, range.name,
                               join(violations, "; ")));
}

// LimitRanger does not say which container is at fault, so each is asked about alone.
void check_limits(const LimitRange& range, const PodSpec& spec, std::vector<std::string>& faults) {
  if (limit_violations(range, spec).empty()) return;
  LimitRange per_container;
  LimitRange per_pod;
  for (const LimitRange::Item& item : range.items)
    (item.type == "Container" ? per_container : per_pod).items.push_back(item);
  for (const auto* containers : {&spec.containers, &spec.init_containers})
    for (const Container& container : *containers)
      add_breach("container " + container.name, range,
                 limit_violations(per_container, PodSpec{.containers = {container}}), faults);
  add_breach("the pod", range, limit_violations(per_pod, spec), faults);
}

void check_limited_resources(const ClusterFacts& facts, const Policy& policy, const Object& object,
                             std::vector<std::string>& faults) {
  if (facts.settings.limited.empty() || !facts.state.is_complete(Quota::resource_name)) return;
  std::vector<const Quota*> quotas;
  for (const QuotaView& view : *policy.views) quotas.push_back(&view.root());
  for (const Finding& denial : check_limited(facts.settings.limited, quotas, object).denials)
    faults.push_back(denial.message + ". Ask for a quota that covers it.");
}

Claim make_claim(const ClusterFacts& facts, const Policy& policy, const Pod& pod, std::string_view name, Claim claim,
                 std::vector<std::string>& faults) {
  claim.ns = pod.ns;
  claim.name = name;
  claim.storage_class = class_of_new_claim(facts.state, claim);
  policy.limit_ranges.for_each<LimitRange>(pod.ns, [&](const LimitRange& range) {
    add_breach("claim " + claim.name, range, limit_violations(range, claim), faults);
  });
  check_limited_resources(facts, policy, claim, faults);
  return claim;
}

// Says so if every node that the pod may run on, even when empty, has too few slots for it.
std::optional<std::string> volume_fault(const ClusterFacts& facts, const Workload& workload, const PodSpec& spec,
                                        const Pod& pod) {
  if (pod.volumes.empty()) return std::nullopt;
  const State& state = facts.state;
  for (const auto resource : {Node::resource_name, CsiNode::resource_name, Claim::resource_name,
                              PersistentVolume::resource_name, StorageClass::resource_name})
    if (!state.is_complete(resource)) return std::nullopt;

  const bool has_nodes = !state.in(Node::resource_name, "").empty();
  std::optional<Volumes> wanted;
  const Volumes::value_type* short_driver = nullptr;
  std::int64_t most = -1;
  for (const ObjectPtr& object :
       has_nodes ? known_nodes(state, *spec.placement) : state.in(CsiNode::resource_name, "")) {
    const auto* node = as<Node>(object);
    if (node != nullptr && !may_run_on(workload, spec, *node)) continue;
    if (!wanted) add_volumes(state, pod, object->name, wanted.emplace());
    const auto is_missing = [&](const auto& driver) {
      return lacks_required_driver(state, object->name, driver.first);
    };
    if (spec.node_name.empty() && std::any_of(wanted->begin(), wanted->end(), is_missing)) continue;
    const auto too_many = std::find_if(wanted->begin(), wanted->end(), [&](const auto& driver) {
      const auto limit =
          usable_slots(advertised_slots(state, object->name, driver.first), facts.held_back_slots, driver.first);
      if (!limit || *limit >= std::ssize(driver.second)) return false;
      if (short_driver == nullptr) short_driver = &driver;
      if (short_driver == &driver) most = std::max(most, *limit);
      return true;
    });
    if (too_many == wanted->end()) return std::nullopt;
  }
  if (short_driver == nullptr) return std::nullopt;
  return fmt::format(
      "the pod would exceed max volume count on every node: it needs {} {} volumes, and a node takes at most {}. "
      "Use fewer volumes.",
      short_driver->second.size(), short_driver->first, most);
}

std::int64_t job_pods(const Workload& job) {
  if (job.paused || job.finished) return 0;
  const std::int64_t parallelism = job.replicas.value_or(1);
  // Without `completions`, the first success ends the work.
  if (!job.completions) return job.succeeded > 0 ? 0 : parallelism;
  return std::clamp<std::int64_t>(*job.completions - job.succeeded, 0, parallelism);
}

bool has_devices(const ResourceList& requests) {
  return std::any_of(requests.begin(), requests.end(), [](const auto& one) { return is_extended_resource(one.name); });
}

std::string say_injection(const ModelPod& model, const std::string& source, const PodSpec& whole) {
  const std::vector<std::string>& names = model.injected;
  if (names.empty()) return {};
  const Resources& sums = *model.pod.footprint;
  PodSpec own = whole;
  for (auto* list : {&own.containers, &own.init_containers})
    std::erase_if(*list,
                  [&](const Container& one) { return std::find(names.begin(), names.end(), one.name) != names.end(); });
  Pod without;
  describe_pod(own, without);
  std::vector<std::string> amounts;
  for (const auto& [side, prefix] :
       {std::pair(&Resources::requests, "requests."), std::pair(&Resources::limits, "limits.")})
    for (const auto& [name, amount] : sums.*side)
      if (const Quantity* base = ((*without.footprint).*side).find(name); base == nullptr || *base < amount)
        amounts.push_back(prefix + name + "=" + (base != nullptr ? amount - *base : amount).to_string());
  return fmt::format(" Each pod gets {} injected, {}{}.", join_some(names, 4), source,
                     amounts.empty() ? "" : ", which adds " + join_some(amounts, 6));
}

template <class Matches>
bool has_meter(const Policy& policy, Matches matches) {
  return std::any_of(policy.views->begin(), policy.views->end(), [&](const QuotaView& view) {
    return std::any_of(view.metering->meters().begin(), view.metering->meters().end(), matches);
  });
}

bool limits_cpu_or_memory(const Meter& meter) {
  return meter.key.resource == Pod::resource_name && is_cpu_or_memory(meter.key.subject);
}

bool limits_devices(const Meter& meter) {
  return meter.key.resource == DeviceClaim::resource_name || !meter.device_classes.empty();
}

void add_device_claims(const State& state, const Policy& policy, const PodSpec& spec, ModelPod& model) {
  const auto* group = state.get<SchedulingGroup>(model.pod.ns, spec.scheduling_group);
  if (group == nullptr && !spec.scheduling_group.empty())
    model.remarks +=
        fmt::format(" PodGroup {} is not known, so no claim is taken to be shared with it.", spec.scheduling_group);
  for (const TemplatedClaim& wanted : spec.device_templates) {
    if (group != nullptr && std::count(group->claims.begin(), group->claims.end(), wanted) != 0) continue;
    if (std::optional<DeviceClaim> claim = claim_from_template(state, model.pod.ns, wanted))
      model.device_claims.push_back(std::move(*claim));
    else if (has_meter(policy, limits_devices))
      model.unknown.push_back("the devices of ResourceClaimTemplate " + wanted.template_name);
  }
}

// No object says whether the plugin ExtendedResourceToleration is on, but the workload's stored pods may show it.
void add_device_tolerations(const Workload* before, const Family& family, PodSpec& spec, ModelPod& model) {
  const ResourceList& requests = model.pod.footprint->requests;
  if (model.pod.tolerates_its_devices || !has_devices(requests)) return;
  Placement tolerant = *spec.placement;
  tolerant.add_device_tolerations(requests);
  const Family::Member* newest = family.newest();
  const bool pods_tell = newest != nullptr && has_devices(newest->pod->footprint->requests) && before != nullptr &&
                         before->pod_template &&
                         !before->pod_template->spec.placement->tolerates_devices(newest->pod->footprint->requests);
  if (pods_tell && !newest->pod->tolerates_its_devices) return;
  PodSpec changed = spec;
  changed.placement = Shared(std::move(tolerant));
  describe_pod(changed, pods_tell ? model.pod : model.with_device_tolerations.emplace(model.pod));
  if (pods_tell) spec = std::move(changed);
}

// A HorizontalPodAutoscaler leaves a workload at 0 replicas alone, unless it took the pods away itself.
bool can_wake(const Autoscaler& autoscaler, KubeVersion version) {
  return autoscaler.is_keda() || (autoscaler.least == 0 && !version.has(Behaviour::autoscaler_marks_scale_to_zero)) ||
         autoscaler.scaled_to_zero;
}

Wanted with_autoscaler(std::int64_t replicas, const Autoscaler* autoscaler, KubeVersion version) {
  if (autoscaler == nullptr || (replicas == 0 && !can_wake(*autoscaler, version))) return {replicas};
  const std::int64_t pods =
      std::max<std::int64_t>(std::min<std::int64_t>(replicas, autoscaler->most.value_or(replicas)), autoscaler->least);
  // With no maximum stated, a sleeping workload should at least be able to wake.
  const std::int64_t most = autoscaler->most.value_or(1);
  return {.pods = pods,
          .autoscaler = autoscaler->title(),
          .raised = pods > replicas,
          .is_held = autoscaler->is_paused,
          .most = most > pods ? most : 0};
}

void check_specified(const State& state, const QuotaView& view, const Workload& workload, ModelPod& model) {
  const Charge charge(model.pod);
  Object owned;
  owned.owner = Uid::from("its workload");
  if (const auto fault = view.root().is_shared() ? find_bad_marks(*view.metering, owned, *charge.pod()) : std::nullopt)
    model.faults.push_back(fmt::format("under {}, the pod's {}.", view.root().short_title(), *fault));
  const PoolSet pools = view.metering->pools_of(charge, state);
  for (const LevelView& level : view.path) {
    const std::string title = level.quota->short_title();
    if (const Unspecified missing = find_unspecified(*view.metering, level, pools, *model.spec);
        !missing.first_key.empty())
      model.faults.push_back(
          fmt::format("under {}, a pod {}. Set that, or give it a default in a LimitRange.", title, missing.sentence));
    for (const CapByLabel& cap : level.caps) {
      if (!cap.spec->refuses_unlabelled || value_under(cap, view.namespace_object.get(), charge) != unlabelled)
        continue;
      const auto used = std::find_if(cap.lines->begin(), cap.lines->end(), [&](const CapByLabel::Line& line) {
        return line.hard && charge.measure(view.metering->meters()[line.meter], pools).is_positive();
      });
      if (used == cap.lines->end()) continue;
      // Operators add labels of their own.
      if (workload.custom && cap.spec->is_of_pods)
        model.unknown.push_back(
            fmt::format("whether they get the label {}, without which {} refuses them", cap.spec->label, title));
      else
        model.faults.push_back(fmt::format("under {}, {}.", title, say_label_needed(cap, used->key)));
    }
  }
}

}  // namespace

Amounts ModelPod::cost_when_finished(const Budget& budget) const {
  Pod finished = pod;
  finished.finished = true;
  Amounts sum = budget.cost(finished);
  for (const Claim& claim : ephemeral_claims) add_times(sum, budget.cost(claim), 1);
  return sum;
}

Amounts ModelPod::cost_with_lasting_claims(const Budget& budget) const {
  Amounts sum = cost(budget);
  for (const LastingClaim& lasting : lasting_claims) add_times(sum, budget.cost(lasting.claim), 1);
  return sum;
}

Amounts ModelPod::cost(const Budget& budget) const {
  Amounts sum = budget.cost(pod);
  for (const Claim& claim : ephemeral_claims) add_times(sum, budget.cost(claim), 1);
  for (const DeviceClaim& claim : device_claims) add_times(sum, budget.cost(claim), 1);
  return sum;
}

ModelPod make_model_pod(const ClusterFacts& facts, const Policy& policy, const Workload& workload,
                        const PodTemplate& pods, const Workload* before, const Family& family) {
  ModelPod model;
  Pod& pod = model.pod;
  std::vector<std::string>& faults = model.faults;
  const Sizing sizing(facts, workload, pods, before, family);
  PodSpec spec = sizing.spec;
  // The templates of custom kinds keep every field, and their pods do not.
  if (workload.custom || workload.type == Type::rollout) drop_gated_fields(facts.state, workload.ns, spec);
  for (const std::string& fault : apply_pod_defaults(facts.state, policy.limit_ranges, workload.ns, pods.spec, spec))
    faults.push_back(fault.ends_with('.') ? fault : fault + ".");
  faults.insert(faults.begin(), sizing.missing_classes.begin(), sizing.missing_classes.end());
  model.missing_classes = sizing.missing_classes.size();
  pod.resource = Pod::resource_name;
  pod.ns = workload.ns;
  pod.name = workload.name + "/";  // With a slash, no stored claim has the name of one of the pod's claims.
  describe_pod(spec, PodLabels(pods.labels), parse_group_size(find_label(pods.annotations, group_size_annotation)),
               pod);
  model.injected = sizing.injection.containers;
  model.injected.insert(model.injected.end(), sizing.injection.merged.begin(), sizing.injection.merged.end());
  model.remarks = say_injection(model, sizing.injection.source, spec) + sizing.resizing + workload.dropped_fields;
  if (!spec.runtime_class.empty() && spec.overhead.empty() && sizing.missing_classes.empty() && family.pods.empty() &&
      facts.state.get<RuntimeClass>("", spec.runtime_class) == nullptr && has_meter(policy, limits_cpu_or_memory))
    model.unknown.push_back("the overhead of RuntimeClass " + spec.runtime_class);
  add_device_tolerations(before, family, spec, model);
  add_device_claims(facts.state, policy, spec, model);

  policy.limit_ranges.for_each<LimitRange>(pod.ns, [&](const LimitRange& range) { check_limits(range, spec, faults); });
  model.spec = std::make_shared<const PodSpec>(without_unseen_sizes(workload, pods, spec));
  for (const QuotaView& view : *policy.views)
    if (faults.size() < max_faults && view.metering->covers(pod)) check_specified(facts.state, view, workload, model);
  check_limited_resources(facts, policy, pod, faults);

  // The pod itself is judged as it is written.
  if (workload.type == Type::lone_pod) {
    faults.clear();
    model.missing_classes = 0;
    pod.copies = 0;
  }

  for (const PodVolume& volume : spec.volumes)
    if (volume.claim_template)
      model.ephemeral_claims.push_back(make_claim(facts, policy, pod, volume.name, *volume.claim_template, faults));
  std::set<std::string_view> names;
  for (const Claim& claim : pods.claims) {
    if (!names.insert(claim.name).second) continue;
    auto& lasting = model.lasting_claims.emplace_back();
    lasting.claim = make_claim(facts, policy, pod, claim.name, claim, lasting.faults);
    pod.volumes.push_back({.name = claim.name, .claim_template = std::make_shared<const Claim>(claim)});
  }
  if (auto fault = workload.type != Type::lone_pod ? volume_fault(facts, workload, spec, pod) : std::nullopt)
    faults.push_back(std::move(*fault));
  if (faults.size() > max_faults) faults.resize(max_faults);
  return model;
}

std::optional<std::vector<const Node*>> nodes_of_daemons(const State& state, const Workload& workload) {
  const ObjectStore& all = known_nodes(state, *workload.pod_template->spec.placement);
  if (all.empty()) return std::nullopt;
  std::vector<const Node*> nodes;
  for (const ObjectPtr& object : all)
    if (const auto* node = as<Node>(object);
        node != nullptr && may_run_on(workload, workload.pod_template->spec, *node))
      nodes.push_back(node);
  return nodes;
}

Wanted pods_wanted(const ClusterFacts& facts, const Policy& policy, const Workload& workload) {
  if (workload.deleting) return {};
  if (workload.is_batch()) return {job_pods(workload)};
  // A paused Deployment makes no first ReplicaSet.
  if (workload.type == Type::deployment && workload.paused && facts.owners.children(workload).empty()) return {};
  if (workload.type != Type::daemon_set)
    return with_autoscaler(workload.replicas.value_or(1), autoscalers_of(facts, workload, policy.autoscaler).horizontal,
                           facts.state.kube_version());
  const auto nodes = nodes_of_daemons(facts.state, workload);
  return nodes ? Wanted{std::ssize(*nodes)} : Wanted{.pods = 1, .nodes_unknown = true};
}

std::optional<std::string> why_not_forecast(const State& state, const Workload& workload) {
  if (!workload.pod_template)
    return workload.template_from.empty()
               ? "its pod template is not known"
               : fmt::format("{} {} is not known", workload.template_kind, workload.template_from);
  std::string_view own = workload.pod_template->claims.empty() ? Pod::resource_name : Claim::resource_name;
  if (workload.type == Type::deployment || workload.type == Type::rollout)
    own = Workload::resource_of(Type::replica_set);
  if (workload.type == Type::cron_job) own = Workload::resource_of(Type::job);
  for (const std::string_view resource : {Pod::resource_name, LimitRange::resource_name, own})
    if (!state.is_complete(resource)) return fmt::format("the stored {} are not known", resource);
  return std::nullopt;
}

}  // namespace allot::forecasting
