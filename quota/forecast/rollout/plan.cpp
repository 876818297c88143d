#include "quota/forecast/rollout/plan.h"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>
#include <map>

#include "admission/kinds/pods/device_claim.h"
#include "admission/kinds/storage/claim.h"

namespace allot::forecasting {
namespace {

using Type = Workload::Type;

constexpr std::string_view replica_sets = Workload::resource_of(Type::replica_set);

template <class Visit>
void for_each_prefixed(const ObjectStore& objects, std::string_view prefix, Visit visit) {
  for (auto at = objects.lower_bound(prefix); at != objects.end() && (*at)->name.starts_with(prefix); ++at) visit(**at);
}

void add_gauges(const ModelPod& model, Budget& budget) {
  const auto add = [&](const std::string& key) {
    const auto is_there = [&](const Budget::Line& line) { return !line.quota && line.key == key; };
    if (std::none_of(budget.lines().begin(), budget.lines().end(), is_there)) budget.add_gauge(key);
  };
  add("pods");
  for (const auto& entry : model.pod.footprint->requests) add("requests." + entry.name);
  for (const auto& entry : model.pod.footprint->limits) add("limits." + entry.name);
  for (const DeviceClaim& claim : model.device_claims)
    for (const auto& entry : claim.devices) add(entry.name + std::string(devices_suffix));
  if (model.ephemeral_claims.empty() && model.lasting_claims.empty()) return;
  add(std::string(Claim::resource_name));
  add("requests.storage");
}

// The pods of the Deployment that a Rollout names, if Argo is to scale that Deployment down.
std::vector<const Pod*> pods_to_take_over(const ClusterFacts& facts, const Workload& rollout) {
  std::vector<const Pod*> pods;
  if (rollout.scale_down == Workload::ScaleDown::never || rollout.paused || rollout.replicas == 0) return pods;
  const auto* source =
      as<Workload>(facts.state.find(Workload::resource_of(Type::deployment), rollout.ns, rollout.template_from));
  if (source == nullptr) return pods;
  for (const Family::Member& member : Family(facts, *source, false).pods) pods.push_back(member.pod);
  for_each_prefixed(facts.state.in(Pod::resource_name, rollout.ns), assumed_name_prefix(*source),
                    [&](const Object& assumed) { pods.push_back(as<Pod>(&assumed)); });
  return pods;
}

// A takeover is a rollout in which an old pod goes when a new one is ready, or all go when all are.
Workload with_takeover_strategy(const ClusterFacts& facts, Workload workload) {
  if (pods_to_take_over(facts, workload).empty()) return workload;
  workload.strategy = workload.scale_down == Workload::ScaleDown::progressively
                          ? Strategy{.type = Strategy::Type::rolling, .max_surge = {100, true}}
                          : Strategy{.type = Strategy::Type::blue_green};
  return workload;
}

std::int64_t pods_of_others_in_group(const ClusterFacts& facts, const Workload& workload, std::string_view label) {
  const auto members_in = [&](const Pod& pod) -> std::int64_t {
    const bool is_live = pod.uses_quota() && !pod.deleting;
    return is_live && pod.details->marks->group_size > 0 && pod.labels().find(group_label) == label ? pod.copies : 0;
  };
  const std::string own_prefix = assumed_name_prefix(workload);
  std::int64_t count = 0;
  facts.state.for_each<Pod>(workload.ns, [&](const Pod& pod) {
    if (!pod.name.starts_with(own_prefix)) count += members_in(pod);
  });
  for (const Family::Member& member : Family(facts, workload, false).pods) count -= members_in(*member.pod);
  return count;
}

// Fills in a Plan from the state.
class Planner {
 public:
  Planner(const ClusterFacts& facts, const Policy& policy, const Family& family, Plan& plan)
      : facts_(facts),
        policy_(policy),
        family_(family),
        plan_(plan),
        workload_(plan.workload),
        wanted_(plan.wanted.pods) {
    replaces_pods_ = workload_.strategy.type != Strategy::Type::keep && !workload_.paused;
  }

  void run(bool is_new, const std::vector<PodSet>& earlier_sets) {
    const bool was_assumed = drop_assumed_objects();
    take_pods();
    take_over_pods();
    add_prerequisite(is_new || was_assumed);
    plan_.rolls = replaces_pods_ && wanted_ > 0 && (plan_.template_changed || !old_by_cost_.empty());
    plan_.faults = plan_.model.faults;
    // A full pool does not keep a DaemonSet off the other nodes.
    if (plan_.sets.size() > 1)
      std::stable_partition(plan_.sets.begin(), plan_.sets.end(), [&](const PodSet& set) { return has_room(set); });
    for (const PodSet& set : plan_.sets) add_set(set, earlier_sets);
    if (workload_.custom)
      plan_.operators.add_missing_pods(plan_);
    else if (!plan_.model.lasting_claims.empty())
      add_lasting_claims(std::exchange(plan_.batches.missing, {}).front());
    if (workload_.is_batch()) add_leftovers();
  }

 private:
  const ObjectStore& stored(std::string_view resource) const { return facts_.state.in(resource, workload_.ns); }
  ObjectPtr share(const Object& object) const { return facts_.state.share(object.resource, object.ns, object.name); }

  bool has_room(const PodSet& set) const {
    const Amounts need = plus(plus(plan_.budget.used(), plan_.stored.usage, -1), set.cost, set.wanted);
    for (std::size_t line = 0; line < need.size(); ++line)
      if (set.cost[line].is_positive() && plan_.budget.exceeds(line, need)) return false;
    return true;
  }

  void add_set(const PodSet& set, const std::vector<PodSet>& earlier_sets) {
    std::int64_t old = 0;
    // The order in which old pods go is not known, and the small ones first is the worst case.
    for (const auto& [cost, count] : old_by_cost_[set.node]) {
      plan_.batches.old.push_back({count, cost});
      old += count;
    }
    const bool admissible = plan_.model.faults.empty();
    const std::int64_t replaced = std::min(old, set.wanted - set.kept);
    plan_.batches.replacements.push_back({replaced, set.cost, admissible});
    plan_.batches.missing.push_back({set.wanted - set.kept - replaced, set.cost, admissible});

    // The old template has a head start: a Deployment even scales its old ReplicaSet to a new `replicas` first.
    if (!plan_.rolls || !plan_.earlier.admissible || workload_.type == Type::stateful_set || workload_.custom) return;
    for (const PodSet& earlier : earlier_sets) {
      if (earlier.pools != set.pools || earlier.wanted == 0) continue;
      const std::int64_t target = workload_.type == Type::daemon_set ? std::min(set.wanted, earlier.wanted) : wanted_;
      plan_.batches.old_to_come.push_back({std::max<std::int64_t>(0, target - old - set.kept), earlier.cost});
    }
  }

  // Returns whether an earlier forecast assumed the workload's ControllerRevision.
  bool drop_assumed_objects() {
    bool had_revision = false;
    for (const auto resource :
         {Pod::resource_name, Claim::resource_name, DeviceClaim::resource_name, replica_sets, revisions_resource})
      for_each_prefixed(stored(resource), assumed_name_prefix(workload_), [&](const Object& assumed) {
        add_times(plan_.stored.usage, plan_.budget.cost(assumed), 1);
        plan_.stored.dropped.push_back(share(assumed));
        had_revision = had_revision || resource == revisions_resource;
      });
    return had_revision;
  }

  // The index among a StatefulSet's wanted ordinals that `name` ends in.
  std::optional<std::int64_t> index_of(std::string_view name, std::size_t prefix_size) const {
    const std::string_view digits = name.substr(std::min(prefix_size, name.size()));
    std::int64_t ordinal = -1;
    std::from_chars(digits.data(), digits.data() + digits.size(), ordinal);
    if (ordinal < workload_.first_ordinal || ordinal - workload_.first_ordinal >= wanted_ ||
        digits != std::to_string(ordinal))
      return std::nullopt;
    return ordinal - workload_.first_ordinal;
  }

  void take_pods() {
    std::vector<Family::Member> pods = family_.pods;
    // If some must go, the same ones go in every run.
    if (std::ssize(pods) > wanted_)
      std::sort(pods.begin(), pods.end(), [](const auto& a, const auto& b) { return a.pod->name < b.pod->name; });
    for (const Family::Member& member : pods) take(*member.pod, member.is_current);
  }

  void take_over_pods() {
    for (const Pod* pod : pods_to_take_over(facts_, workload_)) {
      Pod one = *pod;
      one.copies = 1;
      const Amounts each = plan_.budget.cost(one);
      add_times(plan_.stored.usage, each, pod->copies);
      plan_.stored.replaced.push_back(share(*pod));
      old_by_cost_[plan_.sets.front().node][each] += pod->copies;
      plan_.takes_over = true;
    }
  }

  void take(const Pod& pod, bool current) {
    std::vector<const Object*> parts{&pod};
    for (const PodVolume& volume : pod.volumes)
      if (const auto* claim =
              volume.claim_template ? facts_.state.get<Claim>(pod.ns, volume.claim_name(pod.name)) : nullptr)
        parts.push_back(claim);
    if (!plan_.model.device_claims.empty())
      for (const Object* child : facts_.owners.children(pod))
        if (as<DeviceClaim>(child) != nullptr && child->ns == pod.ns) parts.push_back(child);
    Amounts cost = plan_.budget.nothing();
    for (const Object* part : parts) add_times(cost, plan_.budget.cost(*part), 1);
    add_times(plan_.stored.usage, cost, 1);
    const auto put_in = [&](std::vector<ObjectPtr>& list) {
      for (const Object* part : parts) list.push_back(share(*part));
    };

    bool stays = current || !replaces_pods_;
    const std::optional<std::size_t> place = set_of(facts_.state, policy_, plan_.sets, pod);
    PodSet& set = plan_.sets[place.value_or(0)];
    bool surplus = !place || workload_.type == Type::cron_job || plan_.operators.remakes_pods();
    if (workload_.type == Type::stateful_set) {
      const auto index = index_of(pod.name, workload_.name.size() + 1);
      surplus = surplus || !index;
      if (!surplus) {
        occupied_.push_back(*index);
        stays = stays || *index < workload_.strategy.partition;
      }
    }
    if (surplus || (stays && set.kept == set.wanted)) {
      put_in(plan_.stored.dropped);
    } else if (stays) {
      ++plan_.stored.kept;
      ++set.kept;
      add_times(plan_.stored.kept_cost, cost, 1);
    } else {
      put_in(plan_.stored.replaced);
      ++old_by_cost_[set.node][cost];
    }
  }

  void add_prerequisite(bool is_new) {
    std::string_view resource;
    if ((workload_.type == Type::deployment || workload_.type == Type::rollout) && !workload_.paused &&
        !family_.has_current_child)
      resource = replica_sets;
    const bool has_revisions = workload_.type == Type::stateful_set || workload_.type == Type::daemon_set;
    if (has_revisions && (is_new || plan_.template_changed || lacks_revision())) resource = revisions_resource;
    const auto is_running = [](const Workload* job) { return !job->finished; };
    if (workload_.type == Type::cron_job && wanted_ > 0 &&
        std::none_of(family_.children.begin(), family_.children.end(), is_running))
      resource = Workload::resource_of(Type::job);
    if (resource.empty()) return;
    Object& object = plan_.prerequisite.object.emplace();
    object.resource = resource;
    object.ns = workload_.ns;
    plan_.prerequisite.cost = plan_.budget.cost(object);
  }

  bool lacks_revision() const {
    if (!family_.pods.empty()) return false;
    bool has_one = false;
    for_each_prefixed(stored(revisions_resource), workload_.name + "-",
                      [&](const Object& one) { has_one = has_one || one.owner == workload_.uid; });
    return !has_one;
  }

  // A Job keeps its pods, and a CronJob its last Jobs. Those that are stored count as others' usage.
  void add_leftovers() {
    if (wanted_ == 0) return;
    const std::int64_t completions = workload_.completions.value_or(static_cast<std::int32_t>(wanted_));
    const Amounts pod = plan_.model.cost_when_finished(plan_.budget);
    if (workload_.type == Type::job) {
      plan_.leftovers.runs = completions - workload_.succeeded;
      add_times(plan_.leftovers.cost, pod, plan_.leftovers.runs);
      return;
    }
    Object job;
    job.resource = Workload::resource_of(Type::job);
    const auto has_succeeded = [](const Workload* one) { return one->finished && one->succeeded > 0; };
    plan_.leftovers.runs = std::max<std::int64_t>(
        1, 1 + workload_.history - std::count_if(family_.children.begin(), family_.children.end(), has_succeeded));
    add_times(plan_.leftovers.cost, pod, plan_.leftovers.runs * completions);
    add_times(plan_.leftovers.cost, plan_.budget.cost(job), plan_.leftovers.runs - (plan_.prerequisite.object ? 0 : 1));
    const Amounts one_run = plus(plan_.budget.cost(job), pod, completions);
    plan_.leftovers.history = positive_part(plus(plan_.leftovers.cost, one_run, -1));
  }

  // A missing ordinal pays for each claim that it does not have yet. Runs of ordinals with none are one batch.
  void add_lasting_claims(Batch bare) {
    struct Saving {
      Amounts cost;
      std::size_t faulty = 0;
    };
    std::sort(occupied_.begin(), occupied_.end());
    std::map<std::int64_t, Saving> savings;  // By place among the missing ordinals.
    std::size_t faulty = 0;
    for (const ModelPod::LastingClaim& lasting : plan_.model.lasting_claims) {
      const Amounts cost = plan_.budget.cost(lasting.claim);
      const std::size_t is_faulty = lasting.faults.empty() ? 0 : 1;
      const std::string prefix = fmt::format("{}-{}-", lasting.claim.name, workload_.name);
      std::vector<std::int64_t>& places = plan_.batches.claimed.emplace_back();
      for_each_prefixed(stored(Claim::resource_name), prefix, [&](const Object& claim) {
        const auto index = index_of(claim.name, prefix.size());
        if (!index) return;
        add_times(plan_.stored.claims_cost, plan_.budget.cost(claim), 1);
        const auto next = std::lower_bound(occupied_.begin(), occupied_.end(), *index);
        if (next != occupied_.end() && *next == *index) return;
        places.push_back(*index - (next - occupied_.begin()));
        Saving& saving = savings.try_emplace(places.back(), Saving{plan_.budget.nothing()}).first->second;
        add_times(saving.cost, cost, 1);
        saving.faulty += is_faulty;
      });
      std::sort(places.begin(), places.end());
      add_times(bare.cost, cost, 1);
      faulty += is_faulty;
      if (std::ssize(places) < bare.count)
        plan_.faults.insert(plan_.faults.end(), lasting.faults.begin(), lasting.faults.end());
    }
    add_times(plan_.stored.usage, plan_.stored.claims_cost, 1);

    std::int64_t done = 0;
    for (const auto& [place, saving] : savings) {
      if (place >= bare.count) break;
      plan_.batches.missing.push_back({place - done, bare.cost, bare.admissible && faulty == 0});
      plan_.batches.missing.push_back({1, bare.cost, bare.admissible && faulty == saving.faulty});
      add_times(plan_.batches.missing.back().cost, saving.cost, -1);
      done = place + 1;
    }
    plan_.batches.missing.push_back({bare.count - done, bare.cost, bare.admissible && faulty == 0});
  }

  const ClusterFacts& facts_;
  const Policy& policy_;
  const Family& family_;
  Plan& plan_;
  const Workload& workload_;
  std::int64_t wanted_;
  bool replaces_pods_ = false;
  std::map<std::string, std::map<Amounts, std::int64_t>> old_by_cost_;  // By the node of their set.
  std::vector<std::int64_t> occupied_;                                  // The indexes of a StatefulSet that have a pod.
};

}  // namespace

Plan::Plan(const ClusterFacts& facts, const Policy& policy, const Write& write, Measure measure)
    : workload(with_takeover_strategy(facts, write.after)),
      wanted(pods_wanted(facts, policy, workload)),
      budget(facts, policy, workload.ns, false, &workload) {
  const Workload* before = write.before;
  const bool is_update = write.is == Write::Is::update && before->pod_template;
  template_changed = is_update && before->revision != workload.revision;
  const Family family(facts, workload, template_changed);
  if (workload.custom)
    operators.make_models(facts, policy, before, family, *this);
  else
    model = make_model_pod(facts, policy, workload, *workload.pod_template, before, family);
  if (measure == Measure::all_usage) {
    add_gauges(model, budget);
    for (const ModelPod& more : more_models) add_gauges(more, budget);
  }

  const Amounts nothing = budget.nothing();
  others = {nothing, nothing, nothing, nothing, nothing, nothing, {nothing, nothing, nothing}};
  stored = {nothing, nothing, nothing};
  prerequisite.cost = leftovers.cost = leftovers.history = earlier.cost = nothing;
  cost = model.cost(budget);
  count_group(facts);
  sets = pod_sets(facts, policy, budget, workload, model, {wanted.pods, cost});
  std::vector<PodSet> earlier_sets;  // Of another template.
  if (write.is == Write::Is::nothing) earlier = {wanted.pods, cost, model.faults.empty()};
  if (is_update) {
    const ModelPod was = make_model_pod(facts, policy, *before, *before->pod_template, before, family);
    earlier = {pods_wanted(facts, {policy.limit_ranges, policy.views}, *before).pods, was.cost(budget),
               was.faults.empty()};
    if (template_changed) earlier_sets = pod_sets(facts, policy, budget, *before, was, earlier);
  }
  if (workload.custom) operators.take_claims(facts, before, family, *this);
  Planner(facts, policy, family, *this).run(write.is == Write::Is::create, earlier_sets);
  for (std::size_t line = 0; line < nothing.size(); ++line)
    if (budget.lines()[line].quota) others.lasting[line] = budget.used()[line] - stored.usage[line];
}

void Plan::count_group(const ClusterFacts& facts) {
  const Amounts seen = seen_by_groups(budget, budget.cost(model.pod));
  if (model.pod.details->marks->group_size <= 0 || seen == budget.nothing()) return;
  group_size = model.pod.details->marks->group_size;
  const std::optional<std::string_view> label = model.pod.labels().find(group_label);
  if (workload.completions && !label)
    group_size = std::min<std::int64_t>(group_size, *workload.completions - workload.succeeded);
  own_part_of_group = group_size - (label ? pods_of_others_in_group(facts, workload, *label) : 0);
}

PodChanges Plan::settling() const {
  // Without the label, a group is the pods of one owner, and each template has a ReplicaSet of its own.
  const bool has_replica_sets = workload.type == Type::deployment || workload.type == Type::rollout;
  PodChanges changes{.staying = plus(plus(others.lasting, stored.claims_cost), stored.kept_cost),
                     .kept = stored.kept,
                     .arriving = batches.replacements,
                     .group_size = own_part_of_group,
                     .starts_group = has_replica_sets && !model.pod.labels().find(group_label),
                     .full_at = takes_over ? 0 : wanted.pods};
  changes.arriving.insert(changes.arriving.end(), batches.missing.begin(), batches.missing.end());
  return changes;
}

Amounts Plan::usage_with(std::int64_t made) const {
  return plus_all(plus(stored.claims_cost, stored.kept_cost), first_of(settling().arriving, made));
}

Growth Plan::growth() const {
  Growth growth{budget.nothing(), budget.nothing(), leftovers.history};
  if (wanted.most > 0) add_times(growth.autoscaled, model.cost_with_lasting_claims(budget), wanted.most - wanted.pods);
  if (!keeps_outdated_pods(workload)) return growth;
  for (const PodSet& set : sets) add_times(growth.recreated, set.cost, set.kept);
  growth.recreated = positive_part(plus(growth.recreated, stored.kept_cost, -1));
  return growth;
}

Plan Plan::beside(const Amounts& more) const {
  Plan crowded = *this;
  add_times(crowded.others.lasting, more, 1);
  add_times(crowded.others.pending, more, 1);
  return crowded;
}

std::vector<Batch> Plan::all_pods() const {
  std::vector<Batch> all;
  for (const PodSet& set : sets) all.push_back({set.wanted, set.cost});
  return all;
}

PodChanges Plan::rolling() const {
  PodChanges changes = settling();
  changes.leaving = batches.old;
  std::rotate(changes.arriving.begin(), changes.arriving.begin() + std::ssize(sets), changes.arriving.end());
  return changes;
}

PodChanges Plan::recreating() const {
  PodChanges changes = settling();
  add_times(changes.staying, stored.kept_cost, -1);
  changes.kept = 0;
  for (std::size_t place = 0; place < sets.size(); ++place) changes.arriving[place].count += sets[place].kept;
  return changes;
}

PodChanges Plan::rolling_again() const {
  PodChanges changes = settling();
  changes.staying = others.lasting;
  changes.kept = 0;
  changes.leaving = changes.arriving = all_pods();
  changes.full_at = wanted.pods;
  return changes;
}

bool keeps_outdated_pods(const Workload& workload) {
  if (workload.type == Type::deployment) return workload.paused;
  return (workload.type == Type::stateful_set || workload.type == Type::daemon_set) &&
         (workload.strategy.type == Strategy::Type::keep || workload.strategy.partition > 0);
}

std::string assumed_name_prefix(const Workload& workload) {
  return fmt::format("{}/{}/", workload.kind(), workload.name);
}

}  // namespace allot::forecasting
